def index_of(dump, function):
    frames = dump.report.stack_frames
    return next(it.index for it in frames if f"::{it.function}".endswith(f"::{function}"))
