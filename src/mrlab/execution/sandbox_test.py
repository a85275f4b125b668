"""Each guard, with harmless probes at files and a server that the test makes itself."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, ROOT, VARIANTS
from mrlab.execution import sandbox
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import kernel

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


USER = pytest.param("user", marks=pytest.mark.root)
every_kind = pytest.mark.parametrize("kind", ["bubblewrap", USER, "guards", "none"], indirect=True)


@pytest.fixture(params=["bubblewrap", USER])
def kind(request):
    """Skips only what the host forbids, as seen without our code. A broken sandbox fails."""
    trial = "bwrap --unshare-all --ro-bind / / --proc /proc true"
    if request.param == "bubblewrap" and subprocess.call(trial, shell=True) != 0:
        pytest.skip("this host has no bubblewrap, or allows it no namespaces")
    return request.param


def run_in(box, command, access, **options):
    async def run():
        with Launcher(box) as launcher:
            process = launcher.start(command, access, **options)
            await process.wait()
            return process

    return asyncio.run(run())


@pytest.fixture
def scratch():
    """A separate user could not reach pytest's own folders."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "job").mkdir()
        yield Path(folder)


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


@pytest.mark.slow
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
    assert "could:." in confined.stdout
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
def test_a_folder_of_libraries_is_shown_without_what_is_closed_off(kind, tmp_path, scratch):
    libraries = tmp_path / "libraries"
    (libraries / "private").mkdir(parents=True)
    for name in ("library.h", "private/secret.h"):
        (libraries / name).touch()
    box = sandbox.choose(kind, scratch)
    box.close_off(libraries / "private")
    box.show(libraries)
    found = run_in(box, ["find", libraries, "-type", "f"], sandbox.Access([scratch / "job"]))
    assert found.output == f"{libraries}/library.h\n"


@every_kind
def test_descriptors_keep_their_numbers(kind, scratch):
    ours, theirs = socket.socketpair()
    with ours, theirs, os.fdopen(os.dup2(theirs.fileno(), 200), "wb") as high:
        numbers = [theirs.fileno(), high.fileno()]
        command = ["bash", "-c", "; ".join(f"printf {n}, >&{n}" for n in numbers)]
        access = sandbox.Access([scratch / "job"])
        assert run_in(sandbox.choose(kind, scratch), command, access, keep_fds=numbers).status == 0
        assert ours.recv(100).decode() == f"{numbers[0]},200,"


@every_kind
def test_a_folder_in_shared_memory_can_be_written(kind, scratch):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as outer:
        folder = Path(tempfile.mkdtemp(dir=outer))
        command = ["sh", "-c", f"echo text >{folder}/file"]
        run_in(sandbox.choose(kind, scratch), command, sandbox.Access([folder]))
        assert (folder / "file").read_text() == "text\n"


@every_kind
def test_a_rename_from_tmpdir_works(kind, scratch):
    job = scratch / "job"
    access = sandbox.Access([job], environment={"TMPDIR": str(sandbox.temporary_folder(job))})
    # Unlike mv, ln does not copy when the two are on different mounts.
    run_in(
        sandbox.choose(kind, scratch), ["sh", "-c", 'echo >"$TMPDIR/a"; ln "$TMPDIR/a" b'], access
    )
    assert (job / "b").exists()


@every_kind
def test_only_a_program_that_never_began_is_the_graders_fault(kind, scratch):
    access = sandbox.Access([scratch / "job"])
    box = sandbox.choose(kind, scratch)
    pretends = run_in(box, ["sh", "-c", "echo 'env: bwrap: no'; exit 127"], access)
    pretends.check_started()
    assert pretends.status == 127
    with pytest.raises(GraderError, match="/absent is missing"):
        run_in(box, ["/absent"], access).check_started()


@pytest.mark.parametrize("kind", ["bubblewrap", USER, "guards"], indirect=True)
def test_every_sandbox_forbids_the_same_sockets_and_folders(kind, scratch):
    script = """
import socket, sys
socket.socket(socket.AF_UNIX).bind("socket")
open("/dev/null", "w")
for attempt in "socket.socket()", "socket.socket(socket.AF_INET6)", "open(sys.argv[1], 'w')":
    try:
        eval(attempt)
        print(attempt)
    except OSError:
        pass
"""
    with tempfile.TemporaryDirectory(dir="/tmp") as open_to_all:
        Path(open_to_all).chmod(0o777)
        command = ["/usr/bin/python3", "-c", script, f"{open_to_all}/file"]
        tried = run_in(sandbox.choose(kind, scratch), command, sandbox.Access([scratch / "job"]))
    old_linux = kind != "bubblewrap" and not kernel.can_limit_writing()
    assert (tried.status, tried.output.count("\n")) == (0, old_linux), tried.output


HOLDS_A_FOLDER_CLOSED = """
import sys, pathlib
from mrlab.execution import sandbox
sandbox.choose("user", pathlib.Path(sys.argv[1])).close_off(pathlib.Path(sys.argv[2]))
print(flush=True)
input()
"""


@pytest.mark.root
def test_a_closed_folder_keeps_its_mode_with_several_graders_and_after_a_kill(scratch, secrets):
    private = secrets[1]
    before = private.stat().st_mode, os.listxattr(private)
    first, second = (sandbox.choose("user", scratch) for _ in range(2))
    first.close_off(private)
    second.close_off(private)
    first.close()
    assert private.stat().st_mode == before[0]
    look = run_in(second, ["cat", private / "secret.h"], sandbox.Access([scratch / "job"]))
    assert "Permission denied" in look.output
    assert (private.stat().st_mode, os.listxattr(private)) == before

    command = [sys.executable, "-c", HOLDS_A_FOLDER_CLOSED, scratch, private]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT / "src", **pipes) as killed:
        assert killed.stdout.readline() == b"\n"
        killed.kill()
    assert private.stat().st_mode == before[0]
    later = sandbox.choose("user", scratch)
    later.close_off(private)
    later.close()
    assert (private.stat().st_mode, os.listxattr(private)) == before


@pytest.mark.root
def test_a_folder_that_cannot_be_closed_stops_the_grader(scratch, secrets):
    secrets[1].chmod(0o705)  # Linux ignores an access control list where the group has no right.
    box = sandbox.choose("user", scratch)
    with pytest.raises(GraderError, match="chmod o-rwx"):
        box.close_off(secrets[1])
    box.close()


def test_own_code_falls_back_and_says_so(scratch, monkeypatch):
    (scratch / "bwrap").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{scratch}:{os.environ['PATH']}")
    box = sandbox.choose(sandbox.OWN_CODE, scratch)
    assert box.name == "guards"
    assert box.caveat.startswith("No full sandbox works here")


@pytest.mark.parametrize("kind", ["bubblewrap"], indirect=True)
def test_own_code_does_not_get_a_sandbox_that_hides_its_compiler(kind, scratch, monkeypatch):
    monkeypatch.setattr(sandbox, "BUILD", scratch)
    assert sandbox.choose(sandbox.OWN_CODE, scratch).name == "bubblewrap"
    monkeypatch.setenv("CXX", str(shutil.copy("/bin/true", scratch)))
    assert sandbox.choose(sandbox.OWN_CODE, scratch).name == "guards"


def test_with_no_sandbox_the_grader_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(shutil, "which", lambda *_, **__: "/bin/false")
    with pytest.raises(GraderError, match="--isolation none"):
        sandbox.choose("auto", tmp_path)
