"""Nothing is lost or done twice."""

import json
import shutil
from pathlib import Path

import pytest

from mrlab.instructor import records

TESTING = Path(__file__).parent / "testing"
LATE = """deadline = 2027-03-01T23:59:00
timezone = "Europe/Berlin"
[late]
percent_per_day = 10
"""
BOOK = "Student,ID,SIS Login ID,Lab (1)\nPoints Possible,,,100\nA,1,ada,\nB,2,bo,\n"
EXPORT = ["export", "canvas", "out", "book.csv", "--column=Lab", "--out=filled.csv"]


@pytest.fixture
def graded(room):
    room.send("sent/ada.zip")
    room.send("sent/bo.zip", "fails wc")
    room.write("book.csv", BOOK)
    room.grade()
    room.runs.clear()
    return room


def exported(room):
    room.run(*EXPORT)
    return [row["Lab (1)"] for row in room.rows("filled.csv")[1:]]


def test_a_late_batch_joins_the_class(graded):
    graded.send("late/cy.zip")
    graded.send("late/bo.zip", "fails crash")
    for folder in ("late", "sent", "late"):
        graded.grade(sent=folder)
        assert graded.scores() == {"ada": "100", "bo": "90", "cy": "100"}
    assert sorted(graded.runs) == ["bo", "cy"]
    assert json.loads(Path("out/earlier/bo-1/result.json").read_text())["score"] == 60
    shutil.rmtree("out/students/cy")
    assert "cy leaves the class" in graded.grade()
    assert list(graded.scores()) == ["ada", "bo"]


def test_a_namesake_in_a_late_batch_replaces_nobody(room):
    room.send("sent/Sam Park_303_assignsubmission_file")
    room.send("late/Sam Park_304_assignsubmission_file", "fails wc")
    for folder in ("sent", "late", "sent"):
        room.grade(sent=folder)
    assert (room.scores(), len(room.runs)) == ({"Sam Park": "100", "Sam Park_304": "60"}, 2)


def test_new_points_run_nothing_and_a_new_test_runs_everyone(graded):
    shutil.rmtree("sent")
    graded.send("sent/ada.zip")  # So bo is known only from the results.
    for setting, ada, bo in [
        ("[points]\nclassic = 10\nindexer = 5", "65", "55"),
        ('off = ["wc"]\n[points]\nclassic = 1', "6", "6"),
        ("[points]\nclassic = 1", "7", "6"),
    ]:
        graded.write("rubric.toml", f'preset = "mit"\n{setting}')
        graded.grade()
        assert (graded.scores(), graded.runs) == ({"ada": ada, "bo": bo}, [])
        assert [row["status"] for row in graded.rows()][1] == ("passed" if ada == bo else "failed")
    graded.grade("--rubric", "all")
    assert sorted(graded.runs) == ["ada", "bo"]


def test_adjustments_add_up_and_survive_a_regrade(graded):
    graded.write("course.toml", LATE)
    text = (
        "student;extension_days;days_late;points;score;comment\n"
        "ada;1;3;;;Was ill.\nADA;;;2,5;;Found a bug.\nbo;;;-1;70;=By hand\n"
    )
    graded.write("out/adjustments.csv", text)
    graded.grade("--seed", "100001")
    assert Path("out/adjustments.csv").read_text() == text
    assert json.loads(Path("out/earlier/bo-result-1.json").read_text())["score"] == 60
    columns = ["raw_score", "score_by_hand", "days_late", "late_penalty", "points", "score"]
    assert [[row[name] for name in [*columns, "comment"]] for row in graded.rows()] == [
        ["100", "", "2", "-20", "2.5", "82.5", "Was ill. Found a bug."],
        ["60", "70", "", "", "-1", "69", "'=By hand"],
    ]
    assert exported(graded) == ["82.5", "69"]
    graded.write("out/adjustments.csv", "student,points,Remarks\nbo,1E+00,mine\n")
    assert exported(graded) == ["100", "61"] == list(graded.scores().values())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("student,pionts\nada,1\n", "line 1: there is no column called 'pionts': did you mean"),
        ("student,bonus\nada,1\n", "there is no column called 'bonus'"),
        ("student,points\nada,two\n", "line 2: under points, 'two' is not a number"),
        ("student,points\nada,1.234\n", "may have thousands"),
        ("student,points\n,1\n", "line 2: it names no student"),
        ("student,points\nadda,1\n", "line 2: adda is not in the roster"),
        ("student,score\nada,1\nA,2\n", "line 3: A (ada) has a score already"),
        ("student,submission\nada,lost\n", "no submission is called lost"),
    ],
)
def test_a_mistake_in_the_adjustments_changes_nothing(graded, text, said):
    before = graded.rows()
    graded.write("out/adjustments.csv", text)
    assert said in graded.grade("--roster", "book.csv", status=2)
    assert graded.rows() == before


