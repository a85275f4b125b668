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
from collections import Counter

import pytest

from mrlab.base.paths import REFERENCE, ROOT
from mrlab.harness.workloads import ihash
from mrlab.student import stages
from mrlab.student.stages import ladder

PAGE = (ROOT / "docs" / "lab.md").read_text()
SOLVED_FROM = PAGE.index("## Running it")
EXPECTED_TO_FAIL = re.compile(r"^(.*?) +# fails.*$", re.MULTILINE)


def run_in(lab, script):
    script = EXPECTED_TO_FAIL.sub(r"if \1; then exit 99; fi", script)
    script = script.replace("--explore 60", "--explore 1 --seed 1").replace(
        "-text big", "-text big --megabytes 1"
    )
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


def test_the_worked_example_is_true():
    inputs = re.findall(r"^\| map \d \| `\w.txt`: `(.*)` \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(inputs) == 2

    def pairs(words):
        return " ".join(f"({word}, 1)" for word in words)

    for number, (text, emitted) in enumerate(inputs):
        assert emitted == pairs(text.split())
        parts = [pairs(w for w in text.split() if ihash(w.encode()) % 2 == x) for x in (0, 1)]
        assert f"| map {number} | {parts[0]} | {parts[1]} |" in PAGE
    for word, count in Counter(word for text, _ in inputs for word in text.split()).items():
        x, values = ihash(word.encode()) % 2, ", ".join("1" * count)
        assert f"| reduce {x} | {word} | {values} | `{word} {count}` | `mr-out-{x}` |" in PAGE


def test_each_checkpoint_has_a_section_and_each_rule_a_reason():
    sections = re.findall(r"^### (\d+)\. (.*)", PAGE, re.MULTILINE)
    steps = [*stages.STAGES, *ladder.RUNGS]
    assert [(int(n), title.lower()) for n, title in sections] == [
        (s.number, s.title) for s in steps
    ]
    reasons = "".join(re.findall(r"^- \*\*(.*?)\*\*", PAGE, re.MULTILINE))
    assert {int(n) for n in re.findall(r"\(rule (\d+)\)", reasons)} == set(range(1, 14))


@pytest.mark.slow
def test_the_samples_of_the_cpp_page_compile(tmp_path):
    samples = re.findall(r"(?ms)^```cpp\n(.*?)^```", (ROOT / "docs" / "cpp.md").read_text())
    assert samples
    (tmp_path / "all.cc").write_text("".join(samples))
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT / 'src'}"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, tmp_path / "all.cc"], check=True)


@pytest.mark.slow
def test_the_handouts_commands_and_samples(tmp_path):
    lab = tmp_path / "my lab"
    shutil.copytree(
        ROOT,
        lab,
        ignore=shutil.ignore_patterns("build", "solutions", ".git", "compile_commands.json"),
    )
    (lab / "rubric.toml").write_text('off = ["sanitizers"]\n')  # Their builds take a minute.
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
