import json
import os
import sys

import anyio
import psutil
import pytest
from mcp.types import ElicitResult

from dumpcore.graph import Graph

pytestmark = pytest.mark.anyio


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Python stands in for a build tool. Gives the arguments of a confirmed call that runs some code."""
    monkeypatch.setenv("DUMP_MCP_BUILD_ALLOWLIST", f"{sys.executable}, mytool")
    monkeypatch.setenv("DUMP_MCP_TEST_ALLOWLIST", sys.executable)

    def script(code, arguments=""):
        (tmp_path / "job.py").write_text(code)
        command = f'"{sys.executable}" -S -u job.py {arguments}'
        return {"command": command, "working_directory": str(tmp_path), "user_confirmed": True}

    return script


async def test_policy(connect, script):
    job = script("import sys; print(sys.argv[1:])", '"my dir" -DX=a;b')
    async with connect() as call:
        passed = await call.ok("build_project", **job)
        unconfirmed = await call.error("run_tests", command="a | b")
        chained = await call.error("run_tests", command="a | b", user_confirmed=True)
        other = await call.error("build_project", command="Ninja.exe", user_confirmed=True)
        absent = await call.error("build_project", command="mytool", user_confirmed=True)
        negative = await call.error("build_project", **job, timeout_seconds=-1)
    assert (passed["tool"], passed["status"], passed["timeout_seconds"]) == ("build_project", "passed", 1200)
    assert passed["stdout"] == "['my dir', '-DX=a;b']\n"
    assert unconfirmed["details"] == {"required_flag": "user_confirmed"}
    assert (chained["code"], other["code"]) == ("policy_violation", "policy_violation")
    assert other["details"]["normalized_executable"] == "ninja"
    assert (absent["code"], negative["code"]) == ("build_failed", "invalid_request")


async def test_a_program_that_a_patch_wrote_does_not_pass(connect, script, tmp_path, monkeypatch):
    tool = tmp_path / "bin" / ("mytool.bat" if sys.platform == "win32" else "mytool")
    tool.parent.mkdir()
    tool.touch(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")
    changes = [{"path": str(tool), "content": "#!/bin/sh\necho hello\n"}]
    async with connect() as call:
        await call.ok(
            "apply_patch", source_root=str(tmp_path), changes=changes, mode="apply", user_confirmed=True
        )
    async with connect() as call:
        assert (
            "apply_patch"
            in (await call.error("build_project", command="mytool", user_confirmed=True))["message"]
        )


async def test_long_output_is_cut_and_can_be_paged(connect, script):
    lines = [f"C:\\work\\step {number}\n" for number in range(3000)]
    lines[1500] = "a.cpp(7): error C2065: 'x': undeclared\n"
    job = script(f"import sys; sys.stdout.writelines({lines!r}); sys.exit('it broke')")
    async with connect() as call:
        error = await call.error("run_tests", **job)
        details = error["details"]
        assert len(json.dumps(error)) < 7950
        assert (error["code"], details["exit_code"], details["stderr"]) == ("test_failed", 1, "it broke\n")
        assert details["errors"] == [{"file": "a.cpp", "line": 7, "message": "C2065: 'x': undeclared"}]
        assert details["stdout"].endswith(lines[-1])
        offset = details["next_offset"]
        output = details["stdout"][:offset]
        while offset:
            answer = await call.ok("run_tests", command=job["command"], offset=offset)
            assert len(json.dumps(answer)) < 8000
            output, offset = output + answer["stdout"] + answer["stderr"], answer.get("next_offset")
    assert output == "".join(lines) + "it broke\n"


async def test_a_timeout_keeps_the_output(connect, script):
    async with connect() as call:
        error = await call.error(
            "build_project", **script("import time; print(1); time.sleep(60)"), timeout_seconds=2
        )
    assert (error["details"]["timed_out"], error["details"]["stdout"]) == (True, "1\n")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_slow_call_reports_progress_blocks_nothing_and_can_be_cancelled(connect, script, mode):
    job = script("import os, time; print(os.getpid()); time.sleep(60)")
    questions, pids, running = [], [], anyio.Event()

    async def person(context, request):
        questions.append(request.message)
        return ElicitResult(action="accept", content={})

    async def progress(done, total, message):
        if message:
            pids.append(int(message))
            running.set()

    async with connect(stdio=True, mode=mode, elicitation_callback=person) as call:
        with anyio.fail_after(30):
            async with anyio.create_task_group() as group:
                group.start_soon(
                    lambda: call.client.call_tool("build_project", job, progress_callback=progress)
                )
                await running.wait()
                await call.error("get_module_list", dump_id="none")
                assert psutil.pid_exists(pids[0])
                group.cancel_scope.cancel()
            while not (kept := await call("build_project", command=job["command"], offset=0))["ok"]:
                await anyio.sleep(0.1)
        assert not psutil.pid_exists(pids[0])
    assert (kept["status"], kept["stdout"]) == ("cancelled", f"{pids[0]}\n")
    assert [job["command"].strip() in question for question in questions] == [True]


async def test_outcomes_become_an_experiments_observations(connect, script, tmp_path):
    graph = Graph(tmp_path)
    problem = graph.create("problem", "Crash").node_id
    experiment = graph.create("experiment", "Check for null", problem).node_id
    patch = {"changes": [{"path": "a.cpp", "content": "int a;"}], "source_root": str(tmp_path)}
    applying = {**patch, "mode": "apply", "user_confirmed": True}
    async with connect() as call:
        assert (
            "names a problem"
            in (await call.error("apply_patch", **applying, experiment_id=problem))["message"]
        )
        await call.error("run_tests", **script("open('a.cpp', 'w')"), experiment_id="nothing")
        assert not (tmp_path / "a.cpp").exists()
        await call.ok("apply_patch", **patch, experiment_id=experiment)
        answers = [
            await call.ok("apply_patch", **applying, experiment_id=experiment),
            await call.ok("build_project", **script("print('linked')"), experiment_id=experiment),
            (await call.error("run_tests", **script("raise SystemExit(3)"), experiment_id=experiment))[
                "details"
            ],
        ]
    observations = graph.tree(problem).nodes[2:]
    assert [each.node_id for each in observations] == [answer["observation_id"] for answer in answers]
    patched, built, tested = (each.content for each in observations)
    assert patched.startswith("apply_patch applied")
    assert patched.endswith("a.cpp")
    assert built.startswith("build_project passed")
    assert tested.startswith("run_tests failed")
    assert tested.endswith("(exit code 3)")


async def test_a_build_does_not_get_the_symbol_servers_credentials(connect, script, monkeypatch):
    monkeypatch.setenv("DUMPCORE_SYMBOL_AUTH", "symbols.example=t0ken")
    monkeypatch.setenv("CXXFLAGS", "-O2")
    job = script("import os; print(os.environ.get('DUMPCORE_SYMBOL_AUTH'), os.environ['CXXFLAGS'])")
    async with connect() as call:
        assert (await call.ok("build_project", **job))["stdout"] == "None -O2\n"
