import json
import struct

import pytest

from dumpcore import analyze
from dumpcore.report import Finding
from dumpcore.server.overview import overview
from dumpcore.server.registry import Options
from tests.truth import FIXTURES, case

pytestmark = pytest.mark.anyio

THREADS, MODULES = 200, 700


@pytest.fixture
def crowded(tmp_path):
    """A stack overflow whose last thread and last module are repeated, under new ids and addresses."""
    path = case("game/quest_cycle").copy(tmp_path / "crash").dump
    data = bytearray(path.read_bytes())
    count, directory = struct.unpack_from("<II", data, 8)
    # By stream type: the size of an entry, the number wanted, and its first field's format and start.
    lists = {3: (48, THREADS, "<I", 0x1000), 4: (108, MODULES, "<Q", 0x5000_0000_0000)}
    for entry in range(directory, directory + 12 * count, 12):
        kind, _, start = struct.unpack_from("<III", data, entry)
        if kind in lists:
            size, wanted, field, first = lists[kind]
            (present,) = struct.unpack_from("<I", data, start)
            items = data[start + 4 : start + 4 + present * size]
            for number in range(wanted - present):
                items += items[-size:]
                struct.pack_into(field, items, len(items) - size, first + (number << 24))
            struct.pack_into("<II", data, entry + 4, 4 + len(items), len(data))
            data += struct.pack("<I", wanted) + items
    path.write_bytes(data)
    return path


async def test_every_default_answer_is_small_and_the_rest_can_be_paged(connect, crowded):
    async with connect() as call:
        first = await call.ok("analyze_dump", dump_path=str(crowded), source_root=str(FIXTURES / "src"))
        dump = {"dump_id": first["dump_id"]}
        answers = [first, await call.ok("get_source_context", **dump)]
        answers.append(await call.ok("search_code_references", query="e", **dump))
        whole = {}
        lists = {
            "get_thread_list": "threads",
            "get_module_list": "loaded_modules",
            "get_stack_trace": "stack_frames",
        }
        for tool, key in lists.items():
            whole[key], offset = [], 0
            while offset is not None:
                answers.append(page := await call.ok(tool, offset=offset, **dump))
                whole[key] += page[key]
                offset = page.get("next_offset")
            assert len(first[key]) + first["omitted"][key] == len(whole[key])
    assert max(len(json.dumps(answer)) for answer in answers) < 8000
    assert [thread["thread_id"] for thread in whole["threads"]] == [*range(THREADS)]
    assert len({module["base"] for module in whole["loaded_modules"]}) == MODULES
    groups = next(answer["stack_groups"] for answer in answers if "stack_groups" in answer)
    assert sum(group["count"] for group in groups) == THREADS
    assert len(groups) <= 4


def test_long_names_and_many_findings_fit_too(crowded):
    report = analyze(crowded)
    long = "\\" * 5000
    for thread in report.threads:
        thread.name = long
        for frame in thread.stack_frames:
            frame.function = frame.file = frame.module = long
    report.signature, report.warnings = long, [long] * 50
    report.findings = [Finding(kind="k", summary=long, confidence="likely", evidence=[long] * 20)] * 20
    answer = overview(report, Options(), None)
    assert len(json.dumps(answer, ensure_ascii=False)) < 8000
    assert answer["findings"]
