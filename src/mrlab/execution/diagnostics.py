"""Shortens what the compiler and the linker say, to the student's lines and what is wrong there.

A mistake inside a template is reported in a library's header, below a long list of calls. Only the
last of those calls is the student's.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mrlab.base.text import excerpt, plural
from mrlab.execution.submission import Submission

MOST_ERRORS = 3
MOST_WARNINGS = 3
MESSAGE = re.compile(
    r"(?P<place>\S.*?:\d+(?::\d+)?): (?P<kind>(?:fatal )?error|warning|note): (.*)"
)
SNIPPET = re.compile(r" *(\d+|\+\+\+)? \|")
OWN_PLACE = re.compile(r"(?<![\w/])(?:\./)?mr/(?:\./)?([^:\n]+):(\d+)(?::\d+)?")
NOISE = {
    r"(__cxx11::)?basic_string<char(, std::char_traits<char>, std::allocator<char> )?>": "string",
    r"std::basic_string_view<char>": "std::string_view",
    r"__cxx11::|\[abi:cxx11\]|static assertion failed: | \{aka ‘[^’]*’\}": "",
    r"(?<=warning: ).* is deprecated: (a member is missing.*) \[.*": r"\1",
}
NUMBER_TYPE = r"\b(?:int|unsigned|long|short|bool|char|double|float|size_t|u?int\d+_t)\b"


@dataclass
class Diagnostic:
    kind: str
    place: str
    text: str
    context: list[str]  # The lines above it, which say how the compiler came there.
    snippet: list[str] = field(default_factory=list)
    notes: list["Diagnostic"] = field(default_factory=list)


def errors(output: str, work: Submission) -> str:
    found = [d for d in _parse(output) if "error" in d.kind]
    if not found:
        return _from_linker(output, work)
    # The kit's own messages come last from the compiler, after the errors that follow from them.
    found.sort(key=lambda d: not (d.text.startswith("static assertion") and "kit/" in d.place))
    return _show(found, work, MOST_ERRORS, "error")


def warnings(output: str, work: Submission) -> str:
    """Each warning comes once, though a header's is repeated for every file that includes it."""
    found = []
    for warning in (d for d in _parse(output) if d.kind == "warning"):
        if "[-Weffc++]" not in warning.text:
            found.append(warning)
        elif unset := _member_without_value(warning, work):
            found.append(unset)
    return _show(found, work, MOST_WARNINGS, "warning")


def only_ends_after_switch(output: str, work: Submission) -> bool:
    """Whether each error is a missing `return` after a switch. Its cases may cover every value."""
    found = [d for d in _parse(output) if "error" in d.kind]
    return bool(found) and "[-Wswitch]" not in output and all(_after_switch(d, work) for d in found)


def _after_switch(error: Diagnostic, work: Submission) -> bool:
    place = OWN_PLACE.match(error.place)
    if "control reaches end" not in error.text or not place:
        return False
    code = re.sub(r"//.*", "", "\n".join(_lines(work, place[1])[: int(place[2])]))
    code, innermost = code[: code.rfind("}")], 1
    while innermost:  # Each finished block becomes one character.
        code, innermost = re.subn(r"\{[^{}]*\}", "\0", code)
    return re.search(r"\bswitch\s*\([^\0]*\)\s*\0[\s;]*$", code) is not None


def _member_without_value(warning: Diagnostic, work: Submission) -> Diagnostic | None:
    """-Weffc++ names all that a constructor's list leaves out. Only a number can suffer from it."""
    member = re.search(r"(\w+)['’] should be initialized", warning.text)
    if not member:
        return None
    name = member[1]
    if any(re.search(rf"\b{name}\s*=(?!=)".encode(), text) for text in work.files.values()):
        return None  # It may be set before it is read.
    declaration = re.compile(rf"\s*(?:std::)?{NUMBER_TYPE}[\w\s,*]*\b{name}\b[\w\s,]*;")
    for file in work.files:
        for number, line in enumerate(_lines(work, file), 1):
            if declaration.match(line):
                text = f"nothing gives `{name}` a first value: write `{name} = 0` here"
                return Diagnostic("warning", f"mr/{file}:{number}", text, [])
    return None


