"""The Unreal fixtures, and the other shapes that the same crashes come in."""

import re
import shutil
import struct
import zlib
from pathlib import Path

from tests.truth import FIXTURES, Case

ROOT = FIXTURES / "unreal"
CONTEXT = "CrashContext.runtime-xml"


def crash(name):
    (dump,) = (ROOT / name).glob("*.dmp")
    return Case(dump, dump.with_name("truth.json"))


CRASHES = [crash(file.parent.name) for file in sorted(ROOT.glob("*/truth.json"))]


def copy(name, folder, *, without=()):
    """The crash's folder, away from its binaries, and without the files that match some patterns."""
    return Path(
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.json", *without))
    )


def read_context(folder):
    content = (folder / CONTEXT).read_bytes()
    return content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8")


def edit_context(folder, **elements):
    """Gives each element another text; None takes it out."""
    xml = read_context(folder)
    for name, text in elements.items():
        whole = "" if text is None else f"<{name}>{text}</{name}>"
        xml, count = re.subn(
            f"<{name}>.*?</{name}>", lambda _, whole=whole: whole, xml, count=1, flags=re.DOTALL
        )
        assert count, name
    (folder / CONTEXT).write_bytes(xml.encode())
    return folder


def bundle(folder, mark=b"CR1"):
    """What the crash reporter uploads. With no mark, as in old versions, the true header comes last."""

    def name(text):
        return struct.pack("<I260s", 260, text.encode())

    files = sorted(folder.iterdir())
    body = b"".join(
        struct.pack("<I", index)
        + name(file.name)
        + struct.pack("<I", file.stat().st_size)
        + file.read_bytes()
        for index, file in enumerate(files)
    )
    names = name(folder.name) + name(f"{folder.name}.uecrash")
    header = names + struct.pack("<II", len(body), len(files))
    return zlib.compress(mark + header + body if mark else names + bytes(8) + body + header)


def true_stack(case):
    return case.threads[case.expected["thread"]].stack_frames
