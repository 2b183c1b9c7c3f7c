"""A stall is over by the time anyone reads of it, so no deadlock is looked for."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Finding
from dumpcore.unreal import hang


def find(scene: Scene) -> Finding | None:
    unreal = scene.report.unreal
    return hang.find(scene) if unreal and unreal.crash_type == "Stall" else None
