"""Environment variables, for code that cannot wait for pydantic-settings to import."""

import os

from dumpcore.errors import RequestError

_SECRETS = ("DUMPCORE_SYMBOL_AUTH", "DUMPCORE_CHAT_KEY")


def invalid_setting(name: str, problem: str) -> RequestError:
    return RequestError("invalid_setting", f"{name}: {problem}")


def whole_number(name: str, default: int, minimum: int = 1) -> int:
    """An empty variable counts as unset."""
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < minimum:
        raise invalid_setting(name, f"must be a whole number, {minimum} or more")
    return int(text)


def pairs(name: str) -> list[tuple[str, str]]:
    """The entries of `KEY=VALUE;KEY=VALUE`. An error repeats none of them, since they may be secrets."""
    entries = [entry.partition("=") for entry in os.environ.get(name, "").split(";") if entry.strip()]
    found = [(key.strip(), value.strip()) for key, _, value in entries]
    if not all(key and value for key, value in found):
        raise invalid_setting(name, "must be KEY=VALUE entries separated by semicolons")
    return found


def without_secrets() -> dict[str, str]:
    """The environment for another program, which has no use for dumpcore's credentials and may print them."""
    return {name: value for name, value in os.environ.items() if name.upper() not in _SECRETS}
