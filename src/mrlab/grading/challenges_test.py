"""The group `challenges`. `mrlab audit` grades its mutants, and its second right answer."""

import json

import pytest

from mrlab import scenarios
from mrlab.autograders import gradescope
from mrlab.base.paths import MODEL_ANSWER, ROOT
from mrlab.grading import rubric
from mrlab.grading.results import Report, Result
from mrlab.scenarios import challenges
from mrlab.scenarios.challenges import backups, efficient

NAMES = [test.name for test in challenges.ALL]
FIGURES = [backups.JOB_TIME, backups.REPEATS, efficient.SHUFFLED, efficient.CALLS, efficient.DELAY]


def test_they_are_off_unless_named_or_given_points(tmp_path):
    def load(text):
        (tmp_path / "rubric.toml").write_text(text)
        return rubric.load(str(tmp_path / "rubric.toml"))

    def on(tests):
        return {test.name: test.points for test in tests if test.name in NAMES}

    default = rubric.load("all")
    assert on(default) == on(rubric.choose(default, [])) == {}
    assert not any(name in rubric.dumps(default) for name in NAMES)
    assert on(rubric.choose(default, ["challenges"])) == dict.fromkeys(NAMES, 10)

    one = load('preset = "mit"\n[points]\nefficiency = 0\nstragglers = 7\n')
    assert on(one) == on(rubric.choose(one, [])) == {"stragglers": 7, "efficiency": 0}
    assert on(rubric.choose(one, ["stragglers"])) == {"stragglers": 7}
    assert load(rubric.dumps(one)) == one
    three = load('off = ["efficiency"]\n[points]\nchallenges = 5\n')
    assert on(three) == {name: 5 for name in NAMES if name != "efficiency"}
    assert load(rubric.dumps(three)) == three


def test_only_a_test_that_passed_is_on_the_leaderboard(tmp_path):
    report = Report("", "", "none", seeds=[1])
    report.add(Result(backups.stragglers, 1, "passed", figures={backups.JOB_TIME: 6}))
    report.add(Result(efficient.efficiency, 1, "failed", figures={efficient.SHUFFLED: 1}))
    gradescope.write(tmp_path / "results.json", report, 0)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["leaderboard"] == [
        {"name": "Job time with a straggler (s)", "value": 6, "order": "asc"}
    ]
    assert "6 s (at most 8; the model answer has 5.6)" in results["tests"][0]["output"]


def test_the_handout_states_every_bound():
    page = (ROOT / "docs" / "challenges.md").read_text()
    for figure in FIGURES:
        rule = page.partition(f"\n{figure.cause.rule}. ")[2].partition(
            f"\n{figure.cause.rule + 1}."
        )
        assert f" {figure.bound:,g} " in rule[0]


@pytest.mark.slow
def test_the_model_answer_has_the_figures_that_students_are_shown(grade):
    run = grade("--submission", MODEL_ANSWER, "stragglers", "efficiency", "--seed", "1")
    assert run.returncode == 0, run.stdout
    found = {f["name"]: f["value"] for test in run.tests.values() for f in test["figures"]}
    assert found == {figure.name: pytest.approx(figure.model, abs=0.11) for figure in FIGURES}


@pytest.mark.slow
def test_the_reference_passes_none(grade):
    run = grade("--solution", "challenges", "--seed", "1")
    causes = [run.tests[test.name]["cause"] for test in scenarios.select(["challenges"])]
    assert causes == ["slow-job", "work-forgotten", "idle-calls", "shared-map-output"]


@pytest.mark.slow
def test_a_report_that_reaches_only_the_new_coordinator_was_not_acknowledged(grade):
    run = grade("--submission", MODEL_ANSWER, "--replay", "coordinator-dies.1001.1.1k26")
    assert "worker 2 repeats the map of in-2.txt" in run.stdout
    assert run.returncode == 0, run.stdout
