"""Runs dump_syms and minidump-stackwalk, and finds the peers' programs."""

import json
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any


@dataclass(frozen=True)
class Peers:
    """The folder that holds minidump-stackwalk, dump_syms and minidump-peer."""

    folder: Path

    def program(self, name: str) -> str:
        if not (found := shutil.which(name, path=self.folder)):
            raise SystemExit(f"{name} is not in {self.folder}: see docs/development.md")
        return found

    def stackwalk(self, dump: Path, store: Path) -> Any:
        """minidump-stackwalk's JSON report."""
        command = [self.program("minidump-stackwalk"), "--json", str(dump), str(store)]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def convert(self, dumps: Iterable[Path], files: Iterable[Path], store: Path) -> None:
        """Converts each of the dumps' modules from its binary and the PDB beside it, else from its PDB."""
        store.mkdir(parents=True, exist_ok=True)
        by_name = {file.name.lower(): file for file in files}
        nothing = store / "nothing"
        for module in (module for dump in dumps for module in self.stackwalk(dump, nothing)["modules"]):
            pdb = PureWindowsPath(module["debug_file"] or "")
            source = by_name.get(module["filename"].lower()) or by_name.get(pdb.name.lower())
            if not source or not pdb.name:
                continue
            # The dump's own id names the file, since Wine's DLLs have none.
            target = store / pdb.name / module["debug_id"] / f"{pdb.stem}.sym"
            if not target.exists():
                target.parent.mkdir(parents=True)
                command = [self.program("dump_syms"), "--inlines", "-o", str(target), str(source)]
                subprocess.run(command, check=True)
