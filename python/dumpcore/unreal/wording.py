"""Lines of evidence that several of Unreal's findings share."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.wording import place
from dumpcore.report import Unreal

_SOURCES = {
    "crash_context": "The message is from the crash context.",
    "stack": "The message is from the engine's FAssertInfo, on the stack.",
    "log": "The message is the last fatal one in the log.",
    None: "The engine's message is in none of the crash context, the stack and the log.",
}


def message_source(unreal: Unreal) -> str:
    return _SOURCES[unreal.message_source]


def project_frame(scene: Scene, unreal: Unreal) -> str | None:
    """Where the project's own code comes in, unless that is the frame to blame."""
    if unreal.project_frame is None or (frame := scene.frames[unreal.project_frame]) is scene.blamed:
        return None
    return f"The project's own code comes in at frame {frame.index}, {place(frame)}."
