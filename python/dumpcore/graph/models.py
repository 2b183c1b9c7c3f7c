"""What the graph answers. In JSON the names are debug-thinking's, in camel case."""

from typing import Any, Literal

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from dumpcore.report.base import Model


class GraphModel(Model):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Step(GraphModel):
    """A node, in brief."""

    node_id: str
    type: str
    content: str


class Solution(GraphModel):
    """`debug_path` leads from the problem to this solution."""

    node_id: str
    content: str
    verified: bool | None = None
    debug_path: list[Step]


class Match(GraphModel):
    """A problem that a search found. Verified solutions come first."""

    node_id: str
    content: str
    similarity: float | None = None
    error_type: str | None = None
    status: str
    solutions: list[Solution]


class Link(GraphModel):
    """An edge, seen from one end. `direction` is `from` when it starts there."""

    edge_id: str
    type: str
    target_node_id: str
    direction: Literal["from", "to"]


class NodeView(Step):
    """A node with its parent and edges."""

    created_at: str
    parent: Step | None = None
    edges: list[Link]
    metadata: dict[str, Any] | None = None


class Activity(GraphModel):
    """The newest nodes first."""

    nodes: list[NodeView]
    total_nodes: int


class TreeNode(Step):
    """`state` is a problem's status, a hypothesis's state, or `verified` for a solution that is."""

    depth: int
    state: str | None = None
    confidence: float | None = None


class TreeEdge(GraphModel):
    type: str
    source: str
    target: str


class Tree(GraphModel):
    """A problem and everything under it. `nodes` is an outline: each is under the last of lesser depth."""

    problem_id: str
    signature: str | None = None
    verdict: str | None = None
    open_hypotheses: list[Step]
    nodes: list[TreeNode]
    edges: list[TreeEdge]


class Suggestions(GraphModel):
    """What the graph holds that bears on a new node."""

    related_problems: list[str] | None = None
    recommended_experiments: list[str] | None = None
    earlier_hypotheses: list[str] | None = None
    open_hypotheses: list[Step] | None = None


class EarlierProblem(GraphModel):
    """A problem about the same crash or a like one. `regression` says that a solved crash is back."""

    node_id: str
    content: str
    status: str
    match: Literal["same", "similar"]
    similarity: float
    verified_solutions: list[Step]
    regression: bool = False
    note: str | None = None


class Created(GraphModel):
    """`solved` lists the problems that this made solved."""

    node_id: str
    edge_id: str | None = None
    message: str
    solved: list[str] | None = None
    suggestions: Suggestions
    similar_problems: list[Match] | None = None
    earlier_problems: list[EarlierProblem] | None = None


class Conflicts(GraphModel):
    conflicting_edges: list[str]
    explanation: str


class Changed(GraphModel):
    """The outcome of `connect`, `update` or `delete`, with the problems whose status followed."""

    node_id: str | None = None
    edge_id: str | None = None
    message: str
    conflicts: Conflicts | None = None
    solved: list[str] | None = None
    reopened: list[str] | None = None


class Transfer(GraphModel):
    """What an import or export carried. `bad_lines` name the file, the line and the fault."""

    folder: str
    nodes: int
    edges: int
    already_present: int = 0
    bad_lines: tuple[str, ...] = ()
