"""A slow machine fails nobody, and a greedy submission harms only itself."""

import shutil

import pytest

from mrlab.base import machine
from mrlab.base.paths import VARIANTS
from mrlab.harness import watchdog

# Each goes a little past one limit, and no further.
GREEDY = r"""
#include <fcntl.h>
#include <unistd.h>
#include <fstream>
#include <string>
static const int greedy = [] {
  const std::string mib(1 << 20, 'x');
  %s
  return pause();
}();
"""


@pytest.mark.parametrize(
    ("deed", "limit"),
    [
        ("for (int n = 0; n < 70; ++n) write(1, mib.data(), mib.size());", "printed"),
        ("for (int n = 0; n < 80; ++n) new std::string(mib);", "memory"),
        ("for (int n = 0; n < 20; ++n) if (fork() == 0) { setsid(); break; }", "processes"),
        ("for (int n = 0; n < 140; ++n) std::ofstream(std::to_string(n)) << mib;", "MiB of files"),
    ],
    ids=["output", "memory", "processes", "disk"],
)
def test_a_limit_fails_the_test_and_the_grader_carries_on(grade, reference_with, deed, limit):
    run = grade("--submission", reference_with(GREEDY % deed), "wc")
    assert (run.returncode, run.tests["wc"]["cause"]) == (1, "limit")
    assert limit in run.tests["wc"]["message"]


@pytest.mark.slow
def test_tasks_that_outlast_a_short_timeout_get_a_longer_one(grade, tmp_path):
    """This design ignores a late report, so with every map late it would never finish."""
    folder = shutil.copytree(VARIANTS / "attempt-numbers", tmp_path / "slow")
    source = (folder / "job.cc").read_text()
    step = "  std::filesystem::create_directories("
    assert step in source
    (folder / "job.cc").write_text(
        source.replace(step, f"std::this_thread::sleep_for(1400ms);{step}")
    )
    run = grade("--submission", folder, "reduce-keeps-dying")
    assert run.returncode == 0, run.stdout


def test_the_clock_leaves_out_time_spent_waiting_for_a_processor(monkeypatch):
    wall, waited = 0.0, 0.0
    monkeypatch.setattr(watchdog.time, "monotonic", lambda: wall)
    monkeypatch.setattr(watchdog, "processor_use", lambda _pid: (0, waited))
    clock = watchdog.FairClock()
    counted = []
    for elapsed, queued in [(0.1, 0), (0.1, 0.06), (5, 0), (0.1, 0.1)]:
        wall, waited, before = wall + elapsed, waited + queued, clock.now
        clock.tick([1])
        counted.append(clock.now - before)
    assert counted == pytest.approx([0.1, 0.04, 0.1, 0.025])


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000", "memory.max": "805306368"},
        {
            "cpu.max": "max 100000",
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "805306368",
        },
    ],
)
def test_a_cgroups_quotas_are_respected(tmp_path, monkeypatch, files):
    for name, contents in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(contents)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    assert machine.cpus() == 0.5
    assert machine.memory() <= 768 << 20
    assert machine.compilers_at_once() == 1
