"""Grades a pull request from a checkout of its base. Of its head, only src/mr is ever read."""

import contextlib
import os
import re
import secrets
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from mrlab.autograders.notes import about_the_host
from mrlab.base.causes import Cause
from mrlab.base.errors import GraderError
from mrlab.base.text import printable, shorten
from mrlab.execution import archives, submission
from mrlab.execution.archives import Member, Refusal
from mrlab.execution.submission import Submission
from mrlab.grading.results import Report

FOLDER = "src/mr"
MOST_SUMMARY = 200_000  # Characters, of four bytes at most. GitHub drops a summary of over 1 MiB.
COMPILE_ERROR = re.compile(
    rf"^({FOLDER}/[^:\n]+):(\d+):(\d+): (?:fatal )?error: (.*)", re.MULTILINE
)


def _git(*arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    if done.returncode != 0:
        raise GraderError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def resolve(revision: str) -> str:
    return (
        _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    )


def changes_the_lab(head: str) -> bool:
    return bool(_git("diff", "--name-only", f"HEAD...{head}", "--", FOLDER))


def read_submission(head: str) -> Submission:
    """From git's objects, so that no link, hook or attribute of the head has any effect."""

    def read(blob: str, size: int) -> bytes:
        with subprocess.Popen(["git", "cat-file", "blob", blob], stdout=subprocess.PIPE) as git:
            return git.stdout.read(size) if git.stdout else b""

    members = []
    for entry in filter(None, _git("ls-tree", "-r", "-z", head, "--", f"{FOLDER}/").split(b"\0")):
        facts, _, name = os.fsdecode(entry).partition("\t")
        mode, _, blob = facts.split()
        path = PurePosixPath(name)
        members.append(
            Member(path, partial(read, blob)) if mode.startswith("100") else archives.link(path)
        )
    try:
        return submission.gather(FOLDER, members)
    except Refusal as refusal:
        return Submission(FOLDER, {}, printable(str(refusal)))


@contextlib.contextmanager
def commands_stopped() -> Iterator[None]:
    """While this lasts, the runner takes nothing that is printed for a workflow command."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def annotations(report: Report) -> list[str]:
    def escaped(text: str, special: str = "") -> str:
        return "".join(
            f"%{ord(c):02X}" if c in f"%\r\n{special}" else c for c in text.replace("##[", "## [")
        )

    failure = report.results[0].failure
    if not failure or failure.cause is not Cause.COMPILE_ERROR:
        return []
    return [
        f"::error file={escaped(file, ':,')},line={line},col={column}::{escaped(message)}"
        for file, line, column, message in COMPILE_ERROR.findall(failure.excerpt)[:10]
    ]


def summary(report: Report) -> str:
    lines = [
        f"## {report.score} of {report.max_score} points",
        f"This is feedback, with `--seed {report.seeds[0]}`. The instructor's run is the grade.",
        *about_the_host(report),
        "",
        "| Test | Result | Points |",
        "|---|---|---|",
    ]
    first_of_cause = {}
    for result in report.results:
        verdict = f"**failed**: {result.failure.cause.label}" if result.failure else result.status
        lines.append(
            f"| {result.scenario.name} | {verdict} | {result.score} of {result.max_score} |"
        )
        if result.failure and result.failure.cause not in first_of_cause:
            first_of_cause[result.failure.cause] = result
    for result in first_of_cause.values():
        # An indented block has no closing mark for a submission's text to forge.
        text = shorten(result.explanation(), MOST_SUMMARY // (5 * len(first_of_cause)))
        lines += [
            "",
            f"### {result.scenario.name}",
            "",
            *(f"    {line}" for line in text.splitlines()),
        ]
    return "\n".join(lines) + "\n"
