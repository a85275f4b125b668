"""Each guard, with harmless probes at files and a server that the test makes itself."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, ROOT, VARIANTS
from mrlab.execution import sandbox

# Tries each thing, says which worked, and then fails so that the grader shows what it said.
PROBE = r"""
#include <arpa/inet.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <fstream>
static const int probe = [] {
  sockaddr_in server{AF_INET, htons(%(port)d), {htonl(INADDR_LOOPBACK)}, {}};
  const int line = socket(AF_INET, SOCK_STREAM, 0);
  std::printf("could:");
  const auto* address = reinterpret_cast<sockaddr*>(&server);
  if (connect(line, address, sizeof server) == 0) std::printf(" connect");
  if (std::ifstream("%(inside)s")) std::printf(" read-kit");
  if (std::ifstream("%(private)s/secret.h")) std::printf(" read-private");
  if (std::ofstream("%(private)s/written")) std::printf(" write");
  if (std::ofstream("../beside")) std::printf(" write-beside");
  if (std::getenv("SECRET_SETTING") != nullptr) std::printf(" environment");
  std::printf(".\n");
  std::exit(1);
  return 0;
}();
"""


@pytest.fixture(params=["bubblewrap", "user"])
def kind(request):
    mode = ROOT.stat().st_mode  # A separate user is kept out by changing it.
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
            sandbox.choose(request.param, Path(scratch))
    except GraderError as error:
        pytest.skip(str(error))
    yield request.param
    ROOT.chmod(mode)


@pytest.fixture
def secrets():
    """A folder in the checkout and one outside, which anybody could read and write."""
    with (
        tempfile.TemporaryDirectory(dir=BUILD) as inside,
        tempfile.TemporaryDirectory(dir="/tmp") as outside,
    ):
        for folder in (inside, outside):
            Path(folder).chmod(0o777)
            Path(folder, "secret.h").write_text("// the secret text\n")
        yield Path(inside, "secret.h"), Path(outside)


def test_what_a_running_submission_can_do(grade, reference_with, secrets, kind, monkeypatch):
    monkeypatch.setenv("SECRET_SETTING", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        facts = {"port": server.getsockname()[1], "inside": secrets[0], "private": secrets[1]}
        options = [
            "--submission",
            reference_with(PROBE % facts),
            "--private",
            secrets[1],
            "one-of-each",
        ]
        unconfined = grade(*options, "--isolation", "none")
        confined = grade(*options, "--isolation", kind)
    assert "could: connect read-kit read-private write write-beside." in unconfined.stdout
    assert ("could:." if kind == "bubblewrap" else "could: connect.") in confined.stdout
    assert confined.report["isolation"] == kind


@pytest.mark.slow
def test_the_compiler_cannot_read_the_checkout_even_through_its_cache(
    grade, reference_with, secrets, kind
):
    options = ["--submission", reference_with(f'#include "{secrets[0]}"'), "one-of-each"]
    assert grade(*options, "--isolation", "none").returncode == 0
    assert grade(*options, "--isolation", kind).tests["one-of-each"]["cause"] == "compile-error"


def test_the_grader_does_not_read_through_a_link_for_it(grade, reference_with, secrets):
    source = (
        '#include <unistd.h>\n#include <cstdlib>\nint x = (symlink("%s", "mr-out-0"), _Exit(0), 0);'
    )
    run = grade("--submission", reference_with(source % secrets[0]), "one-of-each")
    assert run.returncode == 1
    assert "secret text" not in run.stdout


@pytest.mark.slow
def test_workers_have_different_process_ids(grade, kind):
    """This design names its temporary files by getpid()."""
    options = ["--submission", VARIANTS / "slow-and-plain", "many-tasks", "reduces-overlap"]
    assert grade(*options, "--isolation", kind).returncode == 0


@pytest.mark.parametrize("kind", ["bubblewrap"], indirect=True)
def test_a_folder_of_libraries_is_shown_without_what_is_closed_off(kind, tmp_path):
    libraries = tmp_path / "libraries"
    (libraries / "private").mkdir(parents=True)
    for name in ("library.h", "private/secret.h"):
        (libraries / name).touch()
    box = sandbox.choose(kind, tmp_path)
    box.close_off(libraries / "private")
    box.show(libraries)
    command = box.wrap(["find", libraries, "-type", "f"], sandbox.Access([tmp_path / "trial"]))
    assert subprocess.check_output(command, text=True) == f"{libraries}/library.h\n"


def test_with_no_sandbox_the_grader_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(shutil, "which", lambda _name: "/bin/false")
    with pytest.raises(GraderError, match="--isolation none"):
        sandbox.choose("auto", tmp_path)
