from random import Random

import pytest

from mrlab.base.causes import Cause
from mrlab.harness import workloads
from mrlab.harness.output import Output, without_expected

WORKLOAD = workloads.Workload({}, {b"a": b"1", b"c": b"2\n3", b"b": b"4"}, reducers=2)


def test_ihash():
    assert workloads.ihash(b"a") == 1678518572


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (b"c 2\n3\na 1\n", None),
        (b"", Cause.MISSING_KEYS),
        (b"a 1\nc 2\n", Cause.MISSING_KEYS),
        (b"a 1\na 1\nc 2\n3\n", Cause.DOUBLED_KEYS),
        (b"a 7\nc 2\n3\n", Cause.WRONG_VALUES),
        (b"c 2\n3\na 1", Cause.WRONG_VALUES),
        (b"a 1\nb 4\nc 2\n3\n", Cause.WRONG_FILE),
        (b"a 1\nc 2\n3\n\n", Cause.STRAY_LINES),
    ],
)
def test_each_symptom_is_named(first, cause):
    output = Output(WORKLOAD)
    output.update("mr-out-0", first)
    output.update("mr-out-1", b"b 4\n")
    assert output.complete == (cause is None)
    assert getattr(output.difference(), "cause", None) == cause


def test_no_output_is_never_complete():
    assert not Output(workloads.Workload({}, {}, reducers=1)).complete


def test_another_hash_is_recognised_only_if_the_lines_are_right():
    output = Output(WORKLOAD)
    output.update("mr-out-0", b"b 4\nc 2\n3\n")
    output.update("mr-out-1", b"a 1\n")
    assert output.placement() == {b"b": 0, b"c": 0, b"a": 1}
    output.update("mr-out-1", b"a 7\n")
    assert output.placement() is None


def test_the_seed_fixes_a_workload():
    assert workloads.word_count(Random(1)) == workloads.word_count(Random(1))
    assert workloads.word_count(Random(1)) != workloads.word_count(Random(2))


@pytest.mark.parametrize(
    ("first", "found"), [(b"c 2\n3\n", "no such line"), (b"c 2\n3\nA 1\n", '"A 1\\n" (4 bytes)')]
)
def test_a_missing_line_is_shown_beside_what_is_there_unless_the_test_is_hidden(first, found):
    output = Output(WORKLOAD)
    output.update("mr-out-0", first)
    excerpt = output.difference().excerpt
    assert excerpt.startswith('expected "a 1\\n"')
    assert without_expected(excerpt) == f"found    {found}"
