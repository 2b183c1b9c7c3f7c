"""Adds to a report its logs and Unreal's data, and keeps personal data out of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from dumpcore.intake import Log
from dumpcore.logs import Logs
from dumpcore.logs.entries import last_errors, own_identity
from dumpcore.privacy import Scrubber, is_private, private_values
from dumpcore.report import LogExcerpt, Report
from dumpcore.unreal.context import complete, forget_stand_in

_IDENTIFIERS = ("user_name", "machine_id", "login_id", "account_id")
_TEXTS = ("error_message", "description", "file", "command_line")


def describe(report: Report, logs: Sequence[Log], *, personal_data: bool) -> Logs:
    """Returns the logs, ready to be read with the same care."""
    scrub: Callable[[str], str] = str if personal_data else _hide_personal_data(report, logs)
    if report.unreal and not report.unreal.has_dump:
        forget_stand_in(report)
    for log in logs:
        try:
            report.logs.append(LogExcerpt(name=log.name, last_errors=last_errors(log, scrub)))
        except OSError as error:
            report.warnings.append(f"The log {log.name} cannot be read: {error.strerror}.")
    if report.unreal:
        complete(report, report.unreal)
    return Logs(logs, scrub)


def _hide_personal_data(report: Report, logs: Sequence[Log]) -> Scrubber:
    scrub = Scrubber(_known_values(report, logs))
    report.annotations = scrub.mapping(report.annotations)
    if unreal := report.unreal:
        for field in _IDENTIFIERS:
            setattr(unreal, field, None)
        for field in _TEXTS:
            setattr(unreal, field, (text := getattr(unreal, field)) and scrub(text))
    return scrub


def _known_values(report: Report, logs: Sequence[Log]) -> Iterator[str | None]:
    yield from (value for name, value in report.annotations.items() if is_private(name))
    if report.unreal:
        yield from (getattr(report.unreal, field) for field in _IDENTIFIERS)
        yield from private_values(report.unreal.command_line or "")
    for log in logs:
        with suppress(OSError):
            for text, is_command_line in own_identity(log):
                yield from private_values(text) if is_command_line else [text]
