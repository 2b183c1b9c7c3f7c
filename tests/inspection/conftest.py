from contextlib import ExitStack

import pytest

from dumpcore import Analyzer
from tests.truth import case


@pytest.fixture
def opened():
    """Opens a case, or the case of that name, until the test ends."""
    with ExitStack() as dumps:
        yield lambda it: dumps.enter_context(Analyzer().open((case(it) if isinstance(it, str) else it).dump))
