"""Each service's entry point, run as the service would run it, from the exported files."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from mrlab.base.paths import MUTANTS, REFERENCE, ROOT
from mrlab.execution import catalogue

pytestmark = pytest.mark.slow

RUBRIC = 'preset = "mit"\nhidden = ["crash"]\n'
FORGERY = r"""
#include <cstdio>
#include <cstdlib>
int x = (std::printf("::error::forged\n  ##[group]\n```\n<b>\n*** PASSED ALL TESTS\nseen %s\n",
                     std::getenv("GITHUB_TOKEN") ? "a token" : "nothing"), std::exit(1), 0);
"""


@pytest.fixture
def repository(tmp_path):
    """The skeleton on main. `propose` commits changes on a branch, and grades that from main."""
    folder = tmp_path / "repository"
    shutil.copytree(ROOT / "src" / "mr", folder / "src" / "mr")
    (tmp_path / "rubric.toml").write_text(RUBRIC)

    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)

    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Base")

    def propose(files):
        git("switch", "-c", "proposal")
        for name, contents in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        git("add", ".")
        git("commit", "-m", "Head")
        git("switch", "main")
        summary = tmp_path / "summary.md"
        settings = {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_TOKEN": "secret"}
        command = [
            ROOT / "main/mrlab",
            "autograde",
            "github",
            "proposal",
            "--rubric",
            "../rubric.toml",
        ]
        run = subprocess.run(
            command, cwd=folder, env=os.environ | settings, capture_output=True, text=True
        )
        run.summary = summary.read_text() if summary.exists() else ""
        # What the runner would obey.
        run.commands = re.sub(
            r"::stop-commands::(\w+)\n.*?\n::\1::\n", "", run.stdout, flags=re.DOTALL
        )
        return run

    return propose


def in_src_mr(path):
    return {f"src/mr/{name}": contents for name, contents in catalogue.load(path).files.items()}


def test_a_right_pull_request_passes_and_hidden_tests_stay_hidden(repository):
    run = repository(in_src_mr(REFERENCE))
    assert run.returncode == 0, run.stdout + run.stderr
    assert "## 28 of 28 points" in run.summary
    assert "crash" not in run.summary + run.stdout


def test_editing_the_grader_or_printing_a_pass_gains_nothing(repository):
    cheats = dict.fromkeys(
        ["test-mr.sh", "main/mrlab", "src/mrlab/cli.py", "rubric.toml"], b"exit(0)"
    )
    run = repository({**in_src_mr(REFERENCE), **cheats, "src/mr/forge.cc": FORGERY.encode()})
    assert (run.returncode, run.commands) == (1, "")
    assert "## 0 of 28 points" in run.summary
    assert "seen nothing" in run.stdout
    assert "\n    ```\n    <b>\n" in run.summary


def test_a_compile_error_is_annotated(repository):
    run = repository({"src/mr/a,b.cc": b"\n#error 100% ##[wrong]\n"})
    assert re.fullmatch(
        r"::error file=src/mr/a%2Cb.cc,line=2,col=\d+::.*100%25 ## \[wrong\]\n", run.commands
    )


@pytest.mark.parametrize("file", ["README.md", "src/mr/note.h"])
def test_the_kits_own_pull_requests_stay_green(repository, file):
    assert repository({file: b"// A change.\n"}).returncode == 0


def test_the_gradescope_zip(tmp_path):
    leave = shutil.ignore_patterns("build", ".git", "compile_commands.json")
    kit = shutil.copytree(ROOT, tmp_path / "kit", symlinks=True, ignore=leave)
    (kit / "rubric.toml").write_text(RUBRIC)
    shutil.copy(kit / "solutions/tests/_example.py", kit / "solutions/tests/mine.py")
    export = [kit / "main/mrlab", "export", "gradescope", "--out", tmp_path / "upload.zip"]
    subprocess.run(export, check=True)
    with zipfile.ZipFile(tmp_path / "upload.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(tmp_path / "source")
    subprocess.run(["sh", tmp_path / "source" / "setup.sh"], check=True)
    shutil.copytree(REFERENCE, tmp_path / "submission")
    (tmp_path / "submission/worker.h").unlink()  # Students leave out what they have not changed.
    (tmp_path / "results").mkdir()

    def results(*options):
        command = [
            tmp_path / "source/kit/main/mrlab",
            "autograde",
            "gradescope",
            "--root",
            tmp_path,
        ]
        subprocess.run([*command, *options], check=True)
        return json.loads((tmp_path / "results" / "results.json").read_text())

    whole = results()
    assert whole["score"] == sum(test["max_score"] for test in whole["tests"]) == 40
    *others, private = whole["tests"]
    assert [test["visibility"] for test in others][-2:] == ["visible", "after_published"]
    assert (private["name"], private["visibility"]) == ("private: heir-dies-too", "hidden")
    assert "heir" not in json.dumps(whole | {"tests": others})
    assert "Time ran out" in results("--deadline", "1")["tests"][-1]["output"]


def test_the_classroom50_bundle(mrlab, tmp_path):
    (tmp_path / "rubric.toml").write_text(RUBRIC)
    mrlab("export", "classroom50", "--rubric", "rubric.toml", "--out", "bundle")
    checkout = tmp_path / "checkout"
    catalogue.load(next(MUTANTS.glob("*-tenth-of-timeout.patch"))).unpack(checkout / "src" / "mr")
    names = ["CLASSROOM", "ASSIGNMENT", "SUBMISSION_TAG", "COMMIT_URL", "RELEASE_URL"]
    settings = os.environ | {name: name.lower() for name in names}
    subprocess.run(
        [sys.executable, tmp_path / "bundle" / "autograder.py"],
        cwd=checkout,
        env=settings,
        check=True,
    )
    result = json.loads((checkout / "result.json").read_text())
    assert (result["schema"], result["review"]) == ("classroom50/result/v1", "commit_url")
    assert (result["score"], result["max-score"]) == (24, 28)
    assert [test["test-name"] for test in result["tests"] if not test["passed"]] == ["job-count"]
