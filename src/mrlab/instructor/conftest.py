import asyncio
import contextlib
import csv
import json
import sys
from types import SimpleNamespace

import pytest

from mrlab import cli
from mrlab.base.paths import REFERENCE
from mrlab.base.version import kit_version
from mrlab.execution import submission
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.instructor import course, marking
from mrlab.instructor.commands import grade_class


class Classroom:
    """Runs the commands in this process, with a stand-in for the grader, so that no test builds.

    A submission passes wc unless it says "fails wc", and so on for each test.
    """

    RIGHT = submission.load(REFERENCE)

    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self._monkeypatch, self._capsys = folder, monkeypatch, capsys
        self.runs = []
        self.write("rubric.toml", 'preset = "mit"\n[points]\nclassic = 10\nwc = 40\n')
        monkeypatch.chdir(folder)
        monkeypatch.setattr(rubric, "DEFAULT", folder / "rubric.toml")
        monkeypatch.setattr(course, "DEFAULT", folder / "course.toml")
        # A real grader ends every child of its process when it closes, a test's browser too.
        grader = SimpleNamespace(host=SimpleNamespace(sandbox=SimpleNamespace(name="none")))
        monkeypatch.setattr(grade_class, "open_grader", lambda _: contextlib.nullcontext(grader))
        monkeypatch.setattr(marking.Marking, "_prepare", lambda *_: asyncio.sleep(0))
        monkeypatch.setattr(marking.Marking, "_run_grader", self._grade)

    def work(self, says=""):
        worker = self.RIGHT.files["worker.cc"] + f"// {says}\n".encode()
        return Submission("work", {**self.RIGHT.files, "worker.cc": worker})

    def send(self, name, says=""):
        """Puts a zip or a folder there."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self.work(says).pack(path) if name.endswith(".zip") else self.work(says).unpack(path)

    def write(self, name, contents):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(contents.encode() if type(contents) is str else contents)

    def run(self, *arguments, status=0):
        self._monkeypatch.setattr(sys, "argv", ["mrlab", *map(str, arguments)])
        ended = cli.main()
        said = "".join(self._capsys.readouterr())
        assert ended == status, said
        return said

    def grade(self, *more, sent="sent", out="out", status=0):
        return self.run("grade-class", sent, "--out", out, "--isolation=none", *more, status=status)

    def rows(self, file="out/grades.csv"):
        with (self.folder / file).open(newline="", encoding="utf-8") as stream:
            return list(csv.DictReader(stream))

    def scores(self, key="student", file="out/grades.csv"):
        """Each student's final score, or else their status."""
        return {
            row[key] or row["student"]: row["score"] or row["status"] for row in self.rows(file)
        }

    async def _grade(self, _grader, folder, _private):
        self.runs.append(folder.name)
        work = submission.load(folder / "submission.zip")
        tests = []
        for test in rubric.load(str(folder / "../../rubric.toml")):
            fails = f"fails {test.name}".encode() in b"".join(work.files.values())
            entry = {"name": test.name, "status": "failed" if fails else "passed", "hidden": False}
            entry |= {"score": 0 if fails else test.points, "max_score": test.points}
            tests.append(entry | ({"cause": "missing-keys"} if fails else {}))
        (folder / "output.txt").write_text("The stand-in was here.")
        return {
            "format": 1,
            "submission_hash": work.digest,
            "kit_version": kit_version(),
            "isolation": "none",
            "seed": json.loads((folder / "../../class.json").read_text())["seed"],
            **{name: sum(test[name] for test in tests) for name in ("score", "max_score")},
            "tests": tests,
            "status": "failed" if any("cause" in test for test in tests) else "passed",
        }


@pytest.fixture
def room(tmp_path, monkeypatch, capsys):
    return Classroom(tmp_path, monkeypatch, capsys)