def _parse(output: str) -> Iterator[Diagnostic]:
    main: Diagnostic | None = None
    last: Diagnostic | None = None
    context: list[str] = []
    for line in output.splitlines():
        if SNIPPET.match(line):
            if last and not context:
                last.snippet.append(line)
        elif not (match := MESSAGE.match(line)):
            context.append(line)
        else:
            last, context = Diagnostic(match["kind"], match["place"], match[3], context), []
            if last.kind != "note":
                yield from [main] if main else []
                main = last
            elif main:
                main.notes.append(last)
    yield from [main] if main else []


def _show(found: list[Diagnostic], work: Submission, most: int, kind: str) -> str:
    told: dict[str, list[str]] = {}
    for diagnostic in found:
        lines = _tell(diagnostic, work)
        # The other errors in a library follow from one that has a place of the student's.
        if OWN_PLACE.match(lines[0]) or not told:
            told.setdefault(":".join(lines[0].split(":")[:2]), lines)  # One for each line.
    shown = [line for lines in list(told.values())[:most] for line in lines]
    if len(told) > most:
        shown.append(f"... and {plural(len(told) - most, f'more {kind}')}")
    return _tidy(shown, work)


def _tell(found: Diagnostic, work: Submission) -> list[str]:
    notes = [n for n in found.notes if not re.search(r"evaluates to|declared here|macro", n.text)]
    hints = (
        [f"  note: {note.text.strip()}" for note in notes[:2]] if found.kind != "warning" else []
    )
    if OWN_PLACE.match(found.place) and found.snippet:
        snippet = found.snippet[: 1 if found.kind == "warning" else 3]
        return [f"{found.place}: {found.kind}: {found.text}", *snippet, *hints]
    calls = [line for line in found.context if "required from" in line]
    nearby = [found.place, *calls, *(note.place for note in found.notes), *found.context]
    own = next((match for line in nearby if (match := OWN_PLACE.search(line))), None)
    if not own:
        return [f"{found.place}: {found.kind}: {found.text}", *found.snippet[:1], *hints]
    source = "".join(_lines(work, own[1])[int(own[2]) - 1 : int(own[2])])
    lines = [f"{own[0]}: {found.kind}: {found.text}", f"{own[2]:>5} | {source}"]
    if "static assertion" in found.text:
        types = re.findall(r"\[with T = ([^;\]]*)|CheckRequest<(.*)>", "\n".join(found.context))
        hints = [f"  note: the type is {''.join(names)}" for names in types[:1]]
    return lines + hints


def _from_linker(output: str, work: Submission) -> str:
    if "undefined reference to `testing::" in output:
        return "A TEST cannot be part of your programs. Move it to a file such as mine_test.cc."
    lines = []
    for line in output.splitlines():
        if problem := re.search(r"(undefined reference to|multiple definition of) `(.*?)'", line):
            place = re.search(r"((?:checkpoints/)?[^\s:/]+:\d+): " + problem[1], line)
            advice = (
                "is declared, but no file defines it with those parameters and in that class"
                if problem[1].startswith("undefined")
                else "is defined more than once. In a header, write `inline` before it"
            )
            lines.append(f"{f'{place[1]}: ' if place else ''}{problem[0]}\n  It {advice}.")
    shown = "\n".join(list(dict.fromkeys(lines))[:MOST_ERRORS]) or output
    return _tidy(shown.splitlines()[:25], work)


def with_own_paths(text: str, work: Submission) -> str:
    """Puts the submission's own folder in place of the copy that was compiled."""
    return re.sub(r"(?<![\w/])(\./)?mr/", lambda _: f"{work.name}/", text)


def _tidy(lines: list[str], work: Submission) -> str:
    text = "\n".join(lines)
    for noise, plain in NOISE.items():
        text = re.sub(noise, plain, text)
    return excerpt(with_own_paths(text, work).splitlines(), width=300)


def _lines(work: Submission, name: str) -> list[str]:
    return work.files.get(name, b"").decode(errors="replace").split("\n")
