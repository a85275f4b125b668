"""Generated rosters and downloads, with namesakes, groups, underscores, digits and accents."""

import re
from random import Random

import pytest

from mrlab.instructor import grades, roster, tables
from mrlab.instructor.course import Course
from mrlab.instructor.gradebook import Gradebook
from mrlab.instructor.intake import layouts

NAMES = ["Li", "Yang", "Ann", "Anna", "Lee", "Alee", "José", "Jose", "Mary-Jo", "a_b", "R2", "7"]


def generated_class(rng):
    """Namesakes are common, and ids of different kinds collide."""
    groups = ["team_7", "Team 8", "Li", "", "", "", "", ""]
    return [
        {"first": rng.choice(NAMES), "last": rng.choice(NAMES), "id": str(id), "login": f"u{id}"}
        | {"group": rng.choice(groups)}
        for id in rng.sample(range(1, 30), 14)
    ]


def generated_download(rng, people, layout):
    """Returns the authors of each file. The services name them as their source code does."""
    files, groups = {}, {}
    for at, one in enumerate(people):
        group, full = one["group"], f"{one['first']} {one['last']}"
        if rng.random() < 0.2 or groups.setdefault(group or at, at) != at:
            continue
        if layout == "canvas":
            user = re.sub(r"_(\d+)_", r"\1", group or f"{one['last']}, {one['first']}").lower()
            user = re.sub(r"\W", "", user) + rng.choice(["", "_LATE"])
            name = (
                f"{user}_{one['id']}_{rng.randrange(1, 30)}_{rng.choice(['', '2_', '3_4_'])}a.zip"
            )
        elif layout == "moodle":
            number = rng.randrange(1, 30) if group else one["id"]
            name = f"{(group or full).replace('_', ' ')}_{number}_assignsubmission_file_a.zip"
        else:
            name = f"{group or rng.choice([full, one['login'], one['id']])}.zip"
        team = [other for other in people if group and other["group"] == group]
        files.setdefault(name, set()).update(other["login"] for other in team or [one])
    return files


def generated_gradebook(people, layout):
    if layout == "moodle":
        header = ["Identifier", "Full name", "Username", "Group", "Lab", "Maximum grade"]
        cells = ["Participant {id}", "{first} {last}", "{login}", "{group}", "", "100.00"]
    else:
        header = ["Student", "ID", "SIS Login ID", "Group", "Lab"]
        cells = ["{last}, {first}", "{id}", "{login}", "{group}", ""]
    return tables.dumps([header, *([cell.format(**one) for cell in cells] for one in people)])


@pytest.mark.parametrize("layout", ["canvas", "moodle", "plain"])
def test_no_grade_lands_on_a_wrong_row_and_nobody_is_lost(tmp_path, layout):
    due = given = 0
    for seed in range(100):
        rng = Random(seed)
        people = generated_class(rng)
        files = generated_download(rng, people, layout)
        (sent := tmp_path / str(seed)).mkdir()
        for name in files:
            (sent / name).touch()
        (book := tmp_path / "book.csv").write_text(generated_gradebook(people, layout))

        handins, ignored = layouts.find(sent, None, tmp_path / "out")
        assert (len(handins), ignored) == (len(files), []), seed
        works, right = [], {}
        for score, handin in enumerate(handins, 1):  # Each has a score that no other has.
            handin.facts.digest = str(score)
            record = {"status": "failed", "score": score, "max_score": 100}
            works.append(grades.Work(handin.names[-1], handin.facts, record))
            right |= dict.fromkeys(files[handin.pieces[0][0].name], score)

        for known in (roster.read(book), None):
            sheet = grades.work_out(works, known, [], Course(), 100)
            shown = {work for grade in sheet.grades for work in [grade.work, *grade.candidates]}
            assert shown >= set(works), seed
            if known:
                assert {g.person.id for g in sheet.grades} >= {p["login"] for p in people}, seed
            gradebook = Gradebook(book, "moodle" if layout == "moodle" else "canvas")
            problems = " ".join(gradebook.fill(gradebook.column("Lab"), sheet, None))
            gradebook.write(tmp_path / "filled.csv")
            for row in roster.read_table(tmp_path / "filled.csv").rows:
                login, score = row.cells[2], row.cells[4]
                assert int(score) == right.get(login) if score else f"({login})" in problems, seed
                due, given = due + (login in right), given + bool(score)
    assert given > (0.8 if layout == "plain" else 0.98) * due  # Matching nobody would not do.
