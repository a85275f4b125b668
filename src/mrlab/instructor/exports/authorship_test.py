"""The two exports that help to tell who wrote the code: similarity and orals."""

import html
import re
import shlex

import pytest

from mrlab.base.paths import REFERENCE
from mrlab.instructor import students_copy


def test_our_solutions_are_compared_too_and_dolos_gets_one_file_for_each(room, tmp_path):
    room.send("sent/reference.zip", "a student of that name")
    room.grade()
    room.run("export", "similarity", "out", "--out=code")
    ours = tmp_path / "code/submissions/mrlab.reference/worker.cc"
    assert ours.read_bytes() == (REFERENCE / "worker.cc").read_bytes()
    rows = {row["filename"]: row for row in room.rows("code/dolos/info.csv")}
    assert {file.name for file in (tmp_path / "code/dolos").glob("*.cpp")} == rows.keys()
    assert [name for name in rows if rows[name]["ignored"] == "true"] == ["mrlab.skeleton.cpp"]
    assert [name for name in rows if rows[name]["label"] == "student"] == ["reference.cpp"]
    joined = (tmp_path / "code/dolos/reference.cpp").read_bytes()
    assert all(text in joined for text in room.work("a student of that name").files.values())


@pytest.mark.slow
def test_each_partner_gets_three_questions_whose_answers_a_replay_confirms(room, mrlab, tmp_path):
    room.send("sent/ada.zip")
    students_copy.skeleton().pack(tmp_path / "sent/cy.zip")
    room.write("roster.csv", "name,login,partners\nAda <b>,ada,bo\nBo,bo,\nCy,cy,\n")
    room.grade("--roster=roster.csv", "--seed=1")
    run = mrlab("export", "orals", "out", "--out=orals")
    assert run.returncode == 0, run.stderr
    ada, bo, cy = (file.read_text() for file in sorted(tmp_path.glob("orals/students/*")))
    assert "Ada &lt;b&gt;" in ada
    assert "does not get far enough" in cy
    replays = [re.findall(r"<code>\./test-mr\.sh (.*?)</code>", page) for page in (ada, bo)]
    assert len({*replays[0], *replays[1]}) == 6

    source = (REFERENCE / "worker.cc").read_text().splitlines()
    marked = re.findall(r"<mark>&gt; *(\d+)  (.*?)</mark>", ada)
    assert [source[int(number) - 1] for number, _ in marked] == [
        html.unescape(text) for _, text in marked
    ]
    assert "coordinator.call(" in marked[2][1]
    first, second, _ = re.findall(r"<h2>Answer.*?</section>", html.unescape(ada), re.DOTALL)
    assert re.search(r"Worker \d starts the map of \S+ again 3\.\d s later", first)
    # As a reduce stands still, the reference has both files of its maps.
    assert re.findall(r"map-\d(?= \(\d+ bytes, by worker)", second) == ["map-0", "map-1"]
    replayed = mrlab("test", *shlex.split(html.unescape(replays[0][0])), "--html=replay.html")
    told = re.search(r"<pre>(.*)</pre>", first, re.DOTALL)[1].splitlines()
    assert f"killed at worker.cc:{marked[0][0]}" in told[0]
    assert [line for line in told if line.strip() not in replayed.stdout] == []
