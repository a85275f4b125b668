"""A view or a pointer in a message is a short compile error that names the line."""

import os
import subprocess
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2]
MESSAGE = """#include "kit/rpc.h"
template <class T> concept Refused = kit::detail::HasMessageView<T>;
static_assert(Refused<std::string_view> && Refused<const std::span<const char>>);
static_assert(Refused<std::map<int, std::vector<std::optional<std::string_view>>>>);
static_assert(Refused<std::array<int*, 2>> && Refused<const std::string_view[2]>);
static_assert(Refused<msgpack::object> && Refused<std::pair<int, msgpack::type::raw_ref>>);
static_assert(!Refused<std::map<std::string, std::unique_ptr<int>>> && !Refused<const char[4]>);
struct Inner { int id = 0; const char* file = ""; MSGPACK_DEFINE_MAP(id, file); };
struct Outer { std::vector<Inner> all; MSGPACK_DEFINE_MAP(all); };
struct Ask { static constexpr std::string_view method = "Ask"; using Reply = Outer; };
auto ask(kit::RpcClient& client) { return client.call(Ask{}); }
"""


def test_a_pointer_deep_in_a_reply_gives_one_short_error():
    flags = ["-std=c++20", "-DMSGPACK_NO_BOOST", f"-I{SOURCES}", "-fsyntax-only", "-xc++", "-"]
    command = [os.environ.get("CXX", "c++"), *flags]
    said = subprocess.run(command, input=MESSAGE, capture_output=True, text=True).stderr
    assert said.count("error:") == 1, said
    assert "must own its data: use std::string" in said
    assert "<stdin>:8:" in said
    assert len(said.splitlines()) < 20
