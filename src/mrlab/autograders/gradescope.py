"""Writes Gradescope's results.json."""

import json
from pathlib import Path

from mrlab.autograders.notes import about_the_host
from mrlab.grading.results import Report, Result


def write(file: Path, report: Report, seconds: float) -> None:
    how = f"Graded with --seed {report.seeds[0]}. Isolation: {report.isolation}."
    # Private tests come last, so that they leave no gap in the numbers that a student sees.
    in_order = sorted(report.results, key=lambda result: result.scenario.private)
    results = {
        "score": report.score,
        "execution_time": round(seconds),
        "output": "\n".join([how, *about_the_host(report)]),
        "output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": report.provenance(),
        "tests": [_test(number, result) for number, result in enumerate(in_order, 1)],
    }
    if board := _leaderboard(report):
        results["leaderboard"] = board
    file.write_text(json.dumps(results, indent=2))


def _leaderboard(report: Report) -> list[dict[str, object]]:
    """Only a test that passed is ranked: a wrong job can be very quick."""
    return [
        {"name": f"{figure.name} ({figure.unit})", "value": value, "order": "asc"}
        for result in report.results
        if result.status == "passed" and not (result.scenario.hidden or result.scenario.private)
        for figure, value in result.figures.items()
    ]


def _test(number: int, result: Result) -> dict[str, object]:
    shown = "after_published" if result.scenario.hidden else "visible"
    return {
        "name": f"{result.scenario.group}: {result.scenario.name}",
        "number": str(number),
        "score": result.score,
        "max_score": result.max_score,
        "status": "passed" if result.status == "passed" else "failed",
        "output": result.explanation(),
        "output_format": "text",
        "visibility": "hidden" if result.scenario.private else shown,
    }
