"""The debugging graph: problems, what was tried and learned, and the crashes that they are about."""

from dumpcore.graph.graph import Graph
from dumpcore.graph.render import mermaid, outline

__all__ = ["Graph", "mermaid", "outline"]
