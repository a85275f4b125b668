import pytest

from mrlab.harness.events import Event
from mrlab.harness.folder import changes_in
from mrlab.harness.history import History

CREATE, WRITE = ("create", 0, b"./t"), ("write", 1, b"t")
RENAME, LINK, RENAMED = (
    ("rename", 2, b"a", 0, b"t"),
    ("rename", 2, b"a", 1, b"t"),
    ("renamed", 3, b"a"),
)


@pytest.mark.parametrize(
    ("steps", "files"),
    [
        ([CREATE, WRITE, RENAME, RENAMED], {"a": "renamed into place"}),
        ([CREATE, WRITE, LINK, RENAMED], {"a": "linked into place", "t": "written"}),
        ([CREATE, WRITE, RENAME, ("hold", 2), ("kill", 2)], {"t": "written"}),
        ([CREATE, WRITE, RENAME, RENAMED, ("hold", 3), ("kill", 3)], {"a": "renamed into place"}),
        ([CREATE, RENAME, RENAMED, ("write", 4, b"t")], {"a": "written"}),
        ([CREATE, ("hold", 0)], {}),
        ([CREATE, ("hold", 0), ("release", 0)], {"t": "created, empty,"}),
        ([CREATE, WRITE, ("hold", 1), ("doom", 1)], {"t": "half written"}),
        ([CREATE, ("hold", 0), ("fail", 0), ("create", 1, b"u")], {}),
        ([("create", 0, b"no-such-folder/t")], {}),
        ([CREATE, ("remove", 1, b"/home/job/t")], {}),
        ([CREATE, ("erase", 9, b"/home/job/t")], {}),
    ],
)
def test_only_steps_that_take_effect_change_the_folder(steps, files):
    history = History()
    history.add(Event(0, "start", name=b"worker"))
    for seconds, (kind, *rest) in enumerate(steps):
        history.add(Event(seconds, kind, 0, *rest))
    last = {change.name: change.state for change in changes_in(history)}
    assert {name: state for name, state in last.items() if state} == {
        name: f"{state} by worker 1" for name, state in files.items()
    }
