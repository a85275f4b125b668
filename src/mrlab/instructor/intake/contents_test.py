"""What is clear is graded, and what is not waits for a person. Neither gets a 0."""

import os
import shutil
import subprocess

import pytest

from mrlab.execution import submission
from mrlab.instructor import students_copy


def stored(room, name):
    return submission.load(room.folder / "out/students" / name / "submission.zip").files


def notes(room):
    return {row["student"]: row["note"] for row in room.rows()}


def test_archives_and_loose_files_together(room):
    for name in ("same", "differs", "readme", "twice", "two", "checkout"):
        room.send(f"sent/{name}/submission.zip")
    room.write("sent/same/worker.cc", room.work().files["worker.cc"])
    room.write("sent/differs/worker.cc", "// newer?")
    room.write("sent/readme/README.pdf", "")
    room.send("sent/twice/submission (1).zip")
    room.send("sent/two/submission (1).zip", "fails wc")
    room.send("sent/checkout/src/mr", "fails wc")
    room.send("sent/copy.zip")
    room.send("sent/copy (1).zip", "fails wc")
    room.send("sent/link")
    (room.folder / "sent/link/more.h").symlink_to("rpc.h")
    room.write("sent/damaged.zip", "PK")
    room.write("sent/other.rar", "Rar!")
    (room.folder / "sent/empty").mkdir()
    shutil.make_archive("sent/nested", "zip", "sent/readme")
    room.grade()
    unclear = ["differs", "two", "copy", "link", "damaged", "other", "empty"]
    assert room.scores() == {
        **dict.fromkeys(["same", "readme", "twice", "nested"], "100"),
        **dict.fromkeys(unclear, "needs-review"),
        "checkout": "60",
    }
    assert "differ in worker.cc" in notes(room)["two"]
    assert "more.h is a link" in notes(room)["link"]


def test_only_headers_that_are_included_come_from_the_skeleton(room):
    room.write("sent/ada/worker.cpp", '#include "worker.h"\n')
    room.write("sent/bo/all.cc", '// #include "worker.h"\n')
    room.grade()
    assert sorted(stored(room, "ada")) == ["rpc.h", "worker.cpp", "worker.h"]
    assert sorted(stored(room, "bo")) == ["all.cc"]


def git(folder, *arguments, day=1):
    when = f"2027-03-{day:02}T12:00:00Z"
    dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when, "PATH": os.environ["PATH"]}
    command = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    run = subprocess.run([*command, *arguments], env=dates, check=True, capture_output=True)
    return run.stdout.decode().strip()


@pytest.fixture
def commit(room):
    def commit(name, says, day, branch=None):
        folder = room.folder / "sent" / name
        if not folder.exists():
            students_copy.skeleton().unpack(folder / "src/mr")
            git(folder, "init", "-b", "main")
            git(folder, "add", ".")
            git(folder, "commit", "-m", "The handout")
        if branch:
            git(folder, "checkout", "-b", branch)
        room.work(says).unpack(folder / "src/mr")
        git(folder, "commit", "-am", "Work", day=day)
        made = git(folder, "rev-parse", "HEAD")
        git(folder, "checkout", "main")
        return made

    return commit


def test_bare_repositories_and_branches(room, commit):
    made = commit("ada", "", 2)
    git(room.folder / "sent", "clone", "--bare", "ada", "bare.git")
    commit("branch", "fails wc", 2, branch="lab1")
    shutil.make_archive("sent/zipped", "zip", "sent/branch")
    commit("both", "fails wc", 2)
    commit("both", "", 3, branch="fix")
    commit("abandoned", "fails wc", 2, branch="first-try")
    commit("abandoned", "", 3)
    commit("dirty", "fails wc", 2)
    room.send("sent/dirty/src/mr")
    room.grade()
    assert room.scores() == {
        **dict.fromkeys(["ada", "bare", "abandoned", "dirty"], "100"),
        "branch": "60",
        **dict.fromkeys(["both", "zipped"], "needs-review"),
    }
    commits = {row["student"]: row["commit"] for row in room.rows()}
    assert (commits["bare"], commits["dirty"]) == (made, "")
    assert "on fix" in notes(room)["both"]


def test_at_the_deadline_at_a_tag_and_at_the_newest_commit(room, commit):
    room.write("course.toml", "deadline = 2027-03-05T00:00:00Z\n[late]\npercent_per_day = 10")
    for name in ("ada", "bo"):
        commit(name, "fails wc, fails crash", 2)
        git(room.folder / "sent" / name, "tag", "-am", "Done", f"{name}-final")
        commit(name, "fails wc", 4)
        commit(name, "", 6)
    commit("cy", "", 5)
    room.write("out/adjustments.csv", "student,extension_days\nbo,2\n")
    assert "date is the student's to set" in room.grade()
    assert room.scores() == {"ada": "60", "bo": "100", "cy": "needs-review"}
    room.grade("--newest")
    assert room.scores() == {"ada": "80", "bo": "100", "cy": "90"}
    room.grade("--tag", "ada-final")
    assert room.scores() == {"ada": "50", "bo": "needs-review", "cy": "needs-review"}


def test_a_repositorys_own_settings_are_not_read_and_a_borrowed_history_is_not_followed(
    room, commit
):
    commit("ada", "", 2)
    git(room.folder / "sent", "clone", "--shared", "ada", "bo")
    room.write("sent/ada/.git/config", "[this would stop git")
    room.grade()
    assert room.scores() == {"ada": "100", "bo": "needs-review"}
