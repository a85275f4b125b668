"""What a job can reach from its private folder, and which workers may join it."""

import os
import shutil
import signal
import socket

import pytest
from testing.programs import (
    BUILD,
    COORDINATOR,
    IN_ONE_PROCESS,
    SCRIPTED,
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

APPS = BUILD / "mrapps"


def test_inputs_keep_the_names_that_they_were_given(start, tmp_path):
    here = tmp_path / "build" / "try"
    write(tmp_path, dict.fromkeys(["docs/x.md", "docs/deep/y", "build/try/sub/z"], "word"))
    (here / "link").symlink_to(tmp_path / "docs" / "deep")
    files = [
        "../../docs/x.md",
        "./sub//z",
        "sub/../sub/z",
        "../try/sub/z",
        "link/y",
        "link/../x.md",
    ]
    files += [f"{tmp_path}/docs/x.md", "../" * 30 + f"{tmp_path}/docs/x.md"[1:]]
    assert start_job(start, COORDINATOR, APPS / "indexer.so", *files, folder=here).wait(30) == 0
    assert output(here) == [f"word {len(files)} {','.join(sorted(files))}"]


def test_an_app_finds_its_side_files(start, tmp_path):
    here = tmp_path / "job"
    write(tmp_path, {"up": "a", "job/near": "b", "job/data/c": "c", "job/lists/d": "d"})
    write(here, {"data/in": "<../up <near <data/c <lists/d"})
    assert start_job(start, COORDINATOR, SCRIPTED, "data/in", folder=here).wait(30) == 0
    assert output(here) == ["a 1", "b 1", "c 1", "d 1"]


@pytest.mark.parametrize(("app", "others"), [(WC, ["tmp/part", "draft"]), (SCRIPTED, [])])
def test_a_careless_solution_cannot_touch_the_users_files(start, tmp_path, app, others):
    files = dict.fromkeys(["mr-intermediate/in", "mr-intermediate/map-0", "mr-0-0", *others], "my")
    write(tmp_path, files)
    start(BUILD / "tests" / "careless_mrworker", app)
    job = start(BUILD / "tests" / "careless_mrcoordinator", "--reducers=1", "mr-intermediate/in")
    assert job.wait(30) == 0
    assert contents(tmp_path) == files | {"mr-out-0": "my\n"}


def test_an_input_with_the_name_of_an_intermediate_file(start, tmp_path):
    write(tmp_path, {"map-0": "my"})
    assert "same name as its input map-0" in refusal(start_job(start, COORDINATOR, WC, "map-0"))
    assert contents(tmp_path) == {"map-0": "my"}


@pytest.mark.parametrize("name", ["/dev/stdin", "/dev/fd/0", "/proc/self/cwd/in", "link"])
def test_a_name_that_differs_between_processes_is_refused(start, tmp_path, name):
    write(tmp_path, {"in": "a"})
    (tmp_path / "link").symlink_to("/dev/stdin")
    with (tmp_path / "in").open() as file:
        assert "means another file" in refusal(start(COORDINATOR, name, stdin=file))


@pytest.mark.parametrize("kind", ["ipc", "tcp"])
@pytest.mark.parametrize("subfolder", ["job", "long" * 40], ids=["short", "long"])
def test_relative_endpoints_keys_and_apps(start, tmp_path, kind, subfolder):
    here = tmp_path / subfolder
    write(here, {"in": "a"})
    shutil.copy(WC, here / "mine.so")
    options = ["--endpoint=ipc://socket"]
    if kind == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as unused:
            options = [f"--endpoint=tcp://127.0.0.1:{unused.getsockname()[1]}", "--key-file=../key"]
    worker = start(WORKER, *options, "mine.so", folder=here)
    assert start(COORDINATOR, *options, "in", folder=here).wait(30) == worker.wait(30) == 0
    assert output(here) == ["a 1"]


@pytest.mark.parametrize(
    ("app", "settings", "cause"),
    [
        (WC, {"MR_GREP_PATTERN": "a"}, "runs scripted.so, and this wc.so is another app"),
        (SCRIPTED, {"MR_GREP_PATTERN": "b"}, "another value of MR_GREP_PATTERN"),
        (SCRIPTED, {}, "another value of MR_GREP_PATTERN"),
        (SCRIPTED, {"MR_GREP_PATTERN": "a", "MR_IN_PLACE": 1}, "for the coordinator too"),
    ],
)
def test_a_worker_that_differs_is_refused(start, tmp_path, app, settings, cause):
    os.mkfifo(tmp_path / "gate")
    write(tmp_path, {"a": f"<{tmp_path}/gate", "b": "b"})
    job = start_job(start, COORDINATOR, SCRIPTED, "a", "b", env=with_settings(MR_GREP_PATTERN="a"))
    with await_reader(tmp_path / "gate") as waiting_map:
        assert cause in refusal(start(WORKER, app, env=with_settings(**settings)))
        shutil.copy(SCRIPTED, tmp_path / "copy.so")
        alike = start(
            WORKER, "copy.so", env=with_settings(MR_GREP_PATTERN="a", MR_SEED=1, MR_TRACE=1)
        )
        assert "calls" in alike.stderr.readline()
        waiting_map.write("a")
    assert job.wait(30) == 0
    assert output(tmp_path) == ["a 1", "b 1"]


@pytest.mark.parametrize(
    ("word", "status", "place"),
    [
        ("segv", -signal.SIGSEGV, 'map of the input "bad"'),
        ("abort", -signal.SIGABRT, 'map of the input "bad"'),
        ("overflow", -signal.SIGSEGV, 'map of the input "bad"'),
        ("exit", 3, 'map of the input "bad"'),
        ("kill", -signal.SIGKILL, 'map of the input "bad"'),
        ("late-segv", -signal.SIGSEGV, 'reduce of the key "late-segv"'),
    ],
)
def test_a_crash_names_its_input_or_key(start, tmp_path, word, status, place):
    write(tmp_path, {"good": "fine", "bad": word})

    def crashes(*command):
        process = start(*command)
        assert (place in process.communicate(timeout=30)[1]) == (word != "kill")
        assert process.returncode == status

    for runner in IN_ONE_PROCESS:
        crashes(runner, SCRIPTED, "good", "bad")
    job = start(COORDINATOR, "--task-timeout=0.05", "good", "bad")
    for _ in range(2):  # The task is given out again (rule 5).
        crashes(WORKER, SCRIPTED)
    assert place in job.stderr.readline()
    assert job.poll() is None


def test_a_job_in_place_shows_its_intermediate_files(start, tmp_path):
    write(tmp_path, {"in": "a", "mr-out-7": "stale 1\n"})
    assert start_job(start, COORDINATOR, WC, "in", env=with_settings(MR_IN_PLACE=1)).wait(30) == 0
    assert names(tmp_path) == ["in", "map-0", "mr-out-0", "mr-out-1"]
    assert output(tmp_path) == ["a 1"]
