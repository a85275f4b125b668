"""The story of a sweep: a small job, with the faults that its schedule lists.

Each fault strikes as one worker comes to one step. Its kind is a letter, for the schedule's code.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from mrlab.harness.actors import Phase, Worker
from mrlab.harness.job import Job, Message
from mrlab.harness.traps import Held, Trap
from mrlab.scenarios.steps import answered

KILL, KILL_IN_WRITE, FAIL = "k", "w", "f"
# A pause lasts until...
TIMED_OUT, NEXT_PHASE, AFTER_THE_JOB, ANOTHER_DIES = "t", "n", "e", "o"
LOSE_REQUEST, LOSE_REPLY, DELAY_REPLY = "q", "r", "y"
# The request arrives as the next task starts, or the one after that, or the third.
DELAY, REPEAT = "dD", "abc"
PAUSES = TIMED_OUT + NEXT_PHASE + AFTER_THE_JOB + ANOTHER_DIES
ON_THE_NETWORK = LOSE_REQUEST + LOSE_REPLY + DELAY_REPLY + DELAY + REPEAT

NEWCOMER = "j"  # Another worker joins.

AN_HOUR = 3600

Shape = tuple[int, int, int]  # How many maps, reduces and workers.
SHAPES = [(2, 2, 2), (1, 1, 2), (3, 2, 3)]  # The orders of a sweep take these in turn.


async def with_faults(job: Job, shape: Shape | None = None) -> None:
    maps, reducers, workers = shape or SHAPES[job.schedule.order % len(SHAPES)]
    job.start(maps, reducers, lossy=True, task_timeout=3)
    planned = {job.hold_at_step(f.process, f.step): f.kind for f in job.schedule.faults}

    async def strike(trap: Trap) -> None:
        await DEEDS[planned[trap]](job, await trap)
        del planned[trap]

    def striking() -> bool:
        return any(trap.caught for trap in planned)

    def working() -> bool:
        return any(worker.free and worker.attempt for worker in job.workers)

    for trap in planned:
        job.spawn(strike(trap))
    job.start_workers(workers)
    await job.until(lambda: job.output.complete or job.terms.may_fail, stops=["output"])
    # Whoever is late now has the chance to spoil the output.
    while not job.terms.may_fail:
        await job.until(lambda: not striking(), stops=())
        await job.until(lambda: striking() or not working(), at_most=2, stops=["call"])
        if 6 in job.terms.rules and not striking():
            await job.all_exit()
        if not striking() and not job.terms.may_fail:
            return job.check_output()
    return await end_without_success(job)


async def end_without_success(job: Job) -> None:
    """From here on the job may fail, or never end. It must only not seem to succeed (rule 11)."""
    job.terms.may_fail = True
    long_enough = 2 * job.task_timeout + 3
    job.excuse_silence(long_enough)
    await job.until(
        lambda: not job.coordinator.alive or job.output.complete, long_enough, ["output"]
    )
    if not job.output.complete and not job.output.missing():  # It may be about to exit.
        job.excuse_silence(5)
        await job.until(lambda: not job.coordinator.alive, 5, stops=())


def keep_a_worker(job: Job) -> None:
    if job.coordinator.alive and not any(w.free for w in job.workers):
        job.start_workers(1)


# Deaths and errors.


async def kill(job: Job, held: Held) -> None:
    await held.kill()
    keep_a_worker(job)


async def kill_in_write(job: Job, held: Held) -> None:
    await held.kill_in_write()
    keep_a_worker(job)


async def fail(job: Job, held: Held) -> None:
    job.terms.may_fail = True
    held.fail()


async def let_one_join(job: Job, held: Held) -> None:
    await answered(job, job.start_workers(1)[0], at_most=0.1)
    held.release()


# Pauses.


async def next_start(job: Job, phase: Phase | None = None) -> Held | None:
    """Holds the next worker that starts a task. Gives nothing if the job ends first."""
    trap = job.hold(phase)
    await job.until(lambda: trap.caught or job.output.complete, 4 * job.task_timeout, ["output"])
    trap.close()
    return trap.caught[0] if trap.caught else None


async def wake_beside(job: Job, sleeper: Held, other: Held | None) -> None:
    """The sleeper gets to finish its task, and to report it, while the other one stands still."""
    sleeper.release()
    if other:
        await answered(job, sleeper.worker, at_most=job.task_timeout / 4)
        await job.let_pass(0.02)
        other.release()


async def pause_until_timed_out(job: Job, held: Held) -> None:
    keep_a_worker(job)
    await job.let_pass(0.9 * job.task_timeout)
    await wake_beside(job, held, await next_start(job))


async def pause_until_next_phase(job: Job, held: Held) -> None:
    keep_a_worker(job)
    if reducer := await next_start(job, "reduce"):
        await job.let_pass(0.4 * job.task_timeout)  # A second thread of the sleeper's may notice.
    await wake_beside(job, held, reducer)


async def pause_until_after_the_job(job: Job, held: Held) -> None:
    keep_a_worker(job)
    await job.until(lambda: job.output.complete, stops=["output"])
    await job.all_exit(at_most=job.task_timeout + 2)
    if not job.coordinator.alive:
        job.world.jump(AN_HOUR)
    held.release()


async def pause_until_another_dies(job: Job, held: Held) -> None:
    keep_a_worker(job)
    others = [worker for worker in job.workers if worker.free]
    await job.until(
        lambda: job.output.complete or not all(w.alive for w in others), stops=["output"]
    )
    held.release()


# Messages.


async def intercept(job: Job, held: Held, kind: str) -> Message | None:
    """Lets the worker go on, and takes its next request, or reply, off the network."""
    taken: list[Message] = []
    slot = f"carry_{kind}"
    before = getattr(job, slot)

    def carry(worker: Worker, message: Message) -> None:
        if worker is held.worker and not taken and not over:
            taken.append(message)
        elif before:
            before(worker, message)
        else:
            message.deliver()

    over = False
    setattr(job, slot, carry)
    held.release()
    await job.until(lambda: taken, job.rpc_timeout, stops=())
    over = True
    if getattr(job, slot) is carry:
        setattr(job, slot, before)
    return taken[0] if taken else None


async def lose(kind: str, job: Job, held: Held) -> None:
    if message := await intercept(job, held, kind):
        job.note_fault("the network", f"loses a {kind} of {held.worker.name}: {message}")


async def deliver_later(kind: str, now_too: bool, starts: int, job: Job, held: Held) -> None:
    if not (message := await intercept(job, held, kind)):
        return
    what = f"a {kind} of {held.worker.name}"
    if now_too:
        message.deliver()
    else:
        job.note_fault("the network", f"delays {what}: {message}")
    for _ in range(starts - 1):
        if passing := await next_start(job):
            passing.release()
    busy = await next_start(job)
    job.note_fault("the network", f"delivers {what} {'again' if now_too else 'late'}: {message}")
    message.deliver()
    if busy:
        await job.let_pass(0.02)
        busy.release()


DEEDS: dict[str, Callable[[Job, Held], Awaitable[None]]] = {
    KILL: kill,
    KILL_IN_WRITE: kill_in_write,
    FAIL: fail,
    NEWCOMER: let_one_join,
    TIMED_OUT: pause_until_timed_out,
    NEXT_PHASE: pause_until_next_phase,
    AFTER_THE_JOB: pause_until_after_the_job,
    ANOTHER_DIES: pause_until_another_dies,
    LOSE_REQUEST: partial(lose, "request"),
    LOSE_REPLY: partial(lose, "reply"),
    DELAY_REPLY: partial(deliver_later, "reply", False, 1),
    **{kind: partial(deliver_later, "request", False, n) for n, kind in enumerate(DELAY, 1)},
    **{kind: partial(deliver_later, "request", True, n) for n, kind in enumerate(REPEAT, 1)},
}
