"""A small class, from the download to the gradebook."""

import csv
import json
import zipfile

import pytest

from mrlab import scenarios
from mrlab.base.errors import GraderError
from mrlab.base.paths import MUTANTS, REFERENCE
from mrlab.execution import catalogue, submission
from mrlab.grading import rubric
from mrlab.instructor import records, roster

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
    "escapes": ("0", "refused"),
    "empty": ("0", "failed"),
}


def test_a_class_is_graded_resumed_replayed_and_exported(mrlab, grade, sent, tmp_path):
    command = ["grade-class", "sent", "--out", "out", "--rubric", "wc.toml"]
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
    assert again.tests["wc"]["cause"] == first["tests"][0]["cause"]

    RIGHT.pack(sent / "wrong.zip")
    assert "5 are graded already" in mrlab(*command).stdout
    assert table(out)["wrong"] == ("8", "passed")

    (tmp_path / "book.csv").write_text("Student,ID,Lab (1)\nPoints Possible,,4\nA,42,\n")
    export = ["export", "canvas", "out", "book.csv", "--column", "Lab", "--out", "filled.csv"]
    assert "--out-of 4" in mrlab(*export).stderr
    assert "wrong: matches no rows" in mrlab(*export, "--out-of", "4").stdout
    assert "A,42,4" in (tmp_path / "filled.csv").read_text()

    assert mrlab("export", "similarity", "out", "--out", "code").returncode == 0
    assert (tmp_path / "code/submissions/loose_42/worker.cc").read_bytes() == RIGHT.files[
        "worker.cc"
    ]
    assert "todo(" in (tmp_path / "code/base/worker.cc").read_text()


@pytest.mark.slow
def test_shards_merge_into_the_whole_class(mrlab, sent, tmp_path):
    for index in "12":
        mrlab("grade-class", sent, "--out", index, "--shard", f"{index}/2", "--rubric", "wc.toml")
    assert "each of the 2 shards" in mrlab("merge", "1", "--out", "all").stderr
    assert mrlab("merge", "1", "2", "--out", "all").returncode == 0
    assert table(tmp_path / "all") == GRADES


def test_a_fault_of_the_graders_is_marked_and_not_scored(mrlab, tmp_path):
    (tmp_path / "sent").mkdir()
    (tmp_path / "sent" / "lost.zip").symlink_to("nowhere")
    assert mrlab("grade-class", "sent", "--out", "out", "--rubric", "mit").returncode == 2
    assert table(tmp_path / "out") == {"lost": ("", "grader-error")}


def test_results_of_a_later_format_are_refused(tmp_path):
    (tmp_path / "class.json").write_text('{"format": 2}')
    with pytest.raises(GraderError, match="format 2"):
        records.read_all(tmp_path)


def test_namesakes_stay_apart(tmp_path):
    for name in ["A B_1_assignsubmission_file", "A B_2_assignsubmission_file", "c", "C.tar.gz"]:
        (tmp_path / name).touch() if "." in name else (tmp_path / name).mkdir()
    students, _ = roster.find_students(tmp_path, tmp_path / "out")
    assert [student.name for student in students] == ["A B_1", "A B_2", "C.tar.gz", "c/"]
    assert records.folder_of("a b") != records.folder_of("a_b")
