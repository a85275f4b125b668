"""The simulator, driven directly."""

import asyncio
import re
from random import Random

from mrlab.base.paths import BUILD, REFERENCE
from mrlab.execution import submission
from mrlab.grading.grader import open_grader
from mrlab.harness.job import Job
from mrlab.harness.schedule import Fault, Schedule
from mrlab.harness.simulated import Command, SimulatedWorld, Simulator
from mrlab.scenarios.definition import scenario


def run_shim_test(tests, orders):
    """Returns the exit status, the output and the hash of the events, for each order."""

    async def run():
        with open_grader() as grader:
            program = BUILD / "tests" / "shim_test"
            simulator = Simulator(grader.host.launcher, program, grader.scratch, sanitized=False)
            endings = []
            for order in orders:
                world = SimulatedWorld(simulator, 1, order)
                world._send(Command.START, data=f"GTEST_FILTER={tests}\0MRLAB_HOME=/tmp\0".encode())
                last = (await world.advance(1e6, frozenset(), False))[-1]
                assert last.kind == "exit", world.printed[0]
                endings.append((last.number, world.printed[0], world.trace_hash))
            simulator.close()
            return endings

    return asyncio.run(run())


def test_the_kits_rpc_tests_pass_on_the_simulated_zeromq_too():
    for status, printed, _ in run_shim_test("Rpc.*-*Signals*", range(3)):
        assert status == 0, printed
        assert int(re.search(r"PASSED  \] (\d+) tests", printed)[1]) >= 9


def test_threads_work_and_a_run_depends_only_on_its_order():
    endings = run_shim_test("Shim.*", [1, 2, 3, 1])
    for status, printed, _ in endings:
        assert (status, "PASSED  ] 8 tests" in printed) == (0, True), printed
    assert endings[0] == endings[3]
    assert len({re.search("chance: (.{8})", printed)[1] for _, printed, _ in endings}) == 3


def examine(test, folder=REFERENCE):
    async def run():
        with open_grader() as grader:
            grader.keep_in = None
            async with grader.examining(submission.load(folder)) as examiner:
                return await examiner.examine(test, seed=1)

    return asyncio.run(run())


def test_a_scenario_as_the_manual_shows_it():
    @scenario("faults", rules=[9, 5, 6])
    async def kill_last_reducer(job: Job) -> None:
        """The worker of the last reduce is killed."""
        job.start(maps=2, reducers=3, timeouts_expire=True)
        trap = job.hold(job.tasks.reduces[-1])
        job.start_workers(2)
        victim = await trap
        await victim.kill()
        await job.finish()

    result = examine(kill_last_reducer)
    assert (result.status, result.schedules) == ("passed", 3)
    repeats = [line for line in result.trace.lines if line.text == "repeats reduce 2"]
    assert [int(line.seconds) for line in repeats] == [10]


def test_the_coordinator_can_be_killed_and_started_again():
    @scenario("faults", rules=[12, 6])
    async def restart(job: Job) -> None:
        job.start(maps=2, reducers=2)
        trap = job.hold("reduce")
        job.start_workers(1)
        held = await trap
        await job.kill(job.coordinator)
        await held.kill()
        job.start_workers(1)
        await job.let_pass(1)
        job.start_coordinator()
        await job.finish()

    result = examine(restart)
    assert result.status == "passed", result.explanation()
    assert "the new coordinator exits with status 0" in "".join(map(str, result.trace.lines))


def test_any_schedule_survives_being_written_as_a_code():
    rng = Random(1)
    for _ in range(200):
        faults = [Fault(rng.choice("kwDa"), rng.randrange(99), rng.randrange(9999)) for _ in "abc"]
        numbers = rng.randint(-(10**12), 10**12), rng.randrange(100)
        schedule = Schedule("sweep-2b", *numbers, tuple(faults[: rng.randrange(4)]))
        assert Schedule.parse(schedule.code) == schedule
