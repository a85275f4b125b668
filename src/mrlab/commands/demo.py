"""Counts words with the reference solution, and kills a worker in mid-job."""

import argparse
import shutil
from pathlib import Path
from random import Random

from mrlab import submission
from mrlab.causes import GraderError
from mrlab.console import say
from mrlab.grader import Grader, open_grader
from mrlab.harness.job import Job
from mrlab.paths import APPS, BUILD, REFERENCE
from mrlab.workloads import Workload

RESULTS = BUILD / "demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="UTF-8 text")


async def run(arguments: argparse.Namespace) -> int:
    with open_grader() as grader:
        say("*** Building the reference solution", "bold")
        await grader.builder.make("all")
        programs = await grader.builder.build(submission.load(REFERENCE))
        counts = await _count_sequentially(grader, arguments.files)
        # Under plain names, so that the same name in two folders is no trouble.
        files = {
            f"{n}-{file.name[-100:]}": file.read_bytes() for n, file in enumerate(arguments.files)
        }

        async def story(job: Job) -> None:
            job.supervised = False  # The user's text may be of any size.
            job.prepare(Workload(files, counts, 3, "wc"), timeouts_expire=True)
            job.start_coordinator()
            trap = job.hold("map")
            job.start_workers(3)
            await (await trap).kill()
            await job.finish()

        say("*** Counting words with a coordinator and three workers", "bold")
        job = Job(grader.host, programs, grader.scratch / "demo", Random(0), rules=[6])
        await job.run(story)
        shutil.rmtree(RESULTS, ignore_errors=True)
        RESULTS.mkdir()
        for name in job.output.names:
            shutil.move(job.folder / name, RESULTS)

    for event in job.log.events:
        if event.notable and event.kind != "request":
            say(str(event), "red" if event.kind == "fault" else None, indent=2)
    say(f"*** The output, in {RESULTS}, equals mrsequential's. Of {len(counts)} words:", "bold")
    for word in sorted(counts, key=lambda word: -int(counts[word]))[:10]:
        say(f"{int(counts[word]):9}  {word.decode()}")
    say()
    return 0


async def _count_sequentially(grader: Grader, files: list[Path]) -> dict[bytes, bytes]:
    command = [BUILD / "bin" / "mrsequential", APPS / "wc.so", *(f.absolute() for f in files)]
    sequential = await grader.host.launcher.run(command, grader.scratch)
    if sequential.status != 0:
        raise GraderError(sequential.output.strip())
    lines = (grader.scratch / "mr-out-0").read_bytes().splitlines()
    return {word: count for word, count in map(bytes.split, lines)}  # noqa: C416
