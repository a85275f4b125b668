"""Each check, on events that are written out by hand."""

import pytest

from mrlab.base.causes import Cause, Failure
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.rules.referee import Referee
from mrlab.harness.rules.terms import Terms
from mrlab.harness.workloads import Workload, ihash

# The key "a" belongs to reduce 0, and "b" to reduce 1.
WORKLOAD = Workload({"in": b"123"}, {b"a": b"1", b"b": b"2"}, reducers=2)
COORDINATOR, ONE, TWO = 0, 1, 2


class Story:
    def __init__(self, **terms):
        self.now = 1.0
        self.history = History()
        self.history.expect(WORKLOAD)
        self.referee = Referee(self.history, Terms(**terms))
        for name in (b"coordinator", b"worker", b"worker"):
            self.add("start", name=name)
        self.add("listen", COORDINATOR).call(ONE).call(TWO)

    def add(self, kind, process=-1, **fields):
        self.history.add(event := Event(self.now, kind, process, **fields))
        self.referee.judge(event)
        return self

    def call(self, worker):
        return self.add("call", worker).add("request", worker, size=1).add("reply", worker, size=1)

    def map(self, worker, name=b"in", size=3):
        return self.add("map", worker, name=name, size=size)

    def mapped(self):
        return self.map(ONE).add("mapped", ONE).call(ONE)

    def reduce(self, worker, key):
        return self.add("reduce", worker, name=key, size=len(key), data=b"%d" % ihash(key))

    def output(self, name, contents, in_place=False):
        return self.add("output", name=name, size=len(contents), data=contents, number=in_place)

    def complete(self):
        return self.mapped().output(b"mr-out-0", b"a 1\n").output(b"mr-out-1", b"b 2\n")

    def exit(self, process, status=0):
        return self.add("exit", process, number=status)

    def wait(self, seconds, polling=True):
        self.now += seconds
        if polling and not self.history.actors[TWO].attempt:
            self.add("request", TWO, size=1).add("reply", TWO, size=1)
        self.referee.check_time(self.now)
        return self


