"""Times whole processes, taking turns so that a change in the machine's mood hits all alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.inputs import FOLDER

Command = Sequence[str | Path]

ROUNDS = 15
FEWEST_ROUNDS = 3
SECONDS_EACH = 2.5  # A slow program stops early, once it has had this long and the fewest rounds.


class RunFailed(Exception):
    pass


@dataclass
class Contestant:
    name: str
    command: Command
    threads: int = 1  # For a peer, which reads it from its environment.
    prepare: Callable[[], object] = lambda: None  # Comes before each run, and is not timed.
    status: int = 0  # The exit status to expect.
    output: str = ""
    peak_mib: float = 0
    times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def warm_up(self) -> None:
        """Fills the caches, and notes the output and the largest process. Raises if it fails."""
        report = FOLDER / "peak"
        self.prepare()
        # Measured from here, a child's peak would include our own.
        self.output = self._run(["time", "-q", "-f", "%M", "-o", report, *self.command])
        self.peak_mib = int(report.read_text()) / 1024

    def time_once(self) -> None:
        self.prepare()
        started = time.perf_counter()
        self._run(self.command)
        self.times.append(time.perf_counter() - started)

    def show(self, remark: str = "", label: str = "") -> None:
        memory = f"{self.peak_mib:7.0f} MiB" if self.peak_mib else ""
        line = f"  {label or self.name:32}{self.seconds:9.4f} s {memory}   {remark}"
        print(line.rstrip(), flush=True)

    def _run(self, command: Command) -> str:
        environment = {**os.environ, "MAPRED_NPROCESSORS": str(self.threads)}
        done = subprocess.run(command, cwd=FOLDER, env=environment, capture_output=True)
        output = done.stdout.decode(errors="replace")
        if done.returncode != self.status:
            said = (output + done.stderr.decode(errors="replace"))[-1000:]
            raise RunFailed(f"{self.name} exits with status {done.returncode}\n{said}".strip())
        return output


def race(contestants: list[Contestant]) -> None:
    for done in range(ROUNDS):
        for contestant in contestants:
            if done < FEWEST_ROUNDS or sum(contestant.times) < SECONDS_EACH:
                contestant.time_once()
