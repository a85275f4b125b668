"""Times the engine beside its baselines and peers, and checks its answers."""

import argparse
import hashlib
import math
import re
import subprocess
import sys
from pathlib import Path

from bench import plot
from bench.inputs import FOLDER
from bench.timing import Contestant, race
from bench.workloads import Workload, all_workloads
from mrlab import machine


def check_ours(workload: Workload, ours: Contestant, answer: list[str]) -> None:
    found = ours.output.splitlines()[: len(answer)]
    if workload.app:
        found = [hashlib.sha256((FOLDER / "mr-out-0").read_bytes()).hexdigest()]
    if found != answer:
        sys.exit(f"{workload.name}: wrong answer on {ours.threads} threads: {found[:3]}")


def does_the_same_work(workload: Workload, rival: Contestant, answer: list[str]) -> bool:
    """Formats differ, so look for one telling number of the answer anywhere in its output."""
    try:
        rival.warm_up()
    except subprocess.CalledProcessError as error:
        print(f"  {rival.name} on {rival.threads} is left out: status {error.returncode}")
        return False
    number = answer[1 if workload.example == "kmeans" else 0].split()[-1]
    if not workload.app and not re.search(rf"(?<!\d){number}(?!\d)", rival.output):
        print(f"  {rival.name} on {rival.threads} is left out: its answer lacks {number}")
        return False
    return True


def run(
    workload: Workload, threads: int, folder: Path | None
) -> tuple[Contestant, Contestant] | None:
    """Returns ours and the best peer, if there is one."""
    print(workload.name, flush=True)
    answer = workload.answer()
    counts = sorted({1, threads})
    ours = {n: Contestant("mrlab", n, workload.ours(n)) for n in counts}
    for contestant in ours.values():
        contestant.warm_up()
        check_ours(workload, contestant, answer)
    baselines = [Contestant(name, n, run) for n in counts for name, run in workload.baselines(n)]
    peers = [Contestant(name, n, run) for n in counts for name, run in workload.peers(n, folder)]
    rivals = [rival for rival in baselines + peers if does_the_same_work(workload, rival, answer)]
    race([*ours.values(), *rivals])

    for n in counts:
        for entry in (ours[n], *(rival for rival in rivals if rival.threads == n)):
            if entry is ours[n]:
                remark = f"{ours[1].seconds / entry.seconds:.2f} times one thread" if n > 1 else ""
            else:
                remark = f"mrlab is {entry.seconds / ours[n].seconds:.2f} times as fast"
            figures = f"{entry.seconds:8.4f} s {entry.peak_mib:7.0f} MiB"
            print(f"  {entry.name:18}{n:3} threads {figures}   {remark}".rstrip(), flush=True)
    timed = [peer for peer in peers if peer.times and peer.threads == threads]
    return (ours[threads], min(timed, key=lambda peer: peer.seconds)) if timed else None


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("only", nargs="*", help="workloads (default: all)")
    parser.add_argument("--peers", type=Path, help="a folder of PEER/EXAMPLE programs")
    parser.add_argument("--books", type=Path, help="a folder of .txt files, for the small text")
    arguments = parser.parse_args()
    for folder in (arguments.peers, arguments.books):
        if folder and not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    workloads = all_workloads(sorted(arguments.books.glob("*.txt")) if arguments.books else [])
    names = [workload.name for workload in workloads]
    if unknown := set(arguments.only) - set(names):
        parser.error(f"no workload is called {unknown.pop()}: choose from {' '.join(names)}")

    threads = math.ceil(machine.cpus())
    ratios = {}
    for workload in workloads:
        if workload.name in (arguments.only or names) and (
            pair := run(workload, threads, arguments.peers)
        ):
            ours, peer = pair
            ratios[f"{workload.name} ({peer.name})"] = (
                peer.seconds / ours.seconds,
                workload.target,
            )
    if ratios:
        print(f"\nAgainst the best peer, on {threads} threads:")
        for label, (ratio, target) in ratios.items():
            verdict = "" if ratio >= target else ", missed"
            print(f"  {label:40}{ratio:6.2f}   target {target:g}{verdict}")
        plot.draw(ratios, threads, FOLDER / "performance.svg")


main()
