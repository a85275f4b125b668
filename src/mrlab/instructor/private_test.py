"""A private test counts, and nothing that a student receives has a trace of it."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from mrlab import scenarios
from mrlab.autograders import gradescope
from mrlab.autograders.notes import NO_SANITIZER
from mrlab.base.causes import Cause, Failure
from mrlab.base.errors import GraderError
from mrlab.base.paths import PRIVATE_TESTS, ROOT
from mrlab.execution import submission
from mrlab.grading import rubric
from mrlab.grading.results import Report, Result
from mrlab.instructor import leaks, marking
from mrlab.report import html
from mrlab.scenarios import private

EXAMPLE = (PRIVATE_TESTS / "_example.py").read_text()
SIGNS = [b"heir-dies", b"heir_dies", b"loses one worker", b"timeout of its own", b"SEEN IN heir"]


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Puts a file among this process's private tests."""
    folder = tmp_path / "solutions" / "tests"
    folder.mkdir(parents=True)
    monkeypatch.setattr(scenarios, "PRIVATE_TESTS", folder)

    def forget():
        scenarios.with_private.cache_clear()
        for name in [name for name in sys.modules if name.startswith(private.PACKAGE)]:
            del sys.modules[name]

    def add(text=EXAMPLE, name="mine.py"):
        (folder / name).write_text(text)
        forget()
        return folder / name

    yield add
    forget()


def files(folder):
    """Those inside a zip too."""

    def opened(name, contents):
        if not name.endswith(".zip"):
            return {name: contents}
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            parts = [opened(f"{name}/{part}", archive.read(part)) for part in archive.namelist()]
        return {part: text for each in parts for part, text in each.items()}

    found = [f for f in folder.rglob("*") if f.is_file()]
    return {
        name: text
        for file in found
        for name, text in opened(str(file.relative_to(folder)), file.read_bytes()).items()
    }


