import pytest

from mrlab.base.errors import GraderError
from mrlab.grading import rubric

TEXT = (
    'off = ["sanitizers"]\nhidden = ["network", "crash"]\n\n[points]\nfaults = 5\nlost-files = 0\n'
)


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "rubric.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return rubric.load(str(tmp_path / "rubric.toml"))

    return load


def test_groups_and_tests_can_be_weighted_hidden_and_turned_off(load):
    tests = {test.name: test for test in load(TEXT)}
    assert "asan" not in tests
    assert [tests[name].points for name in ("wc", "kill-in-task", "lost-files")] == [8, 5, 0]
    assert [tests[name].hidden for name in ("wc", "crash", "outage")] == [False, True, True]


def test_the_same_rubric_however_it_is_saved(load):
    clean = load(TEXT)
    assert load(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == clean
    assert load(rubric.dumps(clean)) == clean


def test_a_rubric_of_format_1_keeps_its_tests_its_total_and_its_text(load):
    old = load("format = 1")
    assert (len(old), sum(test.points for test in old)) == (47, 111)
    assert rubric.dumps(old).startswith("format = 1\noff = []\n")
    assert {test.group for test in load('preset = "all"')} - {test.group for test in old} == {
        "sweep"
    }


def test_the_preset_is_mits_seven(load):
    assert load('preset = "mit"') == rubric.load("mit")
    assert [test.group for test in rubric.load("mit")] == ["classic"] * 7


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[points]\ncrush = 1", "did you mean crash"),
        ('hiden = ["wc"]', "did you mean hidden"),
        ('off = "wc"', "must be a list"),
        ("[points]\nwc = -1", "whole number"),
        ("[points]\nwc = true", "whole number"),
        ('[points]\noff = ["wc"]', "before the line"),
        ('preset = "mit"\n[points]\nasan = 2', "not in the preset"),
        ('preset = "mit"\noff = ["classic"]', "no test is left"),
        ("format = 3", "reads 1 and 2"),
        ("wc: 3", "line 1"),
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        ("\n", "is empty"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(load, text, said):
    with pytest.raises(GraderError, match=said):
        load(text)


def test_the_score_comes_from_the_rubric(grade, tmp_path):
    (tmp_path / "own.toml").write_text("[points]\nwc = 70")
    assert grade("--solution", "--rubric", "own.toml", "wc").report["score"] == 70
