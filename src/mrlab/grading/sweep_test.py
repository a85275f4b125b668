"""What the simulator promises, from the outside: one verdict, an exact replay, and fair scores."""

import re

import pytest

from mrlab import scenarios
from mrlab.base.paths import MUTANTS, VARIANTS

PLAIN = [test.name for test in scenarios.ALL if test.flavour == "plain"]


def mutant(name):
    (path,) = MUTANTS.glob(f"*-{name}.patch")
    return path


def test_a_failure_names_the_students_line_and_replays_exactly(grade):
    options = ["--submission", mutant("removed-before-rename")]
    first, second = (grade(*options, "sweep-pairs", "--seed", "5") for _ in range(2))
    found = first.tests["sweep-pairs"]
    assert {**found, "seconds": 0} == {**second.tests["sweep-pairs"], "seconds": 0}
    assert re.fullmatch(r"sweep-pairs\.5\.0\.\d[a-z]\d+\.\dk\d+", found["replay"])
    (death,) = (line for line in found["events"] if "is killed" in line)
    assert re.search(r"worker \d is killed at worker\.cc:\d+, after it removed \S+$", death)

    replayed = grade(*options, "--replay", found["replay"])
    assert replayed.returncode == 1
    assert all(line in replayed.stdout for line in found["events"])


def test_another_seed_gives_other_events(grade):
    runs = [grade("--solution", "sweep-errors", "--seed", seed) for seed in "12"]
    assert len({run.tests["sweep-errors"]["trace_hash"] for run in runs}) == 2


def test_a_replay_shows_prints_among_the_events(grade, reference_with):
    source = '#include <cstdio>\nstatic int greeting = std::puts("hello\\x1b[2J");'
    run = grade("--submission", reference_with(source), "--replay", "one-of-each.1.0")
    assert run.returncode == 0
    assert (
        0 < run.stdout.index("worker 1 prints: hello\\x1b[2J") < run.stdout.index("starts the map")
    )


@pytest.mark.parametrize("code", ["crash", "crash.1.0.1z3", "crush.1.0", "faults.1.0"])
def test_a_code_that_no_failure_printed_is_refused(grade, code):
    assert grade("--solution", "--replay", code).returncode == 2


def test_code_that_cannot_be_simulated_is_told_so_and_graded_live(grade, reference_with):
    source = "#include <unistd.h>\nstatic int ends[2];\nstatic int made = pipe(ends);"
    run = grade("--submission", reference_with(source), "white-space", "kill-in-write")
    assert (run.returncode, run.stdout.count("uses pipe, which the simulator")) == (0, 1)
    assert {(t["live_because"], t["schedules"]) for t in run.tests.values()} == {("pipe", 0)}


@pytest.mark.slow
def test_exploring_finds_a_bug_and_shrinks_it(grade):
    options = ["--submission", mutant("counted-twice")]
    run = grade(*options, "--explore", "60", "--seed", "1")
    code = re.search(r"--replay (\S+)", run.stdout)[1]
    assert run.returncode == grade(*options, "--replay", code).returncode == 1
    faults = code.split(".")[3:]
    for fault in faults:
        assert grade(*options, "--replay", code.replace(f".{fault}", "")).returncode == 0
    assert faults


@pytest.mark.slow
def test_scores_rank_work_as_a_teacher_would(grade):
    def share(name):
        report = grade("--submission", mutant(name), "--seed", "1", *PLAIN).report
        return report["score"] / report["max_score"]

    exit_bug = share("coordinator-stays")
    assert share("no-distribution") <= 0.3
    assert 0.6 <= share("another-hash") < 1
    assert 0.85 <= exit_bug < 1
    assert share("intermediates-in-place") < exit_bug


def test_a_worker_that_joins_after_the_job_may_wait_for_the_next(grade):
    code = "explore.50685009.93.1k4.2t25.3n5.3e9.4j10"
    run = grade("--solution", "--replay", code)
    assert "worker 5" in run.stdout.partition("the coordinator exits")[2]
    assert run.returncode == 0


@pytest.mark.slow
def test_a_write_that_fails_after_the_output_is_whole_may_stop_the_job(grade):
    design = "--submission", VARIANTS / "slow-and-plain"
    run = grade(*design, "--replay", "explore.6100423.7.1w60.2k13.3f10")
    assert "finds the disk full" in run.stdout
    assert run.returncode == 0
