"""A job ends cleanly or not at all: the folder holds its whole result, or the last good one."""

import itertools
import os
import random
import signal
import time
from collections import Counter

import pytest
from testing.programs import (
    BUILD,
    COORDINATOR,
    RUNNERS,
    SCRIPTED,
    SEQUENTIAL,
    WC,
    WORKER,
    await_reader,
    contents,
    names,
    output,
    refusal,
    start_job,
    with_settings,
    write,
)

OLD = {f"mr-out-{number}": f"old{number} 1\n" for number in range(3)}
CARELESS = [BUILD / "tests" / f"careless_{program.name}" for program in (COORDINATOR, WORKER)]
each_runner = pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)


@pytest.fixture
def gate(tmp_path_factory):
    """A map of the word "<GATE" waits for a word on this pipe."""
    pipe = tmp_path_factory.mktemp("gate") / "pipe"
    os.mkfifo(pipe)
    return pipe


def outputs(folder):
    return {file.name: file.read_text() for file in folder.glob("mr-out-*")}


def test_a_worker_of_an_aborted_job_cannot_touch_the_next(start, tmp_path, gate):
    write(tmp_path, {"first": f"<{gate}", "second": "right", "slow": f"<{gate}2"})
    os.mkfifo(f"{gate}2")
    old_worker, aborted = start(WORKER, SCRIPTED), start(COORDINATOR, "first")
    with await_reader(gate) as old_map:
        aborted.kill()
        aborted.wait()
        job = start_job(start, COORDINATOR, SCRIPTED, "second", "slow")
        new_map = await_reader(gate.with_name("pipe2"))  # Map 0 is done, and map 1 waits.
        old_map.write("wrong")
    assert old_worker.wait(30) == 0
    with new_map:
        new_map.write("too")
    assert job.wait(30) == 0
    assert output(tmp_path) == ["right 1", "too 1"]
    assert names(tmp_path) == ["first", "mr-out-0", "mr-out-1", "second", "slow"]


@each_runner
def test_a_careless_old_worker_reaches_neither_the_next_job_nor_its_result(
    start, tmp_path, gate, runner
):
    write(tmp_path, {"first": f"<{gate}", "second": "right"})
    aborted, old_worker = start(CARELESS[0], "first"), start(CARELESS[1], SCRIPTED)
    with await_reader(gate) as old_map:
        aborted.kill()
        aborted.wait()
        assert start_job(start, runner, WC, "second").wait(30) == 0
        third = start(CARELESS[0], "--reducers=1", "second", env=with_settings(MR_TRACE=1))
        old_map.write("wrong")
    assert old_worker.wait(30) == 0
    assert output(tmp_path) == ["right 1"]
    third.terminate()
    assert "receives" not in third.communicate(timeout=30)[1]


@pytest.mark.parametrize(
    ("arguments", "app", "cause"),
    [
        (["--endpoint=ipc://absent/socket", "good"], None, "cannot listen"),
        (["--endpoint=ipc://good", "good"], None, "not a socket"),
        (["--endpoint=tcp://127.0.0.1:7000", "good"], None, "needs --key-file"),
        (["good"], "grep", "set MR_GREP_PATTERN"),
        (["good", "utf16"], "wc", "not UTF-8"),
    ],
)
def test_a_job_that_fails_keeps_the_last_result(start, tmp_path, arguments, app, cause):
    files = OLD | {"good": "a", "utf16": "a\0"}
    write(tmp_path, files)
    if app:
        start(WORKER, BUILD / "mrapps" / f"{app}.so")
    assert cause in refusal(start(COORDINATOR, *arguments))
    assert contents(tmp_path) == files


@each_runner
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_job_that_is_stopped_leaves_nothing(start, tmp_path, gate, runner, stop):
    files = OLD | {"a": "a", "b": f"<{gate}"}
    write(tmp_path, files)
    job = start_job(start, runner, SCRIPTED, "a", "b")
    with await_reader(gate):
        job.send_signal(stop)
        assert job.wait(30) == -stop
        assert (names(tmp_path), contents(tmp_path)) == (sorted(files), files)


@each_runner
def test_partial_files_are_cleared(start, tmp_path, runner):
    write(tmp_path, {"in": "a", ".mr-partial-0123456789abcdef": "half", ".mr-partial-mine": "keep"})
    assert start_job(start, runner, WC, "in", reducers=1).wait(30) == 0
    assert names(tmp_path) == [".mr-partial-mine", "in", "mr-out-0"]


@pytest.mark.parametrize("runner", [SEQUENTIAL, COORDINATOR], ids=lambda runner: runner.name)
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGTERM, 0])
def test_a_fault_at_each_rename_of_publishing(start, tmp_path, runner, fault):
    preload = {"LD_PRELOAD": "./failing.so", "FAIL_SIGNAL": int(fault)}
    for step in itertools.count(1):
        folder = tmp_path / str(step)
        write(folder, OLD | {"in": "a b"})
        (folder / "failing.so").symlink_to(BUILD / "tests" / "failing_renames.so")
        settings = with_settings(**preload, FAIL_AT=step)
        status = start_job(start, runner, WC, "in", folder=folder, env=settings).wait(30)
        left = outputs(folder)
        if output(folder) == ["a 1", "b 1"] and "mr-out-0" in left:
            if fault == signal.SIGTERM and step < 7:  # It lets publishing finish.
                assert ".mr-jobs" not in names(folder)
                assert status == -fault or (runner, status) == (COORDINATOR, 0)
                continue
            break
        assert status != 0
        if left != OLD:
            assert fault == signal.SIGKILL and "mr-out-0" not in left
            assert len({text.startswith("old") for text in left.values()}) <= 1
        # The next runner is killed too while it repairs. The one after has a bad input.
        start(SEQUENTIAL, WC, "absent", folder=folder, env=settings | {"FAIL_AT": "2"}).wait(30)
        assert "absent" in refusal(start(SEQUENTIAL, WC, "absent", folder=folder))
        assert outputs(folder) == OLD and ".mr-jobs" not in names(folder)
    assert step > len(OLD) + 2