def test_lateness_is_never_guessed(room):
    room.write("course.toml", LATE)
    room.send("sent/ada_LATE_1_7_submission.zip")
    room.send("sent/Bo_2_assignsubmission_file")
    room.grade("--layout", "canvas")
    assert room.scores() == {"ada_1": "needs-review", "Bo": "needs-review"}
    room.write(
        "sheet.csv",
        "Identifier,Full name,Last modified (submission)\n"
        'Participant 2,Bo,"Tuesday, 2 March 2027, 12:05 AM"\nParticipant 3,Ada,-\n',
    )
    room.write("out/adjustments.csv", "student,days_late,submission\nAda,2,ada_1\n")
    room.grade("--layout", "canvas", "--roster", "sheet.csv")
    assert room.scores() == {"Ada": "80", "Bo": "90"}


@pytest.mark.parametrize(("old", "new"), [("bo,60", "bo,65"), ("\r\nbo", ",a note\r\nbo")])
def test_a_change_by_hand_is_never_lost_without_a_word(graded, old, new):
    edited = Path("out/grades.csv").read_bytes().replace(old.encode(), new.encode())
    graded.write("out/grades.csv", edited)
    assert "changed by hand" in graded.run(*EXPORT, status=2)
    assert "grades-edited-1.csv" in graded.grade()
    assert Path("out/grades-edited-1.csv").read_bytes() == edited
    assert exported(graded) == ["100", "60"]


def test_sorting_and_saving_in_a_spreadsheet_is_no_change(graded):
    header, *rows = Path("out/grades.csv").read_text().replace(",", ";").splitlines()
    graded.write("out/grades.csv", "\n".join([header, *rows[::-1]]).encode("utf-8-sig"))
    assert "by hand" not in graded.grade()


def test_shards_merge_unless_their_seeds_or_kits_differ(graded):
    merge = ["merge", "1", "2", "--out", "all"]
    for index in "12":
        graded.grade("--shard", f"{index}/2", "--roster", "book.csv", out=index)
    graded.write("2/adjustments.csv", "student,points\nbo,1\n")
    assert "each of the 2 shards" in graded.run("merge", "1", "--out", "all", status=2)
    graded.run(*merge)
    assert graded.scores(file="all/grades.csv") == {"A": "100", "B": "61"}
    shutil.rmtree("all")
    file = Path("2/students/bo/result.json")
    records.save(file, json.loads(file.read_text()) | {"kit_version": "0.0.1+abc"})
    assert "different kits" in graded.run(*merge, status=2)
    graded.grade("--shard", "2/2", "--seed", "100001", out="2")
    assert "different seeds" in graded.run(*merge, status=2)


def test_a_class_from_version_0_1_exports_the_same_and_takes_a_late_batch(room):
    shutil.copytree(TESTING / "class-0.1.0", "out")
    Path("rubric.toml").unlink()
    before = room.scores()
    book = TESTING / "gradebook-0.1.0.csv"
    room.run("export", "canvas", "out", book, "--column=Lab 1", "--out-of=100", "--out=f.csv")
    assert room.rows("f.csv") == room.rows(TESTING / "filled-0.1.0.csv")
    room.send("late/cy.zip")
    assert "by hand" not in room.grade(sent="late")
    assert (room.scores(), room.runs) == (before | {"cy": "38"}, ["cy"])
    room.send("sent/ruizjosé_1002_50009_submission.zip", "fails wc")
    room.grade()
    assert room.scores() == before | {"cy": "38", "ruizjosé_1002": "28"}


def test_results_of_a_later_format_are_refused(room):
    room.write("out/class.json", '{"format": 2}')
    room.write("book.csv", BOOK)
    assert "format 2" in room.run(*EXPORT, status=2)
