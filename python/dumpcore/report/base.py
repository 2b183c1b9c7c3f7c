"""What every model of the report shares."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Addresses and offsets are hex strings, and an unknown value is null."""

    # Building a validator costs a millisecond or so a model, so only the models in use pay it.
    # Few of a report's values repeat, so looking each up in a cache is a loss.
    model_config = ConfigDict(defer_build=True, cache_strings="keys")


@contextmanager
def collector_paused() -> Iterator[None]:
    """A report is thousands of objects with no cycle. Collecting while they are made costs a quarter more."""
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