@each_runner
@pytest.mark.parametrize("change", ["replace", "rewrite", "cut"])
def test_an_input_that_changes_fails_the_job(start, tmp_path, gate, runner, change):
    write(tmp_path, OLD | {"a": "one two", "b": f"<{gate}", "other": "six ten"})
    before = (tmp_path / "a").stat()
    job = start_job(start, runner, SCRIPTED, "a", "b")
    with await_reader(gate) as waiting_map:
        if change == "replace":
            (tmp_path / "other").replace(tmp_path / "a")
        else:
            (tmp_path / "a").write_text("six ten" if change == "rewrite" else "one")
        while (tmp_path / "a").stat().st_ctime_ns == before.st_ctime_ns:  # A coarse clock.
            os.utime(tmp_path / "a")
        os.utime(tmp_path / "a", ns=(before.st_atime_ns, before.st_mtime_ns))
        waiting_map.write("go")
    assert "a changed while" in refusal(job)
    assert outputs(tmp_path) == OLD


@pytest.mark.parametrize(
    ("ending", "reducers", "status"),
    [
        *(
            (ending, 1, 0)
            for ending in ["return", "exit", "thread", "_exit", "_Exit", "quick_exit"]
        ),
        *((ending, 1, 1) for ending in ["throw", "failure"]),
        *((ending, 2, 1) for ending in ["return", "exit", "_exit"]),  # mr-out-1 is missing.
    ],
)
def test_every_way_for_a_coordinator_to_leave(start, tmp_path, ending, reducers, status):
    write(tmp_path, OLD | {"in": "new"})
    start(CARELESS[1], WC)
    job = start(CARELESS[0], f"--reducers={reducers}", "in", env=with_settings(ENDING=ending))
    assert job.wait(30) == status
    assert contents(tmp_path) == (OLD if status else {"mr-out-0": "new\n"}) | {"in": "new"}
    assert ("before it had written mr-out-1" in job.stderr.read()) == (reducers == 2)


@pytest.mark.parametrize("rounds", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_jobs_that_are_ended_at_random_moments(start, tmp_path, rounds):
    rng = random.Random(rounds)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(3000)]
    inputs, results = [], []
    for job in range(3):
        texts = {f"in-{job}-{n}": " ".join(rng.choices(words, k=20_000)) for n in range(4)}
        write(tmp_path, texts)
        inputs.append(list(texts))
        counts = Counter(" ".join(texts.values()).split())
        results.append(sorted(f"{word} {count}" for word, count in counts.items()))

    def launch(runner, job):
        if runner == COORDINATOR:
            start(WORKER, WC)
        return start_job(start, runner, WC, *inputs[job], reducers=rng.choice([1, 3, 10]))

    durations = {}
    for runner in RUNNERS:
        began = time.monotonic()
        assert launch(runner, 0).wait(30) == 0
        durations[runner] = time.monotonic() - began

    last, seen = 0, Counter()
    while rounds > 0:
        first, second = rng.sample([job for job in range(3) if job != last], 2)
        runner = rng.choice([*RUNNERS, COORDINATOR])
        stop = rng.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
        aborted = launch(runner, first)
        time.sleep(rng.uniform(0, durations[runner]))  # The random moment.
        aborted.send_signal(stop)
        if rng.random() < 0.75:  # Or else the next job starts while this one is still dying.
            aborted.wait(30)
        fails = rng.random() < 0.3  # So that the last good result is all there is.
        follower = start(SEQUENTIAL, WC, "absent") if fails else launch(rng.choice(RUNNERS), second)
        said = follower.communicate(timeout=30)[1]
        assert aborted.wait(30) in (0, -stop) or "already running" in aborted.stderr.read()

        if follower.returncode == 0:
            allowed = [second]
        else:
            assert "already running" in said or (fails and "absent" in said)
            assert "absent" in refusal(start(SEQUENTIAL, WC, "absent"))  # It repairs the folder.
            allowed = [first] if aborted.returncode == 0 else [first, last]
        assert output(tmp_path) in [results[job] for job in allowed]
        assert not [name for name in names(tmp_path) if name.startswith(".")]
        last = results.index(output(tmp_path))
        rounds -= aborted.returncode == -stop  # A job that finished first does not count.
        durations[runner] *= 1.1 if aborted.returncode == -stop else 0.7
        seen[runner.name, stop.name if aborted.returncode == -stop else "not stopped"] += 1
        seen["next job", "right output" if follower.returncode == 0 else said.split()[1]] += 1
    print(sorted(seen.items()))
