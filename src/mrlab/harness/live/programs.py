"""Starts a job's coordinator and workers: their command lines, environments and access to files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.paths import PROBE, TSAN_SUPPRESSIONS
from mrlab.execution.build import Programs
from mrlab.execution.launcher import Launcher, Process
from mrlab.execution.sandbox import Access, temporary_folder
from mrlab.execution.toolchain import toolchain_environment
from mrlab.harness import limits
from mrlab.harness.world import Role

Word = str | Path  # A Path is a file of ours that the process may read.


@dataclass(frozen=True)
class Starter:
    launcher: Launcher
    programs: Programs
    home: Path  # An empty folder, for the job's sockets and files.
    sanitized: bool = False
    own_folder: Path | None = (
        None  # The user's. A job there keeps its environment, and has no limit.
    )

    @property
    def folder(self) -> Path:
        return self.own_folder or self.home / "job"

    @property
    def socket(self) -> Path:
        return self.home / "coordinator" / "socket"

    def coordinator(self, role: Role, number: int) -> Process:
        command: list[Word] = [self.programs.coordinator, "--endpoint", f"ipc://{self.socket}"]
        command += ["--reducers", str(role.reducers), "--task-timeout", f"{role.timeout:g}"]
        return self._launch([*command, "--", *role.files], {}, number)

    def worker(self, role: Role, number: int, relay: Path, probe: Path, token: str) -> Process:
        settings: dict[str, Word] = {
            "MRLAB_PROBE": str(probe),
            "MRLAB_TOKEN": token,
            "MRLAB_REDUCERS": str(role.reducers),
            "MRLAB_APP": role.app or "",
        }
        if "MR_SEED" in os.environ:  # With one seed, crash.so would kill every worker alike.
            settings["MR_SEED"] = f"{os.environ['MR_SEED']}/{number}"
        if not self.sanitized and not self.own_folder:  # A sanitizer must be the first library.
            link = self.home / PROBE.name  # LD_PRELOAD cannot take a path with a space.
            if not link.is_symlink():
                link.symlink_to(self.launcher.sandbox.expose(PROBE))
            settings["LD_PRELOAD"] = str(link)
        command: list[Word] = [self.programs.worker, "--endpoint", f"ipc://{relay}"]
        return self._launch(
            [*command, "--rpc-timeout", f"{role.timeout:g}", PROBE], settings, number
        )

    def _launch(self, command: list[Word], settings: Mapping[str, Word], number: int) -> Process:
        readable = [self.home]

        def shown(word: Word) -> str:
            if isinstance(word, str):
                return word
            readable.append(self.launcher.sandbox.expose(word))
            return str(readable[-1])

        environment = {name: shown(value) for name, value in settings.items()}
        if not self.own_folder:
            environment |= toolchain_environment() | {"MR_IN_PLACE": "1", "HOME": str(self.folder)}
            environment["TMPDIR"] = str(temporary_folder(self.folder))
        else:
            environment["MRLAB_STACKS"] = "1"  # See grading/stacks.py.
        if self.sanitized:
            environment |= limits.SANITIZER_OPTIONS
            environment["TSAN_OPTIONS"] += f':suppressions="{shown(TSAN_SUPPRESSIONS)}"'
        words = [shown(word) for word in command]
        writable = [self.folder, self.socket.parent]
        access = Access(writable, readable, environment, number, inherits=bool(self.own_folder))
        return self.launcher.start(
            words, access, {} if self.own_folder else {"fsize": limits.MOST_DISK}
        )
