"""Plays a simulated run again, and stops one of its processes in gdb."""

import asyncio
import contextlib
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil

from mrlab.base.errors import GraderError
from mrlab.base.text import some
from mrlab.execution.submission import Submission
from mrlab.grading.players import Outcome, SimulatedPlayer
from mrlab.harness.actors import Actor
from mrlab.harness.history import History
from mrlab.harness.simulated import Mode, SimulatedWorld
from mrlab.harness.world import World
from mrlab.report.console import say
from mrlab.scenarios.definition import Scenario

WAITING_NAME = b"mrlab-debugged\n"  # sim/shim/trouble.cc gives it to the thread that waits.
# Moves up the stack to the student's own code. ORIGIN is the folder of its sources.
OWN_FRAME = """python
frame = gdb.newest_frame()
while frame and not (frame.find_sal().symtab and frame.find_sal().symtab.filename.startswith(%r)):
    frame = frame.older()
if frame:
    frame.select()
end
frame
"""


async def debug(
    player: SimulatedPlayer, test: Scenario, outcome: Outcome, name: str, work: Submission
) -> None:
    """The other processes, and the clock, stand still for as long as gdb holds this one."""
    if not shutil.which("gdb"):
        raise GraderError("gdb is not installed: run `.ci/install-packages debug`")
    actor = _actor_called(outcome.history, name)

    def prepare(world: World) -> None:
        assert isinstance(world, SimulatedWorld)
        world.debug_at[actor.number] = _last_moment(outcome.history, actor)

    say(
        f"*** Stopping {actor.name} at the last thing that it does. No timeout can fire meanwhile.",
        "bold",
    )
    run = asyncio.create_task(player.play(test, outcome.schedule, Mode.DEBUGGED, prepare=prepare))
    try:
        while not (pid := _waiting_process()):
            if run.done():
                await run
                raise GraderError(f"{actor.name} does nothing in this run at which gdb could stop")
            await asyncio.sleep(0.02)
        await _run_gdb(pid, work)
    finally:
        run.cancel()
        await asyncio.gather(run, return_exceptions=True)


def _actor_called(history: History, name: str) -> Actor:
    actors = {actor.name.removeprefix("the ").replace(" ", ""): actor for actor in history.actors}
    wanted = "".join(filter(str.isalnum, name.lower().removeprefix("the ")))
    if actor := actors.get(wanted) or actors.get(f"worker{wanted}"):
        return actor
    raise GraderError(f"this run has no process called {name}: choose from {some(actors, 8)}")


def _last_moment(history: History, actor: Actor) -> float:
    """A worker's last step, or the last request that the coordinator got."""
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


async def _run_gdb(pid: int, work: Submission) -> None:
    origin = work.origin or Path("/", work.name)
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "start.gdb")
        moved = ""
        if not all(_holds(origin / name, text) for name, text in work.files.items()):
            work.unpack(Path(folder, "mr"))  # An archive, or a patch.
            moved = f'set substitute-path "{origin}" "{folder}/mr"\n'
        script.write_text(f"{moved}continue\n{OWN_FRAME % str(origin)}")
        # Ctrl-C is for gdb now.
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, lambda: None)
        gdb = subprocess.Popen(["gdb", "-q", "-p", str(pid), "-x", script])
        while gdb.poll() is None:
            await asyncio.sleep(0.05)


def _holds(file: Path, contents: bytes) -> bool:
    return file.is_file() and file.read_bytes() == contents
