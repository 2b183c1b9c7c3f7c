import pytest

from scripts.tool_reference import PAGE, render


@pytest.mark.anyio
async def test_the_tool_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == await render(), "run: python -m scripts.tool_reference"
