import shutil
from functools import partial

import pytest

from tests.truth import FIXTURES, case

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")]

# The game's combat code, with what it needs to build as a unit test on any system.
PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 4.4)
        project(combat CXX)
        set(CMAKE_CXX_STANDARD 23)
        add_executable(dropped_weapon dropped_weapon.cpp game/combat.cpp)
        enable_testing()
        add_test(NAME dropped_weapon COMMAND dropped_weapon)
    """,
    "runtime/runtime.h": """
        #include <stdio.h>
        #define NOINLINE
        #define PHYSICS_API
        #define _snprintf snprintf
        inline void Keep(const char*) {}
    """,
    "dropped_weapon.cpp": """
        #include "game/world.h"
        void Pawn::Tick(float) {}
        int main() {
            static Pawn victim;
            Weapon rocket = {"rocket", 30, 0.5f, nullptr};
            return Combat::Apply(&rocket, &victim) == 30 ? 0 : 1;
        }
    """,
}


async def test_from_a_dump_to_a_built_and_tested_fix(connect, tmp_path):
    root = tmp_path / "my game"
    shutil.copytree(FIXTURES / "src/game", root / "game")
    (root / "runtime").mkdir()
    for name, text in PROJECT.items():
        (root / name).write_text(text)
    async with connect(stdio=True) as call:
        crash = case("game/null_owner").dump
        dump_id = (await call.ok("register_dump", dump_path=str(crash), source_root=str(root)))["dump_id"]
        ok, error = partial(call.ok, dump_id=dump_id), partial(call.error, dump_id=dump_id)
        build = {"command": "cmake --build build --config Debug", "user_confirmed": True}
        test = {"command": "ctest --test-dir build -C Debug", "user_confirmed": True}

        assert (await ok("analyze_dump"))["fault_function"] == "Combat::Apply"
        source = await ok("get_source_context", context_before=0, context_after=0)
        (line,) = source["lines"]
        uses = await ok("search_code_references", query="w->owner")
        assert [use["line"] for use in uses["results"]] == [line["line"], line["line"] + 1]

        await ok("build_project", command=f'cmake -S "{root}" -B build', user_confirmed=True)
        await ok("build_project", **build)
        assert (await error("run_tests", **test))["code"] == "test_failed"

        def fix(guard):
            return [
                {
                    "path": source["file"],
                    "old": line["text"],
                    "new": line["text"].replace("= ", f"= {guard} && "),
                }
            ]

        await ok("apply_patch", changes=fix("w->holder"), mode="apply", user_confirmed=True)
        first = (await error("build_project", **build))["details"]["errors"][0]
        assert (first["file"][-10:], first["line"]) == ("combat.cpp", line["line"])
        await ok("apply_patch", mode="undo", user_confirmed=True)

        assert (
            "+    bool desperate = w->owner && " in (await ok("apply_patch", changes=fix("w->owner")))["diff"]
        )
        await ok("apply_patch", changes=fix("w->owner"), mode="apply", user_confirmed=True)
        await ok("build_project", **build)
        assert "100% tests passed" in (await ok("run_tests", **test))["stdout"]
        assert (await ok("get_source_context"))["checksum"] == "changed"
