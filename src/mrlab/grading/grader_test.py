"""./test-mr.sh from the outside."""

import os
import signal
import subprocess
from xml.etree import ElementTree

import psutil
import pytest

from mrlab import scenarios
from mrlab.base.paths import ROOT, STUDENT
from mrlab.execution import submission


def test_the_reference_passes(grade):
    """`make demo` and the audit add the sanitizers."""
    names = [test.name for test in scenarios.ALL if test.flavour == "plain"]
    run = grade("--solution", "--seed", "7", *names)
    assert run.returncode == 0, run.stdout
    assert run.stdout.splitlines()[-1] == "*** PASSED ALL TESTS"
    assert run.report["seed"] == 7
    assert run.report["score"] == run.report["max_score"] > 0
    assert [test["status"] for test in run.tests.values()] == ["passed"] * len(names)


@pytest.mark.skipif(
    "checkpoint 1" not in (submission.load(STUDENT).first_stub() or ""),
    reason="the lab in src/mr has been started",
)
def test_the_skeleton_scores_nothing_and_is_told_where_to_start(grade):
    run = grade()
    assert run.returncode == 1
    assert run.stdout.splitlines()[-1] == "*** FAILED SOME TESTS"
    assert run.report["score"] == 0
    assert run.stdout.count("checkpoint 1: run_map_task") == 1
    assert run.tests["crash"]["cause"] == "stub"
    assert (run.tests["asan"]["status"], run.tests["asan"]["max_score"]) == ("skipped", 3)


def test_a_compile_error_is_shown_as_such(grade, reference_with):
    run = grade("--submission", reference_with("int x = oops; // \x1b[2J"), "wc", "crash")
    assert run.returncode == 1
    assert run.tests["wc"]["cause"] == "compile-error"
    assert "a submission/extra.cc:1" in run.stdout
    assert "\x1b" not in run.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["crush"], "did you mean crash"),
        (["--submission", "absent"], "No such file"),
        (["--rubric", "mit", "asan"], "turned off"),
        (["--repeat", "0"], "1 or more"),
    ],
)
def test_a_mistake_in_the_command_is_no_grade(grade, arguments, said):
    run = grade(*arguments)
    assert run.returncode == 2
    assert said in run.stderr


def test_junit_has_each_verdict_and_no_control_bytes(grade, tmp_path):
    (tmp_path / "sent.zip").write_bytes(b"PK\x03\x04\x1b")
    assert grade("--submission", "sent.zip", "--junit", "out.xml").returncode == 1
    root = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (
        root.find("testsuite[@name='classic']/testcase[@name='wc']/failure").get("type")
        == "refused"
    )
    assert len(root.findall(".//skipped")) == sum(int(suite.get("skipped")) for suite in root) == 2
    # Jenkins's junit-10.xsd refuses a file that breaks either of these.
    assert set(root.attrib) == {"name", "tests", "failures", "errors", "time"}
    assert all({"name", "tests", "failures", "errors"} <= set(suite.attrib) for suite in root)


def test_repeat_tries_consecutive_seeds(grade):
    run = grade("--solution", "wc", "--seed", "5", "--repeat", "3")
    assert (run.report["runs"], run.report["failed_seeds"]) == (3, [])
    assert "--seed 7" in run.stdout


ANNOUNCE_AND_STAY = """
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
static const int stay = [] {
  if (%s && fork() == 0) setsid();
  dprintf(open("%s", O_WRONLY), "%%d\\n", getpid());
  return pause();
}();
"""


@pytest.mark.parametrize(("number", "forks"), [(signal.SIGINT, 1), (signal.SIGKILL, 0)])
def test_no_process_outlives_the_grader(tmp_path, reference_with, number, forks):
    os.mkfifo(tmp_path / "pids")
    folder = reference_with(ANNOUNCE_AND_STAY % (forks, tmp_path / "pids"))
    grader = subprocess.Popen(
        [ROOT / "test-mr.sh", "--submission", folder, "--isolation=none", "wc"]
    )
    with (tmp_path / "pids").open() as pids:
        started = [psutil.Process(int(pids.readline())) for _ in range(4 + 4 * forks)]
        grader.send_signal(number)
        assert grader.wait(30) != 0
        assert pids.read() == ""  # The pipe ends when its last writer has.
    if number == signal.SIGINT:
        assert not any(process.is_running() for process in started)
