"""What earlier work suggests for a new node."""

from sqlite3 import Connection

from dumpcore.graph import views
from dumpcore.graph.models import EarlierProblem, Match, Suggestions
from dumpcore.graph.query import Query
from dumpcore.graph.records import Node, children, descend, get_node, problem_of
from dumpcore.graph.search import MIN_SIMILARITY, search
from dumpcore.graph.terms import terms, weight

SIMILAR_PROBLEMS = 5
_SHOWN = 3
# Advice is shown without a score, so it comes only from matches that rest on more than one stray word.
_CLOSE = 0.4
# A hypothesis states itself in its opening characters; what follows is often a pasted log.
_COMPARED = 400


def similar_problems(db: Connection, problem: Node) -> list[Match]:
    found = search(db, problem.content, SIMILAR_PROBLEMS + 1, MIN_SIMILARITY)
    return [views.match(db, node, score) for score, node in found if node.id != problem.id][:SIMILAR_PROBLEMS]


def suggest(db: Connection, node: Node, earlier: list[EarlierProblem], similar: list[Match]) -> Suggestions:
    """For a problem, `earlier` are those with a like crash and `similar` those with a like text."""
    if node.type == "problem":
        return _for_problem(db, earlier, similar)
    if node.type == "hypothesis":
        return _for_hypothesis(db, node)
    return _for_observation(db, node) if node.type == "observation" else Suggestions()


def _for_problem(db: Connection, earlier: list[EarlierProblem], similar: list[Match]) -> Suggestions:
    """The related problems, and the hypotheses that held up in the close ones."""
    is_close = {each.node_id: (each.similarity or 0) >= _CLOSE for each in similar}
    by_crash = [each.node_id for each in earlier]
    related = list(dict.fromkeys([*by_crash, *is_close]))[:_SHOWN]
    held = [
        f"{state}: {node.content}"
        for problem in related
        if problem in by_crash or is_close[problem]
        for node in _hypotheses(db, get_node(db, problem))
        if (state := views.hypothesis_state(db, node)) in ("confirmed", "supported")
    ]
    return Suggestions(
        related_problems=related or None,
        earlier_hypotheses=held[:_SHOWN] or None,
    )


def _for_hypothesis(db: Connection, hypothesis: Node) -> Suggestions:
    """How like hypotheses were tested and fared, then what was tried on like problems."""
    own = problem_of(db, hypothesis)
    like_problems = [node for _, node in search(db, own.content, _SHOWN + 1, _CLOSE)] if own else []
    problems = [*like_problems, *(node for _, node in search(db, hypothesis.content, 10, MIN_SIMILARITY))]
    query = Query(db, hypothesis.content[:_COMPARED])
    earlier = {node.id: node for problem in problems for node in _hypotheses(db, problem)}
    earlier.pop(hypothesis.id, None)
    scored = []
    for node in earlier.values():
        held = set(terms(node.content[:_COMPARED]))
        scored.append((query.similarity(held, set(), sum(map(weight, held))), node))
    alike = [node for score, node in sorted(scored, key=lambda pair: -pair[0]) if score >= _CLOSE]
    elsewhere = [node for problem in like_problems if problem != own for node in _hypotheses(db, problem)]
    experiments = dict.fromkeys(
        child.content
        for node in alike + elsewhere
        for child in children(db, node)
        if child.type == "experiment"
    )
    fared = [f"{views.hypothesis_state(db, node)}: {node.content}" for node in alike[:_SHOWN]]
    return Suggestions(recommended_experiments=list(experiments)[:_SHOWN], earlier_hypotheses=fared or None)


def _for_observation(db: Connection, observation: Node) -> Suggestions:
    """The hypotheses that it may support or contradict."""
    if not (problem := problem_of(db, observation)):
        return Suggestions()
    unsettled = (
        node for node in _hypotheses(db, problem) if views.hypothesis_state(db, node) in views.UNSETTLED
    )
    return Suggestions(open_hypotheses=[views.step(node) for node in unsettled][:_SHOWN] or None)


def _hypotheses(db: Connection, problem: Node) -> list[Node]:
    return [node for _, node in descend(db, problem, subproblems=False) if node.type == "hypothesis"]
