"""The verdict on a thread that the engine's watchdogs reported."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.wording import quoted, thread_label
from dumpcore.report import Finding
from dumpcore.unreal.rendering import render_chain
from dumpcore.unreal.wording import project_frame


def find(scene: Scene) -> Finding | None:
    report, unreal = scene.report, scene.report.unreal
    if not unreal or report.kind != "hang" or not report.threads:
        return None
    thread = report.threads[scene.thread_id]
    who = thread_label(thread) if unreal.has_dump else thread.name or "a thread"
    message = (unreal.error_message or "").partition("\n")[0]
    is_stall = unreal.crash_type == "Stall"
    chain = scene.shared(render_chain) if thread.role == "game" else []
    caught = f"caught {scene.where()}" if scene.frames else ""
    if is_stall:
        summary = f"stall: {who} ran past its time" + (
            f" in `{message}`" if message and " " not in message else ""
        )
    else:
        summary = f"hang: {who} stopped answering" + (f" {scene.where()}" if scene.frames else "")
    if chain:
        summary += f", and {chain[0].waits}"
    evidence = [
        f"The engine says {quoted(message)}." if " " in message else None,
        f"It was {caught}, which is one sample of a slow task." if is_stall and caught else None,
        *(link.evidence for link in chain),
        project_frame(scene, unreal),
        "A stall only reports: the program went on." if is_stall else None,
    ]
    return scene.finding("hang", summary, "proven", evidence)
