"""Takes account ids, machine ids, user names and secrets out of text from a crash."""

import re
from collections.abc import Iterable, Iterator, Mapping

from dumpcore import _native

HIDDEN = "<hidden>"

# How the name of a private value ends, in lower case and without separators.
_PRIVATE_NAMES = """
    password passwd pwd passphrase secret token credential credentials auth authorization cookie ticket apikey
    accesskey secretkey privatekey licensekey encryptionkey sessionkey authkey aeskey signingkey exchangecode
    authcode sessionid login loginid user username userid account accountid accountname playerid playername
    displayname steamid xuid puid machineid machinename computer computername hostname clientid installid
    installationid hardwareid hwid email ipaddress
"""
_ENDINGS = tuple(_PRIVATE_NAMES.split())
_SEPARATORS = str.maketrans("", "", "-_. \"'")
# These are too common as endings, and count only as a whole switch or parameter.
_SWITCHES = tuple(start + name for start in "-?&" for name in ("key", "pass", "sig"))
_LONGEST_NAME = 40
# `name=value` and `name: value`, but neither a comparison nor a C++ scope.
_ASSIGNMENT = re.compile(r"[=:](?<![=:!<>].)(?![=:]) ?")
_VALUE = re.compile(r"""("[^"\n]*"?|'[^'\n]*'|(?:Bearer |Basic )?[^\s"']+)""")
_LONGEST_INNER_VALUE = 256
_LOG_CATEGORY = r"\bLog[A-Z]\w*$"
# Each pattern is compiled and tried only for text that has its cue.
_OTHER_FORMS = {
    " -": r"""(?i) -[\w.-]{0,40}?(?:password|secret|token|api.?key|user(?:name)?) +("[^"\n]*"?|[^\s-]\S*)""",
    "Bearer ": r"""Bearer ([^\s"']+)""",
    ", run by ": r", run by ([^\n]*[^\n.])",
    # A short one is a graphics card's model number.
    "evice": r'(?i)device.?(?:id|uniqueidentifier)"? ?[=:] ?"?([\w-]{16,})',
    "://": r"://([^\s/@]{1,200})@",
    "@": r"(?<![\w.+:/-])([\w.+-]{1,64}@[a-zA-Z][\w-]{0,62}(?:\.[a-zA-Z]{2,24}){1,4})\b",
    "eyJ": r"(?<![\w-])(eyJ[\w-]{8,}\.[\w.-]{8,})",
}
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
# Each costs a pass over every text.
_MOST_KNOWN = 64


class Scrubber:
    """`known` values are hidden wherever they stand as a whole word, not only after a telling name."""

    def __init__(self, known: Iterable[str | None] = ()) -> None:
        words = dict.fromkeys(it.lower() for it in known if it and len(it) >= _SHORTEST)
        telling = [word for word in words if word not in _HARMLESS and word not in _COMMON_WORDS]
        self._known = sorted(telling[:_MOST_KNOWN], key=len, reverse=True)

    def __call__(self, text: str) -> str:
        text = _native.hide_home(text)
        lower = text.lower()
        for word in self._known:
            if word in lower:
                text = re.sub(rf"(?i)(?<![^\W_]){re.escape(word)}(?![^\W_])", HIDDEN, text)
        pieces, shown = [], 0
        for start, end in sorted(_private_spans(text)):
            if start >= shown:
                pieces += [text[shown:start], HIDDEN]
            shown = max(shown, end)
        return "".join([*pieces, text[shown:]])

    def mapping(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name: HIDDEN if is_private(name) else self(value) for name, value in values.items()}


def is_private(name: str) -> bool:
    name = name.lower()
    return name.endswith(_SWITCHES) or name.translate(_SEPARATORS).endswith(_ENDINGS)


def private_values(text: str) -> list[str]:
    """The values that a scrubber hides in `text` for what stands round them."""
    return [text[start:end].strip("\"'") for start, end in _private_spans(text)]


def _private_spans(text: str) -> list[tuple[int, int]]:
    matches = list(_assigned_values(text))
    matches += [
        match for cue, form in _OTHER_FORMS.items() if cue in text for match in re.finditer(form, text)
    ]
    return [match.span(1) for match in matches if match[1].strip("\"',;.)").lower() not in _HARMLESS]


def _assigned_values(text: str) -> Iterator[re.Match[str]]:
    covered = 0
    for sign in _ASSIGNMENT.finditer(text):
        # Reading each value inside another to its end would take quadratic time.
        end = sign.end() + _LONGEST_INNER_VALUE
        if _follows_private_name(text, sign.start()) and (
            value := _VALUE.match(text, sign.end(), end if end < covered else len(text))
        ):
            covered = max(covered, value.end())
            yield value


def _follows_private_name(text: str, at: int) -> bool:
    name = text[max(0, at - _LONGEST_NAME) : at]
    return is_private(name) and not (text[at] == ":" and re.search(_LOG_CATEGORY, name))
