from datetime import datetime, timedelta

import pytest

from mrlab.base.errors import GraderError
from mrlab.instructor import course

WHOLE = """name = "CS 440: Lab 1"
deadline = 2027-03-13T23:59:00
timezone = "America/New_York"
pages = ["docs/policy.md"]

[late]
percent_per_day = 10
grace_minutes = 15
most_days = 3
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "docs").mkdir(exist_ok=True)
        (tmp_path / "docs" / "policy.md").touch()
        (tmp_path / "course.toml").write_text(text)
        return course.load(tmp_path / "course.toml")

    return load


def test_the_whole_file(load):
    found = load(WHOLE)
    assert (found.name, found.pages) == ("CS 440: Lab 1", ("docs/policy.md",))
    assert found.deadline == datetime.fromisoformat("2027-03-14T04:59:00+00:00")
    assert found.deadline_text() == "Saturday 13 March 2027, 23:59 EST"
    assert "10%" in found.late_text()


@pytest.mark.parametrize(
    ("minutes", "percent"), [(-5, 0), (15, 0), (16, 10), (1440, 10), (1441, 20), (4321, 100)]
)
def test_the_late_policy(load, minutes, percent):
    found = load(WHOLE)
    handed_in = datetime.fromisoformat("2027-03-14T04:59:00+00:00") + timedelta(minutes=minutes)
    assert found.late.percent(found.late.days(handed_in, found.deadline)) == percent


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("deadline", "dedline", "did you mean deadline"),
        ("T23:59:00", "", "not a date and a time of day"),
        ("2027-03-13T23:59:00", '"03/04/2027 23:59"', "not a date and a time of day"),
        ('timezone = "America/New_York"', "", "has no time zone"),
        ("New_York", "NewYork", "did you mean America/New_York"),
        ("docs/policy.md", "docs/none.md", "is not a file"),
        ("docs/policy.md", "../policy.md", "is outside"),
        ("docs/policy.md", "solutions/README.md", "not be in solutions"),
        ("= 10", '= "10%"', "must be a number from 0 to 100"),
        ("= 10", "= nan", "must be a number from 0 to 100"),
        ("[late]", "", "must come after a line"),
        ("most_days = 3", 'name = "x"', "must come before the line"),
        ("deadline = 2027-03-13T23:59:00", "", "needs a line above it"),
    ],
)
def test_a_mistake_is_named(load, old, new, said):
    with pytest.raises(GraderError, match=said):
        load(WHOLE.replace(old, new))
