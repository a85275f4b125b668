"""Runs an app on a Spark cluster, through mrstream. Start it with spark-submit.

Every executor must see this folder, the inputs, the app and mrstream under the same paths.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import uuid
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pyspark import SparkContext

Pair = tuple[bytes, bytes]  # An escaped key, and its whole line.
FILES_FOR_EACH_TASK = 100  # At most.


@dataclass(frozen=True)
class Steps:
    """What the executors run. As in the lab, a step may be run twice."""

    mrstream: str
    app: str
    folder: Path
    drafts: Path
    settings: dict[str, str]

    def map(self, files: Iterable[str]) -> Iterator[Pair]:
        with tempfile.TemporaryFile() as lines:
            self._run(["map", self.app, "--", *files], None, lines)
            lines.seek(0)
            yield from ((line.partition(b"\t")[0], line) for line in lines)

    def reduce(self, pairs: Iterable[Pair]) -> list[Path]:
        draft = self.drafts / uuid.uuid4().hex
        with tempfile.TemporaryFile() as lines, draft.open("wb") as output:
            lines.writelines(line for _, line in pairs)
            lines.seek(0)
            self._run(["reduce", "--plain", self.app], lines, output)
        return [draft]

    def _run(self, arguments: list[str], stdin: IO[bytes] | None, stdout: IO[bytes]) -> None:
        done = subprocess.run(
            [self.mrstream, *arguments],
            cwd=self.folder,
            env=os.environ | self.settings,
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace")
            raise RuntimeError(said or f"mrstream ended with status {done.returncode}")


def run(steps: Steps, files: list[str], reducers: int) -> list[Path]:
    """Returns the draft of each reduce task, from the attempt that Spark kept."""
    with SparkContext(appName=f"mrlab {steps.app}") as spark:
        tasks = max(4 * spark.defaultParallelism, len(files) // FILES_FOR_EACH_TASK + 1)
        return list(
            spark.parallelize(files, min(tasks, len(files)))  # So that no task is empty.
            .mapPartitions(steps.map)
            .repartitionAndSortWithinPartitions(reducers, zlib.crc32)
            .mapPartitions(steps.reduce)
            .collect()
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a new folder, for mr-out-X")
    parser.add_argument("--reducers", type=int, default=10, help="default: 10")
    parser.add_argument("--mrstream", default="mrstream", help="default: the one on the PATH")
    parser.add_argument("app", metavar="APP.so")
    parser.add_argument("files", nargs="+", metavar="FILE")
    arguments = parser.parse_args()
    out = arguments.out.absolute()
    mrstream = shutil.which(arguments.mrstream)
    if not mrstream:
        parser.error(f"cannot find {arguments.mrstream}: install it, or pass --mrstream")
    if arguments.reducers < 1:
        parser.error("--reducers must be at least 1")
    if os.path.lexists(out) or not out.parent.is_dir():
        parser.error(f"{arguments.out} must be a new name in a folder that exists")
    if missing := [name for name in arguments.files if not Path(name).is_file()]:
        parser.error(f"{missing[0]!r} is not a file")

    settings = {name: value for name, value in os.environ.items() if name.startswith("MR_")}
    with tempfile.TemporaryDirectory(prefix=".mr-partial-", dir=out.parent) as name:
        steps = Steps(
            str(Path(mrstream).absolute()), arguments.app, Path.cwd(), Path(name), settings
        )
        whole = Path(name, "whole")  # So that the output appears all at once, or not at all.
        whole.mkdir()
        for number, draft in enumerate(run(steps, arguments.files, arguments.reducers)):
            draft.rename(whole / f"mr-out-{number}")
        whole.rename(out)


if __name__ == "__main__":
    main()
