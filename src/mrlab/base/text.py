"""Reads users' text, and makes it safe and short enough to show."""

import difflib
from collections.abc import Collection, Iterable
from itertools import groupby
from pathlib import Path

from mrlab.base.errors import GraderError


def printable(text: str) -> str:
    """Spells out control characters, so that the text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def quote(data: bytes, limit: int = 60) -> str:
    text = data[: 4 * limit].decode(errors="backslashreplace").replace("\n", "\\n")
    return f'"{shorten(printable(text), limit)}"'


def some(items: Iterable[object], limit: int = 3) -> str:
    """Gives "a, b, c and 4 more"."""
    names = [str(item) for item in items]
    listed = ", ".join(names[:limit])
    return f"{listed} and {len(names) - limit} more" if len(names) > limit else listed


def plural(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def excerpt(lines: Iterable[str], width: int = 200) -> str:
    return "\n".join(shorten(printable(line.expandtabs()), width) for line in lines)


def folded(text: str) -> list[str]:
    """Its lines. One that is printed again and again comes once, or it would push out the rest."""
    runs = ((line, sum(1 for _ in copies)) for line, copies in groupby(text.splitlines()))
    return [f"{line}   ({count} times)" if line and count > 1 else line for line, count in runs]


def sentence(subject: object) -> str:
    text = str(subject)
    return text[:1].upper() + text[1:]


def suggest(wrong: str, names: Collection[str]) -> str:
    close = difflib.get_close_matches(wrong, list(names), 1)
    return f"did you mean {close[0]}?" if close else f"choose from {some(names, 12)}"


def read_text(file: Path) -> str:
    try:
        text = file.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise GraderError(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise GraderError(
            f"{file} is not UTF-8, at byte {error.start}: save it as UTF-8"
        ) from error
    if "\0" in text:
        raise GraderError(f"{file} has NUL bytes, so it is damaged or UTF-16: save it as UTF-8")
    return text
