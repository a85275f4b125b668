import shutil
import zipfile
from random import Random

import pytest

from mrlab.execution import archives, submission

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


def zipped(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "sent.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return submission.load(tmp_path / "sent.zip")


def test_litter_and_nested_folders_make_no_difference(tmp_path):
    litter = [
        "__MACOSX/été 1/a.cc",
        "été 1/x/mr/._a.cc",
        "été 1/x/mr/build/b.cc",
        "été 1/x/kit/k.cc",
    ]
    work = zipped(tmp_path, {"été 1\\x\\mr\\a.cc": "a", **dict.fromkeys(litter, "")})
    assert work.files == {"a.cc": b"a"}
    assert submission.load(tmp_path).digest == work.digest  # A folder with only the zip in it.


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"a.cc": "", "../b.txt": ""}, "outside its folder"),
        ({"/a.cc": ""}, "outside its folder"),
        ({"a.cc": bytes(submission.MOST_BYTES + 1)}, "more than 8 MiB"),
        ({"old/a.cc": "", "new/a.cc": ""}, "more than one solution"),
        ({"a.cc": "", "a.cc/b.cc": ""}, "also a file"),
        ({"a\x1b.cc": ""}, "not printable"),
    ],
)
def test_refusals_name_their_cause_and_survive_packing(tmp_path, members, said):
    work = zipped(tmp_path, members)
    assert said in work.refusal
    work.pack(tmp_path / "kept.zip")
    assert submission.load(tmp_path / "kept.zip").digest == work.digest


def test_an_archive_that_unpacks_too_large_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_UNPACKED", 1000)
    assert "holds more than" in zipped(tmp_path, {"a.cc": "", "video": bytes(1001)}).refusal


@pytest.mark.parametrize("packing", [None, "gztar"])
def test_a_link_is_never_followed(tmp_path, checkout, packing):
    (tmp_path / "secret").write_text("secret")
    (checkout / "src" / "mr" / "link.h").symlink_to(tmp_path / "secret")
    path = (
        tmp_path / shutil.make_archive(tmp_path / "sent", packing, checkout)
        if packing
        else checkout
    )
    assert "link.h is a link" in submission.load(path).refusal


def test_a_damaged_archive_is_refused_and_never_an_error(tmp_path, checkout):
    rng = Random(1)
    for packing in ("zip", "gztar", "xztar"):
        file = tmp_path / shutil.make_archive(tmp_path / "sent", packing, checkout)
        whole = file.read_bytes()
        refusals = 0
        for _ in range(100):
            at = rng.randrange(len(whole))
            file.unlink()
            file.write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(1) + whole[at + 1 :]]))
            refusals += bool(submission.load(file).refusal)
        assert refusals > 30


def test_the_first_stub_goes_by_checkpoint_and_not_by_comments():
    source = b'todo("checkpoint 10: c");\n// todo("checkpoint 1: a");\ntodo("checkpoint 2: b");'
    assert (
        submission.Submission("mr", {"x.cc": source}).first_stub() == "checkpoint 2: b (mr/x.cc:3)"
    )


def test_cpp_files_count_and_unit_tests_do_not(tmp_path):
    counted = {"worker.cpp": b"w", "parts/more.cc": b"m", "names.hpp": b"n", "a_test.h": b"h"}
    sent = {**counted, "worker_test.cpp": b""}
    assert zipped(tmp_path, {f"lab 1/{name}": text for name, text in sent.items()}).files == counted


def test_an_editors_main_cpp_does_not_hide_the_real_folder(tmp_path):
    assert zipped(tmp_path, {"main.cpp": "", "lab/a.cc": "a"}).files == {"a.cc": b"a"}


def test_the_digest_is_that_of_version_0_1(tmp_path):
    """Stored grades are found by it."""
    assert zipped(tmp_path, FILES).digest == (
        "92743a54679eaef8fce61e316f8eca6ce42b764d11b54458037b9279b3c5cc1c"
    )
