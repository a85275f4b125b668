"""A student's everyday commands, from the outside."""

import json
import re
import shutil
import zipfile

import pytest

from mrlab.base.paths import MUTANTS, REFERENCE, STUDENT
from mrlab.execution import submission
from mrlab.student.commands import doctor

unstarted = pytest.mark.skipif(
    "checkpoint 1" not in (submission.load(STUDENT).first_stub() or ""),
    reason="the lab in src/mr has been started",
)


def test_the_version_names_the_release_and_the_exact_kit(mrlab):
    assert re.fullmatch(r"mrlab [\d.]+\+\w{12}\n", mrlab("--version").stdout)
    assert mrlab("test", "--version").stdout == mrlab("--version").stdout


@pytest.mark.slow
def test_the_reference_passes_every_checkpoint(mrlab):
    run = mrlab("checkpoints", "--solution", "--to", "8")
    assert run.returncode == 0, run.stdout
    assert re.search(r"every_schedule \.\.\. \d{5,} of up to", run.stdout)


@unstarted
def test_the_skeleton_stops_at_the_first_checkpoint_with_a_next_step(mrlab):
    run = mrlab("checkpoints")
    assert run.returncode == 1
    assert "Next: Work on run_map_task" in run.stdout
    assert "Checkpoint 2" not in run.stdout


@pytest.mark.slow
def test_the_explorer_prints_a_shortest_schedule(mrlab):
    (mutant,) = MUTANTS.glob("*-counted-twice.patch")
    run = mrlab("checkpoints", "--submission", mutant, "--from", "6")
    assert re.findall(r"^ +\d+\. (.*)", run.stdout, re.MULTILINE) == [
        "worker 1 asks, and gets map 0",
        "worker 1 reports map 0",
        "the report by worker 1 of map 0 arrives again",
        "worker 1 asks, and gets reduce 0",
    ]
    assert "Rule 1" in run.stdout


def test_run_survives_its_kills_and_labels_each_line(mrlab, tmp_path):
    (tmp_path / "a b.txt").write_text("one two\ntwo\n")
    options = ["--kill=1", "--task-timeout=0.5", "--html=page.html", "--perfetto=trace.json"]
    run = mrlab(
        "run", "--solution", *options, "grep", "a b.txt", MR_GREP_PATTERN="^t", MR_TRACE="1"
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "".join(file.read_text() for file in tmp_path.glob("mr-out-*")) == "two 1\n"
    assert run.stdout.count("is killed") == 1
    assert re.search(r"coordinator \| \[rpc \d+\] receives Report .*a b.txt", run.stdout)
    assert re.search(r"worker \d \| \[rpc \d+\] calls Ask", run.stdout)
    assert "map of a b.txt" in (tmp_path / "page.html").read_text()

    slices = [r for r in json.loads((tmp_path / "trace.json").read_text()) if r["ph"] == "X"]
    assert sorted(record["cat"] for record in slices) == ["hold", "map", "map", "reduce"]


def test_run_counts_a_file_as_often_as_it_is_named(mrlab, tmp_path):
    (tmp_path / "in").write_text("word")
    assert mrlab("run", "--solution", "--reducers=1", "wc", "in", "in").returncode == 0
    assert (tmp_path / "mr-out-0").read_text() == "word 2\n"


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--solution", "wc", "absent"], 1, "cannot read absent"),
        (["--solution", "--task-timeout=0.2", "wc", "latin"], 1, "latin: byte 1"),
        (["--solution", "cw", "latin"], 2, "no app called cw"),
        pytest.param(["wc", "latin"], 1, "not written yet", marks=unstarted),
    ],
)
def test_run_says_why_a_job_failed(mrlab, tmp_path, arguments, status, said):
    (tmp_path / "latin").write_bytes(b"a\xe9 ")
    run = mrlab("run", *arguments)
    assert run.returncode == status
    assert said in run.stdout + run.stderr


def test_slices_nest_on_every_track_of_a_trace(grade, tmp_path):
    grade("--solution", "kill-before-report", "reduce-done-twice", "--perfetto", "trace.json")
    slices = [r for r in json.loads((tmp_path / "trace.json").read_text()) if r["ph"] == "X"]
    assert {record["cat"] for record in slices} == {"map", "reduce", "hold"}
    for a in slices:
        for b in (
            b for b in slices if b["tid"] == a["tid"] and a["ts"] < b["ts"] < a["ts"] + a["dur"]
        ):
            assert b["ts"] + b["dur"] <= a["ts"] + a["dur"]


@pytest.mark.slow
def test_submit_packs_what_is_graded_and_only_if_it_builds(mrlab, tmp_path):
    folder = shutil.copytree(REFERENCE, tmp_path / "work")
    (folder / "NOTES.md").write_text("My answers.")
    (folder / "core").touch()
    (tmp_path / "rubric.toml").write_text('preset = "mit"\noff = ["indexer", "crash"]')
    run = mrlab("submit", "--folder", folder, "--rubric", "rubric.toml")
    assert run.returncode == 0
    assert "Left out core" in run.stdout
    assert "submission.zip scores 24 of 24" in run.stdout
    packed = (tmp_path / "submission.zip").read_bytes()
    names = zipfile.ZipFile(tmp_path / "submission.zip").namelist()
    expected = ["NOTES.md", *(file.name for file in REFERENCE.iterdir())]
    assert names == [f"src/mr/{name}" for name in sorted(expected)]

    (folder / "broken.cc").write_text("oops")
    run = mrlab("submit", "--folder", folder)
    assert (run.returncode, "work/broken.cc:1" in run.stderr) == (1, True)
    assert (tmp_path / "submission.zip").read_bytes() == packed


def test_doctor_names_a_missing_compiler_and_its_cure(mrlab):
    run = mrlab("doctor", CXX="no-such-compiler")
    assert run.returncode == 1
    assert re.search(r"PROBLEM  packages: .*g\+\+.*\n +Run `make setup`", run.stdout)
    assert "ok       file system" in run.stdout


def test_doctor_notices_crlf_and_a_checkout_that_has_moved(tmp_path, monkeypatch):
    assert doctor.scripts() is doctor.build_folder() is None
    (tmp_path / "test-mr.sh").write_bytes(b"#!/bin/sh\r\n")
    monkeypatch.setattr(doctor, "ROOT", tmp_path)
    assert "Windows line endings" in doctor.scripts()[0]
    assert "make clean" in doctor.build_folder()[1]


def test_sample_text_has_the_size_asked_for_and_replaces_no_file(mrlab, tmp_path):
    assert mrlab("sample-text", "big", "--megabytes=1", "--files=2").returncode == 0
    sizes = [file.stat().st_size for file in (tmp_path / "big").iterdir()]
    assert sizes == [pytest.approx(500_000, rel=0.02)] * 2
    again = mrlab("sample-text", "big")
    assert (again.returncode, "text-0.txt exists" in again.stderr) == (2, True)
