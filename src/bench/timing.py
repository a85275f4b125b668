"""Times whole processes, taking turns so that a change in the machine's mood hits all alike."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass, field

from bench.inputs import FOLDER
from bench.workloads import Command

ROUNDS = 15
FEWEST_ROUNDS = 3
SECONDS_EACH = 2.5  # A slow program stops early, once it has had this long and the fewest rounds.


@dataclass
class Contestant:
    name: str
    threads: int
    command: Command
    output: str = ""
    peak_mib: float = 0
    times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def warm_up(self) -> None:
        """Fills the page cache, and notes the output and the peak memory. Raises if it fails."""
        report = FOLDER / "peak"
        # Measured from here, a child's peak would include our own.
        self.output = self._run(["time", "-f", "%M", "-o", report, *self.command])
        self.peak_mib = int(report.read_text()) / 1024

    def time_once(self) -> None:
        started = time.perf_counter()
        self._run(self.command)
        self.times.append(time.perf_counter() - started)

    def _run(self, command: Command) -> str:
        environment = {**os.environ, "MAPRED_NPROCESSORS": str(self.threads)}
        done = subprocess.run(command, cwd=FOLDER, env=environment, capture_output=True, check=True)
        return done.stdout.decode(errors="replace")


def race(contestants: list[Contestant]) -> None:
    for done in range(ROUNDS):
        for contestant in contestants:
            if done < FEWEST_ROUNDS or sum(contestant.times) < SECONDS_EACH:
                contestant.time_once()
