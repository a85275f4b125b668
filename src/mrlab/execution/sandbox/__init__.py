"""Confines a submission's compiler and programs. docs/instructors.md says what each way stops."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT
from mrlab.execution import limits
from mrlab.execution.sandbox import kernel
from mrlab.execution.sandbox.base import Access, Launch, Sandbox, temporary_folder
from mrlab.execution.sandbox.bubblewrap import Bubblewrap
from mrlab.execution.sandbox.user import Guards, SeparateUser

__all__ = ["KINDS", "OWN_CODE", "Access", "Launch", "Sandbox", "choose", "temporary_folder"]


KINDS = ("auto", "bubblewrap", "user", "none")
OWN_CODE = "own"  # Like "auto", but it takes what guards there are and never refuses.


def _tried(name: str, scratch: Path) -> Sandbox:
    """Returns that sandbox once a program has run in it, or raises."""
    if name == "user" and os.geteuid() != 0:
        raise GraderError("a separate user needs root")
    box = (
        SeparateUser(scratch) if name == "user" else Guards() if name == "guards" else Bubblewrap()
    )
    with contextlib.ExitStack() as stack:
        trial = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
        launch = box.wrap(["/bin/true"], Access([trial]))
        for descriptor in launch.descriptors:
            stack.callback(os.close, descriptor)
        try:
            done = subprocess.run(
                launch.command,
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
    if kind == "none":
        return Sandbox()
    candidates = {"auto": ["bubblewrap", "user"], OWN_CODE: ["bubblewrap", "guards"]}
    reasons = []
    for name in candidates.get(kind, [kind]):
        try:
            box = _tried(name, scratch)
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
