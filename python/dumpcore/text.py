"""Text from dumps, logs and users, made fit to show and to store."""


def printable(text: str) -> str:
    """The text with a space for each character that a terminal or a spreadsheet would act on."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)


def one_line(text: str, length: int = 200) -> str:
    """The start of the text, printable and with no runs of white space."""
    return printable(cut(" ".join(text.split()), length))


def cut(text: str, length: int) -> str:
    """At most `length` characters. The last is an ellipsis if the text goes on."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def encodable(text: str) -> str:
    """Without the halves of surrogate pairs that JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
