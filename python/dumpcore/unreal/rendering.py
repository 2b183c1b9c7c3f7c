"""Follows a waiting game thread to the render thread, the RHI thread and the graphics driver."""

from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from dumpcore.blame.known_frames import PREFIX_MODULES
from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.waiting import STUB_MODULES
from dumpcore.diagnosis.wording import place, thread_label
from dumpcore.report import Finding, Frame, Thread

_DRIVERS = (*PREFIX_MODULES["a graphics driver"].split(), "dxgi.dll", "d3d1[12]*.dll", "vulkan-1.dll")
_DEPTH = 14


class _Target(NamedTuple):
    """What a thread may wait for: shown by one of `functions`, or with no names by waiting from `module`."""

    role: str | None
    phrase: str
    functions: tuple[str, ...]
    module: str


_RENDER = _Target(
    "render",
    "the render thread",
    ("FRenderCommandFence::Wait", "FFrameEndSync::*", "FlushRenderingCommands", "GameThreadWaitForTask"),
    "*-RenderCore.dll",
)
_RHI = _Target(
    "rhi",
    "the RHI thread",
    (
        "FRHICommandList*::WaitOnRHIThreadFence",
        "FRHICommandList*::WaitFor*",
        "FRHICommandList*::ImmediateFlush",
    ),
    "*-RHI.dll",
)
_GPU = _Target(
    None,
    "the GPU",
    ("F*Viewport::Present*", "F*Viewport::WaitFor*", "F*Fence*::WaitFor*", "F*DynamicRHI::*QueryData"),
    # The back ends' own threads idle in them, so a module proves nothing here.
    "",
)
_NEXT = {"game": (_RENDER, _RHI, _GPU), "render": (_RHI, _GPU), "rhi": (_GPU,)}


class Link(NamedTuple):
    """`waits` is such as "waits for the render thread"."""

    thread: Thread
    frame: Frame
    waits: str

    @property
    def evidence(self) -> str:
        label = thread_label(self.thread)
        return f"T{label[1:]} {self.waits}, at {place(self.frame)}."


def find(scene: Scene) -> Finding | None:
    """For a dump that someone took of a frozen game, and for a GPU crash."""
    if scene.report.kind not in ("snapshot", "gpu_crash") or not (chain := scene.shared(render_chain)):
        return None
    first = chain[0]
    summary = f"the game thread {', which '.join(link.waits for link in chain)}"
    evidence = [
        *(link.evidence for link in chain),
        "Each step is inferred from a stack: an event has no owner.",
    ]
    return scene.finding(
        "render_wait", summary, "likely", evidence, blame=(first.thread.thread_id, first.frame)
    )


def render_chain(scene: Scene) -> list[Link]:
    """Empty unless the game thread waits on rendering or the driver."""
    chain: list[Link] = []
    role: str | None = "game"
    while role:
        steps = (_step(scene, thread) for thread in scene.report.threads if thread.role == role)
        if not (step := next(filter(None, steps), None)):
            break
        link, role = step
        chain.append(link)
    return chain


def _step(scene: Scene, thread: Thread) -> tuple[Link, str | None] | None:
    frames = thread.stack_frames[:_DEPTH]
    for frame in takewhile(lambda frame: not scene.is_own(frame), frames):
        if _matches((frame.module or "").lower(), _DRIVERS):
            return Link(thread, frame, f"is in the graphics driver ({frame.module})"), None
    if not frames or (frames[0].module or "").lower() not in STUB_MODULES:
        return None
    # Core has the events and the task graph, through which every wait goes.
    waiter = next(
        (it for it in frames if scene.is_own(it) and not _matches(it.module, ("*-Core.dll",))), None
    )
    for frame in frames:
        for target in _NEXT[thread.role or ""]:
            if frame.function:
                is_shown = _matches(plain_name(frame.function), target.functions)
            else:
                is_shown = frame is waiter and _matches(frame.module, (target.module,))
            if is_shown:
                return Link(thread, frame, f"waits for {target.phrase}"), target.role
    return None


def _matches(name: str | None, patterns: tuple[str, ...]) -> bool:
    return name is not None and any(fnmatchcase(name, pattern) for pattern in patterns)
