import pytest

from dumpcore import Analyzer
from dumpcore.graph import Graph
from dumpcore.triage.entries import json_lines
from dumpcore.triage.run import Plan, Run
from tests.triage.fleet import GAME


@pytest.fixture
def triage(tmp_path):
    """Runs a whole triage in this process. The `Run` that it returns has its survey as `result`."""

    def triage(*paths, symbols=(GAME,), source_root=None, **plan):
        run = Run(Analyzer(symbols, source_root=source_root), Plan(list(map(str, paths)), **plan))
        run.lines = [json_lines([outcome]).decode() for batch in run.outcomes() for outcome in batch]
        run.result = run.survey(Graph(tmp_path))
        run.buckets = {each.signature.text: run.result.describe(each) for each in run.result.buckets}
        run.statuses = {text.rpartition(" | ")[2]: each["status"] for text, each in run.buckets.items()}
        run.result.save_verdicts()
        return run

    return triage
