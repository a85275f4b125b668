"""The model answer of docs/challenges.md, live: on several hosts, and resumed after a kill."""

import subprocess

import pytest
from hosts_test import OPTIONS, Network
from testing.programs import BUILD, SEQUENTIAL, WC, names, output, refusal, write

pytestmark = pytest.mark.slow

# A worker's trace of that many tasks fills its pipe, so it cannot finish them while nobody reads.
MANY_REDUCERS = "--reducers=150"
INPUTS = {"a": "to be or not to be", "b": "that is the question to ask"}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    build = [BUILD.parent / "main" / "run-python", "mrlab.execution.for_make", BUILD]
    subprocess.run([*build, BUILD.parent / "solutions" / "challenges", folder], check=True)
    return folder / "mrcoordinator", folder / "mrworker"


@pytest.fixture
def expected(start, tmp_path):
    write(tmp_path, INPUTS)
    assert start(SEQUENTIAL, WC, *INPUTS).wait(30) == 0
    lines = output(tmp_path)
    (tmp_path / "mr-out-0").unlink()
    return lines


def await_first_reduce(worker):
    assert any('"reduce"' in line and "is told" in line for line in worker.stderr)


def run_on_hosts_and_kill_the_mapper(folder, programs, app, inputs):
    """Each worker's local folder is a file system that only it can see, and that dies with it."""
    network = Network(folder)
    (folder / "local").mkdir()

    def start_worker(trace=False):
        host = network.add_host()
        mount = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none local && exec "$@"', "-"]
        own = ["--local-folder=local", f"--listen=tcp://10.0.0.{host}:7001"]
        return network.start(host, *mount, programs[1], *OPTIONS, "job.key", *own, app, trace=trace)

    try:
        options = [*OPTIONS, "job.key", MANY_REDUCERS, "--task-timeout=3"]
        coordinator = network.start(1, programs[0], *options, *inputs)
        assert "made a new key" in coordinator.stderr.readline()
        await_first_reduce(mapper := start_worker(trace=True))
        mapper.kill()
        assert coordinator.poll() is None
        others = [start_worker(), start_worker()]
        assert [process.wait(120) for process in (coordinator, *others)] == [0, 0, 0]
    finally:
        network.close()


def test_maps_that_die_with_their_host_are_redone(programs, expected, tmp_path):
    run_on_hosts_and_kill_the_mapper(tmp_path, programs, WC, INPUTS)
    assert output(tmp_path) == expected


def test_a_killed_job_is_resumed_but_only_with_the_same_arguments(
    programs, expected, start, tmp_path
):
    coordinator, worker = programs
    first = start(coordinator, "--resume", MANY_REDUCERS, *INPUTS)
    await_first_reduce(old := start("env", "MR_TRACE=1", worker, WC))
    first.kill()
    first.wait()
    assert "cannot resume" in refusal(start(coordinator, "--resume", MANY_REDUCERS, "a"))

    second = start(coordinator, "--resume", MANY_REDUCERS, *INPUTS)
    trace = start("env", "MR_TRACE=1", worker, WC).communicate(timeout=60)[1]
    old.communicate(timeout=60)
    assert (second.wait(30), old.returncode) == (0, 0)
    given = [line for line in trace.splitlines() if "is told" in line and '"run"' in line]
    assert given
    assert [line for line in given if '"reduce"' not in line] == []
    assert output(tmp_path) == expected
    assert ".mr-jobs" not in names(tmp_path)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--local-folder=local"], "go together"),
        (["--local-folder=local", "--listen=tcp://*:7001"], "own IP address"),
        (["--local-folder=local", "--listen=tcp://127.0.0.1:7001"], "needs --key-file"),
    ],
)
def test_a_worker_refuses_a_bad_endpoint_of_its_own(programs, start, options, said):
    assert said in refusal(start(programs[1], *options, WC))
