import shutil

import pytest

from mrlab.execution import catalogue

TESTS = """#include <gtest/gtest.h>
TEST(Mine, Passes) { EXPECT_EQ(1, 1); }
TEST(Mine, Fails) { EXPECT_EQ(1, 2); }
"""


@pytest.mark.slow
def test_own_tests_are_run_whatever_their_file_is_called(mrlab, tmp_path):
    folder = shutil.copytree(catalogue.BASE, tmp_path / "work")
    (folder / "checks.cpp").write_text(TESTS)
    run = mrlab("unit-tests", "--submission", folder)
    assert (run.returncode, "work/checks.cpp:3" in run.stdout) == (1, True)
    for only, status in {"*Passes": 0, "Misspelt": 1}.items():
        assert mrlab("unit-tests", "--submission", folder, "--only", only).returncode == status

    with (folder / "scheduler.cc").open("a") as source:
        source.write(TESTS)
    assert "Move it to a file" in mrlab("test", "wc", "--submission", folder).stdout
