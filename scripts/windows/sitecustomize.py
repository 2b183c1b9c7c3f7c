"""Runs at the start of each Windows CPython under Wine, and mends what Wine 8 does unlike Windows."""

import sys
import time

_TICKS_A_SECOND = 64


def _ticking_time() -> float:
    return time.time_ns() * _TICKS_A_SECOND // 10**9 / _TICKS_A_SECOND


if sys.platform == "win32":
    import _winapi

    # Wine ends a process that calls CopyFile2, which `shutil` does without.
    vars(_winapi).pop("CopyFile2", None)
    # Dask reads the clock until it gives one value five times. Wine's is too fine for that to happen.
    time.time = _ticking_time
    if sys.version_info < (3, 15):  # noqa: UP036
        import lazy_imports

        lazy_imports.install()
