"""Puts a process of the student's in gdb: in a simulated run, in a real job, or in a check."""

import asyncio
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import psutil

from mrlab.base.causes import Cause
from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD
from mrlab.base.text import some
from mrlab.execution.submission import Submission
from mrlab.grading.players import Outcome, SimulatedPlayer
from mrlab.grading.stacks import HANDLER_FAILED
from mrlab.harness.actors import Actor
from mrlab.harness.history import History
from mrlab.harness.rules.exits import sanitizer_report
from mrlab.harness.simulated import Mode, SimulatedWorld
from mrlab.harness.world import World
from mrlab.report.console import say
from mrlab.scenarios.definition import Scenario

LAST_CHECK = BUILD / "debug"  # .vscode/launch.json names the files in it.
WAITING_NAME = b"mrlab-debugged\n"  # sim/shim/trouble.cc gives it to the thread that waits.
SCRIPT = """set confirm off
set breakpoint pending on
set print thread-events off
set print frame-arguments presence
python
import contextlib

def own_frame():
    frame = gdb.newest_frame()
    while frame:
        source = frame.find_sal().symtab
        if source and source.filename.startswith({origin!r}):
            return frame
        frame = frame.older()

# The stops on the way are in libraries. gdb before version 12 cannot keep quiet about them.
with contextlib.suppress(gdb.error):
    gdb.execute("set suppress-cli-notifications on")
gdb.execute("skip -rfunction ^(std|__gnu_cxx|msgpack|fmt)::", to_string=True)
for command in {commands!r}:
    gdb.execute(command, to_string=True)
with contextlib.suppress(gdb.error):
    gdb.execute("set suppress-cli-notifications off")
if gdb.selected_thread() and own_frame():
    own_frame().select()
    gdb.execute("frame")
print("Try: list, info locals, print NAME, up, next, step, break FILE:LINE, continue, quit")
end
"""


def require_gdb() -> None:
    if not shutil.which("gdb"):
        raise GraderError("gdb is not installed: run `.ci/install-packages debug`")


async def debug(
    player: SimulatedPlayer,
    test: Scenario,
    outcome: Outcome,
    name: str,
    work: Submission,
    stuck_at: str = "",
) -> None:
    """The other processes, and the clock, stand still for as long as gdb holds this one."""
    actor = _actor_called(outcome.history, name)
    failure = outcome.failure
    where, commands = "at the last thing that it does", ["continue"]
    moment = _last_moment(outcome.history, actor)
    status = 0 if actor.killed or actor.doomed else actor.status or 0
    printed = outcome.world.printed.get(actor.number, "")
    if status < 0:
        where, commands = "where it crashes", ["continue", "continue"]
    elif HANDLER_FAILED in printed or (status == 1 and not sanitizer_report(actor, printed)):
        where, commands = "where it throws", ["continue", "tcatch throw", "continue"]
        moment = 0 if HANDLER_FAILED in printed else moment
    elif status == 1:
        where, commands = (
            "at the sanitizer's finding",
            ["continue", "catch syscall exit_group", "continue"],
        )
    if failure and failure.cause in (Cause.ENDLESS_LOOP, Cause.LIMIT) and stuck_at:
        where, commands = f"at {stuck_at}", ["continue", f"break {stuck_at}", "continue"]

    def prepare(world: World) -> None:
        assert isinstance(world, SimulatedWorld)
        world.debug_at[actor.number] = moment

    say(f"*** Stopping {actor.name} {where}. No timeout can fire meanwhile.", "bold")
    run = asyncio.create_task(player.play(test, outcome.schedule, Mode.DEBUGGED, prepare=prepare))
    try:
        while not (pid := _waiting_process()):
            if run.done():
                await run
                raise GraderError(f"{actor.name} does nothing in this run at which gdb could stop")
            await asyncio.sleep(0.02)
        await run_gdb(["-p", str(pid)], commands, work)
    finally:
        run.cancel()
        await asyncio.gather(run, return_exceptions=True)


async def run_gdb(arguments: Sequence[str], commands: Sequence[str], work: Submission) -> None:
    """Gives the terminal to gdb, which first carries out `commands`."""
    with tempfile.TemporaryDirectory() as folder:
        script = _write_script(Path(folder), commands, work)
        # Ctrl-C is for gdb now.
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, lambda: None)
        gdb = subprocess.Popen(
            ["gdb", "-q", "-iex", "set print symbol-loading off", "-x", script, *arguments]
        )
        while gdb.poll() is None:
            await asyncio.sleep(0.05)


def keep_check(program: Path, flags: Sequence[str], stops: Sequence[str], work: Submission) -> str:
    """Keeps a GoogleTest program that failed. Returns a command that runs it up to `stops`."""
    LAST_CHECK.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=LAST_CHECK, delete=False) as copy:
        shutil.copy(program, copy.name)
    Path(copy.name).replace(LAST_CHECK / "check")  # A debugger may still have the last one open.
    (LAST_CHECK / "flags").write_text("".join(f"{flag}\n" for flag in flags))
    commands = [f'file "{LAST_CHECK}/check"', f"set cwd {LAST_CHECK}"]
    commands += [*(f"break {stop}" for stop in stops), "run --gtest_flagfile=flags"]
    script = _write_script(LAST_CHECK, commands, work)
    install = "" if shutil.which("gdb") else ".ci/install-packages debug && "
    return f"{install}gdb -q -x {shlex.quote(os.path.relpath(script))}"


def _write_script(folder: Path, commands: Sequence[str], work: Submission) -> Path:
    origin = work.origin or Path("/", work.name)
    if not all(_holds(origin / name, text) for name, text in work.files.items()):
        work.unpack(folder / "mr")  # An archive, or a patch.
        commands = [f'set substitute-path "{origin}" "{folder}/mr"', *commands]
    script = folder / "start.gdb"
    script.write_text(SCRIPT.format(origin=str(origin), commands=list(commands)))
    return script


def _actor_called(history: History, name: str) -> Actor:
    actors = {actor.name.removeprefix("the ").replace(" ", ""): actor for actor in history.actors}
    wanted = "".join(filter(str.isalnum, name.lower().removeprefix("the ")))
    if (
        actor := actors.get(wanted)
        or actors.get(f"worker{wanted or 1}")
        or actors.get(f"{wanted}1")
    ):
        return actor
    raise GraderError(f"this run has no process called {name}: choose from {some(actors, 8)}")


def _last_moment(history: History, actor: Actor) -> float:
    """A worker's last step, or the last request that the coordinator answered."""
    if actor.is_worker:
        return actor.steps[-1].seconds if actor.steps else 0
    replies = [event.seconds for event in history.events if event.kind == "reply"]
    requests = (e.seconds for e in history.events if e.kind == "request")
    return max((seconds for seconds in requests if seconds < max(replies, default=0)), default=0)


def _waiting_process() -> int | None:
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(OSError):
            names = Path(f"/proc/{process.pid}/task").glob("*/comm")
            if any(name.read_bytes() == WAITING_NAME for name in names):
                return int(process.pid)
    return None


def _holds(file: Path, contents: bytes) -> bool:
    return file.is_file() and file.read_bytes() == contents
