import pytest

from mrlab.base.errors import GraderError
from mrlab.instructor.gradebook import Gradebook

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (101),Lab 10 (110)
    Points Possible,,,,,100.00,5
"One, Student",11,007,s1,A,,4
"Twö, Student",12,008,s2,A,,3
"Same, Name",13,009,s3,A,77,
"Same, Name",14,010,s4,A,,
"""
MOODLE = """First name,Last name,ID number,Email address,Assignment: Lab 1 (Real)
Student,One,007,s1@example.org,-
Student,Twö,008,s2@example.org,-
=cmd,Row,009,s3@example.org,-
"""


def record(student, score=None, canvas_id=""):
    scores = {} if score is None else {"score": score, "max_score": 30}
    return {"student": student, "canvas_id": canvas_id, "status": "grader-error", **scores}


@pytest.fixture
def fill(tmp_path):
    def fill(data, service, everyone, column="lab 1", out_of=None):
        (tmp_path / "in.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        book = Gradebook.read(tmp_path / "in.csv", service)
        problems = book.fill(book.column(column), everyone, out_of)
        book.write(tmp_path / "out.csv")
        return (tmp_path / "out.csv").read_text().splitlines(), problems

    return fill


def test_canvas_is_filled_where_the_match_is_sure(fill):
    everyone = [record("x_11", 10, "11"), record("student_two\u0308", 30), record("Name Same", 1)]
    lines, problems = fill(
        CANVAS, "canvas", [*everyone, record("s4"), record("nobody", 2)], out_of=100
    )
    assert lines[2:] == [
        '"One, Student",11,007,s1,A,33.33,4',
        '"Twö, Student",12,008,s2,A,100,3',
        '"Same, Name",13,009,s3,A,77,',
        '"Same, Name",14,010,s4,A,,',
    ]
    assert problems == [
        "Name Same: matches 2 rows",
        "nobody: matches no rows",
        "Same, Name 13: is in the gradebook, with no submission",
        "s4: has no grade (grader-error)",
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_moodle_however_it_was_saved(fill, separator):
    text = f"Grades\n\n{MOODLE},,,,\n\n".replace(",", separator).replace("\n", "\r\n")
    lines, _ = fill(
        text.encode("utf-8-sig"), "moodle", [record("Student One", 0), record("s2", 20)]
    )
    assert [line.split(separator) for line in lines[1:]] == [
        ["Student", "One", "007", "s1@example.org", "0"],
        ["Student", "Twö", "008", "s2@example.org", "20"],
        ["'=cmd", "Row", "009", "s3@example.org", "-"],
    ]


def test_an_id_that_a_spreadsheet_made_a_number_of_still_matches(fill):
    lines, _ = fill(CANVAS.replace(",11,", ",11.0,"), "canvas", [record("x_11", 9, "11")])
    assert lines[2] == '"One, Student",11.0,007,s1,A,9,4'


def test_two_submissions_for_one_row_fill_nothing(fill):
    lines, problems = fill(MOODLE, "moodle", [record("s1", 1), record("007", 2)])
    assert lines[1].endswith(",-")
    assert "s1 and 007: match the same row" in problems


@pytest.mark.parametrize(
    ("data", "column", "said"),
    [
        (MOODLE, "lab 1", "no canvas gradebook"),
        (CANVAS, "Lab 2", "no column of grades"),
        (CANVAS, "ID", "no column of grades"),
        (CANVAS + "a,b,c,d,e,f,g,h\n", "lab 1", "line 7: it has more cells"),
        (CANVAS + '"open,1\n', "lab 1", "line 7"),
        (CANVAS.encode("cp1252"), "lab 1", "save it as UTF-8"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(fill, data, column, said):
    with pytest.raises(GraderError, match=said):
        fill(data, "canvas", [], column)
