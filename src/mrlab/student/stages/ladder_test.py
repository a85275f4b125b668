"""Each of checkpoints 7 to 12 passes with only what has been asked, and asks for something new."""

import asyncio
import re
import shutil

import pytest

from mrlab import scenarios
from mrlab.base.paths import REFERENCE, ROOT
from mrlab.execution import catalogue
from mrlab.grading import rubric
from mrlab.grading.grader import open_grader
from mrlab.student.stages import ladder

# Checkpoint 12 needs no case: it asks for a right solution, and the audit grades many of those.
FIRST_FAILURES = {
    7: "one-worker",
    8: "spare-worker",
    9: "clean-exit",
    10: "crash",
    11: "lost-requests",
}


ATOMIC = r"kit::AtomicFile out.*?out.commit\(\);"
WRITE = "by_key.emit_reduced([&](auto k, auto v) { out << k << ' ' << v << std::endl; });"
# The changes that docs/experiments.md asks for, as patterns and their replacements.
EXPERIMENTS = {
    1: {ATOMIC: f"std::ofstream out(kit::output_name(task.id)); {WRITE}"},
    2: {
        ATOMIC: 'const auto name = "tmp-" + std::to_string(task.id); '
        f"std::ofstream out(name); {WRITE} out.close();"
        "std::rename(name.c_str(), kit::output_name(task.id).c_str());"
    },
    3: {
        r"Scheduler tasks": r"int count = 0; \g<0>",
        r"tasks.report": r"count += finished.task.kind == Task::Kind::reduce; \g<0>",
        r"!tasks.done\(\)": "count < options.reducers",
    },
    4: {r"\(task.kind == Task::Kind::map .*?;": r"try { \g<0> } catch (...) {}"},
    5: {r"timeout\) continue": "timeout) return std::nullopt"},
}


def failures(folder, *lists):
    """Names the first test that fails in each list."""

    async def play():
        with open_grader() as grader:
            grader.keep_in = None
            async with grader.examining(catalogue.load(folder)) as examiner:
                return [(await ladder.climb(examiner, tests))[-1] for tests in lists]

    return [result.scenario.name for result in asyncio.run(play()) if result.failure]


def least_code(tmp_path, number):
    folder = shutil.copytree(ROOT / "solutions" / "ladder", tmp_path / "work")
    for name in ("rpc.h", "scheduler.h", "scheduler.cc"):
        shutil.copy(catalogue.BASE / name, folder)
    (folder / "checkpoint.h").write_text(f"constexpr int checkpoint = {number};\n")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("number", EXPERIMENTS)
def test_each_experiment_ends_as_its_answer_says(tmp_path, number):
    section = (ROOT / "docs" / "experiments.md").read_text().split("\n## ")[number]
    tests = re.search(r"build/broken (.*)", section)[1].split()
    fails = re.search(r"`([\w-]+)` fails", section)[1]
    file = least_code(tmp_path, 12) / "steps.cc"
    source = f"#include <fstream>\n{file.read_text()}"
    for pattern, replacement in EXPERIMENTS[number].items():
        source = re.sub(pattern, replacement, source, count=1, flags=re.DOTALL)
    file.write_text(source)
    assert failures(file.parent, *(scenarios.select([name]) for name in tests)) == [fails]


@pytest.mark.slow
@pytest.mark.parametrize("number", FIRST_FAILURES)
def test_the_least_code_for_a_checkpoint_passes_it_and_fails_the_next(tmp_path, number):
    rungs = (rung for rung in ladder.RUNGS if rung.number in (number, number + 1))
    tests = (ladder.tests_of(rung, scenarios.ALL) for rung in rungs)
    assert failures(least_code(tmp_path, number), *tests) == [FIRST_FAILURES[number]]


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
