"""Code or data of a DLL that has been unloaded."""

from dumpcore.diagnosis.access import faulting_access
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.wording import listed
from dumpcore.report import Finding


def find(scene: Scene) -> Finding | None:
    access = scene.shared(faulting_access)
    if not access or not scene.report.unloaded_modules or scene.facts.module_at(access.address):
        return None
    offsets = {
        each.module: offset
        for each in scene.report.unloaded_modules
        if 0 <= (offset := access.address - int(each.base, 16)) < each.size
    }
    if not offsets:
        return None
    # Data may have been mapped there since. It cannot be run, but it explains a bad write as well.
    reused = bool(scene.read(access.address, 1))
    if reused and access.kind != "execute":
        return None
    verb = "call into" if access.kind == "execute" else access.verb
    summary = f"{verb} {' or '.join(list(offsets)[:3])}, which had been unloaded, {scene.where()}"
    places = listed([f"{name}+{offset:#x}" for name, offset in offsets.items()])
    evidence = [access.evidence, f"{access.address:#x} was {places}, by the dump's list of unloaded modules."]
    certain = access.kind == "execute" and len(offsets) == 1 and not reused
    return scene.finding("unloaded_module", summary, "proven" if certain else "likely", evidence)
