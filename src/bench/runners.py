"""Times the lab's apps under each runner, and sees how the reference grows."""

import hashlib
import math
import os
from pathlib import Path

from bench import inputs, texts
from bench.inputs import FOLDER, cached
from bench.timing import Command, Contestant, RunFailed, race
from mrlab.base import machine
from mrlab.base.paths import BUILD

APPS = ["wc", "indexer", "grep", "nocrash"]  # The others sleep, or die, on purpose.
PATTERN = "const|[ст]а|the"

# Each gets the folder of its programs, the app, and the files.
LAB = """bin=$1 app=$2; shift 2
    "$bin/mrcoordinator" "$@" & all=$!
    for _ in $(seq %d); do "$bin/mrworker" "$app" & all="$all $!"; done
    for process in $all; do wait "$process" || failed=1; done; exit ${failed:-0}"""
STREAM = """bin=$1 app=$2; shift 2
    "$bin/mrstream" map "$app" "$@" | LC_ALL=C sort |
    "$bin/mrstream" reduce --plain "$app" >mr-out-0"""


def _remove_outputs() -> None:
    for file in FOLDER.glob("mr-out-*"):
        file.unlink()


def _runner(name: str, command: Command) -> Contestant:
    return Contestant(name, command, prepare=_remove_outputs)


def _alone(program: str, app: str, files: list[str]) -> Contestant:
    return _runner(program, [BUILD / "bin" / program, app, *files])


def _reference(app: str, files: list[str], workers: int = 2) -> Contestant:
    command: Command = ["sh", "-c", LAB % workers, "sh", BUILD / "solution", app, *files]
    return _runner(f"reference, {workers} workers", command)


def _stream(app: str, files: list[str]) -> Contestant:
    return _runner("mrstream and sort", ["sh", "-c", STREAM, "sh", BUILD / "bin", app, *files])


def _warm_up(runners: list[Contestant], answer: str | None = None) -> None:
    """Checks that all write the same lines, and that those have the hash `answer`, if given."""
    for runner in runners:
        runner.warm_up()
        written = b"".join(file.read_bytes() for file in FOLDER.glob("mr-out-*"))
        found = hashlib.sha256(b"".join(sorted(written.splitlines(keepends=True)))).hexdigest()
        answer = answer or found
        if not written or found != answer:
            raise RunFailed(f"{runner.name} gives a wrong answer")


def _english_hash(times: int = 1) -> str:
    return cached(f"wc-{40 * times}MB", lambda _: inputs.english_for_wc(times))[0]


def against_peers(peers: Path | None) -> None:
    print("wc on 40 MB of English in eight files", flush=True)
    files = texts.english()
    ours = [_reference("wc", files), _alone("mrsequential", "wc", files)]
    sequential = sorted(peers.resolve().glob("*/wc")) if peers else []
    rivals = [_runner(peer.parent.name, [peer, *files]) for peer in sequential]
    _warm_up(ours + rivals, _english_hash())

    cached("english-40MB", lambda path: inputs.english(path, 1))
    for peer in sorted(peers.resolve().glob("*/word-count")) if peers else ():
        rivals.append(Contestant(peer.parent.name, [peer, "english-40MB"], threads=2))
        rivals[-1].warm_up()
    race(ours + rivals)
    for entry in ours:
        entry.show()
    for rival in rivals:
        rival.show(", ".join(f"{rival.seconds / e.seconds:.2f} times {e.name}" for e in ours))


def every_app() -> None:
    os.environ["MR_GREP_PATTERN"] = PATTERN
    workers = math.ceil(machine.cpus())
    for title, files in [
        ("1 MB in four scripts", texts.many_scripts(1)),
        ("100 MB in four scripts", texts.many_scripts(100)),
        ("C++ headers", texts.source_code()),
    ]:
        for app in APPS:
            print(f"{app} on {title}, in {len(files)} files", flush=True)
            runners = [_alone(program, app, files) for program in ("mrsequential", "mrphoenix")]
            runners += [_reference(app, files, workers), _stream(app, files)]
            _warm_up(runners)
            race(runners)
            for runner in runners:
                runner.show(f"{runner.seconds / runners[0].seconds:.2f} of mrsequential's time")


def growth() -> None:
    print("wc by the reference, as the job grows", flush=True)
    many = texts.english(10_000)
    few, all_files = _reference("wc", many[::10]), _reference("wc", many)
    crowd, huge = _reference("wc", texts.english(1000), 100), _reference("wc", texts.huge_english())
    _warm_up([_alone("mrsequential", "wc", many[::10]), few])
    _warm_up([all_files, crowd], _english_hash())
    _warm_up([huge], _english_hash(100))
    race([few, all_files])
    race([crowd, huge])
    few.show(label="1,000 files of 4 kB")
    all_files.show(f"{all_files.seconds / few.seconds:.1f} times as long", "10,000 files of 4 kB")
    crowd.show(label="40 MB, 1,000 files, 100 workers")
    huge.show(label="4 GB in four files")
