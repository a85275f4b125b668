"""Writes Classroom 50's result.json."""

import json
import os
import subprocess
from datetime import datetime, timezone
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.grading.results import Report

FROM_ENVIRONMENT = {
    "classroom": "CLASSROOM",
    "assignment": "ASSIGNMENT",
    "submission": "SUBMISSION_TAG",
    "commit": "COMMIT_URL",
    "release": "RELEASE_URL",
}


def identity(checkout: Path) -> dict[str, str]:
    """Says whose submission this is, and when it was made."""
    if missing := [name for name in FROM_ENVIRONMENT.values() if name not in os.environ]:
        raise GraderError(f"{missing[0]} is not set: this command is for Classroom 50's runner")
    fields = {field: os.environ[name] for field, name in FROM_ENVIRONMENT.items()}
    # The commit's date, so that grading again does not make a submission late.
    command = ["git", "log", "-1", "--no-show-signature", "--format=%ct"]
    stamp = subprocess.run(
        command, cwd=checkout, capture_output=True, text=True, check=False
    ).stdout.strip()
    when = datetime.fromtimestamp(int(stamp), timezone.utc) if stamp else datetime.now(timezone.utc)
    review = os.environ.get("REVIEW_URL") or fields["commit"]
    return {**fields, "review": review, "datetime": f"{when:%Y-%m-%dT%H:%M:%SZ}"}


def write(file: Path, report: Report, who: dict[str, str]) -> None:
    tests = [
        {
            "test-name": result.scenario.name,
            "passed": result.status == "passed",
            "score": result.score,
            "max-score": result.max_score,
            "message": result.explanation(),
        }
        for result in report.results
    ]
    scores = {"score": report.score, "max-score": report.max_score, "tests": tests}
    file.unlink(missing_ok=True)  # The student's checkout may have a link of that name.
    file.write_text(json.dumps({"schema": "classroom50/result/v1"} | who | scores, indent=2))
