"""Starts a job's coordinator and workers: their command lines, environments and access to files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from mrlab.base.paths import PROBE, TSAN_SUPPRESSIONS
from mrlab.execution.build import Programs
from mrlab.execution.launcher import Process
from mrlab.execution.sandbox import Access, temporary_folder
from mrlab.execution.toolchain import toolchain_environment
from mrlab.harness.watchdog import MOST_DISK

if TYPE_CHECKING:
    from mrlab.harness.job import Job

ASAN_OPTIONS = "detect_leaks=0:detect_stack_use_after_return=1:quarantine_size_mb=32"
TSAN_OPTIONS = "halt_on_error=1:detect_deadlocks=0:report_thread_leaks=0:report_signal_unsafe=0"

Word = str | Path  # A Path is a file of ours that the process may read.


class Starter:
    def __init__(self, job: "Job", programs: Programs, sanitized: bool) -> None:
        self._job = job
        self._programs = programs
        self._sanitized = sanitized
        self._temporary = temporary_folder(job.folder) if job.supervised else None

    def coordinator(self) -> Process:
        job = self._job
        command: list[Word] = [self._programs.coordinator]
        command += ["--endpoint", f"ipc://{job.network.socket}"]
        command += ["--reducers", str(job.workload.reducers)]
        command += ["--task-timeout", f"{job.task_timeout:g}", "--"]
        command += job.workload.arguments or list(job.workload.files)
        return self._launch(command, {}, 0)

    def worker(self, index: int) -> Process:
        job = self._job
        settings: dict[str, Word] = {
            "MRLAB_PROBE": str(job.probe.socket),
            "MRLAB_TOKEN": job.probe.new_token(index),
            "MRLAB_REDUCERS": str(job.workload.reducers),
            "MRLAB_APP": job.workload.app or "",
        }
        if "MR_SEED" in os.environ:  # With one seed, crash.so would kill every worker alike.
            settings["MR_SEED"] = f"{os.environ['MR_SEED']}/{index}"
        if not self._sanitized:  # A sanitizer must be the first library.
            link = job.home / PROBE.name  # LD_PRELOAD cannot take a path with a space.
            if index == 0:
                link.symlink_to(job.host.sandbox.expose(PROBE))
            settings["LD_PRELOAD"] = str(link)
        command: list[Word] = [self._programs.worker]
        command += ["--endpoint", f"ipc://{job.network.open_relay(index)}"]
        command += ["--rpc-timeout", f"{job.rpc_timeout:g}", PROBE]
        return self._launch(command, settings, index + 1)

    def _launch(self, command: list[Word], settings: Mapping[str, Word], index: int) -> Process:
        job = self._job
        readable = [job.home]

        def shown(word: Word) -> str:
            if isinstance(word, str):
                return word
            readable.append(job.host.sandbox.expose(word))
            return str(readable[-1])

        environment = {name: shown(value) for name, value in settings.items()}
        if job.supervised:
            environment |= toolchain_environment()
            environment |= {"HOME": str(job.folder), "TMPDIR": str(self._temporary)}
            environment |= {"MR_IN_PLACE": "1"}
        if self._sanitized:
            environment["ASAN_OPTIONS"] = ASAN_OPTIONS
            environment["UBSAN_OPTIONS"] = "print_stacktrace=1"
            environment["TSAN_OPTIONS"] = (
                f'{TSAN_OPTIONS}:suppressions="{shown(TSAN_SUPPRESSIONS)}"'
            )
        words = [shown(word) for word in command]
        writable = [job.folder, job.network.socket.parent]
        access = Access(writable, readable, environment, index, inherits=not job.supervised)
        return job.host.launcher.start(
            words, access, {"fsize": MOST_DISK} if job.supervised else {}
        )
