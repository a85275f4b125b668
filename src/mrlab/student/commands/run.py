"""Runs one job in the current folder, shows what each process prints, and draws its timeline."""

import argparse
import contextlib
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from rich.progress import Progress

from mrlab.base.errors import GraderError
from mrlab.base.paths import APPS
from mrlab.base.text import some
from mrlab.execution.submission import Submission
from mrlab.grading.grader import Grader, open_grader
from mrlab.harness.actors import Actor, Task, Worker
from mrlab.harness.events import Event
from mrlab.harness.job import Job
from mrlab.harness.live.programs import Starter
from mrlab.harness.live.world import LiveWorld
from mrlab.harness.rules import exits
from mrlab.harness.trace import Teller, trace_of
from mrlab.harness.traps import Trap
from mrlab.harness.workloads import Workload
from mrlab.report import console, html, perfetto
from mrlab.student import options

COLOURS = ["cyan", "magenta", "yellow", "blue", "green"]
HOPELESS = 6  # So many workers have died by themselves since a task was last reported.


@dataclass(frozen=True)
class Plan:
    app: Path
    files: list[str]
    workers: int = 3
    reducers: int = 10
    task_timeout: float = 10
    kills: int = 0
    seed: int = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("app", metavar="APP", help="a name such as wc, or a .so file")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--solution", action="store_true", help="use the reference solution")
    parser.set_defaults(submission=None)
    parser.add_argument("--workers", type=options.positive, default=3, metavar="N")
    parser.add_argument("--reducers", type=options.positive, default=10, metavar="N")
    parser.add_argument(
        "--kill",
        type=options.positive,
        default=0,
        metavar="N",
        help="kill a worker in each of N tasks, and replace it",
    )
    options.add_seed(parser, "those tasks")
    parser.add_argument(
        "--task-timeout", type=float, metavar="SECONDS", help="default: 10, or 2 with --kill"
    )
    parser.add_argument("--html", type=options.output_file, metavar="FILE", help="for the timeline")
    parser.add_argument("--perfetto", type=options.output_file, metavar="FILE", help="for a trace")


async def run(arguments: argparse.Namespace) -> int:
    submission = options.submission(arguments)
    timeout = arguments.task_timeout
    with open_grader() as grader:
        plan = Plan(
            await find_app(grader, arguments.app),
            arguments.files,
            arguments.workers,
            arguments.reducers,
            (2 if arguments.kill else 10) if timeout is None else timeout,
            arguments.kill,
            arguments.seed,
        )
        if plan.kills:
            console.say(f"*** With --seed {plan.seed} --task-timeout {plan.task_timeout:g}", "bold")
        succeeded = await run_job(
            grader, submission, plan, Path.cwd(), arguments.html, arguments.perfetto
        )
    return 0 if succeeded else 1


async def find_app(grader: Grader, name: str) -> Path:
    await grader.builder.make("apps")
    for path in (Path(name), APPS / f"{name}.so", APPS / name):
        if path.is_file() and path.suffix == ".so":
            return path.resolve()
    known = ", ".join(sorted(path.stem for path in APPS.glob("*.so")))
    raise GraderError(f"there is no app called {name}: give a .so file, or one of {known}")


async def run_job(
    grader: Grader,
    submission: Submission,
    plan: Plan,
    folder: Path,
    page: Path | None = None,
    trace_file: Path | None = None,
) -> bool:
    """Returns whether the coordinator exited with 0 and left every output. Judges nothing else."""
    programs = await grader.builder.build(submission)
    host = grader.host
    starter = Starter(host.launcher, programs, grader.scratch / "run", own_folder=folder)
    world = LiveWorld(starter, host.watcher, host.census)
    job = Job(world, Random(plan.seed))
    job.judged = job.paced = False
    workload = Workload(dict.fromkeys(plan.files, b""), {}, plan.reducers, plan.app, plan.files)
    job.prepare(workload, task_timeout=plan.task_timeout)
    world.on_line = lambda number, line: _show_line(job.history.actors[number], line)
    job.on_event = partial(_show_event, Teller(job.history, {}))
    try:
        await job.play(_tell(job, plan))
    finally:  # After Ctrl-C too: a job that hangs is the one to look at.
        await world.close()
        trace = trace_of(job.history, world.now)
        if trace_file:
            perfetto.write(trace_file, {plan.app.stem: trace})
        page = html.write_run(page, f"{plan.app.stem} on {submission.name}", trace)
        console.say(f"Timeline: {os.path.relpath(page)}")
    succeeded = job.coordinator.status == 0 and not job.output.missing()
    if succeeded:
        console.say(f"*** Done in {trace.seconds:.2f} s. The output is in mr-out-*.", "bold green")
    else:
        console.say("*** The job did not finish.", "bold red")
    return succeeded


