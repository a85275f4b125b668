"""Writes the timeline: one page that needs no other file and no network.

The data goes in as JSON, and timeline.js shows it through textContent alone, so nothing that a
submission prints or sends can become markup. The page's policy lets no other script run.
"""

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from mrlab.base.paths import BUILD
from mrlab.base.text import printable
from mrlab.grading.results import Report, Result
from mrlab.harness.trace import Trace

DEFAULT = BUILD / "report" / "index.html"
FOLDER = Path(__file__).parent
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
        test["question"], test["again"] = result.question, result.command(options)
    return test


def _timeline(trace: Trace, kept: int) -> dict[str, object]:
    return {
        "end": round(trace.seconds, 6),
        "events": [
            [round(e.seconds, 6), e.actor, e.kind, e.text, e.notable, e.detail] for e in trace.lines
        ],
        "spans": [
            [round(s.start, 6), round(s.end, 6), s.actor, s.kind, s.label] for s in trace.spans
        ],
        "printed": {
            actor: ("[...]\n" if len(text) > kept else "") + printable(text[-kept:].expandtabs())
            for actor, text in trace.printed.items()
        },
    }


def _write(file: Path | None, title: str, heading: str, tests: list[dict[str, object]]) -> Path:
    script = (FOLDER / "timeline.js").read_text(encoding="utf-8")
    data = json.dumps({"title": title, "heading": heading, "tests": tests}, separators=(",", ":"))
    page = Template((FOLDER / "timeline.html").read_text(encoding="utf-8")).substitute(
        style=(FOLDER / "timeline.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # Or "</script>" in a message would end the element.
    )
    if file is None:
        file = DEFAULT
        file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")
    return file
