"""What a run of the grader found, and its JSON form (docs/grader.md)."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mrlab.base.causes import GENERAL_SYMPTOMS, Failure
from mrlab.base.text import printable
from mrlab.base.version import kit_version
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.harness.figures import Figures
from mrlab.harness.trace import Trace
from mrlab.scenarios.definition import Scenario

FORMAT_VERSION = 1


@dataclass
class Result:
    scenario: Scenario
    seed: int
    status: Literal["passed", "failed", "skipped"]
    seconds: float = 0
    failure: Failure | None = None
    trace: Trace = field(default_factory=Trace)
    kept: Path | None = None  # The folder of a failed test.
    skipped_because: str = ""
    basics_failed: bool = False  # Whether wc failed in the same way, with no fault to blame.
    counts: bool = True  # False if this host cannot run it.
    schedules: int = 0  # How many simulated runs it made, up to the one that failed.
    trace_hash: str = ""  # Of all their events.
    code: str = ""  # Of the simulated run that failed, for --replay.
    suspect: str = "coordinator"  # The process to look at first, for --gdb.
    live_because: str = ""  # What the submission does that cannot be simulated.
    unrepeatable: str = ""  # A live failure that did not come again, and so does not count.
    figures: Figures = field(default_factory=dict)

    @property
    def score(self) -> int:
        return self.scenario.points if self.status == "passed" else 0

    @property
    def max_score(self) -> int:
        return self.scenario.points if self.counts else 0

    @property
    def rule(self) -> int | None:
        return self._diagnosis()[0]

    @property
    def question(self) -> str:
        return self._diagnosis()[1]

    def explanation(self) -> str:
        """All that there is to say, as plain text."""
        parts = [self.scenario.summary, self.skipped_because]
        parts += [figure.shown(value) for figure, value in self.figures.items()]
        if self.failure:
            rule = f"Rule {self.rule}. " if self.rule else ""
            story = self.trace.told() if self.rule else []
            parts += [rule + self.failure.seen, self.failure.excerpt, *story, self.question]
            parts.append(f"Again: {self.command('')}")
        return printable("\n".join(part for part in parts if part))

    def command(self, options: str) -> str:
        if self.code:
            return f"./test-mr.sh --replay {self.code}{options}"
        return f"./test-mr.sh {self.scenario.name}{options} --seed {self.seed}"

    def _diagnosis(self) -> tuple[int | None, str]:
        if self.failure is None:
            return None, ""
        cause = self.failure.cause
        if self.failure.question:
            return cause.rule, self.failure.question
        if cause in GENERAL_SYMPTOMS and self.scenario.question and not self.basics_failed:
            return self.scenario.rules[0], self.scenario.question
        return cause.rule, cause.question

    def to_json(self) -> dict[str, object]:
        entry: dict[str, object] = {
            "name": self.scenario.name,
            "group": self.scenario.group,
            "status": self.status,
            "hidden": self.scenario.hidden,
            "score": self.score,
            "max_score": self.max_score,
            "seconds": round(self.seconds, 3),
            "schedules": self.schedules,
            "trace_hash": self.trace_hash or None,
        }
        notes = {"live_because": self.live_because, "unrepeatable": self.unrepeatable}
        entry |= {name: text for name, text in notes.items() if text}
        if self.figures:
            entry["figures"] = [
                {"name": f.name, "value": value, "unit": f.unit, "bound": f.bound, "model": f.model}
                for f, value in self.figures.items()
            ]
        if self.failure:
            parts = (self.failure.seen, self.failure.excerpt, self.question)
            entry["cause"] = self.failure.cause.label
            entry["rule"] = self.rule
            entry["message"] = "\n".join(part for part in parts if part)
            entry["seed"] = self.seed
            entry["events"] = [str(line).strip() for line in self.trace.story()]
            entry["replay"] = self.code or None
        elif self.skipped_because:
            entry["message"] = self.skipped_because
        return entry


@dataclass
class Report:
    """One or more runs over the same tests, each with a seed of its own."""

    submission_hash: str
    rubric_hash: str
    isolation: str
    seeds: list[int] = field(default_factory=list)
    failed_seeds: list[int] = field(default_factory=list)
    _worst: dict[str, Result] = field(default_factory=dict)

    @staticmethod
    def begin(submission: Submission, tests: rubric.Rubric, isolation: str) -> "Report":
        return Report(submission.digest, rubric.fingerprint(tests), isolation)

    def provenance(self) -> dict[str, str]:
        """With the seed, all that it takes to get the same grade again."""
        return {
            "submission_hash": self.submission_hash,
            "kit_version": kit_version(),
            "rubric_hash": self.rubric_hash,
            "isolation": self.isolation,
        }

    def add(self, result: Result) -> None:
        """Keeps the worst result of each test: one failure in many runs is a failure."""
        name = result.scenario.name
        both = (self._worst.get(name, result), result)
        self._worst[name] = min(both, key=lambda r: (r.status != "failed", r.score))
        if result.failure and result.seed not in self.failed_seeds:
            self.failed_seeds.append(result.seed)

    @property
    def results(self) -> list[Result]:
        return list(self._worst.values())

    @property
    def score(self) -> int:
        return sum(result.score for result in self.results)

    @property
    def max_score(self) -> int:
        return sum(result.max_score for result in self.results)

    def to_json(self) -> dict[str, object]:
        return {
            "format": FORMAT_VERSION,
            **self.provenance(),
            "seed": self.seeds[0],
            "runs": len(self.seeds),
            "failed_seeds": self.failed_seeds,
            "score": self.score,
            "max_score": self.max_score,
            "tests": [result.to_json() for result in self.results],
        }
