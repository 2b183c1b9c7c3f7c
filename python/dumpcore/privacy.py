"""Takes account ids, machine ids, user names and secrets out of text from a crash."""

import re
from collections.abc import Iterable, Mapping

from dumpcore import _native

HIDDEN = "<hidden>"

# How the name of a private value ends. `_` stands for any one separator, or for none.
_PRIVATE_NAMES = """
    password passwd pass pwd passphrase secret token credential credentials auth authorization cookie ticket
    api_key access_key secret_key private_key license_key encryption_key session_key auth_key aes_key
    signing_key exchange_code auth_code session_id login login_id user user_name user_id account account_id
    account_name player_id player_name display_name steam_id xuid puid machine_id machine_name computer
    computer_name host_name client_id install_id installation_id hardware_id hwid email e_mail ip_address
"""
_ENDING = "(?:" + "|".join(name.replace("_", "[-_. ]?") for name in _PRIVATE_NAMES.split()) + ")"
_VALUE = r"""(?P<value>"[^"\n]*"?|'[^'\n]*'|(?:(?:Bearer|Basic) )?[^\s"']+)"""
_PRIVATE_NAME = re.compile(rf"{_ENDING}$", re.IGNORECASE)
_PRIVATE_VALUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # `name=value` and `name: value`, but neither a comparison, a C++ scope nor a log's category.
        rf"""(?:{_ENDING}|[-?&]key)"? ?(?:=(?!=)|:(?!:)) ?"""
        rf"(?!(?:Error|Warning|Display|Verbose|Fatal):){_VALUE}",
        rf"(?<!\S)--?[\w.-]{{0,40}}?(?:password|secret|token|api[-_]?key|user(?:name)?) +(?!-){_VALUE}",
        r"\b(?:Bearer|run by) (?P<value>[^\s\"']*[^\s\"'.])",
        r"://(?P<value>[^\s/@]{1,200})@",
        r"(?<![\w.+-])(?P<value>[\w.+-]{1,64}@[a-z][\w-]{0,62}(?:\.[a-z]{2,24}){1,4}\b|eyJ[\w-]{8,}\.[\w.-]{8,})",
    )
]
# Values that say nothing of anyone, and account names that are also ordinary words.
_HARMLESS = {"", "0", "1", "-1", "true", "false", "none", "null", "nullptr", "unknown", "unused", HIDDEN}
_COMMON_WORDS = {
    "user",
    "admin",
    "administrator",
    "owner",
    "default",
    "system",
    "game",
    "test",
    "build",
    "root",
}
_SHORTEST = 3


class Scrubber:
    """`known` values are hidden wherever they stand as a whole word, not only after a telling name."""

    def __init__(self, known: Iterable[str | None] = ()) -> None:
        words = {it.lower() for it in known if it and len(it) >= _SHORTEST} - _HARMLESS - _COMMON_WORDS
        self._known = sorted(words, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        text = _native.hide_home(text)
        lower = text.lower()
        for word in self._known:
            if word in lower:
                text = re.sub(rf"(?i)(?<![^\W_]){re.escape(word)}(?![^\W_])", HIDDEN, text)
        # The patterns are slow, and the stack that an ensure appends is long and has none of these.
        lines = text.split("\n")
        return "\n".join(
            line if line.endswith("!UnknownFunction []") else _without_values(line) for line in lines
        )

    def mapping(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name: HIDDEN if is_private(name) else self(value) for name, value in values.items()}


def is_private(name: str) -> bool:
    return _PRIVATE_NAME.search(name) is not None


def private_values(text: str) -> list[str]:
    """The values that a scrubber hides in `text` for the names before them."""
    return [match["value"].strip("\"'") for pattern in _PRIVATE_VALUES for match in pattern.finditer(text)]


def _without_values(text: str) -> str:
    for pattern in _PRIVATE_VALUES:
        text = pattern.sub(_hide_value, text)
    return text


def _hide_value(match: re.Match[str]) -> str:
    if match["value"].strip("\"',;.)").lower() in _HARMLESS:
        return match[0]
    return (
        match.string[match.start() : match.start("value")]
        + HIDDEN
        + match.string[match.end("value") : match.end()]
    )
