"""Reads a submission from a git repository, bare or not, and checks nothing out.

A repository's own settings can make git run any command. So git is given a new, empty repository,
with links to the student's objects and refs and to nothing else.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial
from pathlib import Path, PurePosixPath

from mrlab.base.errors import GraderError
from mrlab.base.text import some
from mrlab.execution import archives, submission
from mrlab.execution.archives import Member, Refusal
from mrlab.execution.submission import Submission
from mrlab.instructor.records import Facts

SOURCES = [f"*{suffix}" for suffix in (*submission.SOURCE_SUFFIXES, *submission.HEADER_SUFFIXES)]


@dataclass(frozen=True)
class Choice:
    """Which commit counts. With neither, it is the newest."""

    tag: str = ""
    deadline: datetime | None = None


def is_repository(folder: Path) -> bool:
    inside = _git_folder(folder)
    return (inside / "HEAD").is_file() and (inside / "objects").is_dir()


def _git_folder(folder: Path) -> Path:
    return folder / ".git" if (folder / ".git").is_dir() else folder


def load(folder: Path, choice: Choice, skeleton: Submission, facts: Facts) -> Submission:
    """Notes the commit and its date in `facts`. Raises Refusal where a person must choose."""
    with _opened(folder) as git:
        if choice.tag:
            if not (commit := git.commit(f"refs/tags/{choice.tag}")):
                raise Refusal(f"It has no tag called {choice.tag}.")
        else:
            commit = _on_a_branch(git, choice.deadline, skeleton, facts)
        work = git.work(commit)
        if choice == Choice() and _git_folder(folder) != folder:
            present = submission.load(folder)
            if present.sources and present.files != git.work(git.commit("HEAD")).files:
                facts.notes.append("Its files were graded as they are: some are not committed.")
                return present
        if commit:
            facts.commit = commit
            facts.handed_in = datetime.fromtimestamp(git.changed(commit), timezone.utc).isoformat()
        return work


def _on_a_branch(git: "_Git", deadline: datetime | None, skeleton: Submission, facts: Facts) -> str:
    """The default branch counts, unless all of the work is on one other."""

    def has_work(commit: str) -> bool:
        return bool(git.work(commit).sources) and git.work(commit).files != skeleton.files

    branches = git.branches()
    main = git.commit("HEAD", deadline)
    others = {
        git.work(commit).digest: (name, commit)
        for name, tip in branches.items()
        if (commit := git.commit(tip, deadline)) != main
        and has_work(commit)
        and git.work(commit).files != git.work(main).files
        and not (has_work(main) and git.changed(commit) < git.changed(main))
    }
    names = some(name for name, _ in others.values())
    if len(others) > 1 or (others and has_work(main)):
        raise Refusal(f"It has newer work than its default branch has, on {names}.")
    name, commit = next(iter(others.values()), ("HEAD", main))
    if others:
        facts.notes.append(f"Its only work is on the branch {name}.")
    if deadline and not has_work(commit) and any(map(has_work, branches.values())):
        raise Refusal("All of its work was committed after the deadline. --newest would grade it.")
    if git.work(branches.get(name) or git.commit("HEAD")).files != git.work(commit).files:
        facts.notes.append("What was committed after the deadline is left out.")
    return commit


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator["_Git"]:
    if not shutil.which("git"):
        raise GraderError(f"{folder} is a git repository: install git, or pass --layout plain")
    theirs = _git_folder(folder.resolve())
    borrows = (theirs / "objects/info/alternates").exists()
    if borrows or theirs.is_symlink() or any(p.is_symlink() for p in theirs.glob("objects/**/*")):
        raise Refusal("Its history is a link to another repository. Clone it again.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("objects", "refs", "packed-refs", "shallow"):
            if (theirs / name).exists() and not (theirs / name).is_symlink():
                Path(scratch, name).symlink_to(theirs / name)
        Path(scratch, "refs").mkdir(exist_ok=True)  # A zip leaves out an empty folder.
        shutil.copyfile(theirs / "HEAD", Path(scratch, "HEAD"))
        yield _Git(folder.name, scratch)


class _Git:
    def __init__(self, name: str, folder: str) -> None:
        self._name = name
        self._folder = folder
        self._work = {"": Submission(name, {})}
        self._blobs: dict[str, bytes] = {}

    def branches(self) -> dict[str, str]:
        shape = "--format=%(refname:short) %(objectname)"
        lines = self._run("for-each-ref", shape, "refs/heads", "refs/remotes").splitlines()
        return dict(line.decode(errors="replace").rsplit(" ", 1) for line in lines)

    def commit(self, name: str, before: datetime | None = None) -> str:
        """Returns "" if there is none."""
        limit = [f"--min-age={before.timestamp():.0f}"] if before else []
        found = self._run(
            "rev-list", "-1", "--first-parent", "--ignore-missing", *limit, name, "--"
        )
        return found.decode().strip()

    def changed(self, commit: str) -> int:
        """When a source file last changed. A later change to a README makes no work late."""
        found = self._run("rev-list", "-1", "--timestamp", commit, "--", *SOURCES)
        return int(found.split()[0]) if found else 0

    def work(self, commit: str) -> Submission:
        if commit not in self._work:
            members = []
            for entry in self._run("ls-tree", "-rlz", commit).split(b"\0")[:-1]:
                facts, name = entry.split(b"\t", 1)
                mode, _, blob, size = facts.decode().split()
                path = PurePosixPath(os.fsdecode(name))
                if path.is_absolute() or ".." in path.parts:
                    raise Refusal(f"Its file {path} would land outside its folder.")
                regular = mode.startswith("100") and size.isdigit()
                read = partial(self._read, blob, int(size)) if regular else None
                members.append(Member(path, read) if read else archives.link(path))
            self._work[commit] = submission.gather(self._name, members)
        return self._work[commit]

    def _read(self, blob: str, size: int, most: int) -> bytes:
        if size >= most:
            raise Refusal(f"It has more than {submission.MOST_BYTES >> 20} MiB of source.")
        if blob not in self._blobs:
            self._blobs[blob] = self._run("cat-file", "blob", blob)
        return self._blobs[blob]

    def _run(self, *arguments: str) -> bytes:
        command = ["git", "--bare", f"--git-dir={self._folder}", *arguments]
        environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        try:
            run = subprocess.run(command, env=environment, capture_output=True, timeout=60)
        except subprocess.TimeoutExpired as error:
            raise Refusal("git takes more than a minute to read it.") from error
        if run.returncode:
            raise Refusal(
                f"git cannot read it: {run.stderr.decode(errors='replace')[:200].strip()}"
            )
        return run.stdout
