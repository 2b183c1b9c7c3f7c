"""Why a program crashed or hung. `registry` lists the rules, and `scene` is what each of them is given."""

from dumpcore.diagnosis.registry import diagnose

__all__ = ["diagnose"]
