"""The first job in docs/phoenix.md works, and the usual mistakes in a job are caught by name."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "phoenix.md").read_text()
FIRST_JOB = re.search(r"```cpp\n(.*?)```", PAGE, re.DOTALL)[1]
COMPILE = re.search(r"^(c\+\+ .*?[^\\])$", PAGE, re.DOTALL | re.MULTILINE)[1].replace("\\\n", "")


def compile_job(tmp_path, source, *flags):
    (tmp_path / "job.cc").write_text(source)
    command = [str(tmp_path / w) if w in ("job", "job.cc") else w for w in shlex.split(COMPILE)]
    command[0] = os.environ.get("CXX", command[0])
    return subprocess.run([*command, *flags], cwd=ROOT, capture_output=True, text=True)


def test_the_first_job(tmp_path):
    assert len(FIRST_JOB.splitlines()) <= 20
    built = compile_job(tmp_path, FIRST_JOB, "-O0")
    assert built.returncode == 0, built.stderr
    (tmp_path / "in").write_text("b a\nb")
    assert subprocess.check_output([tmp_path / "job", tmp_path / "in"], text=True) == "a 1\nb 2\n"


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("combine(Value& total", "combine(Value total", "void combine(Value& total"),
        ("Key = std::string", "Key = std::string_view", "must own their data"),
        ("void map", "void mop", "Maps"),
    ],
)
def test_a_mistake_does_not_compile(tmp_path, right, wrong, said):
    built = compile_job(tmp_path, FIRST_JOB.replace(right, wrong), "-fsyntax-only")
    assert built.returncode != 0
    assert said in built.stderr
    assert built.stderr.count("error:") == 1