EXITS, ATOMIC, TIMED = {"rules": [6]}, {"rules": [8]}, {"forbid_early_repeats": True}
CASES = [
    (None, EXITS, lambda s: s.complete().wait(5).exit(COORDINATOR).exit(ONE).exit(TWO)),
    (Cause.WRONG_INPUT, {}, lambda s: s.map(ONE, name=b"other")),
    (Cause.WRONG_INPUT, {}, lambda s: s.map(ONE, size=2)),
    (Cause.REDUCE_TOO_EARLY, {}, lambda s: s.map(ONE).reduce(TWO, b"a")),
    (Cause.CHANGED_KEY, {}, lambda s: s.mapped().reduce(ONE, b"A")),
    (Cause.WRONG_PARTITION, {}, lambda s: s.mapped().reduce(ONE, b"a").reduce(ONE, b"b")),
    (None, {}, lambda s: s.mapped().reduce(ONE, b"a").call(ONE).reduce(ONE, b"b")),
    (Cause.TWO_TASKS, {}, lambda s: s.map(ONE).call(ONE).map(ONE)),
    (None, {}, lambda s: s.map(ONE).add("fail", ONE).call(ONE).map(ONE)),
    (Cause.REPEATED_TOO_SOON, TIMED, lambda s: s.map(ONE).wait(8.9).call(TWO).map(TWO)),
    (None, TIMED, lambda s: s.map(ONE).wait(9.1).call(TWO).map(TWO)),
    (None, {}, lambda s: s.map(ONE).call(TWO).map(TWO)),
    (Cause.PARTIAL_OUTPUT, ATOMIC, lambda s: s.output(b"mr-out-0", b"", in_place=True)),
    (Cause.PARTIAL_OUTPUT, ATOMIC, lambda s: s.output(b"mr-out-0", b"a").complete()),
    (Cause.STRAY_OUTPUT, ATOMIC, lambda s: s.output(b"mr-out-0.tmp", b"")),
    (None, {}, lambda s: s.output(b"mr-out-0.tmp", b"").output(b"mr-out-0", b"a", in_place=True)),
    (Cause.COORDINATOR_LEFT_EARLY, {}, lambda s: s.mapped().exit(COORDINATOR)),
    (Cause.WRONG_VALUES, {}, lambda s: s.complete().output(b"mr-out-1", b"b 3\n").exit(ONE, 1)),
    (Cause.FALSE_SUCCESS, {"may_fail": True}, lambda s: s.exit(COORDINATOR)),
    (None, {"may_fail": True}, lambda s: s.exit(ONE, 1).exit(COORDINATOR, 1)),
    (Cause.GAVE_UP, {}, lambda s: s.exit(ONE, 1)),
    (Cause.CRASH, {}, lambda s: s.exit(ONE, -11)),
    (None, {}, lambda s: s.add("kill", ONE).exit(ONE, -9)),
    (Cause.WORKER_LEFT_EARLY, EXITS, lambda s: s.exit(ONE).wait(2)),
    (Cause.COORDINATOR_LEFT_EARLY, EXITS, lambda s: s.exit(ONE).wait(1).exit(COORDINATOR)),
    (None, {}, lambda s: s.exit(ONE).wait(2)),
    (Cause.WORKER_LEFT_EARLY, {}, lambda s: s.add("withhold", ONE).exit(ONE).wait(2)),
    (Cause.EXIT_STATUS, EXITS, lambda s: s.complete().exit(ONE, 1)),
    (None, {}, lambda s: s.complete().exit(ONE, 1)),
    (Cause.COORDINATOR_STAYS, EXITS, lambda s: s.complete().wait(6)),
    (Cause.WORKER_STAYS, EXITS, lambda s: s.complete().exit(COORDINATOR).wait(6)),
    (Cause.OUTLIVED_COORDINATOR, {}, lambda s: s.add("kill", COORDINATOR).wait(6)),
    (Cause.NEVER_STARTED, {}, lambda s: s.wait(21)),
    (Cause.SLOW_TO_ASK, {}, lambda s: s.wait(21, polling=False)),
    (Cause.GAVE_UP, {}, lambda s: s.wait(9).add("read", ONE).call(ONE).add("read", ONE).wait(12)),
    (Cause.NEVER_DONE, {}, lambda s: s.mapped().wait(21)),
    (Cause.WORKER_STUCK, {}, lambda s: s.map(ONE).wait(21)),
    (Cause.NO_REPLY, {}, lambda s: s.map(ONE).add("mapped", ONE).wait(1).add("call", ONE).wait(21)),
    (Cause.NOT_REPEATED, {"timeouts_expire": True}, lambda s: s.map(ONE).add("kill", ONE).wait(31)),
    (None, {"timeouts_expire": True}, lambda s: s.map(ONE).add("kill", ONE).wait(29)),
    (Cause.NOT_REACHED, {}, lambda s: s.complete().wait(21)),
]  # fmt: skip


@pytest.mark.parametrize(("cause", "terms", "tell"), CASES)
def test_a_story_gets_its_cause(cause, terms, tell):
    try:
        tell(Story(**terms))
    except Failure as failure:
        assert failure.cause is cause, failure.seen
    else:
        assert cause is None


def test_a_stall_blames_the_process_that_stays_and_shows_last_words():
    story = Story(**EXITS).complete()
    story.history.printed = {ONE: "first\nsecond\ncannot commit\n"}
    with pytest.raises(Failure) as raised:
        story.wait(6)
    assert (raised.value.process, raised.value.event) == (COORDINATOR, None)
    assert raised.value.excerpt.endswith("worker 1: cannot commit")


def test_a_worker_is_held_until_each_of_its_threads_goes_on():
    story = Story().add("hold", ONE).add("hold", ONE).add("release", ONE)
    assert story.history.actors[ONE].held
    assert story.add("release", ONE).history.actors[ONE].free
