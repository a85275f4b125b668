"""A slow machine fails nobody, and a greedy submission harms only itself."""

import pytest

from mrlab.base import machine

# Each goes a little past one limit, and no further.
GREEDY = r"""
#include <fcntl.h>
#include <unistd.h>
#include <fstream>
#include <string>
static const int greedy = [] {
  const std::string mib(1 << 20, 'x');
  %s
  return %s;
}();
"""


@pytest.mark.parametrize("wait", ["sleep(1000)", pytest.param("pause()", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("deed", "limit"),
    [
        ("for (int n = 0; n < 70; ++n) write(1, mib.data(), mib.size());", "printed"),
        ("for (int n = 0; n < 270; ++n) new std::string(mib);", "memory"),
        ("for (int n = 0; n < 20; ++n) if (fork() == 0) { setsid(); break; }", "processes"),
        ("for (int n = 0; n < 140; ++n) std::ofstream(std::to_string(n)) << mib;", "MiB of files"),
    ],
    ids=["output", "memory", "processes", "disk"],
)
def test_a_limit_fails_the_test_and_the_grader_carries_on(grade, reference_with, deed, limit, wait):
    """The simulator cannot follow pause(), so that runs live."""
    run = grade("--submission", reference_with(GREEDY % (deed, wait)), "wc")
    assert (run.returncode, run.tests["wc"]["cause"]) == (1, "limit")
    assert limit in run.tests["wc"]["message"]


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
