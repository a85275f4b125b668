"""The programs as a user starts them: with no flags, in a folder."""

import os
import pty
import random
import subprocess

import pytest
from testing.programs import (
    BUILD,
    COORDINATOR,
    IN_ONE_PROCESS,
    PHOENIX,
    SCRIPTED,
    SEQUENTIAL,
    STREAM,
    WC,
    WORKER,
    names,
    output,
    refusal,
)


@pytest.mark.parametrize("program", [*IN_ONE_PROCESS, COORDINATOR, WORKER, STREAM])
def test_help_and_wrong_arguments(start, program):
    assert "[OPTIONS]" in subprocess.check_output([program, "--help"], text=True)
    assert subprocess.check_output([program, "--version"], text=True).startswith("mrlab ")
    assert "--help" in refusal(start(program))


@pytest.mark.parametrize(
    "option", ["--reducers=0", "--reducers=1001", "--task-timeout=0", "--task-timeout=nan"]
)
def test_options_out_of_range(start, option):
    assert option.split("=")[0] in refusal(start(COORDINATOR, option, "a.txt"))


@pytest.mark.parametrize("program", IN_ONE_PROCESS)
def test_odd_names_stay_as_given(start, tmp_path, program):
    odd = ["-dash", "[a,b]", "[[aa]]", "{}", "%%", "two words", "é"]
    for name in odd:
        (tmp_path / name).write_text("word")
    assert start(program, BUILD / "mrapps" / "indexer.so", "--", *odd).wait() == 0
    assert output(tmp_path) == [f"word 7 {','.join(sorted(odd))}"]
    assert start(program, "indexer", "{}").wait() == 0
    assert output(tmp_path) == ["word 1 {}"]


@pytest.mark.parametrize("program", IN_ONE_PROCESS)
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([WC, "good", "absent\nfile"], "absent\\x0afile: No such file"),
        ([WC, "."], "folder"),
        (["good", "good"], "as an app"),
        ([WC, "good", "utf16"], "utf16: byte 0: this is not UTF-8"),
        ([WC, "latin1"], "latin1: byte 3: this is not UTF-8"),
        ([WC, "mr-out-0"], "would be replaced"),
    ],
)
def test_bad_input_changes_nothing(start, tmp_path, program, arguments, cause):
    (tmp_path / "good").write_text("café")
    (tmp_path / "utf16").write_text("café", encoding="utf-16")
    (tmp_path / "latin1").write_text("café", encoding="latin-1")
    (tmp_path / "mr-out-0").write_text("earlier 1\n")
    before = names(tmp_path)
    assert cause in refusal(start(program, *arguments))
    assert names(tmp_path) == before
    assert output(tmp_path) == ["earlier 1"]


@pytest.mark.parametrize("program", IN_ONE_PROCESS)
def test_a_failed_write_leaves_no_output(start, tmp_path, program):
    (tmp_path / "in").write_text("x" * 5000)
    assert "cannot write mr-out-0" in refusal(start(program, WC, "in", file_size=100))
    assert names(tmp_path) == ["in"]


@pytest.mark.parametrize("app", ["wc", "indexer", "grep", "nocrash"])
def test_mrphoenix_writes_the_same_bytes_as_mrsequential(start, tmp_path, app):
    rng = random.Random(1)
    pieces = [
        "a",
        "b",
        "é",
        "e\u0301",
        "日本",
        "x" * 15,
        " ",
        " ",
        "\n",
        "\r\n",
        "\r",
        "\ufeff",
        "-",
    ]
    for name, length in [("empty", 0), ("small", 9), ("large", 100_000)]:
        (tmp_path / name).write_bytes("".join(rng.choices(pieces, k=length)).encode())

    def written(program, *options):
        files = ["large", "empty", "small", "large"]
        command = [program, *options, BUILD / "mrapps" / f"{app}.so", *files]
        assert start(*command, env=os.environ | {"MR_GREP_PATTERN": "^$|a.*b"}).wait() == 0
        return (tmp_path / "mr-out-0").read_bytes()

    expected = written(SEQUENTIAL)
    assert expected
    for threads, chunk in [(1, 10**6), (2, 7), (7, 1000), (64, 4096)]:
        assert written(PHOENIX, f"--threads={threads}", f"--chunk-bytes={chunk}") == expected


def test_mrphoenix_names_the_first_bad_byte_whichever_thread_meets_one(start, tmp_path):
    (tmp_path / "in").write_bytes(b"ok " * 3000 + b"\xff " * 30_000)
    assert "in: byte 9000:" in refusal(start(PHOENIX, "--threads=8", "--chunk-bytes=99", WC, "in"))


