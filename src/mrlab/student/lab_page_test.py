"""Runs every command of docs/lab.md, in order, in a copy of the lab that has no solutions.

A C++ sample that starts with "// PATH" is saved there, and is used by the commands after it. Any
other is compiled. The reference is laid in where the handout says that the student's code works.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest

from mrlab.base.paths import REFERENCE, ROOT

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs" / "lab.md").read_text()
SOLVED_FROM = PAGE.index("## Running it")
EXPECTED_TO_FAIL = re.compile(r"^(.*?) +# fails.*$", re.MULTILINE)


def run_in(lab, script):
    script = EXPECTED_TO_FAIL.sub(r"if \1; then exit 99; fi", script)
    log = lab.parent / "log"
    with log.open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-ec", script],
            cwd=lab,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert shell.wait(600) == 0, f"{script}\n{log.read_text()[-3000:]}"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def test_the_handouts_commands_and_samples(tmp_path):
    lab = tmp_path / "my lab"
    shutil.copytree(
        ROOT,
        lab,
        ignore=shutil.ignore_patterns("build", "solutions", ".git", "compile_commands.json"),
    )
    blocks = list(re.finditer(r"^```(sh|cpp)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
    assert len(blocks) >= 8
    solved = False
    for block in blocks:
        if block.start() > SOLVED_FROM and not solved:
            shutil.copytree(
                REFERENCE, lab / "src" / "mr", dirs_exist_ok=True, copy_function=shutil.copy
            )
            solved = True
        language, text = block.groups()
        if language == "sh":
            run_in(lab, text)
        elif path := re.match(r"// (\S+\.cc)\n", text):
            (lab / path[1]).write_text(text)
        else:
            (lab / "sample.cc").write_text(text)
            run_in(
                lab,
                "${CXX:-c++} -std=c++20 -fsyntax-only -Werror -DMSGPACK_NO_BOOST -Isrc sample.cc",
            )
    longest = "".join(file.read_text() for file in (lab / "build" / "try").glob("mr-out-*"))
    assert re.search(r"^m \w{8,}$", longest, re.MULTILINE)  # From the handout's own app.
