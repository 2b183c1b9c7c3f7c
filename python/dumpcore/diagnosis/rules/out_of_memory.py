"""An allocation that failed."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.thrown import OUT_OF_MEMORY_TYPES
from dumpcore.diagnosis.thrown import in_flight
from dumpcore.diagnosis.wording import byte_size, place, status
from dumpcore.report import Finding


def find(scene: Scene) -> Finding | None:
    narrow = "A 32-bit process has 2 to 4 GiB of addresses, however much memory is free." * (scene.word == 4)
    if scene.fault_type == "out_of_memory":
        # Windows' heap and Chromium both give the size that was asked for.
        asked = scene.parameters[0] if scene.parameters and scene.code != 0xC000012D else 0
        size = f", asking for {byte_size(asked)}" if asked else ""
        evidence = [f"The exception is {status(scene.code)}.", narrow]
        return scene.finding("out_of_memory", f"out of memory {scene.where()}{size}", "proven", evidence)
    thrown = scene.shared(in_flight)
    if not thrown or thrown.name not in OUT_OF_MEMORY_TYPES:
        return None
    where = f" in {place(thrown.site)}" if thrown.site else ""
    return scene.finding(
        "out_of_memory",
        f"out of memory{where}: `{thrown.name}` was thrown and ended the program",
        "likely",
        [
            "One absurd size, from a negative or corrupt length, fails in the same way as a full memory.",
            narrow,
        ],
        blame=(scene.thread_id, thrown.site),
    )
