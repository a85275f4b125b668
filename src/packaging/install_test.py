"""An outside project builds docs/installing.md's example, and installed programs run it."""

import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
PROJECT, FETCH = re.findall(
    r"```cmake\n(.*?)```", (ROOT / "docs/installing.md").read_text(), re.DOTALL
)
JOB = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/phoenix.md").read_text(), re.DOTALL)[1]
APP = """#include "kit/app.h"
static void map(std::string_view, std::string_view text, kit::Emit emit) { emit("text", text); }
static std::string reduce(std::string_view, kit::Values& all) { return std::string(*all.begin()); }
MR_APP(.map = map, .reduce = reduce)
"""


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_and_count(folder, project, *options):
    for name, text in {
        "CMakeLists.txt": project,
        "job.cc": JOB,
        "app.cc": APP,
        "in": "b a b",
    }.items():
        (folder / name).write_text(text)
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", *options, folder=folder)
    run("cmake", "--build", "build", folder=folder)
    assert run("build/job", "in", folder=folder) == "a 1\nb 2\n"


def test_an_installed_prefix_even_after_it_has_moved(tmp_path):
    run("make", "install", f"PREFIX={tmp_path}/first", folder=ROOT)
    prefix = (tmp_path / "first").rename(tmp_path / "a prefix")
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == [
        "mrphoenix",
        "mrsequential",
        "mrstream",
    ]
    build_and_count(tmp_path, PROJECT, f"-DCMAKE_PREFIX_PATH={prefix}")
    headers = prefix / "include" / "mrlab"
    includes = (f'#include "{file.relative_to(headers)}"\n' for file in headers.rglob("*.h"))
    (tmp_path / "all.cc").write_text("".join(includes))
    run("c++", "-std=c++20", "-fsyntax-only", f"-I{headers}", "all.cc", folder=tmp_path)
    for app, output in [("wc", "a 1\nb 2\n"), ("build/app.so", "text b a b\n")]:
        run(prefix / "bin" / "mrphoenix", app, "in", folder=tmp_path)
        assert (tmp_path / "mr-out-0").read_text() == output


def test_the_deb_counts_words_and_holds_no_solution(tmp_path):
    deb = re.search(r"package: (.*\.deb) generated", run("make", "package", folder=ROOT))[1]
    run("dpkg-deb", "--extract", deb, "root", folder=tmp_path)
    names = [path.name for path in (tmp_path / "root").rglob("*")]
    assert not [name for name in names if re.search("schedul|worker|coordinator|patch", name)]
    assert "libhwloc" in run("dpkg-deb", "--field", deb, "Depends", folder=tmp_path)
    build_and_count(tmp_path, PROJECT, f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr")
    run("root/usr/bin/mrsequential", "wc", "in", folder=tmp_path)
    assert (tmp_path / "mr-out-0").read_text() == "a 1\nb 2\n"


def test_fetch_content_from_a_git_url_needs_nothing_of_the_lab(tmp_path):
    origin = tmp_path / "origin"
    run("git", "init", "--quiet", "--initial-branch=main", origin, folder=tmp_path)
    git = ["git", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email="]
    run(*git, "add", "--all", folder=origin)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message=All of it", folder=origin)
    fetch = FETCH.replace("URL", origin.as_uri())
    build_and_count(tmp_path, PROJECT.replace("find_package(mrlab REQUIRED)", fetch))
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert not re.search("zmq|msgpack|gtest|cli11", cache, re.IGNORECASE)
