"""Brings each submission's result up to date: as it is, by adding it up again, or by a run."""

import asyncio
import json
import time
from pathlib import Path, PurePosixPath

from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.base.paths import PRIVATE_TESTS, ROOT
from mrlab.base.text import some
from mrlab.base.version import kit_version
from mrlab.execution import submission
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.grading.grader import Grader
from mrlab.grading.results import FORMAT_VERSION
from mrlab.instructor import records
from mrlab.instructor.records import Facts, Record
from mrlab.report.console import say

LONGEST = 1800  # Seconds for one student. Every test ends by itself long before.
WITHOUT_SANITIZERS = (
    "Nobody was graded. Use another host, or take that test out of everyone's maximum: in the"
    ' rubric, write off = ["asan", "tsan"].'
)


class Marking:
    def __init__(self, out: Path, tests: rubric.Rubric, seed: int, skeleton: Submission) -> None:
        self._out = out
        self._tests = tests
        self._seed = seed
        self._skeleton = skeleton
        self._rubric_hash = rubric.fingerprint(tests)
        private = [file.read_bytes() for file in sorted(PRIVATE_TESTS.rglob("*.py"))]
        self._private_hash = digest(private)[:16] if private else ""

    def is_by_this_kit(self, record: Record) -> bool:
        same_private = record.get("private_hash", "") == self._private_hash
        return same_private and record.get("kit_version") == kit_version()

    def added_up(self, record: Record | None, facts: Facts) -> Record | None:
        """The stored result with the present points, or None if the tests must be run."""
        if not record or (record.get("seed"), record.get("submission_hash")) != (
            self._seed,
            facts.digest,
        ):
            return None
        ran = {test["name"]: test for test in [*record.get("tests_off", []), *record["tests"]]}
        if any(test.name not in ran for test in self._tests):
            return None
        on = [
            ran.pop(test.name) | {"hidden": test.hidden, "max_score": test.points}
            for test in self._tests
        ]
        # A test may have been skipped because of one that no longer counts.
        statuses = {test["status"] for test in on}
        if "skipped" in statuses and any(test["status"] == "failed" for test in ran.values()):
            return None
        for test in on:
            test["score"] = test["max_score"] if test["status"] == "passed" else 0
        new = {name: value for name, value in record.items() if name != "tests_off"}
        new |= {"rubric_hash": self._rubric_hash, "tests": on}
        if ran:
            new["tests_off"] = list(ran.values())
        if "score" in record:
            new |= {name: sum(test[name] for test in on) for name in ("score", "max_score")}
        if record["status"] in ("passed", "failed"):
            new["status"] = "failed" if "failed" in statuses else "passed"
            new["failed_seeds"] = [self._seed] if "failed" in statuses else []
        return new

    async def run(self, grader: Grader, waiting: dict[str, Facts], jobs: int) -> None:
        """Each submission gets a grader process of its own, just as if it were graded alone."""
        await self._prepare(grader)
        stored = records.ClassFile.read(self._out).facts.values()
        downloads = {Path(facts.folder) for facts in stored if facts.folder}
        private = [self._out, *sorted(folder for folder in downloads if folder.is_dir())]
        started, finished = time.monotonic(), 0
        queue = iter(waiting.items())

        async def work() -> None:
            nonlocal finished
            for name, facts in queue:
                record = await self._grade_one(grader, name, facts, private)
                finished += 1
                left = (time.monotonic() - started) / finished * (len(waiting) - finished)
                score = f"{record['score']} of {record['max_score']}" if "score" in record else ""
                progress = f"[{finished}/{len(waiting)}, about {left / 60:.1f} min left]"
                style = "red" if record["status"] == "grader-error" else None
                say(f"{progress:32} {name:30} {score:12} {record['status']}", style)

        await asyncio.gather(*(work() for _ in range(jobs)))

    async def _prepare(self, grader: Grader) -> None:
        await grader.builder.toolchain("plain")  # The kit is compiled here, once.
        await grader.sanitizers.require((test.flavour for test in self._tests), WITHOUT_SANITIZERS)

    async def _grade_one(
        self, grader: Grader, name: str, facts: Facts, private: list[Path]
    ) -> Record:
        folder = self._out / records.folder_of(name)
        folder.mkdir(parents=True, exist_ok=True)
        for stale in ("raw.json", "report.html", "output.txt"):
            (folder / stale).unlink(missing_ok=True)
        try:
            record = await self._run_grader(grader, folder, private)
            if doubt := self._doubt(record, facts, submission.load(folder / "submission.zip")):
                del record["score"]
                record |= {"status": "needs-review", "message": doubt}
        except (GraderError, OSError) as error:
            with (folder / "output.txt").open("a", encoding="utf-8") as log:
                print(error, file=log)
            record = {"format": FORMAT_VERSION, "status": "grader-error", "message": str(error)}
        record |= {
            "student": name,
            "canvas_id": facts.canvas[0][1] if len(facts.canvas) == 1 else "",
        }
        extras = {"private_hash": self._private_hash, "commit": facts.commit}
        record |= {key: value for key, value in extras.items() if value}
        records.save(folder / "result.json", record)
        return record

    async def _run_grader(self, grader: Grader, folder: Path, private: list[Path]) -> Record:
        command: list[str | Path] = [ROOT / "test-mr.sh", "--submission", "submission.zip"]
        command += ["--seed", str(self._seed), "--rubric", "../../rubric.toml", "--keep-nothing"]
        command += ["--json", "raw.json", "--html", "report.html"]
        command += ["--isolation", grader.host.sandbox.name]
        command += [part for hidden in private for part in ("--private", str(hidden))]
        process = await grader.host.launcher.run(command, folder, seconds=LONGEST)
        (folder / "output.txt").write_text(process.output, encoding="utf-8")
        if process.status not in (0, 1) or not (folder / "raw.json").exists():
            raise GraderError(f"the grader ended with status {process.status}: see output.txt")
        record: Record = json.loads((folder / "raw.json").read_text())
        (folder / "raw.json").unlink()
        if record["max_score"] != sum(test.points for test in self._tests):
            raise GraderError("this host could not run every test: see output.txt")
        return record | {"status": "failed" if process.status else "passed"}

    def _doubt(self, record: Record, facts: Facts, work: Submission) -> str:
        """Work that does not build earns 0, unless a file may only have been left behind."""
        errors = [t["message"] for t in record["tests"] if t.get("cause") == "compile-error"]
        if work.refusal or record["score"] or not errors:
            return work.refusal
        if facts.from_skeleton:
            return f"It does not build with the skeleton's {some(facts.from_skeleton)}."
        if "No such file or directory" in errors[0]:
            return "It does not build, since it includes a file that was not handed in."
        stems = {PurePosixPath(name).stem for name in work.sources}
        absent = [name for name in self._skeleton.sources if PurePosixPath(name).stem not in stems]
        if absent and "undefined" in errors[0]:
            return f"It does not link, and it has no {some(absent)}."
        return ""