async def _tell(job: Job, plan: Plan) -> None:
    async def kill(trap: Trap) -> None:
        await (await trap).kill()

    # A reduce with no keys never calls the app, so maps come first if there is only one kill.
    tasks = [Task("reduce", str(number)) for number in range(plan.reducers)]
    first = job.rng.choice(job.tasks.maps)
    tasks += [task for task in job.tasks.maps if task != first]
    for task in [first, *job.rng.sample(tasks, len(tasks))][: plan.kills]:
        job.spawn(kill(job.hold(task)))
    job.start_coordinator()
    job.start_workers(plan.workers)
    advice = ""

    bars = Progress(
        console=console.terminal,
        transient=True,
        auto_refresh=False,
    )
    with contextlib.ExitStack() as shown:
        if console.terminal.is_terminal:
            shown.enter_context(bars)
        maps, reduces = (
            bars.add_task("map", total=len(job.tasks.maps)),
            bars.add_task("reduce", total=plan.reducers),
        )
        while job.coordinator.alive:
            # A worker that died in a task is replaced. One that could not even start is not.
            lost = [w for w in job.workers if w.attempt and not w.alive and not _hit_a_stub(job, w)]
            to_replace = plan.workers + len(lost) - len(job.workers)
            if advice := _reason_to_stop(job, lost, to_replace):
                break
            job.start_workers(to_replace)
            done = {a.task for a in job.tasks.all_attempts() if a.reported_at}
            mapped = sum(task.phase == "map" for task in done)
            bars.update(maps, completed=mapped)
            bars.update(reduces, completed=len(done) - mapped, refresh=True)
            await job.until(lambda: not job.coordinator.alive, at_most=0.05)
    await job.until(
        lambda: not any(actor.alive for actor in job.history.actors), at_most=1 if advice else 5
    )
    if advice and job.coordinator.alive and job.output.missing():
        console.say(f"{advice} `./test-mr.sh wc early-exit` may say why.", "bold cyan")
    elif staying := [actor.name for actor in job.history.actors if actor.alive]:
        console.say(f"Still running, and now ended: {some(staying)}.", "red")


def _reason_to_stop(job: Job, lost: list[Worker], to_replace: int) -> str:
    last_report = max((a.reported_at or 0 for a in job.tasks.all_attempts()), default=0)
    if sum(not w.killed and (w.ended_at or 0) > last_report for w in lost) >= HOPELESS:
        return "Workers keep dying, and no task gets done."
    if not any(worker.alive for worker in job.workers) and to_replace == 0:
        return "Every worker has left before the job was done (rule 6)."
    return ""


def _hit_a_stub(job: Job, actor: Actor) -> bool:
    return exits.STUB.search(job.world.printed[actor.number]) is not None


def _show_line(actor: Actor, line: str) -> None:
    colour = COLOURS[actor.number % len(COLOURS)] if actor.is_worker else "bold"
    console.say_labelled(actor.name.removeprefix("the "), line, colour)


def _show_event(teller: Teller, event: Event) -> None:
    line = teller.tell(event) if event.kind in ("hold", "kill", "exit", "map", "reduce") else None
    if line and (line.kind in ("fault", "kill", "exit") or line.text.startswith("repeats")):
        console.say(str(line), "red" if line.kind in ("fault", "kill") else "dim")
