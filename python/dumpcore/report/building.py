"""Makes a `Report` from what the engine found."""

from collections.abc import Callable

from pydantic import BaseModel

from dumpcore import _native
from dumpcore.report.base import collector_paused
from dumpcore.report.crash import Report
from dumpcore.report.modules import Module
from dumpcore.report.stack import Frame


def _setter(slot: str) -> Callable[[BaseModel, object], None]:
    return vars(BaseModel)[slot].__set__  # type: ignore[no-any-return]


_SET_VALUES, _SET_NAMES = _setter("__dict__"), _setter("__pydantic_fields_set__")
_SET_EXTRA, _SET_PRIVATE = _setter("__pydantic_extra__"), _setter("__pydantic_private__")


class _Maker[M: BaseModel]:
    """Does what `model_construct` does, for values that the engine has typed, in a tenth of its time."""

    def __init__(self, model: type[M]) -> None:
        self._model = model
        self.blank: dict[str, object] = {
            name: None if field.is_required() else field.default for name, field in model.model_fields.items()
        }
        # Every field counts as set, so an assignment adds nothing and the instances can share this.
        self._names = set(self.blank)

    def make(self, records: list[dict[str, object]]) -> list[M]:
        model, names, new = self._model, self._names, object.__new__
        instances = [new(model) for _ in records]
        for instance, values in zip(instances, records, strict=True):
            _SET_VALUES(instance, values)
            _SET_NAMES(instance, names)
            _SET_EXTRA(instance, None)
            _SET_PRIVATE(instance, None)
        return instances


_FRAMES, _MODULES = _Maker(Frame), _Maker(Module)


@collector_paused()
def report_of(walked: _native.Dump) -> Report:
    """The report as far as the engine knows it. Validating its frames and modules would double its cost."""
    text, stacks, modules = walked.report(_FRAMES.blank, _MODULES.blank)
    report = Report.model_validate_json(text)
    for thread, frames in zip(report.threads, stacks, strict=True):
        thread.stack_frames = _FRAMES.make(frames)
    report.modules = _MODULES.make(modules)
    return report
