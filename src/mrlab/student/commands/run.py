"""Runs one job in the current folder, shows what each process prints, and checks its output."""

import argparse
import contextlib
import os
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from rich.progress import Progress

from mrlab.base.errors import GraderError
from mrlab.base.paths import APPS, REFERENCE, ROOT
from mrlab.base.text import some
from mrlab.execution.sandbox import Access
from mrlab.execution.submission import Submission
from mrlab.grading import stacks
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
from mrlab.student import debugger, options
from mrlab.student.job import comparison, trouble
from mrlab.student.job.plan import Plan

COLOURS = ["cyan", "magenta", "yellow", "blue", "green"]
HOPELESS = 6  # So many workers have died by themselves since a task was last reported.
A_DAY = 86400  # Seconds. No timeout may fire while the student is in gdb.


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
    parser.add_argument(
        "--gdb", choices=["coordinator", "worker"], help="run it in gdb, with one worker"
    )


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
        if arguments.gdb:
            await _debug(grader, submission, plan, arguments.gdb)
            return 0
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
    """Returns whether the job has finished, with the right output."""
    programs = await grader.builder.build(submission)
    console.say_warnings(await grader.builder.warnings(submission))
    grader.finds_slips = True
    host = grader.host
    starter = Starter(host.launcher, programs, grader.scratch / "run", own_folder=folder)
    world = LiveWorld(starter, host.watcher, host.census)
    job = Job(world, Random(plan.seed))
    job.judged = job.paced = False
    workload = Workload(dict.fromkeys(plan.files, b""), {}, plan.reducers, plan.app, plan.files)
    job.prepare(workload, task_timeout=plan.task_timeout)
    watcher = trouble.Watcher(grader, submission, programs, plan, job)
    world.on_line = lambda number, line: _show_line(job.history.actors[number], line)
    job.on_event = partial(_on_event, job, watcher, Teller(job.history, {}))
    async with contextlib.aclosing(watcher):
        try:
            async with watcher.watching():
                await job.play(_tell(job, plan, watcher))
        finally:  # After Ctrl-C too: a job that hangs is the one to look at.
            await trouble.end(world.processes)
            await world.close()
            world.printed.update({n: stacks.without_stacks(s) for n, s in world.printed.items()})
            trace = trace_of(job.history, world.now)
            if trace_file:
                perfetto.write(trace_file, {plan.app.stem: trace})
            page = html.write_run(page, f"{plan.app.stem} on {submission.name}", trace)
            console.say(f"Timeline: {os.path.relpath(page)}")
        ending = "The job did not finish."
        if job.coordinator.status == 0:
            verdict = await comparison.compare(grader, plan, folder)
            if not verdict.wrong:
                done = f"Done in {trace.seconds:.2f} s. The output is in mr-out-*. {verdict.text}"
                console.say(f"*** {done}", "bold green")
                return True
            console.say(verdict.text, "bold")
            ending, watcher.suspect = "The output in mr-out-* is wrong.", "worker"
        stub = any(_hit_a_stub(job, actor) for actor in job.history.actors)
        if not stub and await watcher.explain():
            console.say(f"Debug: {_debug_command(plan, submission, watcher.suspect)}")
    console.say(f"*** {ending}", "bold red")
    return False


def _debug_command(plan: Plan, submission: Submission, process: str) -> str:
    app = plan.app.stem if plan.app.parent == APPS.resolve() else str(plan.app)
    solution = ["--solution"] if submission.origin == REFERENCE else []
    words = [*solution, "--gdb", process, "--reducers", str(plan.reducers), app, *plan.files]
    here = os.path.relpath(ROOT / "main" / "mrlab")
    return shlex.join([here if "/" in here else f"./{here}", "run", *words])


async def _debug(grader: Grader, submission: Submission, plan: Plan, process: str) -> None:
    debugger.require_gdb()
    programs = await grader.builder.build(submission)
    coordinator = replace(plan, task_timeout=A_DAY).coordinator(programs.coordinator)
    worker = [str(programs.worker), "--rpc-timeout", str(A_DAY), str(plan.app)]
    # A worker waits only a minute for the coordinator, so that must be listening when it stops.
    debugged, other, stop = (
        (worker, coordinator, "mr::run_worker")
        if process == "worker"
        else (coordinator, worker, "kit::RpcServer::serve_one")
    )
    partner = grader.host.launcher.start(other, Access([Path.cwd()], inherits=True))
    partner.on_line = print
    try:
        await debugger.run_gdb(["--args", *debugged], [f"tbreak {stop}", "run"], submission)
    finally:
        await trouble.end([partner])


async def _tell(job: Job, plan: Plan, watcher: trouble.Watcher) -> None:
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
            if advice := watcher.reason_to_stop or _reason_to_stop(job, lost, to_replace):
                break
            job.start_workers(to_replace)
            done = {a.task for a in job.tasks.all_attempts() if a.reported_at}
            mapped = sum(task.phase == "map" for task in done)
            bars.update(maps, completed=mapped)
            bars.update(reduces, completed=len(done) - mapped, refresh=True)
            await job.until(lambda: not job.coordinator.alive, at_most=0.05)
    actors = job.history.actors
    if advice and not watcher.reason_to_stop:  # The coordinator may be just about to leave.
        await job.until(lambda: not job.coordinator.alive, at_most=1)
    if job.coordinator.alive:
        console.say(advice, "bold cyan")
    elif job.coordinator.status == 0:
        await job.until(lambda: not any(actor.alive for actor in actors), at_most=5)
        if staying := [actor.name for actor in actors if actor.alive]:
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
    if (text := stacks.without_stacks(line)) or not line:
        console.say_labelled(actor.name.removeprefix("the "), text, colour)


def _on_event(job: Job, watcher: trouble.Watcher, teller: Teller, event: Event) -> None:
    watcher.note(event)
    line = teller.tell(event) if event.kind in ("hold", "kill", "exit", "map", "reduce") else None
    if line and line.kind in ("fault", "kill", "exit"):
        console.say(str(line), "dim" if line.kind == "exit" else "red")
    elif line and line.text.startswith("repeats") and _is_a_repeat(job, event):
        console.say(str(line), "dim")


def _is_a_repeat(job: Job, event: Event) -> bool:
    """A reduce task is known only by its keys, so a wrong partition looks like many repeats."""
    attempt = job.history.actors[event.process].latest
    if attempt is None or attempt.task.phase == "map":
        return True
    earlier = job.tasks.attempts[attempt.task][attempt.number - 2]
    return not earlier.worker.alive or event.seconds - earlier.asked_at >= job.task_timeout
