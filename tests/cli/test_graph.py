import json
import subprocess
import sys

from dumpcore.graph import Graph


def run(folder, *arguments):
    command = [sys.executable, "-X", "utf8", "-m", "dumpcore", "graph", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def test_search_show_export_and_import(tmp_path):
    graph = Graph(tmp_path)
    problem = graph.create("problem", 'Turret\x1b[2J "<b>" crashes').node_id
    first = graph.create("hypothesis", "Freed\ntarget", problem).node_id
    fix = graph.create("solution", "Weak handle", first, {"verified": True}).node_id
    second = graph.create("hypothesis", "再帰", problem, {"confidence": 5}).node_id

    assert run(tmp_path, "search", "turret").stdout.splitlines()[1] == "    verified solution: Weak handle"
    assert run(tmp_path, "show", problem[:8]).stdout.splitlines() == [
        f'problem (solved) [{problem[:8]}] Turret [2J "<b>" crashes',
        f"├─ hypothesis (confirmed, 50%) [{first[:8]}] Freed target",
        f"│  └─ solution (verified) [{fix[:8]}] Weak handle",
        f"└─ hypothesis (open, 5%) [{second[:8]}] 再帰",
        "",
        "Open hypotheses:",
        f"  [{second[:8]}] 再帰",
    ]
    chart = run(tmp_path, "show", fix, "--format", "mermaid").stdout
    assert "#34;#60;b#62;#34; crashes" in chart
    assert "n2 -->|solves| n0" in chart

    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert run(tmp_path, "export", "saved").returncode == 0
    assert "Imported 4 nodes and 4 edges" in run(elsewhere, "import", "../saved").stderr
    assert json.loads(run(elsewhere, "search", "weak", "--json").stdout)["problems"][0]["nodeId"] == problem


def test_a_failure_is_one_line_and_creates_no_store(tmp_path):
    result = run(tmp_path, "show", "nothing")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert not Graph(tmp_path).store.exists()


def test_a_text_may_start_with_a_dash_and_mermaid_needs_an_id(tmp_path):
    Graph(tmp_path).create("problem", "Sandbox blocks the overlay")
    assert "Sandbox blocks" in run(tmp_path, "search", "--", "--no-sandbox").stdout
    assert "give its id" in run(tmp_path, "show", "--format", "mermaid").stderr
