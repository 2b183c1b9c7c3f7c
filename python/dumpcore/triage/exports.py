"""The formats that programs read: JSON Lines and CSV of the inputs, JSON of the buckets."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import IO

from dumpcore.text import printable
from dumpcore.triage.compare import Standing
from dumpcore.triage.entries import Entry, Outcome, json_lines, shown
lazy from dumpcore.triage.survey import Survey

_COLUMNS = "path ok error dump_id kind signature build captured_at exception_code module function file line"
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_SPOOLED_IN_MEMORY = 32 << 20


class JsonLines:
    header = ""
    ending = "null}\n"

    @staticmethod
    def lines(batch: Sequence[Outcome]) -> bytes:
        if (lines := json_lines(batch)).isascii():
            return lines
        # PowerShell decodes a pipe in the console's code page, which only ASCII survives.
        return re.sub(r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], lines.decode()).encode()

    @staticmethod
    def ending_with(status: str) -> str:
        return f'"{status}"}}\n'


class Csv:
    header = f"{_COLUMNS.replace(' ', ',')},bucket_status\r\n"
    ending = "\r\n"

    @staticmethod
    def lines(batch: Sequence[Outcome]) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(map(_cells, batch))
        return text.getvalue().encode()

    @staticmethod
    def ending_with(status: str) -> str:
        return f"{status}\r\n"


ROW_FORMATS: dict[str, type[JsonLines | Csv]] = {"jsonl": JsonLines, "csv": Csv}


class RowWriter:
    """Writes a line for each input. With `hold`, lines wait for `release` to bring their statuses."""

    def __init__(self, form: str, out: IO[bytes], *, hold: bool) -> None:
        self._form = ROW_FORMATS[form]
        self._out = out
        self._header = self._form.header
        self._held = tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY) if hold else None  # noqa: SIM115
        self._signatures: list[str | None] = []

    def write(self, batch: Sequence[Outcome]) -> None:
        self._out.write(self._header.encode())
        self._header = ""
        (self._held or self._out).write(self._form.lines(batch))
        if self._held:
            self._signatures += [each.stack.signature.text if type(each) is Entry else None for each in batch]

    def release(self, standings: Mapping[str, Standing]) -> None:
        if not self._held:
            return
        with self._held as held:
            held.seek(0)
            for line, signature in zip(held, self._signatures, strict=True):
                if signature is not None:
                    ending = self._form.ending_with(standings[signature].status)
                    line = line[: -len(self._form.ending)] + ending.encode()
                self._out.write(line)


def write_buckets(survey: Survey, out: IO[bytes]) -> None:
    """One JSON object, written a bucket at a time."""
    head = survey.totals() | {"missing_symbols": survey.missing_symbols(), "errors": survey.errors()}
    out.write(f'{json.dumps(head).removesuffix("}")}, "buckets": ['.encode())
    for number, bucket in enumerate(survey.buckets):
        out.write(f"{',' if number else ''}\n{json.dumps(survey.describe(bucket))}".encode())
    out.write(b"\n]}\n")


def _cells(outcome: Outcome) -> Iterable[object]:
    path = shown(outcome.crash.path)
    cells: tuple[str | int | None, ...]
    if isinstance(outcome, Entry):
        stack = outcome.stack
        cells = (path, "true", None, outcome.dump_id, stack.kind, stack.signature.text, outcome.build)
        cells += (outcome.captured_at, stack.exception_code, *stack.location, None)
    else:
        cells = (path, "false", outcome.message, *[None] * 11)
    return [_inert(cell) if type(cell) is str else cell for cell in cells]


def _inert(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
