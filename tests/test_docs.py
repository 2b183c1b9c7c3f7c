"""The docs' examples run, their links lead somewhere, and the architecture is the real one."""

import ast
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOR_ALL = {"report", "errors", "text", "urls", "_native"}
reads_source = pytest.mark.skipif(sys.version_info < (3, 15), reason="Wine's Python cannot parse `lazy`")


def blocks(language):
    """The examples that work on the fixtures. The others name files that only a reader has."""
    for page in PAGES:
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
            if "fixtures/" in code:
                yield page.name, code


def commands():
    for page, code in [*blocks("sh"), *blocks("console")]:
        for command in re.findall(
            r"^(?:\$ )?(?:uv run )?(?:python -m )?dumpcore ([^#\n]*fixtures/[^#\n]*)", code, re.M
        ):
            yield pytest.param(shlex.split(command), id=f"{page}: {command.strip()}")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def imports():
    used = defaultdict(set)
    for file in (ROOT / "python/dumpcore").rglob("*.py"):
        package = file.relative_to(ROOT).parts[2].removesuffix(".py")
        nodes = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.ImportFrom)]
        used[package] |= {node.module.split(".")[1] for node in nodes if node.module.startswith("dumpcore.")}
    listed = used.keys() - FOR_ALL - {"__init__", "__main__"}
    return {package: used[package] - FOR_ALL - {package} for package in listed}


@pytest.mark.parametrize("code", [pytest.param(code, id=page) for page, code in blocks("python")])
def test_python_example_runs(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(code, {})


@pytest.mark.parametrize("words", list(commands()))
def test_command_runs(words):
    result = subprocess.run(
        [sys.executable, "-m", "dumpcore", *words], cwd=ROOT, capture_output=True, check=False
    )
    assert (result.returncode, bool(result.stdout)) == (0, True), result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@reads_source
def test_the_architecture_lists_the_real_imports():
    table = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").partition("## The package")[2]
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", table, re.MULTILINE)
    assert {package: set(re.findall(r"\w+", uses)) for package, uses in rows} == imports()


@reads_source
def test_nothing_but_the_command_line_imports_a_front():
    users = {package for package, used in imports().items() if used & {"cli", "server", "workbench"}}
    assert users == {"cli"}
