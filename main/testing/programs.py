"""What the tests of the programs share."""

import os
import signal
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
SEQUENTIAL = BUILD / "bin" / "mrsequential"
COORDINATOR = BUILD / "solution" / "mrcoordinator"
WORKER = BUILD / "solution" / "mrworker"
WC = BUILD / "mrapps" / "wc.so"
PHOENIX = BUILD / "bin" / "mrphoenix"
STREAM = BUILD / "bin" / "mrstream"
IN_ONE_PROCESS = [SEQUENTIAL, PHOENIX]
RUNNERS = [*IN_ONE_PROCESS, COORDINATOR]
SCRIPTED = BUILD / "tests" / "scripted.so"


def output(folder):
    files = folder.glob("mr-out-*")
    return sorted(line for file in files for line in file.read_text().splitlines())


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def refusal(process):
    lines = process.communicate(timeout=30)[1].splitlines()
    assert process.returncode > 0
    assert len(lines) == 1, lines
    return lines[0]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    """All the files in and below the folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def start_job(start, runner, app, *files, reducers=2, **options):
    """Returns the process that publishes the output. A coordinator gets one worker."""
    if runner != COORDINATOR:
        return start(runner, app, *files, **options)
    start(WORKER, app, **options)
    return start(COORDINATOR, f"--reducers={reducers}", *files, **options)


def with_settings(**settings):
    return os.environ | {name: str(value) for name, value in settings.items()}


def await_reader(pipe):
    """Opens a named pipe for writing, once an app has opened it for reading."""

    def give_up(*_):
        raise TimeoutError(f"no app has opened {pipe}")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(30)
    try:
        return pipe.open("w")
    finally:
        signal.alarm(0)
