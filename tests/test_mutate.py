"""The first seeds of each kind of mutated input. `python -m scripts.mutate` runs more, under caps."""

import pytest

from dumpcore import DumpcoreError
from scripts.mutate.kinds import KINDS, Kind, try_seed


@pytest.mark.parametrize("kind", KINDS)
def test_mutated_inputs_give_answers_or_clear_errors(kind, tmp_path):
    for seed in range(3 if KINDS[kind].inputs > 1 else 15):
        try_seed(kind, seed, tmp_path)


def test_a_panic_is_a_find(tmp_path, monkeypatch):
    def panic(*_):
        raise DumpcoreError("internal_error", "it panicked")

    monkeypatch.setitem(KINDS, "panic", Kind(panic, 1, 1))
    with pytest.raises(DumpcoreError, match="panicked"):
        try_seed("panic", 0, tmp_path)
