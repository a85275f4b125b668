"""A handful of mutants, for quick news. `make audit` grades them all."""

import re
import shutil
from pathlib import Path

import pytest

from mrlab import scenarios
from mrlab.base.causes import Cause
from mrlab.base.paths import MUTANTS, ROOT
from mrlab.execution import catalogue, submission

BY_NAME = {mutant.path.stem[3:]: mutant for mutant in catalogue.mutants()}


def test_every_patch_applies_and_declares_a_real_test_and_cause():
    base = submission.load(catalogue.BASE)
    for mutant in BY_NAME.values():
        assert catalogue.load(mutant.path).files != base.files
        assert mutant.test in [test.name for test in scenarios.PUBLIC]
        assert mutant.cause in [cause.label for cause in Cause]


def test_a_patch_from_elsewhere_does_not_become_the_base(tmp_path):
    assert catalogue.load(Path(shutil.copy(next(MUTANTS.glob("*.patch")), tmp_path))).refusal


@pytest.mark.parametrize(
    ("name", "rule", "said"),
    [
        ("last-key-dropped", 3, "the last in sorted order"),
        ("late-map-report", 9, "report about a map task be taken for"),
        ("half-of-timeout", 5, "--task-timeout is 2 s"),
        ("output-in-place", 8, "opened and written in place"),
        ("c-string-keys", 7, "const char*"),
    ],
)
def test_a_mutant_is_caught_and_explained(grade, name, rule, said):
    mutant = BY_NAME[name]
    kept = ROOT / "build" / "failed" / mutant.test
    shutil.rmtree(kept, ignore_errors=True)  # An earlier run's files must not pass for this one's.
    run = grade("--submission", mutant.path, mutant.test, "--seed", "1")
    found = run.tests[mutant.test]
    assert (run.returncode, found["cause"], found["rule"]) == (1, mutant.cause, rule)
    assert said in found["message"]
    assert said in run.stdout
    assert f"Again: ./test-mr.sh --replay {found['replay']} --submission " in run.stdout
    assert (kept / "job").is_dir()


def test_one_cause_is_explained_once_and_repeat_lists_the_seeds(grade):
    path = BY_NAME["last-key-dropped"].path
    run = grade("--submission", path, "wc", "white-space", "--seed", "3", "--repeat", "2")
    assert run.stdout.count("Again:") == 1
    assert "these failed: 3 4" in run.stdout
    assert run.tests["white-space"]["rule"] == 3  # Not 7: it fails with no white space too.


def test_the_manual_lists_every_test_and_cause():
    page = (ROOT / "docs" / "grader.md").read_text()
    rows = re.findall(r"^\| `([\w-]+)` \| ([\d, ]+) \| (\d+) \|", page, re.MULTILINE)
    assert rows == [(t.name, ", ".join(map(str, t.rules)), str(t.points)) for t in scenarios.PUBLIC]
    assert [cause.label for cause in Cause if f"`{cause.label}`" not in page] == []
