"""Finding the PDBs and binaries that match a dump."""

from dumpcore.symbols.finder import SymbolFinder
from dumpcore.symbols.locations import is_plain_path, redact
from dumpcore.symbols.scope import Scope
from dumpcore.symbols.wanted import Download, ModuleIds

__all__ = ["Download", "ModuleIds", "Scope", "SymbolFinder", "is_plain_path", "redact"]
