"""One student's page: the questions, and after them the answers. It runs no script."""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from string import Template

from mrlab.base.text import excerpt, plural
from mrlab.execution.submission import Submission
from mrlab.harness.trace import Line
from mrlab.instructor.orals.questions import Question

TEMPLATE = Path(__file__).parent.parent / "templates" / "oral.html"
LINES_BEFORE, LINES_AFTER = 7, 4
MOST_EVENTS = 30


def for_student(
    name: str, work: Submission, questions: Sequence[Question], again: str, problem: str
) -> str:
    """`again` is the options that name the submission. `problem` says why questions are missing."""
    asked = [f"<p><b>{escape(problem)}</b></p>"] if problem else []
    answers = []
    for number, question in enumerate(questions, 1):
        asked.append(
            f"<section><h2>Question {number}</h2><p>{escape(question.situation)}</p>"
            f"<p>{escape(question.place)}</p><pre>{_source(work, question.place)}</pre>"
            f"<p><b>{escape(question.asked)}</b></p></section>"
        )
        files = ", ".join(question.files) or "none"
        events = excerpt(_worth_telling(question.events))
        answers.append(
            f"<section><h2>Answer {number}</h2>"
            f"<p>The files at that moment, besides the inputs: {escape(files)}.</p>"
            f"<p>{escape(' '.join(question.answer))}</p><pre>{escape(events)}</pre>"
            f"<p><code>./test-mr.sh --replay {escape(question.code + again)}</code></p></section>"
        )
    if answers:
        asked.append(f"<details><summary>The answers</summary>{''.join(answers)}</details>")
    return _page(f"Oral check: {name}", asked)


def index(rows: Sequence[tuple[str, str, int]]) -> str:
    """Each row has a file's name, the student's name, and how many questions they have."""
    items = (
        f'<li><a href="students/{file}.html">{escape(name)}</a>: {plural(count, "question")}'
        for file, name, count in rows
    )
    return _page("Oral checks", ["<ul>", *items, "</ul>"])


def _page(title: str, parts: list[str]) -> str:
    template = Template(TEMPLATE.read_text(encoding="utf-8"))
    return template.substitute(title=escape(title), body="\n".join(parts))


def _source(work: Submission, place: str) -> str:
    file, _, marked = place.rpartition(":")
    rows = []
    for number, line in enumerate(work.files[file].splitlines(), 1):
        if -LINES_BEFORE <= number - int(marked) <= LINES_AFTER:
            text = escape(f"{number:4}  {excerpt([line.decode(errors='replace')])}")
            rows.append(f"<mark>&gt;{text}</mark>" if number == int(marked) else f" {text}")
    return "\n".join(rows)


def _worth_telling(lines: Sequence[Line]) -> Iterator[str]:
    """The struck worker's own steps, and what the others do of note. Polling is told once."""
    told: list[Line] = []
    for line in lines:
        latest = [earlier for earlier in told if earlier.actor == line.actor][-2:]
        is_call = line.kind in ("request", "reply")
        repeats = is_call and any(line.detail == earlier.detail for earlier in latest)
        own = line.actor == lines[0].actor and line.kind != "print"
        if (line.notable or own) and not repeats and len(told) <= MOST_EVENTS:
            told.append(line)
    yield from map(str, told[:MOST_EVENTS])
    if len(told) > MOST_EVENTS:
        yield "... The replay has the rest."
