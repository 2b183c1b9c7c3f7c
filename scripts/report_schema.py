"""Writes docs/report.schema.json from the models. Run it after changing one."""

import json
from pathlib import Path

from dumpcore import Report

FILE = Path(__file__).parent.parent / "docs" / "report.schema.json"


def render() -> str:
    return json.dumps(Report.model_json_schema(mode="serialization"), indent=1) + "\n"


if __name__ == "__main__":
    FILE.write_text(render(), encoding="utf-8", newline="\n")
