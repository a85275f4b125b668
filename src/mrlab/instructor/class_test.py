"""A small class, from the download to the gradebook."""

import csv
import json
import signal
import subprocess
import zipfile

import pytest

from mrlab import scenarios
from mrlab.base.paths import MUTANTS, REFERENCE, ROOT
from mrlab.base.version import kit_version
from mrlab.execution import catalogue, submission
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.instructor import records, students_copy

RIGHT = submission.load(REFERENCE)
ONLY_WC = [test for test in scenarios.ALL if test.name == "wc"]


def table(out):
    with (out / "grades.csv").open(newline="") as file:
        return {row["student"]: (row["score"], row["status"]) for row in csv.DictReader(file)}


@pytest.fixture
def sent(tmp_path):
    folder = tmp_path / "sent"
    folder.mkdir()
    (tmp_path / "wc.toml").write_text(rubric.dumps(ONLY_WC))
    RIGHT.unpack(folder / "=SUM(1) <b>" / "lab" / "src" / "mr")
    (folder / "Student É_55_assignsubmission_file").mkdir()
    RIGHT.pack(folder / "Student É_55_assignsubmission_file" / "my lab.zip")
    for number, (name, contents) in enumerate(RIGHT.files.items()):
        (folder / f"loose_LATE_42_{number}_{name.replace('.', '-1.')}").write_bytes(contents)
    catalogue.load(next(MUTANTS.glob("*-last-key-dropped.patch"))).pack(folder / "wrong.zip")
    with zipfile.ZipFile(folder / "escapes.zip", "w") as archive:
        archive.writestr("../worker.cc", "")
    (folder / "empty").mkdir()
    (folder / "notes.txt").touch()
    return folder


GRADES = {
    "'=SUM(1) <b>": ("8", "passed"),
    "Student É": ("8", "passed"),
    "loose_42": ("8", "passed"),
    "wrong": ("0", "failed"),
    "escapes": ("", "needs-review"),
    "empty": ("", "needs-review"),
}


@pytest.mark.slow
def test_a_class_is_graded_resumed_replayed_and_exported(mrlab, grade, sent, tmp_path):
    command = ["grade-class", "sent", "--out", "out", "--rubric", "wc.toml", "--layout", "canvas"]
    out = tmp_path / "out"
    run = mrlab(*command)
    assert (run.returncode, table(out)) == (0, GRADES), run.stdout + run.stderr
    assert "left out: notes.txt" in run.stdout
    page = (out / "index.html").read_text()
    assert "&lt;b&gt;" in page
    assert "missing-keys" in page

    kept = out / "students" / "wrong"
    first = json.loads((kept / "result.json").read_text())
    again = grade(
        "--submission",
        kept / "submission.zip",
        "--rubric",
        out / "rubric.toml",
        "--seed",
        str(first["seed"]),
    )
    assert again.report["submission_hash"] == first["submission_hash"]
    for fact in ("cause", "trace_hash", "replay"):
        assert again.tests["wc"][fact] == first["tests"][0][fact]

    RIGHT.pack(sent / "wrong.zip")
    assert "3 are graded already" in mrlab(*command).stdout
    assert table(out)["wrong"] == ("8", "passed")

    (tmp_path / "book.csv").write_text("Student,ID,Lab (1)\nPoints Possible,,4\nLoose,42,\n")
    export = ["export", "canvas", "out", "book.csv", "--column", "Lab", "--out", "filled.csv"]
    assert "worth 4 points" in mrlab(*export, "--out-of", "5").stderr
    assert "wrong: matches no row" in mrlab(*export).stdout
    assert "Loose,42,4" in (tmp_path / "filled.csv").read_text()

    assert mrlab("export", "similarity", "out", "--out", "code").returncode == 0
    assert (tmp_path / "code/submissions/loose_42/worker.cc").read_bytes() == RIGHT.files[
        "worker.cc"
    ]
    assert "todo(" in (tmp_path / "code/base/worker.cc").read_text()


@pytest.mark.slow
def test_a_killed_run_resumes_and_each_gets_what_they_get_alone(mrlab, grade, sent, tmp_path):
    command = ["grade-class", "sent", "--out", "out", "--rubric", "wc.toml", "--layout", "canvas"]
    started = [ROOT / "main/mrlab", *command, "--jobs", "1", "--seed", "5"]
    with subprocess.Popen(started, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as run:
        assert any(line.startswith("[1/4") for line in run.stdout)
        run.send_signal(signal.SIGKILL)
    assert "not-graded" in {record["status"] for record in records.read_all(tmp_path / "out")}
    assert "are graded already" in mrlab(*command).stdout
    assert table(tmp_path / "out") == GRADES
    for record, folder in records.graded(tmp_path / "out"):
        alone = grade("--submission", folder / "submission.zip", "--seed", "5", "wc")
        assert alone.tests["wc"]["trace_hash"] == record["tests"][0]["trace_hash"]


@pytest.mark.slow
def test_a_file_that_was_left_behind_never_gives_a_0(mrlab, tmp_path):
    (tmp_path / "wc.toml").write_text(rubric.dumps(ONLY_WC))
    for name, absent in [("header", "worker.h"), ("source", "scheduler.cc")]:
        files = {
            file.replace(".cc", ".cpp"): RIGHT.files[file] for file in RIGHT.files.keys() - {absent}
        }
        Submission(name, files).unpack(tmp_path / "sent" / name)
    Submission("", {**RIGHT.files, "worker.cc": b"wrong"}).unpack(tmp_path / "sent" / "typo")
    mrlab("grade-class", "sent", "--out", "out", "--rubric", "wc.toml")
    assert table(tmp_path / "out") == {
        "header": ("8", "passed"),
        "source": ("", "needs-review"),
        "typo": ("0", "failed"),
    }


def test_a_fault_of_the_graders_is_marked_and_not_scored(mrlab, tmp_path):
    (tmp_path / "sent").mkdir()
    (tmp_path / "sent" / "lost.zip").symlink_to("nowhere")
    assert mrlab("grade-class", "sent", "--out", "out", "--rubric", "mit").returncode == 2
    assert table(tmp_path / "out") == {"lost": ("", "grader-error")}


def test_namesakes_stay_apart(room):
    for name in ["A B_1_assignsubmission_file", "A B_2_assignsubmission_file", "c", "C.zip"]:
        room.send(f"sent/{name}")
    room.grade()
    assert list(room.scores()) == ["A B_1", "A B_2", "C.zip", "c/"]
    assert records.folder_of("a b") != records.folder_of("a_b")


@pytest.mark.parametrize("engine", [True, False])
def test_the_students_copy_has_the_kits_version_until_its_grader_changes(tmp_path, engine):
    students_copy.write(tmp_path, ONLY_WC, engine)
    assert kit_version(tmp_path) == kit_version()
    (tmp_path / "src/kit/ihash.h").write_text("")
    assert kit_version.__wrapped__(tmp_path) != kit_version()
