"""A verdict is about the submission, whatever the host's limits, sandbox and sanitizers are."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest

from mrlab import scenarios
from mrlab.base.paths import REFERENCE, ROOT
from mrlab.execution import sandbox, sanitizers
from mrlab.execution.launcher import Launcher
from mrlab.grading import rubric

NO_SANITIZERS = ["prlimit", f"--as={64 << 30}"]  # They reserve terabytes of addresses.


def under(limit, *arguments, folder):
    command = [*limit, ROOT / "main" / "mrlab", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=280)


@pytest.fixture
def wc_and_asan(tmp_path):
    tests = [test for test in scenarios.ALL if test.name in ("wc", "asan")]
    (tmp_path / "rubric.toml").write_text(rubric.dumps(tests))
    return ["--rubric", "rubric.toml"]


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ("--nproc=30", "ulimit -u"),
        ("--nofile=40", "ulimit -n"),
        (f"--as={600 << 20}", "ulimit -v"),
        (f"--fsize={1 << 20}", "ulimit -f"),
    ],
)
def test_a_limit_that_is_too_low_is_named_and_is_no_grade(tmp_path, limit, named):
    run = under(["prlimit", limit], "test", "--solution", "wc", folder=tmp_path)
    assert (run.returncode, named in run.stderr) == (2, True), run.stdout + run.stderr


@pytest.mark.slow
@pytest.mark.root
def test_the_grader_fits_in_tight_limits(tmp_path):
    """The separate user has no other processes, and the limit binds it as it does not bind root."""
    limits = ["prlimit", "--nproc=80", "--nofile=128"]
    run = under(limits, "test", "--solution", "--isolation=user", "classic", folder=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "ulimit -u" in run.stderr


@pytest.mark.slow
def test_a_program_that_sounds_like_the_sandbox_is_graded(grade, reference_with):
    source = '#include <cstdio>\n#include <cstdlib>\nint x = (puts("env: no"), exit(127), 0);'
    run = grade("--submission", reference_with(source), "wc")
    assert (run.returncode, run.tests["wc"]["status"]) == (1, "failed")


@pytest.mark.slow
def test_submit_shows_what_the_sandbox_forbids(mrlab, reference_with):
    source = "#include <sys/socket.h>\n#include <cstdlib>\n"
    source += "int x = socket(AF_INET, SOCK_STREAM, 0) < 0 ? (exit(1), 0) : 0;"
    run = mrlab("submit", "--folder", reference_with(source))
    assert "submission.zip scores 0 of" in run.stdout


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("yes AddressSanitizer:DEADLYSIGNAL", "does not end (AddressSanitizer:DEADLYSIGNAL)"),
        ("exec sleep 600", "does not end"),
        ("[ -e 1 ] && exit 66; touch 1", "ends with status 66"),  # It starts only sometimes.
    ],
)
def test_a_canary_that_loops_hangs_or_is_flaky_is_noticed(tmp_path, monkeypatch, script, said):
    monkeypatch.setattr(sanitizers, "SECONDS", 0.2 if "sleep" in script else 600)
    monkeypatch.setattr(sanitizers.machine, "addresses_are_random", lambda: True)
    (tmp_path / "canary").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "canary").chmod(0o755)

    async def run():
        with Launcher(sandbox.Sandbox()) as launcher:
            return await sanitizers.try_canary(launcher, tmp_path / "canary", tmp_path)

    assert said in asyncio.run(run())


def test_children_get_fixed_addresses(tmp_path):
    if subprocess.call(["setarch", "-R", "true"]) != 0:
        pytest.skip("this host does not allow that")

    async def maps():
        with Launcher(sandbox.Sandbox()) as launcher:
            command = ["grep", "stack", "/proc/self/maps"]
            return (await launcher.run(command, sandbox.Access([tmp_path]))).output

    assert asyncio.run(maps()) == asyncio.run(maps()) != ""


@pytest.mark.slow
def test_a_submission_that_breaks_only_its_sanitizer_build_loses_those_points(
    grade, reference_with
):
    source = (
        "#if defined(__SANITIZE_ADDRESS__) || defined(_GLIBCXX_ASSERTIONS)\n#error no\n#endif\n"
    )
    asan = grade("--submission", reference_with(source), "asan").tests["asan"]
    assert (asan["cause"], asan["score"], asan["max_score"]) == ("compile-error", 0, 3)


@pytest.mark.slow
def test_the_audit_and_a_class_stop_where_a_sanitizer_cannot_run(tmp_path, wc_and_asan):
    shutil.copytree(REFERENCE, tmp_path / "sent" / "ada")
    for command in (
        ["audit", "--quick", "reference"],
        ["grade-class", "sent", "--out", "out", *wc_and_asan],
    ):
        run = under(NO_SANITIZERS, *command, folder=tmp_path)
        assert run.returncode == 2
        assert "cannot run asan" in run.stderr
        assert "ulimit -v" in run.stderr


@pytest.mark.slow
def test_gradescope_loses_no_points_to_such_a_host_and_says_so(tmp_path, wc_and_asan):
    shutil.copytree(REFERENCE, tmp_path / "submission")
    for name in ("source", "results"):
        (tmp_path / name).mkdir()
    under(NO_SANITIZERS, "autograde", "gradescope", "--root", ".", *wc_and_asan, folder=tmp_path)
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert results["score"] == sum(test.points for test in rubric.load(f"{tmp_path}/rubric.toml"))
    assert "cannot run asan" in results["output"]


def test_a_skipped_test_fails_in_ci(tmp_path):
    shutil.copy(ROOT / "conftest.py", tmp_path)
    (tmp_path / "a_test.py").write_text("import pytest\ndef test(): pytest.skip('no sandbox')\n")
    command = [sys.executable, "-m", "pytest", "-q"]
    for setting, status in (("", 0), ("true", 1)):
        assert subprocess.call(command, cwd=tmp_path, env=os.environ | {"CI": setting}) == status
