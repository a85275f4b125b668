"""A grade goes to the right student, or to nobody."""

import re

import pytest

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Group,Lab (1)
    Points Possible,,,,,,50.00
"Abara, Ada",1001,001,ada,A,,
"Núñez, José",1002,002,jn,A,,
"Stranger, Sol",1005,005,sol,A,,
"Other, Oz",7,007,oz,A,,
"Lee, Anna",1008,008,al,A,,
"Seven, Sue",106,106x,sue,A,Team_7,
"Red, Ray",1007,017,ray,A,Team Red,
"Red, Rue",1009,019,rue,A,Team Red,
"Student, Test",99,,0a1b2c,A,,
"""
WORKSHEET = """Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade
Participant 301,Ada Abara,ada@example.org,,,,20.00
Participant 303,Sam Park,sp1@example.org,,,,20.00
Participant 304,Sam Park,sp2@example.org,,,,20.00
Participant 305,Li Yang,ly@example.org,,,,20.00
Participant 308,Yang Li,yl@example.org,,,,20.00
Participant 306,Gil Pair,gp@example.org,,Group A,,20.00
Participant 307,Hal Pair,hp@example.org,,Group A,,20.00
Participant 309,Ivy Bee,ib@example.org,,Group B,,20.00
"""


def with_a_score(room, key="student"):
    return {name: score for name, score in room.scores(key).items() if score.isdigit()}


@pytest.mark.parametrize(
    ("sent", "authors"),
    [
        ("ada_1005_2_lab1.zip", []),
        ("Ann Alee.zip", []),
        ("Anna Lee.zip", ["Anna Lee"]),
        ("lee_anna.zip", ["Anna Lee"]),
        ("team_7_106_9006_submission.zip", ["Sue Seven"]),
        ("abaraada_1001_5_2027_lab.zip", ["Ada Abara"]),
        ("nezjos_1002_5_submission.zip", ["José Núñez"]),
        ("teamred_1007_5_submission.zip", ["Ray Red", "Rue Red"]),
    ],
)
@pytest.mark.parametrize("known_at_first", [True, False])
def test_one_submission_and_a_canvas_gradebook(room, sent, authors, known_at_first):
    room.write("book.csv", CANVAS)
    room.send(f"sent/{sent}")
    room.grade(*["--roster", "book.csv"] * known_at_first)
    if known_at_first:
        assert with_a_score(room) == dict.fromkeys(authors, "100")
        assert ("needs-review" in room.scores().values()) == (not authors)
        assert room.scores()["Sol Stranger"] == "missing"
        assert "Test Student" not in room.scores()
    said = room.run("export", "canvas", "out", "book.csv", "--column=Lab", "--out=f.csv", status=1)
    filled = {row["Student"]: row["Lab (1)"] for row in room.rows("f.csv")[1:] if row["Lab (1)"]}
    assert filled == {", ".join(name.split()[::-1]): "50" for name in authors}
    assert "Test Student" not in said


def test_canvas_loose_files_groups_copies_and_lateness(room):
    room.write("book.csv", CANVAS)
    uuid = "-3f2b8c1e-7a4d-4e0b-9c55-0d1e2f3a4b53"
    for at, (name, contents) in enumerate(room.RIGHT.files.items()):
        room.write(f"sent/team_red_1007_5003{at}_{name}", contents)
        room.write(f"sent/team_7_106_900{at}_{name}", contents)
        room.write(f"sent/ada_1001_5002{at}_{name.replace('.', uuid + '.')}", contents)
    room.send("sent/jose_LATE_1002_50002_submission-2.zip")
    room.write("sent/leeanna_1008_link.html", "see my repository")
    room.grade("--roster", "book.csv")
    names = ["Ada Abara", "José Núñez", "Sue Seven", "Ray Red", "Rue Red"]
    assert with_a_score(room) == dict.fromkeys(names, "100")
    assert room.scores()["Anna Lee"] == "needs-review"
    assert [row["student"] for row in room.rows() if row["late"]] == ["José Núñez"]
    for name in ("ada_1001", "team_red_1007", "team_7_106"):
        assert name in room.runs
        result = (room.folder / "out/students" / name / "result.json").read_text()
        assert room.RIGHT.digest in result


def test_an_unknown_group_is_matched_by_its_id_once_the_layout_is_named(room):
    room.write("roster.csv", "name,canvas id,login,partners\nRay,1007,ray,rue\nRue,1009,rue,\n")
    room.send("sent/blues_1007_5_submission.zip")
    assert "The id 1007 is that of Ray, not of blues" in room.grade("--roster", "roster.csv")
    room.grade("--layout", "canvas")
    assert (room.scores(), len(room.runs)) == ({"Ray": "100", "Rue": "100"}, 1)


def test_a_shared_prefix_is_no_canvas_user(room):
    room.send("sent/lab1_2027_5001_ada.zip")
    room.send("sent/lab1_2027_5002_bo.zip", "fails wc")
    room.grade()
    assert room.scores() == {"lab1_2027_5001_ada": "100", "lab1_2027_5002_bo": "60"}
    room.write("roster.csv", "name,aliases\nAda,x; lab1_2027_5001_ada\nBo,lab1_2027_5002_bo\n")
    room.grade("--roster", "roster.csv")
    assert (room.scores(), len(room.runs)) == ({"Ada": "100", "Bo": "60"}, 2)


@pytest.mark.parametrize("other", ["bo.zip", "Bo_3_assignsubmission_file_a.zip", "worker.cc"])
def test_two_layouts_or_none_stop_the_run(room, other):
    room.send("sent/ada_1001_5_submission.zip")
    room.write(f"sent/{other}", "")
    assert "--layout" in room.grade(status=2)
    assert not (room.folder / "out").exists()
    assert other.split("_")[0].removesuffix(".zip") in room.grade("--layout", "canvas")


@pytest.mark.parametrize("language", ["English", "another"])
def test_moodle(room, language):
    sheet = WORKSHEET
    if language == "another":
        header = "Tunniste,Koko nimi,Sähköposti,Tila,Group,Grade,Maksimi"
        sheet = "\n".join([header, *sheet.splitlines()[1:]]).replace("Participant ", "Osallistuja")
        sheet = sheet.replace("20.00", '"20,00"')
    room.write("sheet.csv", sheet)
    for name, says in [
        ("Ada Abara_301", ""),
        ("Sam Park_303", "fails wc"),
        ("Sam Park_304", "fails crash"),
        ("Li Yang_305", "fails wc, fails crash"),
        ("Yang Li_308", ""),
        ("Group A-Gil Pair_306", "fails indexer"),
        ("Group B_301", "fails wc"),  # A group's id, which is also that of a participant.
    ]:
        room.send(f"sent/{name}_assignsubmission_file/lab.zip", says)
    room.write("sent/Ada Abara_301_assignsubmission_onlinetext/onlinetext.html", "Hello")
    export = ["export", "moodle", "out", "sheet.csv", "--column=Grade", "--out=f.csv"]
    for more in ([], ["--roster", "sheet.csv"]):
        room.grade(*more)
        room.run(*export)
        filled = [row["Grade"] for row in room.rows("f.csv")]
        assert (filled, len(room.runs)) == (["20", "12", "18", "10", "20", "18", "18", "12"], 7)


def test_gradescope(room):
    room.write(
        "sent/assignment_1_export/submission_metadata.yml",
        """---
