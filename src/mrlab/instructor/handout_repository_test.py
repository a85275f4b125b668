"""A fix in mid-term, from the kit to a student's clone."""

import shutil
import subprocess

import pytest

from mrlab.base.errors import GraderError
from mrlab.instructor import handout_repository
from mrlab.instructor.handout_repository import LIST, Repository

FIRST = {
    "test-mr.sh": "run",
    ".ci/install-packages": "install",
    "README.md": "Read this.",
    "src/kit/fixed.h": "bug",
    "src/kit/gone.h": "old",
    "src/mr/worker.cc": "stub",
}
SECOND = FIRST | {"src/kit/fixed.h": "fix", "src/mr/worker.cc": "new stub", "docs/new é.md": "new"}
del SECOND["src/kit/gone.h"]


@pytest.fixture(autouse=True)
def identity(monkeypatch):
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.org")


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files):
    write(folder, files)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Work")


def hand_out(files, folder):
    made = folder.with_name("made")
    shutil.rmtree(made, ignore_errors=True)
    write(made, files)
    handout_repository.list_files(made)
    repository = Repository(folder)
    update = repository.plan(made)
    if update.files:
        repository.commit(made, update)
    return update


@pytest.fixture(params=["with a list", "of version 0.1"])
def lab(tmp_path, request):
    git(tmp_path, "init", "-q", "-b", "main", "lab")
    if request.param == "with a list":
        hand_out(FIRST, tmp_path / "lab")
        commit(tmp_path / "lab", {"syllabus.md": "Mine."})
    else:
        commit(tmp_path / "lab", FIRST | {"syllabus.md": "Mine."})
    return tmp_path / "lab"


@pytest.mark.parametrize("shares_history", [True, False])
def test_a_fix_is_one_commit_that_a_student_takes_without_a_conflict(lab, shares_history):
    commit(lab, {"README.md": "Edited here."})
    git(lab.parent, "clone", "-q", "lab", "student")
    student, before = lab.with_name("student"), git(lab, "rev-parse", "HEAD")
    if not shares_history:  # As GitHub makes a repository from a template.
        git(student, "checkout", "-q", "--orphan", "own")
    commit(student, {"src/mr/worker.cc": "My solution."})

    assert "src/mr/worker.cc" in hand_out(SECOND, lab).notes[0]
    assert (git(lab, "rev-parse", "HEAD~"), git(lab, "status", "--porcelain")) == (before, "")
    git(student, "fetch", "-q", lab)
    git(student, *(["merge", "--no-edit"] if shares_history else ["cherry-pick"]), "FETCH_HEAD")
    kept = {"README.md": "Edited here.", "syllabus.md": "Mine.", "src/mr/worker.cc": "My solution."}
    names = set(git(student, "ls-files", "-z").split("\0")) - {LIST, ""}
    assert {name: (student / name).read_text() for name in names} == SECOND | kept
    assert hand_out(SECOND, lab).files == []


def test_nothing_of_the_instructors_is_overwritten(lab):
    write(lab, {"src/kit/fixed.h": "my own fix"})
    with pytest.raises(GraderError, match=r"not committed: src/kit/fixed\.h"):
        hand_out(SECOND, lab)
    commit(lab, {})
    with pytest.raises(GraderError, match=r"have changed src/kit/fixed\.h"):
        hand_out(SECOND, lab)
    assert git(lab, "status", "--porcelain") == ""


@pytest.mark.parametrize("files", [{"thesis.tex": ""}, FIRST | {"solutions/a": ""}])
def test_another_repository_is_refused(tmp_path, files):
    git(tmp_path, "init", "-q")
    commit(tmp_path, files)
    with pytest.raises(GraderError, match=r"nor a handout|has solutions/"):
        Repository(tmp_path)
