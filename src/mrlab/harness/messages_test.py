import msgpack
import pytest

from mrlab.harness.events import Event, join_frames
from mrlab.harness.messages import Calls, decode, withheld


def test_a_late_reply_belongs_to_its_own_call():
    calls = Calls()
    order = [("request", b"a"), ("request", b"b"), ("reply", b"a"), ("reply", b"b")]
    messages = [Event(0, kind, 1, data=join_frames([envelope, b""])) for kind, envelope in order]
    assert [calls.number(message) for message in messages] == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("payload", "line"),
    [
        (msgpack.packb(["Get", {"id": 2**64 - 1}]), 'Get {"id": 18446744073709551615}'),
        (msgpack.packb([1, "a"]), '[1, "a"]'),
        (b"\xc1hi", "with 3 bytes"),
    ],
)
def test_any_message_can_be_shown(payload, line):
    assert decode(Event(0, "request", 1, data=join_frames([payload])))[0] == line


def test_a_message_that_the_grader_keeps_back_is_known():
    lost, other = Event(0, "reply", 1, waits=True), Event(0, "reply", 2, waits=True)
    assert withheld([lost, other, Event(0, "withhold", 1)]) == {id(lost)}
