"""Confines a submission's compiler and programs. docs/instructors.md says what each way stops."""

import os
import pwd
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT

Command = Sequence[str | Path]
KINDS = ("auto", "bubblewrap", "user", "none")


@dataclass(frozen=True)
class Access:
    """What one process needs. It starts in the first folder that it may write."""

    write: Sequence[Path]
    read: Sequence[Path] = ()
    environment: dict[str, str] = field(default_factory=dict)
    index: int = 0  # Processes that work together must each have their own.
    inherits: bool = False  # Whether it gets our environment too. Never for untrusted code.


class Sandbox:
    """This one confines nothing. It is for one's own code."""

    name = "none"

    def expose(self, file: Path) -> Path:
        """Returns a path at which confined processes can be allowed to read a file of ours."""
        return file

    def wrap(self, command: Command, access: Access) -> Command:
        settings = (f"{name}={value}" for name, value in access.environment.items())
        return ["env", *([] if access.inherits else ["-i"]), *settings, *command]

    def status(self, status: int) -> int:
        """Turns the exit status of a wrapped command into that of the command itself."""
        return status

    def show(self, folder: Path) -> None:
        """Lets confined processes read a folder of libraries, but for what is closed off."""

    def close_off(self, folder: Path) -> None:
        """Sees to it that confined processes cannot read this folder."""


class Bubblewrap(Sandbox):
    """Gives each process namespaces of its own, which hold the system's programs and its Access."""

    name = "bubblewrap"

    # Every new namespace counts its process ids from 1, and a right solution may well name its
    # temporary files by getpid(). So use up a different number of ids in each.
    TAKE_AN_ID = 'n=$0; while [ $n -gt 0 ]; do (:); n=$((n - 1)); done; "$@"; exit'

    def __init__(self) -> None:
        self._options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        self._shown = [Path("/usr"), *_toolchain_prefixes()]
        for path in [*Path("/").glob("lib*"), Path("/bin"), Path("/sbin")]:
            if path.is_symlink():
                self._options += ["--symlink", str(path.readlink()), str(path)]
            else:
                self._shown.append(path)
        for path in [*self._shown, Path("/etc/ld.so.cache"), Path("/etc/alternatives")]:
            self._options += ["--ro-bind-try", str(path), str(path)]
        self._options += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
        self._closed = [ROOT]

    def show(self, folder: Path) -> None:
        if not self._is_shown(folder):
            self._shown.append(folder)
            self._options += ["--ro-bind", str(folder), str(folder)]

    def close_off(self, folder: Path) -> None:
        self._closed.append(folder.resolve())

    def _is_shown(self, path: Path) -> bool:
        return any(path.is_relative_to(shown) for shown in self._shown)

    def wrap(self, command: Command, access: Access) -> Command:
        options = self._options.copy()
        read = [
            path for path in access.read if not self._is_shown(path) or path.is_relative_to(ROOT)
        ]
        hidden = [folder for folder in self._closed if self._is_shown(folder)]
        options += [word for path in hidden for word in ("--tmpfs", str(path))]
        for flag, paths in (("--ro-bind", read), ("--bind", access.write)):
            options += [word for path in paths for word in (flag, str(path), str(path))]
        options += [word for path in [*hidden, "/"] for word in ("--remount-ro", str(path))]
        inner = [
            "/bin/sh",
            "-c",
            self.TAKE_AN_ID,
            str(access.index),
            *super().wrap(command, access),
        ]
        # Emptied first, or the environment of bwrap itself would show in /proc.
        return [
            "env",
            "-i",
            "PATH=/usr/bin:/bin",
            shutil.which("bwrap") or "bwrap",
            *options,
            "--chdir",
            access.write[0],
            "--",
            *inner,
        ]

    def status(self, status: int) -> int:
        return 128 - status if 128 < status < 128 + signal.NSIG else status


class SeparateUser(Sandbox):
    """Runs each process as a user who exists only for this run. It needs root."""

    name = "user"

    def __init__(self, scratch: Path) -> None:
        taken = {user.pw_uid for user in pwd.getpwall()}
        self._id = next(n for n in range(20_000 + os.getpid() % 40_000, 1 << 31) if n not in taken)
        self._scratch = scratch
        self._copies: dict[Path, Path] = {}
        os.chown(scratch, 0, self._id)
        scratch.chmod(0o710)
        self.close_off(ROOT)

    def close_off(self, folder: Path) -> None:
        """For good: other graders may be relying on it by the time that this one ends."""
        mode = stat.S_IMODE(folder.stat().st_mode)
        if mode & stat.S_IRWXO:
            folder.chmod(mode & ~stat.S_IRWXO)

    def expose(self, file: Path) -> Path:
        if file not in self._copies:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            copy = folder / file.name
            shutil.copyfile(file, copy)
            for path in (folder, copy):
                path.chmod(0o755)
            self._copies[file] = copy
        return self._copies[file]

    def wrap(self, command: Command, access: Access) -> Command:
        for folder in access.write:
            if folder.lstat().st_uid != self._id:  # Only once: after that, its contents are theirs.
                for path in [*folder.rglob("*"), folder]:
                    os.chown(path, self._id, self._id, follow_symlinks=False)
        user = [f"--reuid={self._id}", f"--regid={self._id}", "--clear-groups", "--no-new-privs"]
        # A change of user clears the signal that ends a process with its parent.
        return [
            "setpriv",
            *user,
            "--pdeathsig=KILL",
            "prlimit",
            "--nproc=2048",
            *super().wrap(command, access),
        ]


def _toolchain_prefixes() -> Iterable[Path]:
    """A conda environment, say. Never a whole home folder."""
    for prefix in {os.environ.get("CONDA_PREFIX"), sys.prefix}:
        if prefix and (Path(prefix) / "conda-meta").is_dir():
            yield Path(prefix)


def check_started(output: str) -> None:
    """Raises if the first thing that a process printed shows that its sandbox did not start."""
    if output.startswith(("bwrap: ", "setpriv: ", "prlimit: ", "env: ")):
        raise GraderError(f"cannot start a process: {output.splitlines()[0][:300]}")


def choose(kind: str, scratch: Path) -> Sandbox:
    """Returns a sandbox of that kind which has been seen to work here, or raises."""
    if kind == "none":
        return Sandbox()
    trial = scratch / "trial"
    trial.mkdir()
    reasons = []
    for name in ("bubblewrap", "user") if kind == "auto" else (kind,):
        if name == "user" and os.geteuid() != 0:
            reasons.append("a separate user needs root")
            continue
        sandbox = Bubblewrap() if name == "bubblewrap" else SeparateUser(scratch)
        command = sandbox.wrap(["/bin/true"], Access([trial]))
        done = subprocess.run(command, cwd=trial, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            return sandbox
        reasons.append(done.stderr.strip())
    raise GraderError(
        f"there is no sandbox to run a submission in ({'; '.join(reasons)}). Install bubblewrap and"
        " allow user namespaces or, for code that you trust, pass --isolation none"
    )
