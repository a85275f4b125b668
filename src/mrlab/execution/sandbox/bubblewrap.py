"""The best sandbox. It needs user namespaces, and not root."""

import contextlib
import os
import shutil
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT
from mrlab.execution.sandbox import kernel
from mrlab.execution.sandbox.base import EMPTY_ENVIRONMENT, Access, Command, Launch, Sandbox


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
        self._options += ["--proc", "/proc", "--dev", "/dev"]
        self._closed: list[Path] = []

    def show(self, folder: Path) -> None:
        if not self._is_shown(folder):
            self._shown.append(folder)
            self._options += ["--ro-bind", str(folder), str(folder)]

    def close_off(self, folder: Path) -> None:
        self._closed.append(folder.resolve())

    def _is_shown(self, path: Path) -> bool:
        return any(path.is_relative_to(shown) for shown in self._shown)

    def wrap(self, command: Command, access: Access) -> Launch:
        options = self._options.copy()
        read = [
            path for path in access.read if not self._is_shown(path) or path.is_relative_to(ROOT)
        ]
        hidden = [folder for folder in self._closed if self._is_shown(folder)]
        options += [word for path in hidden for word in ("--tmpfs", str(path))]
        for flag, paths in (("--ro-bind", read), ("--bind", access.write)):
            options += [word for path in paths for word in (flag, str(path), str(path))]
        options += [word for path in [*hidden, "/dev", "/"] for word in ("--remount-ro", str(path))]
        options += ["--chdir", str(access.write[0])]
        # Its network is empty already. With the filter, socket() fails as in the other sandboxes.
        filters = []
        with contextlib.suppress(GraderError):
            filters.append(kernel.open_network_filter())
            options += ["--seccomp", str(filters[0])]
        bwrap = [shutil.which("bwrap") or "bwrap", *options, "--"]
        take_an_id = ["/bin/sh", "-c", self.TAKE_AN_ID, str(access.index)]
        inner = super().wrap(command, access).command
        return Launch([*EMPTY_ENVIRONMENT, *bwrap, *take_an_id, *inner], descriptors=filters)

    def status(self, status: int) -> int:
        return 128 - status if 128 < status < 128 + signal.NSIG else status


def _toolchain_prefixes() -> Iterable[Path]:
    """A conda environment, say. Never a whole home folder."""
    for prefix in {os.environ.get("CONDA_PREFIX"), sys.prefix}:
        if prefix and (Path(prefix) / "conda-meta").is_dir():
            yield Path(prefix)
