"""A slip in C++ leads to its own line, whichever command the student runs."""

import asyncio
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from mrlab import scenarios
from mrlab.base.paths import ROOT, VARIANTS
from mrlab.execution import submission
from mrlab.grading.grader import open_grader

pytestmark = pytest.mark.slow

# Runs mrlab with another folder in the place of src/mr.
MRLAB = """import pathlib, sys
from mrlab import cli
from mrlab.student import options
options.STUDENT = pathlib.Path(sys.argv.pop(1))
sys.exit(cli.main())"""
REPORT = "void Scheduler::report(const Task& task) {"
CRASH = f'{REPORT} std::printf("no newline"); int* mine = nullptr; *mine = task.id;'


class Lab:
    def __init__(self, folder):
        self.folder = folder
        (folder / "in").write_text("the quick brown fox jumps over the lazy dog\n")
        (folder / "more").write_text("the end\n")

    def slip(self, file, right, wrong):
        """Starts from a right solution. Returns the place of the slip."""
        shutil.copytree(VARIANTS / "from-the-handout", self.folder / "mr", dirs_exist_ok=True)
        before, found, after = (self.folder / "mr" / file).read_text().partition(right)
        assert found
        (self.folder / "mr" / file).write_text(before + wrong + after)
        return f"{file}:{len(before.split(chr(10)))}"

    def run(self, *words, typed=""):
        if words[0] != "gdb":
            words = [sys.executable, "-B", "-c", MRLAB, "mr", *words]
        run = subprocess.run(
            ["env", f"PYTHONPATH={ROOT / 'src'}", *words],
            cwd=self.folder,
            input=typed,
            capture_output=True,
            text=True,
            timeout=280,
        )
        assert "Traceback" not in run.stderr, run.stderr
        self.status = run.returncode
        return run.stdout

    def debug(self, said, typed):
        """Runs the command that a failure has printed."""
        program, *words = shlex.split(re.search(r"Debug: (.*)", said)[1])
        start = {"gdb": ["gdb"], "./test-mr.sh": ["test"]}.get(program, [])
        return self.run(*start, *words, typed=typed)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """All tests share one folder, so that only the file with the slip is compiled again."""
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.mark.parametrize(
    "command",
    [["test", "wc"], ["checkpoints", "--from=3"], ["run", "wc", "in"]],
    ids=lambda command: command[0],
)
def test_a_crash_shows_its_line_its_prints_and_a_debugger(lab, command):
    place = lab.slip("scheduler.cc", REPORT, CRASH)
    said = lab.run(*command)
    assert f"a null pointer is used.\n at {place} " in re.sub(r"\n[ |]+", "\n ", said), said
    assert "no newline" in said
    assert len(said.splitlines()) <= 30
    go_on = "continue\n" if command[0] == "run" else ""
    assert "$1 = (int *) 0x0" in lab.debug(said, f"{go_on}print mine\n")


def test_a_value_that_was_never_set_is_found(lab):
    place = lab.slip("scheduler.cc", REPORT, f"{REPORT} int n; if (&n && n != 7) return;")
    said = lab.run("test", "wc")
    assert re.search(rf"used before it has a value.\n.* at {place} ", said), said


def test_an_exception_in_a_handler_shows_where_it_is_thrown(lab):
    place = lab.slip("scheduler.cc", REPORT, f"{REPORT} maps_.at(task.id + 99);")
    said = lab.run("test", "wc")
    assert re.search(rf"exception while handling Finished: map::at\n.* at {place} ", said), said
    assert f"mr/{place}" in lab.debug(said, "")


def test_a_checkpoint_stops_a_loop_that_allocates(lab):
    loop = "for (std::vector<std::string> all;;) all.emplace_back(1 << 20, char(task.id));"
    place = lab.slip("scheduler.cc", REPORT, f"{REPORT} {loop}")
    said = lab.run("checkpoints", "--from=3")
    assert re.search(rf"uses over 256 MiB of memory.\n.*\n +at {place} ", said), said


def test_run_never_says_done_on_a_wrong_output(lab):
    lab.slip("scheduler.cc", '"", maps, reducers}', '"", maps - 1, reducers}')
    said = lab.run("run", "--reducers=1", "wc", "in", "more")
    assert (lab.status, "Done" in said) == (1, False)
    assert re.search(r'expected "the 3"\n +found +"the 2"', said), said
    assert "No reduce task opens a file of the map of" in said
    assert not list(lab.folder.glob(".mr-jobs/*"))


def test_the_second_look_changes_no_score_and_no_hash(lab):
    lab.slip("scheduler.cc", REPORT, CRASH)
    work = submission.load(lab.folder / "mr")

    async def grade(finds_slips):
        with open_grader() as grader:
            grader.finds_slips, grader.keep_in = finds_slips, None
            return [r async for r in grader.grade(work, scenarios.select(["wc", "crash"]), 1)]

    plain, looked = asyncio.run(grade(False)), asyncio.run(grade(True))
    assert [r.failure.is_slip for r in plain + looked] == [False, False, True, False]
    assert [(r.score, r.trace_hash) for r in plain] == [(r.score, r.trace_hash) for r in looked]