def test_it_is_found_by_itself_and_counts_under_any_preset(add, tmp_path):
    add(name="_off.py")
    assert scenarios.with_private() == scenarios.ALL
    add("from ._off import heir_dies_too")
    for preset in rubric.PRESETS:
        *others, last = rubric.load(preset)
        assert (last.name, last.points, last.private) == ("heir-dies-too", 4, True)
        assert rubric.visible([*others, last]) == others
    for tests in (others, [*others, replace(last, points=9)]):  # As a class stores its rubric.
        (tmp_path / "stored.toml").write_text(rubric.dumps(tests))
        assert rubric.load(str(tmp_path / "stored.toml")) == tests


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nimport nothing_like_this", r"mine\.py:2: ModuleNotFoundError"),
        ("def (", r"mine\.py.*SyntaxError.*line 1"),
        ("from mrlab.scenarios.classic import wc", "has no @scenario"),
        (EXAMPLE.replace("heir_dies_too", "crash"), "called crash already"),
        (EXAMPLE.replace("heir_dies_too", "faults"), "called faults already"),
        (EXAMPLE.replace('"private"', '"wc"'), "called wc already"),
        (EXAMPLE.replace("points=4", "points=0.5"), "whole number"),
        (EXAMPLE.replace("[9, 5, 6]", "[]"), "at least one rule"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_mistake_in_one_is_named(add, text, said):
    add(text)
    with pytest.raises(GraderError, match=said):
        rubric.load("all")


def test_the_students_copy_is_the_same_with_and_without_them(tmp_path):
    """Byte for byte, so its rubric, its version, its --list and its replay codes are too."""
    leave = shutil.ignore_patterns("build", ".git", "compile_commands.json")
    kit = shutil.copytree(ROOT, tmp_path / "kit", symlinks=True, ignore=leave)

    def export(name, settings):
        (kit / "rubric.toml").write_text(f'preset = "mit"\n{settings}')
        command = [kit / "main/mrlab", "export", "classroom50", "--out", tmp_path / name]
        subprocess.run(command, check=True)
        return files(tmp_path / name)

    without = export("without", "")
    (kit / "solutions/tests/a.py").write_text(EXAMPLE.replace('"private"', '"sweep"'))
    copied = (kit / "src/mrlab/scenarios/crashes.py").read_text()
    for test in (test.name.replace("-", "_") for test in scenarios.ALL if "-" in test.name):
        copied = copied.replace(f"def {test}(", f"def my_{test}(")
    (kit / "solutions/tests/b.py").write_text(copied)
    assert export("with", 'off = ["my-kill-in-task"]\n[points]\nheir-dies-too = 7') == without
    assert [sign for sign in SIGNS if sign in b"".join(without.values())] == []


@pytest.mark.parametrize(
    "text",
    [
        "Remember heir_dies_too.",
        "Does the second attempt get a timeout of its own?\n"
        "Can a third run after the output exists?",
    ],
)
def test_a_page_that_mentions_one_is_refused(add, tmp_path, text):
    add()
    (tmp_path / "handout").mkdir()
    (tmp_path / "handout/hints.md").write_text(text)
    with pytest.raises(GraderError, match=r"hints\.md would give away the private test heir-dies"):
        leaks.check(tmp_path / "handout", tmp_path)


def report_of(work, tests, seed):
    """wc and the private tests fail."""
    report = Report.begin(work, tests, "none")
    report.seeds.append(seed)
    for test in tests:
        result = Result(test, seed, "passed")
        if test.private or test.name == "wc":
            result.status, result.code = "failed", f"{test.name}.{seed}.0"
            result.failure = Failure(Cause.CRASH, f"SEEN IN {test.name}")
        report.add(result)
    return report


def test_gradescope_shows_students_the_same_with_and_without_it(add, tmp_path):
    add()
    *others, secret = rubric.load("mit")
    secret = replace(secret, summary=NO_SANITIZER)

    def shown(tests):
        report = report_of(submission.Submission("", {}), tests, 7)
        gradescope.write(tmp_path / "results.json", report, 1)
        results = json.loads((tmp_path / "results.json").read_text())
        return results["output"], [t for t in results["tests"] if t["visibility"] != "hidden"]

    assert shown([others[0], secret, *others[1:]]) == shown(others)


@pytest.fixture
def graded(room, add, monkeypatch):
    """The class's stand-in grader writes real reports here, with a private test that fails."""

    async def grade(_marking, _grader, folder, _private):
        seed = json.loads((folder / "../../class.json").read_text())["seed"]
        report = report_of(submission.load(folder / "submission.zip"), rubric.load(), seed)
        html.write_grades(folder / "report.html", "submission.zip", report, "")
        return report.to_json() | {"status": "failed"}

    monkeypatch.setattr(marking.Marking, "_run_grader", grade)
    add()
    return room


def test_feedback_has_the_grade_and_no_trace_even_of_a_deleted_test(graded, add, tmp_path):
    graded.send("sent/ada.zip")
    graded.write("sent/bo.zip", b"damaged")
    graded.write("out/adjustments.csv", "student,points,comment\nada,2,Clear code\n")
    graded.grade()
    assert all(sign in b"".join(files(tmp_path / "out").values()) for sign in SIGNS[::2])
    add().unlink()
    assert "No feedback for bo" in graded.run("export", "feedback", "out", "--out=back", status=1)
    back = files(tmp_path / "back")
    assert sorted(back) == ["students/ada/feedback.txt", "students/ada/report.html"]
    assert [sign for sign in SIGNS if sign in b"".join(back.values())] == []
    assert all(b"SEEN IN wc" in text and b"index.html" not in text for text in back.values())
    letter = " ".join(back["students/ada/feedback.txt"].decode().split())
    for part in ("grade: 62 of 104", "+2 Comment: Clear code", "other tests 0 of 4", "replay wc."):
        assert part in letter


def test_canvas_gets_its_own_names_back_and_partners_see_no_comment(graded, tmp_path):
    graded.send("sent/abaraada_LATE_11_501_my_lab-1.zip", "ada")
    graded.send("sent/red_12_502_lab.zip", "red")
    graded.write("sent/diazdi_14_503_worker.cc", graded.work().files["worker.cc"])
    rows = '"Abara, Ada",11,a,,\n"Bell, Bo",12,b,,red\n"Cho, Cy",13,c,,red\n"Diaz, Di",14,d,,\n'
    graded.write("roster.csv", f"Student,ID,SIS Login ID,Section,group\n{rows}")
    graded.write("out/adjustments.csv", "student,comment\n11,For Ada\n12,For Bo\n")
    graded.grade("--roster=roster.csv")
    graded.run("export", "feedback", "out", "--out=back")
    back = files(tmp_path / "back")
    assert [name for name in sorted(back) if b"For Ada" in back[name]] == [
        "canvas.zip/abaraada_LATE_11_501_my_lab-1.zip/feedback.txt",
        "students/Ada_Abara_a/feedback.txt",
    ]
    assert [name for name in back if b"For Bo" in back[name]] == ["students/Bo_Bell_b/feedback.txt"]
    assert b"60 of 104" in back["canvas.zip/red_12_502_lab.zip/feedback.txt"]
    assert b"Your grade: 60" in back["canvas.zip/diazdi_14_503_worker.cc"]
    assert [sign for sign in SIGNS if sign in b"".join(back.values())] == []


def test_moodle_gets_only_the_ids_of_its_worksheet(graded, tmp_path):
    graded.send("sent/Red_302_assignsubmission_file/lab.zip")  # 302 is Bo's number too.
    graded.grade()
    assert "grading worksheet" in graded.run("export", "feedback", "out", "--out=unsure")
    assert not (tmp_path / "unsure/moodle.zip").exists()
    rows = "Participant 301,Ada A_B,Red\nParticipant 302,Bo Bell,Blue\n"
    graded.write("sheet.csv", f"Identifier,Full name,Group\n{rows}")
    graded.grade("--roster=sheet.csv")
    graded.run("export", "feedback", "out", "--out=back")
    with zipfile.ZipFile(tmp_path / "back/moodle.zip") as archive:
        folders = {name.partition("/")[0] for name in archive.namelist()}
    assert folders == {"Ada A B_301_assignsubmission_file"}