@pytest.mark.parametrize("app", ["wc", "indexer"])
def test_mrstream_through_sort_gives_what_mrsequential_does(start, tmp_path, app):
    texts = {"a b": "café the\r\nthe", "é": "The café " * 40_000, "empty": ""}
    lines = []
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
        settings = os.environ | {"mapreduce_map_input_file": name}
        mapped = subprocess.check_output([STREAM, "map", app], input=text.encode(), env=settings)
        lines += mapped.splitlines(keepends=True)
    assert subprocess.check_output([STREAM, "map", app, *texts], cwd=tmp_path) == b"".join(lines)
    reduced = subprocess.check_output(
        [STREAM, "reduce", "--plain", app], input=b"".join(sorted(lines))
    )
    assert start(SEQUENTIAL, app, *texts).wait() == 0
    assert sorted(reduced.decode().splitlines()) == output(tmp_path)


@pytest.mark.parametrize("bad", ["latin1", "absent", "."])
def test_a_failed_map_fails_the_whole_pipeline(tmp_path, bad):
    (tmp_path / "good").write_text("word")
    (tmp_path / "latin1").write_text("café", encoding="latin-1")
    pipeline = '"$0" map wc good "$1" | LC_ALL=C sort | "$0" reduce wc'
    command = ["sh", "-c", pipeline, STREAM, bad]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "")
    assert f"{bad}: " in run.stderr and "a map step failed" in run.stderr


def test_a_map_that_crashes_fails_the_whole_pipeline(start, tmp_path):
    (tmp_path / "bad").write_text("word segv")
    job = start("sh", "-c", '"$0" map "$1" bad | LC_ALL=C sort | "$0" reduce wc', STREAM, SCRIPTED)
    assert 'map of the input "bad"' in job.stderr.read()
    assert job.wait(30) == 1


def test_jobs_in_two_folders_find_their_own_workers(start, tmp_path):
    folders = [tmp_path / "one two", tmp_path / ("deep" * 50)]
    processes = []
    for folder, text in zip(folders, ["a b a", "c"], strict=True):
        folder.mkdir()
        (folder / "in").write_text(text)
        (folder / "mr-out-77").write_text("stale 1\n")
        processes.append(start(WORKER, WC, folder=folder))
    processes += [start(COORDINATOR, "in", folder=folder) for folder in folders]
    assert [process.wait(30) for process in processes] == [0] * 4
    assert [output(folder) for folder in folders] == [["a 2", "b 1"], ["c 1"]]
    assert names(folders[0]) == ["in", *(f"mr-out-{n}" for n in range(10))]


def test_progress_on_a_terminal_and_a_second_coordinator(start, tmp_path):
    (tmp_path / "in").write_text("a")
    screen, terminal = pty.openpty()
    first = start(COORDINATOR, "in", stderr=terminal)
    assert b"0/11" in os.read(screen, 1000)
    assert "already running" in refusal(start(COORDINATOR, "in"))
    assert start(WORKER, WC).wait(30) == first.wait(30) == 0
    assert output(tmp_path) == ["a 1"]


@pytest.mark.parametrize(
    ("text", "file_size", "cause"),
    [(b"caf\xe9", None, "in: byte 3"), (b"x" * 5000, 100, "cannot write")],
)
def test_a_job_that_cannot_finish_says_why(start, tmp_path, text, file_size, cause):
    (tmp_path / "in").write_bytes(text)
    worker = start(WORKER, WC, file_size=file_size)
    assert cause in refusal(start(COORDINATOR, "in"))
    assert worker.wait(30) == 0
    assert names(tmp_path) == ["in"]


def test_a_failure_in_a_late_reduce_takes_the_other_outputs_with_it(start, tmp_path):
    files = [f"in-{number}" for number in range(60)]
    for name in files:
        (tmp_path / name).write_text("a")
    start(WORKER, BUILD / "mrapps" / "indexer.so", file_size=100)
    assert "cannot write mr-out-" in refusal(start(COORDINATOR, "--reducers=3", *files))
    assert names(tmp_path) == sorted(files)


def test_the_apps_that_show_timing(start, tmp_path):
    coordinators = {}
    for app in ["mtiming", "rtiming", "jobcount", "early_exit"]:
        folder = tmp_path / app
        folder.mkdir()
        for name in "ab":
            (folder / name).touch()
        for _ in range(5):
            start(WORKER, BUILD / "mrapps" / f"{app}.so", folder=folder)
        coordinators[app] = start(COORDINATOR, "a", "b", folder=folder)
    assert [process.wait(60) for process in coordinators.values()] == [0] * 4
    assert output(tmp_path / "mtiming") == ["a 2", "b 2"]
    assert max(int(line.split()[1]) for line in output(tmp_path / "rtiming")) > 1
    assert output(tmp_path / "jobcount") == ["map-calls 2"]
    assert output(tmp_path / "early_exit") == ["a 1", "b 1"]