submission_310001:
  :submitters:
  - :name: Ada Abara
    :sid: '001'
    :email: ada@example.org
  - :name: Pepe Núñez
    :sid: 002
    :email: jn@example.org
  :created_at: 2027-03-02 09:00:00.123456000 -08:00
  :score: 1.0
submission_310002:
  :submitters:
  - :name: Anna Lee
    :sid: '555'
    :email: other@example.org
""",
    )
    room.send("sent/assignment_1_export/submission_310001")
    room.send("sent/assignment_1_export/submission_310002")
    room.write("course.toml", "deadline = 2027-03-01T23:59:00-08:00\n[late]\npercent_per_day = 10")
    room.grade()
    assert room.scores() == {"Ada Abara": "90", "Pepe Núñez": "90", "Anna Lee": "100"}
    room.write("book.csv", CANVAS)
    room.grade("--roster", "book.csv")  # Its Anna Lee has another id.
    assert with_a_score(room) == {"Ada Abara": "90", "José Núñez": "90"}


def test_two_submissions_for_one_student_wait_for_a_choice(room):
    room.write("roster.csv", "name,login\nAda Abara,ada\nBo Bell,bo\n")
    room.send("sent/ada.zip")
    room.send("sent/Ada Abara.zip", "fails wc")
    room.send("sent/mystery.zip", "fails crash")
    room.grade("--roster", "roster.csv")
    expected = {"Ada Abara": "needs-review", "Bo Bell": "missing", "mystery": "needs-review"}
    assert room.scores() == expected
    room.write("out/adjustments.csv", "student,submission\nada,Ada Abara\nbo,mystery\n")
    room.grade()
    assert (room.scores(), len(room.runs)) == ({"Ada Abara": "60", "Bo Bell": "90"}, 3)


def test_a_number_from_another_list_is_not_enough(room):
    room.write("roster.csv", "name,id\nAda Abara,005\nPepe Núñez,1002\nTotal,1007\n")
    room.write("book.csv", CANVAS)
    room.send("sent/005.zip")
    room.send("sent/1002.zip")
    room.grade("--roster", "roster.csv")
    assert list(room.scores()) == ["Ada Abara", "Pepe Núñez"]
    room.run("export", "canvas", "out", "book.csv", "--column=Lab", "--out=f.csv", status=1)
    assert [row["Student"] for row in room.rows("f.csv")[1:] if row["Lab (1)"]] == ["Núñez, José"]


def test_a_dry_run_shows_the_matches_and_writes_nothing(room):
    room.write("book.csv", CANVAS)
    room.send("sent/ada.zip")
    room.send("sent/Ann Alee.zip")
    said = room.grade("--roster", "book.csv", "--dry-run")
    assert re.search(r"Ada Abara \(ada\) +ada +to grade", said)
    assert re.search(r"\? +Ann Alee +needs-review", said)
    assert re.search(r"Anna Lee \(al\) +missing", said)
    assert (room.runs, (room.folder / "out").exists()) == ([], False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,b\n1,2\n", "has no header"),
        ("name,id\n", "no students"),
        ("name,id\nA,1\nB,1\n", "line 3: 1 is on line 2 too"),
        ("name,id\nA,1.23457E+11\n", "line 2: a spreadsheet has rounded the id"),
        ("name,partners\nA,Z\n", "line 2: the partner 'Z' is not in this roster"),
        ("name,id\nLee, Anna,1\n", "line 2: it has more cells"),
    ],
)
def test_a_mistake_in_the_roster_is_named(room, text, said):
    room.write("roster.csv", text)
    room.send("sent/ada.zip")
    assert said in room.grade("--roster", "roster.csv", status=2)
