"""The sandboxes for hosts without user namespaces."""

import contextlib
import os
import pwd
import resource
import shlex
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.execution import limits
from mrlab.execution.sandbox import folders, kernel
from mrlab.execution.sandbox.base import EMPTY_ENVIRONMENT, Access, Command, Launch, Sandbox

SHARED_MEMORY = Path("/dev/shm")


class Guards(Sandbox):
    """Forbids the network and, where Linux can, writing elsewhere. It hides no file.

    So it shows a student what a sandbox would forbid, but it is not enough for a stranger's code.
    """

    name = "guards"

    def __init__(self) -> None:
        kernel.prepare()

    def wrap(self, command: Command, access: Access) -> Launch:
        limit_writing = kernel.can_limit_writing()

        def before() -> None:
            if limit_writing:
                kernel.write_only_in(access.write)
            kernel.close_network()

        return Launch(super().wrap(command, access).command, before)


class SeparateUser(Guards):
    """Runs each process as a user who exists only for this run. It needs root."""

    name = "user"

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        taken = {user.pw_uid for user in pwd.getpwall()}
        self._id = next(n for n in range(20_000 + os.getpid() % 40_000, 1 << 31) if n not in taken)
        self._scratch = scratch
        self._copies: dict[Path, Path] = {}
        self._closed = contextlib.ExitStack()
        self._become = [
            shutil.which("setpriv") or "setpriv",
            *(f"--reuid={self._id}", f"--regid={self._id}"),
            *(f"--groups={folders.CONFINED_GROUP}", "--no-new-privs"),
            "--pdeathsig=KILL",  # A change of user clears the launcher's own.
        ]
        self._let_through(scratch)

    def close_off(self, folder: Path) -> None:
        self._closed.enter_context(folders.closed(folder))
        look = ["/bin/sh", "-c", '[ -r "$0" ] || [ -x "$0" ]', str(folder.resolve())]
        if subprocess.run([*self._become, *look], capture_output=True, check=False).returncode == 0:
            raise GraderError(
                f"a submission could read {folder}, since no access control list can close it."
                f" Close it yourself: chmod o-rwx {shlex.quote(str(folder))}"
            )

    def close(self) -> None:
        self._closed.close()

    def _let_through(self, folder: Path) -> None:
        """Lets our user reach what is inside a temporary folder of the grader's own."""
        found = folder.stat()
        if found.st_uid == 0 and found.st_gid != self._id and not found.st_mode & stat.S_IXOTH:
            os.chown(folder, 0, self._id)
            folder.chmod(0o710)

    def expose(self, file: Path) -> Path:
        if file not in self._copies:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            copy = folder / file.name
            shutil.copyfile(file, copy)
            for path in (folder, copy):
                path.chmod(0o755)
            self._copies[file] = copy
        return self._copies[file]

    def wrap(self, command: Command, access: Access) -> Launch:
        for folder in access.write:
            if folder.lstat().st_uid != self._id:  # Only once: after that, its contents are theirs.
                for path in [*folder.rglob("*"), folder]:
                    os.chown(path, self._id, self._id, follow_symlinks=False)
                for parent in folder.parents:
                    if {self._scratch, SHARED_MEMORY} & set(parent.parents):
                        self._let_through(parent)
        guarded = super().wrap(command, access)
        most = limits.within_ours(resource.RLIMIT_NPROC, 8192)
        bound = [shutil.which("prlimit") or "prlimit", f"--nproc={most}"]
        return Launch([*EMPTY_ENVIRONMENT, *bound, *self._become, *guarded.command], guarded.before)
