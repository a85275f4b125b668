"""Each of checkpoints 7 to 12 passes with only what has been asked, and asks for something new."""

import re
import shutil

import pytest

from mrlab import scenarios
from mrlab.base.paths import REFERENCE, ROOT
from mrlab.execution import catalogue
from mrlab.grading import rubric
from mrlab.student.stages import ladder

FIRST_FAILURES = {
    7: "one-worker",
    8: "spare-worker",
    9: "clean-exit",
    10: "crash",
    11: "lost-requests",
    12: None,
}


@pytest.mark.slow
@pytest.mark.parametrize("number", FIRST_FAILURES)
def test_the_least_code_for_a_checkpoint_passes_it_and_fails_the_next(mrlab, tmp_path, number):
    folder = shutil.copytree(ROOT / "solutions" / "ladder", tmp_path / "work")
    for name in ("rpc.h", "scheduler.h", "scheduler.cc"):
        shutil.copy(catalogue.BASE / name, folder)
    (folder / "checkpoint.h").write_text(f"constexpr int checkpoint = {number};\n")
    run = mrlab("checkpoints", "--submission", folder, "--from", str(number))
    failed = re.findall(r"--- ([\w-]+) test: FAIL", run.stdout)
    expected = FIRST_FAILURES[number]
    assert (run.returncode, failed) == ((1, [expected]) if expected else (0, [])), run.stdout
    if number == 7:
        code = re.search(r"--replay (\S+)", run.stdout)[1]
        again = mrlab("test", "--submission", folder, "--replay", code)
        assert "worker-left-early" in again.stdout


def test_no_test_is_on_two_rungs_and_a_rubric_turns_tests_off():
    names = [t.name for rung in ladder.RUNGS for t in ladder.tests_of(rung, scenarios.ALL)]
    assert len(names) == len(set(names))
    mit = [[t.name for t in ladder.tests_of(r, rubric.load("mit"))] for r in ladder.RUNGS]
    assert mit[:2] + mit[3:] == [["hello"], ["one-worker"], ["early-exit"], ["crash"], []]


@pytest.mark.slow
def test_a_renamed_function_is_answered_with_the_declaration(mrlab, tmp_path):
    folder = shutil.copytree(REFERENCE, tmp_path / "work")
    for file in folder.glob("worker.*"):
        file.write_text(file.read_text().replace("run_map_task", "do_map"))
    said = mrlab("checkpoints", "--submission", folder).stdout
    assert "void run_map_task(const kit::App& app, const Task& task);" in said
    assert "FROM=3" in said
    assert "checkpoints/" not in said
