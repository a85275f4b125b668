"""Checks the toolchain, the packages and the file system, and says how to fix each problem."""

import argparse
import asyncio
import fcntl
import os
import re
import shutil
import socket
import stat
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from mrlab.base import machine
from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, ROOT
from mrlab.execution import limits, sandbox
from mrlab.harness.live.inotify import FolderWatcher
from mrlab.report.console import say

COMPILER = os.environ.get("CXX", "c++")
NEEDS_CPP20 = "#include <latch>\n#include <span>\nint main() { std::latch(0).wait(); }\n"

# Each check returns a problem and its cure, or nothing.
Finding = tuple[str, str] | None


def _run(*command: str | Path, text: str = "") -> tuple[bool, str]:
    try:
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    except OSError as error:
        return False, f"{command[0]}: {error.strerror}"
    return done.returncode == 0, (done.stdout + done.stderr).strip()


def _builds_and_runs(*flags: str) -> bool:
    with tempfile.TemporaryDirectory(dir=BUILD if BUILD.is_dir() else ROOT) as folder:
        program = Path(folder) / "trial"
        command = [COMPILER, "-std=c++20", "-pthread", *flags, "-x", "c++", "-", "-o"]
        if not _run(*command, program, text=NEEDS_CPP20)[0]:
            return False
        # A sanitizer that cannot start may print for ever.
        quiet = subprocess.DEVNULL
        try:
            return subprocess.call(program, stdout=quiet, stderr=quiet, timeout=10) == 0
        except (OSError, subprocess.TimeoutExpired):
            return False


def packages() -> Finding:
    ok, said = _run("bash", ROOT / ".ci" / "install-packages", "--check", "lab")
    cure = "Run `make setup`. Without root, use environment.yml (see docs/lab.md)."
    return None if ok else (said.splitlines()[0], cure)


def compiler() -> Finding:
    if _builds_and_runs():
        return None
    problem = f"{COMPILER} cannot build and run a C++20 program in this checkout."
    return problem, "Set CXX to g++ 11 or newer, and keep the lab off any disk mounted with noexec."


def cmake() -> Finding:
    version = re.search(r"version (\d+)\.(\d+)", _run("cmake", "--version")[1])
    if version and (int(version[1]), int(version[2])) >= (3, 22):
        return None
    return "CMake 3.22 or newer is not on the path.", "Run `make setup`, or use environment.yml."


def host_limits() -> Finding:
    try:
        limits.take_all_allowed()
    except GraderError as error:
        return f"{error}.", "`ulimit -a` shows the limits. An administrator can raise them."
    return None


def sanitizers() -> Finding:
    machine.stop_randomising_addresses()  # As the grader does.
    broken = [
        name
        for name in ("address,undefined", "thread")
        if not _builds_and_runs(f"-fsanitize={name}")
    ]
    if not broken:
        return None
    return (
        f"-fsanitize={' and '.join(broken)} does not work here, so the grader will skip that test.",
        "Install your compiler's sanitizer libraries, or try `sysctl vm.mmap_rnd_bits=28`.",
    )


def scripts() -> Finding:
    for script in (
        ROOT / "test-mr.sh",
        ROOT / "main" / "find-python",
        ROOT / ".ci" / "install-packages",
    ):
        if b"\r\n" in script.read_bytes():
            return (
                f"{script.name} has Windows line endings.",
                "Clone the lab again from inside Linux.",
            )
        if not os.access(script, os.X_OK):
            return (
                f"{script.name} is not executable.",
                "chmod +x test-mr.sh main/mrlab main/find-python .ci/*",
            )
    return None


def build_folder() -> Finding:
    cache = BUILD / "CMakeCache.txt"
    made_for = (
        re.search(r"CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", cache.read_text())
        if cache.exists()
        else None
    )
    if made_for and Path(made_for[1]).resolve() != ROOT:
        return f"build/ was made when the lab was in {made_for[1]}.", "Run `make clean`."
    return None


def file_system() -> Finding:
    cure = "Move the lab to a Linux disk of your own: under WSL, to ~ and not /mnt/c."
    try:
        with tempfile.TemporaryDirectory(dir=ROOT) as folder, Path(folder, "a").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            Path(folder, "b").symlink_to("a")
            Path(folder, "a").replace(Path(folder, "b"))
    except OSError as error:
        return f"Locking, linking or renaming a file in {ROOT} fails: {error.strerror}.", cure
    return None


def free_space() -> Finding:
    for folder in (ROOT, Path("/tmp")):
        if (free := shutil.disk_usage(folder).free >> 20) < 500:
            return f"{folder} has only {free} MiB free.", "Make room for 500 MiB."
    return None


def sockets() -> Finding:
    own = Path(f"/tmp/mrlab-{os.geteuid()}")
    if os.path.lexists(own) and (own.lstat().st_uid, own.lstat().st_mode) != (
        os.geteuid(),
        stat.S_IFDIR | 0o700,
    ):
        return f"{own} is not a private folder of yours.", "Remove it, or pass --endpoint."
    try:
        with (
            tempfile.TemporaryDirectory(dir="/tmp") as folder,
            socket.socket(socket.AF_UNIX) as trial,
        ):
            trial.bind(f"{folder}/socket")
    except OSError as error:
        return (
            f"A socket cannot be made in /tmp: {error.strerror}.",
            "Make /tmp a writable, local folder.",
        )
    return None


def folder_watching() -> Finding:
    try:
        FolderWatcher().close()
    except GraderError as error:
        return str(error), "Close some editors, or raise fs.inotify.max_user_instances."
    return None


CHECKS: list[Callable[[], Finding]] = [
    file_system, scripts, free_space, host_limits, packages, cmake, compiler, sanitizers,
    build_folder, sockets, folder_watching,
]  # fmt: skip


def add_arguments(_parser: argparse.ArgumentParser) -> None:
    """It has none."""


async def run(_arguments: argparse.Namespace) -> int:
    problems = 0
    for check in CHECKS:
        name = check.__name__.replace("_", " ")
        try:
            finding = check()
        except OSError as error:
            finding = str(error), "Fix the problems above, and try again."
        if finding:
            problems += 1
            say(f"PROBLEM  {name}: {finding[0]}", "red")
            say(finding[1], "cyan", indent=9)
        else:
            say(f"ok       {name}", "green")
        await asyncio.sleep(0)  # Lets Ctrl-C in.
    if not problems:
        with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
            caveat = sandbox.choose(sandbox.OWN_CODE, Path(scratch)).caveat
        say(f"note     sandbox: {caveat}" if caveat else "ok       sandbox", "green")
    return 1 if problems else 0
