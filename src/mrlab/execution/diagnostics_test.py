"""What the compiler says is cut down to the student's line, and to what they must write."""

import os
import re
import subprocess

import pytest

from mrlab.base.paths import KIT
from mrlab.execution import diagnostics
from mrlab.execution.submission import Submission

MESSAGES = """#include "kit/rpc.h"
struct Short { int a = 0, b = 0; MSGPACK_DEFINE_MAP(a); };
struct Unsendable { std::chrono::seconds wait{}; };
struct View { std::string_view file; };
struct NoName { using Reply = kit::NoReply; };
struct NoReply { static constexpr std::string_view method = "A"; };
struct Ask : NoName, NoReply {};
auto a = kit::encode(Unsendable{});
auto b = kit::encode(View{});
auto c(kit::RpcClient& client) { return client.call(NoName{}); }
auto d(kit::RpcClient& client) { return client.call(NoReply{}); }
void e(kit::RpcServer& server) { server.handle<Ask>([](const Ask&) {}); }
"""
COUNTER = """struct Name { Name(); };
struct Counter {
  Counter() { set_later = 0; }
  int unset;
  int set_later;
  int given = 0;
  Name name;
};
"""


def compile_as_own(folder, source):
    (folder / "mr").mkdir()
    (folder / "mr/a.cc").write_text(source)
    flags = ["-std=c++20", "-Wall", "-Weffc++", "-Werror=return-type", "-DMSGPACK_NO_BOOST"]
    command = [os.environ.get("CXX", "c++"), *flags, f"-I{KIT.parent}", "-c", "mr/a.cc"]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
    return said, Submission("work", {"a.cc": source.encode()})


def test_each_misuse_of_a_message_says_what_to_write(tmp_path, monkeypatch):
    monkeypatch.setattr(diagnostics, "MOST_ERRORS", 9)
    said, work = compile_as_own(tmp_path, MESSAGES)
    shown = diagnostics.warnings(said, work) + "\n" + diagnostics.errors(said, work)
    for line, cure in {
        2: "Delete the MSGPACK_DEFINE_MAP line",
        8: "cannot hold this type: use a number",
        9: "use std::string",
        10: "add `static constexpr std::string_view method",
        11: "add `using Reply",
        12: "return kit::NoReply{};",
    }.items():
        assert re.search(rf"(?m)^work/a.cc:{line}:.*{re.escape(cure)}", shown), shown
    assert len(shown.splitlines()) <= 18


def test_only_a_number_that_nothing_sets_gets_a_warning(tmp_path):
    assert diagnostics.warnings(*compile_as_own(tmp_path, COUNTER)).splitlines() == [
        "work/a.cc:4: warning: nothing gives `unset` a first value: write `unset = 0` here",
        "    4 |   int unset;",
    ]


@pytest.mark.parametrize(
    ("body", "forgiven"),
    [
        ("switch (e) { case E::a: { return 1; } case E::b: return 2; }  // }", True),
        ("switch (e) { case E::a: return 1; }", False),
        ("switch (e) { default: break; } if (e == E::a) { return 1; }", False),
    ],
)
def test_a_missing_return_is_forgiven_only_after_a_whole_switch(tmp_path, body, forgiven):
    said, work = compile_as_own(tmp_path, f"enum class E {{ a, b }};\nint f(E e) {{\n{body}\n}}\n")
    assert "work/a.cc:4:1: error: control reaches end" in diagnostics.errors(said, work)
    assert diagnostics.only_ends_after_switch(said, work) is forgiven
