import pytest

from mrlab.execution import extras, submission

GTEST = b"#include <gtest/gtest.h>\n"


@pytest.mark.parametrize(
    ("name", "text", "is_test"),
    [
        ("mine_test.cpp", b"", True),
        ("test_scheduler.cc", GTEST, True),
        ("tests/all.cc", b"#if 1\n#endif\n" + GTEST, True),
        ("helper.cc", b"#ifdef TESTING\n" + GTEST + b"#endif\n", False),
        ("helper.cc", b"// " + GTEST + b"#include <gtest/gtest_prod.h>\n", False),
        ("scheduler.cc", GTEST, False),
    ],
)
def test_a_test_is_known_by_its_name_or_by_what_it_includes(tmp_path, name, text, is_test):
    (tmp_path / "tests").mkdir()
    (tmp_path / "worker.cc").touch()
    (tmp_path / name).write_bytes(text)
    work = submission.load(tmp_path)
    assert (name in work.tests, name in work.files) == (is_test, not is_test)


def test_notes_and_tests_are_packed_and_never_change_a_grade(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "MOST_BYTES", 100)
    folder = tmp_path / "mr"
    folder.mkdir()
    (folder / "worker.cc").touch()
    before = submission.load(folder).digest
    for name, size in {"NOTES": 1, "a.md": 1, "big.pdf": 101, "a_test.cc": 1, "core": 1}.items():
        (folder / name).write_bytes(b"x" * size)
    (folder / "link.txt").symlink_to("a.md")
    submission.load(folder).pack(tmp_path / "sent.zip")
    sent = submission.load(tmp_path / "sent.zip")
    assert (sent.digest, [*sent.notes], [*sent.tests]) == (before, ["NOTES", "a.md"], ["a_test.cc"])
