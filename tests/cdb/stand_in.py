"""Stands in for cdb.exe: takes its documented options, records the call, and plays `plan.json`."""

import argparse
import json
import os
import shutil
import sys
import time
from pathlib import Path

home = Path(os.environ["STAND_IN_HOME"])
plan = json.loads((home / "plan.json").read_text())
parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in ("-noshell", "-nosqm", "-sicv", "-lines", "-netsyms:no"):
    parser.add_argument(flag, action="store_true")
for option in ("-logou", "-c", "-z"):
    parser.add_argument(option, required=True)
options = parser.parse_args()

call = {
    "arguments": sys.argv[1:],
    "environment": dict(os.environ),
    "files": [p.name for p in Path().iterdir()],
}
with (home / "calls.jsonl").open("a") as calls:
    print(json.dumps(call), file=calls)
shutil.copyfile(options.z, home / "seen.dmp")
if plan["log"] is not None:
    Path(options.logou).write_text(plan["log"], encoding="utf-16", newline="\r\n")
print(plan["stdout"], flush=True)
time.sleep(plan["sleep"])
sys.exit(plan["status"])
