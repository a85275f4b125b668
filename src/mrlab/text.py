"""Makes a submission's bytes safe and short enough to show."""

from collections.abc import Iterable


def printable(text: str) -> str:
    """Spells out control characters, so that the text cannot steer a terminal."""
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


def excerpt(lines: Iterable[str], width: int = 200) -> str:
    return "\n".join(shorten(printable(line.expandtabs()), width) for line in lines)


def sentence(subject: object) -> str:
    text = str(subject)
    return text[:1].upper() + text[1:]
