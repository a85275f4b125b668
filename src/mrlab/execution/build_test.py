"""Tiny submissions with a main function of their own, whose exit status shows what was built."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from mrlab.base.causes import Cause, Failure
from mrlab.base.paths import BUILD, ROOT
from mrlab.execution import submission
from mrlab.execution.build import Builder
from mrlab.execution.cache import Cache
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Sandbox

MAIN = "int value();\nint main() { return value(); }\n"


class Student(Sandbox):
    """Has a folder. Acts as the sandbox too, to see which files are compiled."""

    def __init__(self, folder):
        self.folder = folder
        self.compiled = []

    def wrap(self, command, access):
        if "-c" in command:
            self.compiled.append(command[command.index("-c") + 1].removeprefix("mr/"))
        return super().wrap(command, access)

    def build(self, files):
        """Writes those files, builds the folder with a new Builder, and runs the program."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.compiled.clear()
        self.program = self.folder.with_suffix(".program")

        async def build():
            work = submission.load(self.folder)
            with tempfile.TemporaryDirectory() as scratch, Launcher(self) as launcher:
                builder = Builder(launcher, self, Path(scratch))
                shutil.copy(await builder.program(work, "checkpoints"), self.program)
                self.warnings = await builder.warnings(work)

        asyncio.run(build())
        return subprocess.run([self.program]).returncode


@pytest.fixture
def ada(tmp_path):
    return Student(Path(tempfile.mkdtemp(dir=tmp_path)))


@pytest.mark.parametrize("name", ["part.cc", "part.cpp", "odd $ #1: é/part.hpp"])
def test_a_change_to_an_included_file_is_built_and_nothing_else_is(ada, name):
    files = {"main.cc": MAIN, "user.cc": f'#include "{name}"\n'}
    assert ada.build({**files, name: "int value() { return 1; }"}) == 1
    assert ada.build({name: "int value() { return 2; }"}) == 2
    assert "main.cc" not in ada.compiled
    assert ada.build({}) == 2
    assert ada.compiled == []


def test_an_included_source_need_not_compile_alone(ada):
    assert (
        ada.build({"main.cc": 'int main() {\n#include "body.cc"\n}', "body.cc": "return 3;"}) == 3
    )


def test_a_new_file_that_hides_a_header_is_seen(ada):
    source = '#include "value.h"\nint main() { return VALUE; }'
    assert ada.build({"a.cc": "", "sub/main.cc": source, "value.h": "#define VALUE 1"}) == 1
    assert ada.build({"sub/value.h": "#define VALUE 2"}) == 2


def test_a_change_to_a_file_that_only_the_assembler_reads_is_seen(ada):
    source = r"""asm(".data\n byte: .incbin \"mr/byte.inc\"\n .text");
    extern "C" char byte;
    int main() { return byte; }"""
    assert ada.build({"main.cc": source, "byte.inc": "A"}) == ord("A")
    assert ada.build({"byte.inc": "B"}) == ord("B")


def test_a_change_to_a_header_outside_the_submission_is_seen(ada, tmp_path):
    header = tmp_path / "library.h"
    header.write_text("#define VALUE 1")
    assert ada.build({"main.cc": f'#include "{header}"\nint main() {{ return VALUE; }}'}) == 1
    header.write_text("#define VALUE 22")
    assert ada.build({}) == 22


def test_students_share_nothing(ada, tmp_path):
    files = {"main.cc": MAIN, "value.cpp": "int value() { return 4; }"}
    bo = Student(Path(tempfile.mkdtemp(dir=tmp_path)))
    assert ada.build(files) == bo.build(files) == 4
    assert sorted(bo.compiled) == sorted(files)


@pytest.mark.parametrize("stray", ["int main() { return 9; }", "not C++"])
def test_a_stray_cpp_file_does_not_spoil_a_whole_program(ada, stray):
    assert ada.build({"a.cc": "int main() { return 5; }", "main.cpp": stray}) == 5
    assert "main.cpp is left out" in ada.warnings


def test_an_error_in_a_needed_cpp_file_is_the_one_shown(ada):
    with pytest.raises(Failure) as raised:
        ada.build({"main.cc": MAIN, "value.cpp": "int value() { return typo; }"})
    assert raised.value.cause is Cause.COMPILE_ERROR
    assert f"{ada.folder.name}/value.cpp:1:" in raised.value.excerpt


def test_warnings_and_line_numbers_name_the_students_file_even_from_the_cache(ada):
    for files in ({"main.cc": "int main() {}\nint forgets(int a) { return 1; }"}, {}):
        ada.build(files)
        assert f"{ada.folder.name}/main.cc:2:" in ada.warnings
        assert "-Wunused-parameter" in ada.warnings
        symbols = subprocess.check_output(["nm", "--line-numbers", ada.program], text=True)
        assert f"{ada.folder}/main.cc:2" in symbols


def test_a_missing_return_is_an_error_but_not_after_a_switch_with_every_case(ada):
    whole = "enum class E { a };\nint f(E e) { switch (e) { case E::a: return 4; } }\n"
    assert ada.build({"main.cc": whole + "int main() { return f(E::a); }"}) == 4
    with pytest.raises(Failure) as raised:
        ada.build({"main.cc": "int main() {}\nint forgets(int a) { if (a) return 1; }"})
    assert re.search(r"main.cc:2:\d+: error: control reaches end", raised.value.excerpt)


def test_the_precompiled_header_breaks_no_code_and_mends_none(ada):
    guard = '#ifdef MSGPACK_DEFINE_MAP\n#error "too early"\n#endif\n#include "kit/rpc.h"\n'
    assert ada.build({"main.cc": f"{guard}int main() {{ return 6; }}"}) == 6
    with pytest.raises(Failure):
        ada.build({"main.cc": "std::string forgot_the_include;\nint main() {}"})


def test_the_cache_drops_what_was_used_longest_ago(tmp_path):
    cache = Cache(tmp_path, most_bytes=30_000)
    for age, key in enumerate("abc"):
        cache.put(key, bytes(10_000))
        os.utime(tmp_path / key, (age, age))
    assert cache.get("a")
    cache.put("d", bytes(10_000))
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c", "d"]


@pytest.mark.slow
def test_make_and_the_grader_take_the_same_files_and_headers(tmp_path, reference_with, grade):
    subprocess.run(["ninja", "-C", BUILD, "grader_plain"], check=True, capture_output=True)

    def make():
        module = [ROOT / "main/run-python", "mrlab.execution.for_make"]
        return subprocess.run([*module, BUILD, folder, tmp_path / "bin"], capture_output=True)

    folder = reference_with("#include <names.hpp>\nint used = named();\n")
    (folder / "names.hpp").write_text("int named();\n")
    (folder / "names.cpp").write_text("int named() { int unused; return 0; }\n")
    (folder / "mine_test.cpp").write_text("not C++")
    assert b"names.cpp:1:19: warning" in make().stderr
    assert (tmp_path / "bin/mrworker").exists()
    assert grade("--submission", folder, "wc").returncode == 0

    (folder / "extra.cc").write_text('#include "runtime/plugin.h"\n')
    assert b"runtime/plugin.h" in make().stderr
    assert grade("--submission", folder, "wc").tests["wc"]["cause"] == "compile-error"
