"""Any other exception that has a name, with the status behind it."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.stops import CAUSE_PARAMETERS, MEANINGS
from dumpcore.diagnosis.wording import status
from dumpcore.report import Finding


def find(scene: Scene) -> Finding | None:
    meaning = MEANINGS.get(scene.code)
    # Programs raise small numbers of their own, which are no status.
    if not meaning and not scene.code >> 31:
        return None
    summary = f"{meaning or f'unhandled exception {status(scene.code)}'} {scene.where()}"
    at = CAUSE_PARAMETERS.get(scene.code)
    if at is not None and at < len(scene.parameters):
        summary += f": {status(scene.parameters[at], is_hresult=True)}"
    evidence = [f"The exception is {status(scene.code)}."]
    if scene.fault_type == "breakpoint":
        evidence.append("With no debugger attached, this is how many failed checks end a program.")
    return scene.finding("exception", summary, "proven", evidence)
