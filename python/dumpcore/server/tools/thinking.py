"""The `debug_thinking` tool and the problem-tree resource."""

import time
from typing import Annotated, Any, Literal, get_args

from mcp.server.mcpserver.exceptions import ResourceNotFoundError
from pydantic import ConfigDict, Field, WithJsonSchema

from dumpcore.errors import DumpcoreError, RequestError
from dumpcore.graph import Graph, mermaid, outline
from dumpcore.graph.graph import MAX_LIMIT
from dumpcore.graph.models import GraphModel, Transfer
from dumpcore.graph.rules import EDGE_TYPES, NodeType, check_choice, check_limit, invalid
from dumpcore.graph.search import MIN_SIMILARITY
from dumpcore.server import graph_answers
from dumpcore.server.budget import Answer, clip
from dumpcore.server.core import DESTROYS, Server

Action = Literal["create", "connect", "query", "update", "delete"]
QueryType = Literal["similar-problems", "recent-activity", "problem-tree", "open-problems", "node"]


class Parameters(GraphModel):
    model_config = ConfigDict(extra="forbid")

    pattern: str = ""
    limit: int | None = None
    min_similarity: float = MIN_SIMILARITY
    node_id: str | None = None
    offset: int = Field(0, ge=0)


def _object(description: str, **properties: str) -> WithJsonSchema:
    types = {name: {"type": kind} for name, kind in properties.items()}
    return WithJsonSchema({"type": "object", "description": description, "properties": types})


def _named(name: str, description: str) -> Any:
    return Field(validation_alias=name, description=description)


EdgeOrQueryType = Annotated[
    str | None, _named("type", f"connect: {', '.join(EDGE_TYPES)}. query: the same as queryType.")
]
Metadata = Annotated[
    dict[str, Any] | None,
    _object(
        "create, connect, update. Any keys: tags (strings), confidence (0-100), a solution's verified, "
        "status (problem: open, investigating, solved, abandoned; hypothesis: open, confirmed, refuted, "
        "abandoned). update merges, and null unsets.",
    ),
]
QueryParameters = Annotated[
    Parameters | None,
    _object(
        "query. similar-problems: pattern (any text), minSimilarity (0-1, default 0.2). problem-tree and "
        "node: nodeId, offset. limit: 1-100, default 10.",
        pattern="string",
        limit="integer",
        minSimilarity="number",
        nodeId="string",
        offset="integer",
    ),
]


