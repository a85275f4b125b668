"""Confines a submission's compiler and programs. docs/instructors.md says what each way stops."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, ROOT
from mrlab.execution import limits
from mrlab.execution.sandbox import kernel
from mrlab.execution.sandbox.base import Access, Launch, Sandbox, temporary_folder
from mrlab.execution.sandbox.bubblewrap import Bubblewrap
from mrlab.execution.sandbox.user import Guards, SeparateUser

__all__ = ["KINDS", "OWN_CODE", "Access", "Launch", "Sandbox", "choose", "temporary_folder"]


KINDS = ("auto", "bubblewrap", "user", "none")
OWN_CODE = "own"  # Like "auto", but it takes what guards there are and never refuses.


def _compiler_trial() -> list[str]:
    """A student's compiler may be one that works only outside a sandbox, such as one in /opt."""
    cache = BUILD / "CMakeCache.txt"
    text = cache.read_text(errors="replace") if cache.exists() else ""
    chosen = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.+)", text, re.MULTILINE)
    compiler = shutil.which(chosen[1] if chosen else os.environ.get("CXX", "c++"))
    return [compiler, "-pipe", "-x", "c++", "-c", "/dev/null"] if compiler else ["/bin/true"]


def _tried(name: str, scratch: Path, command: list[str]) -> Sandbox:
    """Returns that sandbox once the command has succeeded in it, or raises."""
    if name == "user" and os.geteuid() != 0:
        raise GraderError("a separate user needs root")
    box = (
        SeparateUser(scratch) if name == "user" else Guards() if name == "guards" else Bubblewrap()
    )
    with contextlib.ExitStack() as stack:
        trial = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
        launch = box.wrap(
            command, Access([trial], environment={"PATH": os.environ.get("PATH", "")})
        )
        for descriptor in launch.descriptors:
            stack.callback(os.close, descriptor)
        try:
            done = subprocess.run(
                launch.command,
                cwd=trial,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                preexec_fn=launch.before,
                pass_fds=launch.descriptors,
                check=False,
            )
        except subprocess.SubprocessError as error:
            raise GraderError("this host allows no seccomp filter") from error
    if done.returncode != 0:
        raise GraderError((done.stderr + done.stdout).strip() or f"{name} does not start")
    return box


def choose(kind: str, scratch: Path) -> Sandbox:
    """Returns a sandbox of that kind which has been seen to work here, or raises."""
    limits.take_all_allowed()  # First, or a low limit would look like a broken sandbox.
    box = Sandbox() if kind == "none" else _first_that_works(kind, scratch)
    box.caveat = f"{box.caveat} {limits.caveat()}".strip()
    return box


def _first_that_works(kind: str, scratch: Path) -> Sandbox:
    candidates = {"auto": ["bubblewrap", "user"], OWN_CODE: ["bubblewrap", "guards"]}
    command = _compiler_trial() if kind == OWN_CODE else ["/bin/true"]
    reasons = []
    for name in candidates.get(kind, [kind]):
        try:
            box = _tried(name, scratch, command)
        except GraderError as error:
            reasons.append(str(error))
            continue
        if name == "guards":
            box.caveat = _caveat(writing_is_limited=kernel.can_limit_writing())
        try:
            box.close_off(ROOT)
        except GraderError:
            box.close()
            raise
        return box
    if kind == OWN_CODE:
        box = Sandbox()
        box.caveat = _caveat(writing_is_limited=False)
        return box
    raise GraderError(
        f"there is no sandbox to run a submission in ({'; '.join(reasons)}). Install bubblewrap and"
        " allow user namespaces or, for code that you trust, pass --isolation none"
    )


def _caveat(writing_is_limited: bool) -> str:
    verbs = "read" if writing_is_limited else "read or write"
    return (
        f"No full sandbox works here. In the instructor's, your code cannot {verbs} files outside"
        " the job's folder."
    )
