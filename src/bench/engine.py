"""Times the engine beside its baselines and peers, and checks its answers."""

import hashlib
import math
import re
import sys
from pathlib import Path

from bench import plot
from bench.inputs import FOLDER
from bench.timing import Contestant, RunFailed, race
from bench.workloads import Workload
from mrlab.base import machine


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
    except RunFailed as error:
        print(f"  {rival.name} on {rival.threads} is left out: {str(error).splitlines()[0]}")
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
    ours = {n: Contestant("mrlab", workload.ours(n), n) for n in counts}
    for contestant in ours.values():
        contestant.warm_up()
        check_ours(workload, contestant, answer)
    baselines = [Contestant(name, run, n) for n in counts for name, run in workload.baselines(n)]
    peers = [Contestant(name, run, n) for n in counts for name, run in workload.peers(n, folder)]
    rivals = [rival for rival in baselines + peers if does_the_same_work(workload, rival, answer)]
    race([*ours.values(), *rivals])

    for n in counts:
        for entry in (ours[n], *(rival for rival in rivals if rival.threads == n)):
            if entry is ours[n]:
                remark = f"{ours[1].seconds / entry.seconds:.2f} times one thread" if n > 1 else ""
            else:
                remark = f"mrlab is {entry.seconds / ours[n].seconds:.2f} times as fast"
            entry.show(remark, f"{entry.name}, {n} threads")
    timed = [peer for peer in peers if peer.times and peer.threads == threads]
    return (ours[threads], min(timed, key=lambda peer: peer.seconds)) if timed else None


def run_all(workloads: list[Workload], peers: Path | None) -> None:
    threads = math.ceil(machine.cpus())
    ratios = {}
    for workload in workloads:
        if pair := run(workload, threads, peers):
            ours, peer = pair
            ratio = peer.seconds / ours.seconds
            ratios[f"{workload.name} ({peer.name})"] = ratio, workload.target
    if ratios:
        print(f"\nAgainst the best peer, on {threads} threads:")
        for label, (ratio, target) in ratios.items():
            verdict = "" if ratio >= target else ", missed"
            print(f"  {label:40}{ratio:6.2f}   target {target:g}{verdict}")
        plot.draw(ratios, threads, FOLDER / "performance.svg")
