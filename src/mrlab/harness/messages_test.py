import msgpack
import pytest

from mrlab.harness.enums import Enums
from mrlab.harness.events import Event, join_frames
from mrlab.harness.messages import Messages, withheld

GET = 'struct Get { static constexpr std::string_view method = "Get"; %s };'


def message(kind, label, body, envelope=b""):
    return Event(0, kind, 1, data=join_frames([envelope, msgpack.packb([label, body])]))


@pytest.mark.parametrize(
    ("before", "members", "shown"),
    [
        ("enum class Kind { a, b };", "Kind kind = Kind::a;", "b"),
        ("enum Kind : int { a = 5, b = 0, /* x, */ c };", "Kind kind{};", "c"),
        ("enum Kind { a, b };", "enum class Kind { c, d }; Kind kind = {};", "d"),
        ("namespace n { enum Kind { a, b }; }", "public: std::optional<n::Kind> kind;", "b"),
        ("enum Kind { a, b }; using Sort = Kind;", "Sort kind;", "b"),
        # In each of these, a name could be wrong.
        ("enum Kind { a, b };", "int kind;", "1"),
        ("enum Kind { a, b };", "using Kind = int; Kind kind;", "1"),
        ("enum Kind { a = 1 << 2, b };", "Kind kind;", "1"),
        ("enum Kind { a = 010, b };", "Kind kind;", "1"),
        ("enum Kind { a,\n#if 0\nb,\n#endif\nc };", "Kind kind;", "1"),
        ("#define MORE x, y\nenum Kind { MORE, b };", "Kind kind;", "1"),
        ("#if X\nenum Kind { a, b };\n#else\nenum Kind { b, a };\n#endif\n", "Kind kind;", "1"),
        ("enum Kind { a, b };", 'Kind kind; int n; M(MSGPACK_NVP("kind", n));', "1"),
    ],
)
def test_an_enum_is_named_only_if_its_type_is_sure(before, members, shown):
    messages = Messages(Enums([(before + GET % members).encode()]))
    assert messages.read(message("request", "Get", {"kind": 1}))[1] == f'Get {{"kind": {shown}}}'


def test_a_late_reply_belongs_to_its_own_call_and_has_that_type():
    source = (
        "enum Kind { a, b }; struct Out { std::vector<Kind> all; };" + GET % "using Reply = Out;"
    )
    messages = Messages(Enums([source.encode()]))
    first = messages.read(message("request", "Get", {}, b"1"))[0]
    second = messages.read(message("request", "Other", {}, b"2"))[0]
    body = {"all": [1, 0, 7]}
    assert first != second
    assert messages.read(message("reply", "ok", body, b"1"))[:2] == (first, 'ok {"all": [b, a, 7]}')
    assert messages.read(message("reply", "ok", body, b"2"))[:2] == (
        second,
        'ok {"all": [1, 0, 7]}',
    )


def test_what_is_not_msgpack_is_shown_as_bytes():
    event = Event(0, "request", 1, data=join_frames([b"\xc1hi"]))
    assert Messages(Enums()).read(event)[1:] == ("with 3 bytes", '"\\xc1hi"')


def test_a_message_that_the_grader_keeps_back_is_known():
    lost, other = Event(0, "reply", 1, waits=True), Event(0, "reply", 2, waits=True)
    assert withheld([lost, other, Event(0, "withhold", 1)]) == {id(lost)}
