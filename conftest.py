"""In CI a skipped test fails: otherwise a broken sandbox or a missing tool would go unseen."""

import os

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    # The workflow runs the tests that need root once more, with sudo.
    excused = item.get_closest_marker("root") and os.geteuid() != 0
    if report.skipped and os.environ.get("CI") and not excused:
        report.outcome = "failed"
        report.longrepr = f"CI may skip no test. {report.longrepr[-1]}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("it needs root")
