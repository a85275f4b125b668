"""Messages that are lost, late or doubled. The grader does not know what any of them means."""

from collections.abc import Callable

from mrlab.harness.actors import Phase, Worker
from mrlab.harness.job import Carrier, Job, Message
from mrlab.scenarios.definition import scenario


def at_key_moments(job: Job, kind: str, deed: str, fate: Callable[[Message], None]) -> Carrier:
    """Spoils the job's first message of this kind, and the first after a task of each phase."""
    spoilt: set[Phase | None] = set()

    def carry(worker: Worker, message: Message) -> None:
        moment = worker.latest.task.phase if message.is_report and worker.latest else None
        if moment in spoilt:
            message.deliver()
            return
        spoilt.add(moment)
        job.note_fault("the network", f"{deed} a {kind} of {worker.name}: {message}")
        fate(message)

    return carry


def lose(_message: Message) -> None:
    pass


def double(message: Message) -> None:
    message.deliver()
    message.deliver()


@scenario("network", rules=[10])
async def lost_requests(job: Job) -> None:
    """A worker's first request is lost, and so is one report in each phase.

    What does a worker do after a call that timed out?
    """
    job.start(maps=3, reducers=3, lossy=True)
    job.carry_request = at_key_moments(job, "request", "loses", lose)
    job.start_workers(2)
    await job.finish()


@scenario("network", rules=[10])
async def lost_replies(job: Job) -> None:
    """The coordinator acts on a request and on one report in each phase, but its replies are lost.

    What does a worker do after a timeout, and what does the coordinator make of the repeated call?
    """
    job.start(maps=2, reducers=2, lossy=True)
    job.carry_reply = at_key_moments(job, "reply", "loses", lose)
    job.start_workers(1)
    await job.finish()


@scenario("network", rules=[10])
async def doubled_messages(job: Job) -> None:
    """A request, and one report in each phase, arrive twice. So do their replies.

    What does the second copy of a report change?
    """
    job.start(maps=2, reducers=2, lossy=True)
    job.carry_request = at_key_moments(job, "request", "doubles", double)
    job.carry_reply = at_key_moments(job, "reply", "doubles", double)
    job.start_workers(1)
    await job.finish()


@scenario("network", rules=[10])
async def delayed_messages(job: Job) -> None:
    """A request, a reply and a map's report are held back until the reduce phase.

    Could an old message be taken for news about the task that is running now?
    """
    job.start(maps=1, reducers=1, lossy=True)
    late: list[Message] = []
    job.carry_request = at_key_moments(job, "request", "delays", late.append)
    job.carry_reply = at_key_moments(job, "reply", "delays", late.append)
    reducing = job.hold("reduce")
    job.start_workers(2)
    reducer = await reducing
    job.carry_request = job.carry_reply = None
    job.note_fault("the network", f"delivers the {len(late)} delayed messages")
    for message in late:
        message.deliver()
    await reducer.kill()  # If the reduce was wrongly counted as done, nobody will redo it.
    await job.finish()


@scenario("network", rules=[10])
async def outage(job: Job) -> None:
    """No request gets through for a dozen RPC timeouts, though the coordinator is alive.

    How many timeouts prove that a coordinator is gone?
    """
    await cut_the_network(job, timeouts=13)


async def cut_the_network(job: Job, timeouts: int) -> None:
    job.start(maps=2, reducers=2, lossy=True)
    mapping = job.hold("map")
    job.start_workers(2)
    mapper = await mapping
    lost: list[Message] = []
    job.carry_request = lambda _worker, request: lost.append(request)
    job.note_fault("the network", "goes down")
    await job.let_pass(timeouts / 3 * job.rpc_timeout)  # A worker may call during its task too.
    mapper.release()
    await job.let_pass(timeouts * job.rpc_timeout)
    job.carry_request = None
    job.note_fault("the network", f"is back, having lost {len(lost)} requests")
    await job.finish()
