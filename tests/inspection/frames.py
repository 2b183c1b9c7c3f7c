def index_of(dump, function):
    return next(frame.index for frame in dump.report.stack_frames if frame.function == function)
