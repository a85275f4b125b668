"""The build in other checkouts: those with odd paths, and those without the optional folders."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
OPTIONAL = shutil.ignore_patterns(
    "phoenix", "mrphoenix.cc", "bench", "packaging", "instructor", "testing", "*_test.*",
    "*_fuzz.cc", "__pycache__",
)  # fmt: skip


def bare_copy(folder):
    for name in ("main", "mrapps", "src", ".ci"):
        shutil.copytree(ROOT / name, folder / name, ignore=OPTIONAL)
    for name in ("Makefile", "CMakeLists.txt", "test-mr.sh"):
        shutil.copy(ROOT / name, folder)
    return folder


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("character", "#$;'&\"\\|<>*?^`[]\t")
def test_a_path_that_cannot_work_is_named_in_one_line(tmp_path, character):
    lab = tmp_path / f"a{character}b"
    (lab / "main").mkdir(parents=True)
    shutil.copy(ROOT / "Makefile", lab)
    shutil.copy(ROOT / "main/check-path", lab / "main")
    done = run(lab, "make", "--silent")
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("make")]
    assert done.returncode != 0
    assert "cannot build in a path" in line
    assert str(lab) in line


def test_the_grader_says_so_too(tmp_path):
    done = run(bare_copy(tmp_path / "o'neil"), "./test-mr.sh", "wc")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "a path that has ' in it" in line


def test_cmake_and_make_need_no_optional_folder(tmp_path):
    lab = bare_copy(tmp_path / "lab [1]")
    (lab / "src/mr/odd;name[.cc").touch()
    assert run(lab, "make", "build/build.ninja").returncode == 0
    planned = run(lab, "ninja", "-C", "build", "-t", "commands", "all", "grader_asan")
    assert "mrapps/wc.so" in planned.stdout
    planned = run(lab, "ninja", "-C", "build", "-t", "commands", "link_checkpoints_plain").stdout
    assert "kit_rpc" in planned
    assert "command_line.cc" not in planned  # A program waits only for its own parts.
    assert "wc.so" not in planned
    targets = [line.split()[1] for line in run(lab, "make", "help").stdout.splitlines()]
    assert targets == ["all", "setup", "checkpoints", "unit-tests", "help", "clean"]


@pytest.mark.slow
def test_an_odd_path_builds_once(tmp_path):
    lab = bare_copy(tmp_path / "lab [1] x=y (é) 5%, a:b {c} @!~+")
    assert "stubs left" in run(lab, "./test-mr.sh", "wc").stdout
    built = run(lab, "make")
    assert built.returncode == 0, built.stdout + built.stderr
    patterns = ("bin/*", "**/*.dir/**/*.o", "grader/*.gch", "grader/*.command")
    products = [file for pattern in patterns for file in (lab / "build").glob(pattern)]
    times = [file.stat().st_mtime_ns for file in products]
    assert run(lab, "make").returncode == 0
    assert [file.stat().st_mtime_ns for file in products] == times
