import shutil
import zipfile

import pytest

from mrlab import submission
from mrlab.causes import GraderError

FILES = {"worker.cc": b"// w", "parts/more.cc": b"// m", "rpc.h": b"// r"}


@pytest.fixture
def checkout(tmp_path):
    junk = {"worker_test.cc": b"", "._worker.cc": b"", "Makefile": b"", "../../main/x.cc": b""}
    for name, contents in {**FILES, **junk}.items():
        file = (tmp_path / "lab" / "src" / "mr" / name).resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(contents)
    return tmp_path / "lab"


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize("inner", [".", "src/mr"])
def test_every_form_gives_the_same_files(tmp_path, checkout, packing, inner):
    path = (checkout / inner).resolve()
    if packing:
        path = tmp_path / shutil.make_archive(tmp_path / "sent", packing, path.parent, path.name)
    assert submission.load(path).files == FILES


def test_members_that_escape_are_left_out(tmp_path):
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        for name in ["a.cc", "../b.cc", "/c.cc"]:
            archive.writestr(name, "")
    assert submission.load(tmp_path / "sent.zip").sources == ["a.cc"]


def test_too_much_source_is_refused(tmp_path):
    (tmp_path / "a.cc").write_bytes(bytes(submission.MOST_BYTES + 1))
    with pytest.raises(GraderError, match="more than 8 MiB"):
        submission.load(tmp_path)


def test_the_first_stub_goes_by_checkpoint_and_not_by_comments():
    source = b'todo("checkpoint 10: c");\n// todo("checkpoint 1: a");\ntodo("checkpoint 2: b");'
    assert (
        submission.Submission("mr", {"x.cc": source}).first_stub() == "checkpoint 2: b (mr/x.cc:3)"
    )