def register(server: Server) -> None:
    graph = server.graph
    unreported: list[Transfer] = []
    graph.on_import = unreported.append
    server.failure_fields["debug_thinking"] = _failure_fields
    server.strict_tools.add("debug_thinking")

    @server.answers(DESTROYS)
    def debug_thinking(
        action: Annotated[Action, Field(description="What to do.")],
        node_type: Annotated[NodeType | None, _named("nodeType", "create: required.")] = None,
        content: Annotated[str | None, Field(description="create: required. update: the new text.")] = None,
        parent_id: Annotated[
            str | None, _named("parentId", "create: the node that it belongs under.")
        ] = None,
        dump_id: Annotated[str | None, Field(description="create, update: a problem's crash.")] = None,
        metadata: Metadata = None,
        source: Annotated[str | None, _named("from", "connect: a node id.")] = None,
        target: Annotated[str | None, _named("to", "connect: a node id.")] = None,
        kind: EdgeOrQueryType = None,
        strength: Annotated[float | None, Field(description="connect: 0-1, default 1.")] = None,
        query_type: Annotated[QueryType | None, _named("queryType", "query: which one.")] = None,
        parameters: QueryParameters = None,
        node_id: Annotated[str | None, _named("nodeId", "update, delete: the node.")] = None,
        edge_id: Annotated[str | None, _named("edgeId", "delete: an edge, in place of a node.")] = None,
        cascade: Annotated[bool, Field(description="delete: also the nodes under it.")] = False,
    ) -> Answer:
        """A lasting graph of debugging work. Search similar-problems first. Create a problem (with its
        dump_id, so that later crashes find it), then by parentId: hypothesis, experiment, observation,
        learning, solution. Edges to parents are automatic. Connect observations to the hypotheses that they
        support or contradict. A verified solution marks its problem solved. open-problems and problem-tree
        pick up earlier work."""
        report = server.dumps.report(dump_id) if dump_id and action in ("create", "update") else None
        if action == "create":
            if node_id and not parent_id:
                raise invalid("create makes the id itself. parentId names the node that it belongs under.")
            required = _required("nodeType", node_type), _required("content", content)
            answer = graph_answers.fitted(
                graph.create(*required, parent_id or None, metadata, report).as_json()
            )
        elif action == "connect":
            ends = _required("from", source), _required("to", target)
            weight = 1 if strength is None else strength
            answer = graph.connect(*ends, _required("type", kind), weight, metadata).as_json()
        elif action == "update":
            if parent_id:
                raise invalid(
                    "update does not move a node: delete the edge from its parent, then connect it."
                )
            if node_type and graph.node(_required("nodeId", node_id)).type != node_type:
                raise invalid("update does not change a node's type: create a new node.")
            answer = graph.update(_required("nodeId", node_id), content, metadata, report).as_json()
        elif action == "delete":
            answer = _delete(graph, node_id, edge_id, cascade)
        else:
            answer = _query(graph, query_type or kind, parameters or Parameters(), node_id)
        imported = {"imported": graph_answers.imported(unreported.pop())} if unreported else {}
        return {"success": True, **answer, **imported}

    @server.resource("debug://problems/{problem_id}/tree", mime_type="text/markdown")
    async def problem_tree(problem_id: str) -> str:
        """A problem's tree and open hypotheses, as an outline and as Mermaid."""
        try:
            tree = await server.blocking(lambda: graph.tree(problem_id))
        except RequestError as error:
            raise ResourceNotFoundError(error.message) from error
        return f"```text\n{outline(tree)}\n```\n\n```mermaid\n{mermaid(tree)}\n```\n"


def _required(name: str, value: Any) -> Any:
    if value is None:
        raise invalid(f"{name} is required for this action.")
    return value


def _delete(graph: Graph, node_id: str | None, edge_id: str | None, cascade: bool) -> Answer:
    if node_id and not edge_id:
        return graph.delete(node_id, cascade=cascade).as_json()
    if edge_id and not node_id:
        return graph.disconnect(edge_id).as_json()
    raise invalid("delete takes either nodeId or edgeId.")


def _query(graph: Graph, kind: str | None, given: Parameters, node_id: str | None) -> Answer:
    check_choice("queryType", kind, get_args(QueryType))
    started = time.perf_counter()
    limit = given.limit
    if kind == "similar-problems":
        found = graph.search(given.pattern, limit or 10, given.min_similarity)
        results = graph_answers.fitted({"problems": [each.as_json() for each in found]}, "problems", limit)
    elif kind == "open-problems":
        problems = [each.as_json() for each in graph.open_problems(limit or 10)]
        results = graph_answers.fitted({"problems": problems}, "problems", limit)
    elif kind == "recent-activity":
        results = graph_answers.fitted(graph.recent(10 if limit is None else limit).as_json(), "nodes", limit)
    elif kind == "problem-tree":
        check_limit(limit or 1, 1, MAX_LIMIT)
        tree = graph.tree(_required("parameters.nodeId", given.node_id or node_id))
        results = graph_answers.tree(tree, given.offset, limit)
    else:
        results = graph_answers.node(
            graph.node(_required("parameters.nodeId", given.node_id or node_id)), given.offset
        )
    return {"results": results, "queryTime": round((time.perf_counter() - started) * 1000)}


def _failure_fields(error: DumpcoreError) -> Answer:
    """debug-thinking's clients read these."""
    wrong_action = "action" in [*error.details, *error.details.get("missing_fields", [])]
    return {"success": False, "message": clip(error.message, 1500)} | (
        {"validActions": list(get_args(Action))} if wrong_action else {}
    )
