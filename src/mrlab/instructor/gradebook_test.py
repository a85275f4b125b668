import pytest

from mrlab.base.errors import GraderError
from mrlab.instructor import grades
from mrlab.instructor.course import Course
from mrlab.instructor.gradebook import Gradebook
from mrlab.instructor.records import Facts

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (101),Lab 10: Sorting (110)
,,,,,Manual Posting,
    Points Possible,,,,,100.00,5
"One, Student",11,007,s1,"A",,4
"Twö, Student",12,008,s2,=A,,3
"Same, Name",13,009,s3,A,77,
"Same, Name",14,010,s4,A,,
"Excused, Eve",15,011,s5,A,EX,
"""
MOODLE = """First name,Last name,ID number,Email address,Assignment: Lab 1 (Real)
Student,One,007,s1@example.org,-
Student,Twö,008,s2@example.org,-
=cmd,Row,009,s3@example.org,-
"""


@pytest.fixture
def fill(tmp_path):
    def fill(data, service, scores, column="lab 1"):
        """The scores are out of 30."""
        works = []
        for name, score in scores.items():
            record = {"status": "grader-error"} | ({} if score is None else {"score": score})
            works.append(grades.Work(name, Facts(name, name=name, digest=name), record))
        (tmp_path / "in.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        book = Gradebook(tmp_path / "in.csv", service)
        at = book.column(column)
        problems = book.fill(at, grades.work_out(works, None, [], Course(), 30), book.maximum(at))
        book.write(tmp_path / "out.csv")
        return (tmp_path / "out.csv").read_bytes().decode(), problems

    return fill


def test_canvas_is_filled_where_the_match_is_sure_and_no_other_byte_changes(fill):
    scores = {"11": 10, "student_two\u0308": 30, "Name Same": 1, "s4": None, "nobody": 2, "s5": 1}
    text, problems = fill(CANVAS, "canvas", scores)
    assert text == CANVAS.replace('"A",,4', '"A",33.33,4').replace("=A,,3", "=A,100,3")
    assert problems == [
        "Name Same: matches no row. Name Same may be Name Same (s3) or Name Same (s4).",
        "nobody: matches no row. No student in the roster is called nobody.",
        "Name Same (s3): is in the gradebook, with no submission",
        "Name Same (s4): has no grade (grader-error).",
        "Eve Excused (s5): is excused in the gradebook",
    ]


def test_canvas_with_split_names_a_colon_and_a_decimal_comma(fill):
    book = "LastName;FirstName;ID;SIS Login ID;Lab: A (1)\nPoints Possible;;;;7,50\nLi;Bo;1;b;\n"
    assert fill(book, "canvas", {"Bo Li": 10}, "Lab: A") == (book.replace("b;", "b;2.5"), [])


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "header",
    [
        "First name,Last name,ID number,Email address,Assignment: Lab 1 (Real)",
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Aufgabe: Lab 1 (Punkte)",
        "名,姓,IDナンバー,メールアドレス,課題: Lab 1 (実データ)",
    ],
)
def test_moodle_in_any_language_however_it_was_saved(fill, separator, header):
    book = "\r\n".join([header, *MOODLE.splitlines()[1:], ""]).replace(",", separator)
    saved = f"Grades\r\n\r\n{book}{separator * 4}\r\n".encode("utf-8-sig")
    text, _ = fill(saved, "moodle", {"Student One": 0, "s2": 20.5})
    assert text == "\ufeff" + book.replace("-\r", "0\r", 1).replace("-\r", "20.5\r", 1)


@pytest.mark.parametrize("number", ["11.0", "1.1E+01", "'11"])
def test_an_id_that_a_spreadsheet_made_a_number_of_still_matches(fill, number):
    text, _ = fill(CANVAS.replace(",11,", f",{number},"), "canvas", {"11": 9})
    assert f'{number},007,s1,"A",30,4' in text


def test_two_submissions_for_one_row_fill_nothing(fill):
    text, problems = fill(MOODLE, "moodle", {"s1": 1, "007": 2})
    assert text == MOODLE
    assert "s1 and 007 match this same row" in problems[0]


@pytest.mark.parametrize(
    ("data", "column", "said"),
    [
        (MOODLE, "lab 1", "no canvas gradebook"),
        (CANVAS, "Lab 2", "no column of grades"),
        (CANVAS, "ID", "no column of grades"),
        (CANVAS + "a,b,c,d,e,f,g,h\n", "lab 1", "line 9: it has more cells"),
        (CANVAS + '"open,1\n', "lab 1", "line 9"),
        (CANVAS.encode("cp1252"), "lab 1", "save it as UTF-8"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(fill, data, column, said):
    with pytest.raises(GraderError, match=said):
        fill(data, "canvas", {}, column)
