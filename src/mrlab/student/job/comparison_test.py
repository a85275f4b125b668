from collections import Counter

from mrlab.harness.workloads import ihash
from mrlab.student.job import comparison
from mrlab.student.job.plan import Plan, stand_in


def test_a_key_with_spaces_is_in_place_and_another_is_not():
    outputs = [[b""] for _ in range(7)]
    home = ihash(b"two words") % 7
    outputs[home] = [b"two words 1", b"a second line of that value"]
    assert not comparison.misplaced(outputs)
    outputs[ihash(b"key") % 7 - 1] = [b"key 1"]
    assert f"belongs in mr-out-{ihash(b'key') % 7}" in comparison.misplaced(outputs)


def test_a_difference_shows_one_key_from_both_sides():
    told = comparison.difference(Counter([b"a 1", b"b 2"]), Counter([b"b 3"]))
    assert told.splitlines()[1:] == ['  expected "b 2"', '  found    "b 3"']


def test_a_stand_in_has_the_inputs_and_none_of_the_outputs(tmp_path):
    folder, scratch = tmp_path / "job", tmp_path / "scratch"
    for made in (folder, scratch):
        made.mkdir()
    for name in ("above", "job/side", "job/mr-out-0"):
        (tmp_path / name).write_text(name)
    there = stand_in(folder, Plan(tmp_path, ["../above"]), scratch)
    assert (there / "../above").read_text() == "above"
    assert [file.name for file in there.iterdir()] == ["side"]
