"""Writes the timeline: one page that needs no other file and no network.

The data goes in as JSON, and the scripts in page/ show it through textContent alone, so nothing
that a submission prints or sends can become markup. The page's policy lets no other script run.
"""

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from mrlab.base.paths import BUILD
from mrlab.base.text import excerpt, printable
from mrlab.grading.results import Report, Result
from mrlab.harness.trace import Trace
from mrlab.report import rules

DEFAULT = BUILD / "report" / "index.html"
FOLDER = Path(__file__).parent / "page"
SCRIPTS = ("dom", "view", "tests", "scale", "chart", "events", "detail", "main")
SOURCE_LINES_AROUND = 2
KEPT_OUTPUT = {"failed": 64 << 10, "other": 4 << 10}


def write_grades(file: Path | None, name: str, report: Report, options: str) -> Path:
    seeds = (
        f"seed {report.seeds[0]}"
        if len(report.seeds) == 1
        else f"the worst of {len(report.seeds)} seeds"
    )
    heading = f"{report.score} of {report.max_score} points, with {seeds}"
    return _write(file, name, heading, [_test(result, options) for result in report.results])


def write_result(file: Path | None, name: str, result: Result, options: str) -> Path:
    return _write(file, name, "one run, with no score", [_test(result, options)])


def write_run(file: Path | None, name: str, trace: Trace) -> Path:
    test: dict[str, object] = {
        "name": "the job",
        "group": "run",
        "status": "ran",
        **_timeline(trace, KEPT_OUTPUT["failed"]),
    }
    return _write(file, name, f"{trace.seconds:.2f} s", [test])


def _test(result: Result, options: str) -> dict[str, object]:
    failure = result.failure
    test: dict[str, object] = {
        **result.to_json(),
        "summary": result.scenario.summary,
        **_timeline(result.trace, KEPT_OUTPUT["failed" if failure else "other"]),
    }
    if failure:
        culprit = result.trace.culprit
        test["culprit"] = result.trace.lines.index(culprit) if culprit else None
        test["seen"], test["excerpt"] = printable(failure.seen), failure.excerpt
        test["rule_text"] = rules.load().get(result.rule or 0)
        test["question"], test["again"] = result.question, result.command(options)
    return test


def _timeline(trace: Trace, kept: int) -> dict[str, object]:
    """Named tuples become arrays, and page/view.js gives their members names again."""
    return {
        "end": trace.seconds,
        "events": trace.lines,
        "spans": trace.spans,
        "changes": trace.changes,
        "sources": {
            place: _source(trace, place) for place in {line.place for line in trace.lines} if place
        },
        "printed": {
            actor: ("[...]\n" if len(text) > kept else "") + printable(text[-kept:].expandtabs())
            for actor, text in trace.printed.items()
        },
    }


def _source(trace: Trace, place: str) -> list[tuple[int, str]]:
    """The numbered lines around a place in the student's own files."""
    name, _, number = place.rpartition(":")
    lines = trace.sources.get(name, b"").splitlines()
    first = max(int(number) - SOURCE_LINES_AROUND, 1)
    shown = lines[first - 1 : int(number) + SOURCE_LINES_AROUND]
    return list(enumerate((excerpt([line.decode(errors="replace")]) for line in shown), first))


def _write(file: Path | None, title: str, heading: str, tests: list[dict[str, object]]) -> Path:
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in SCRIPTS)
    report = {"title": title, "heading": heading, "tests": tests}
    data = json.dumps(report, separators=(",", ":"), check_circular=False)
    page = Template(_read("index.html")).substitute(
        style=_read("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # Or "</script>" in a message would end the element.
    )
    if file is None:
        file = DEFAULT
        file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")
    return file


def _read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")
