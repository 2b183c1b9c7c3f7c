from types import SimpleNamespace

import pytest

from dumpcore.graph import Graph


@pytest.fixture
def graph(tmp_path):
    return Graph(tmp_path)


@pytest.fixture
def story(graph):
    """The ids of one problem's chain, down to a learning."""
    ids, parent = {}, None
    for kind, content in {
        "problem": "Turret crashes after the level unloads",
        "hypothesis": "The target is freed while a worker aims at it",
        "experiment": "Enable page heap",
        "observation": "The fault moves to the first read",
        "learning": "Raw pointers outlive streamed cells",
    }.items():
        parent = ids[kind] = graph.create(kind, content, parent).node_id
    return SimpleNamespace(**ids)
