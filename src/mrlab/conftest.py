import json
import os
import shutil
import subprocess

import pytest

from mrlab.base.paths import REFERENCE, ROOT


@pytest.fixture
def grade(tmp_path):
    """Runs ./test-mr.sh. The result has `.tests` by name and `.report` if it wrote JSON."""

    def grade(*arguments):
        file = tmp_path / "results.json"
        file.unlink(missing_ok=True)
        command = [ROOT / "test-mr.sh", "--json", file, *arguments]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=280)
        if file.exists():
            run.report = json.loads(file.read_text())
            run.tests = {test["name"]: test for test in run.report["tests"]}
        return run

    return grade


@pytest.fixture
def reference_with(tmp_path):
    """Copies the reference, and adds a file to it. That is linked into both programs."""

    def reference_with(source):
        folder = shutil.copytree(REFERENCE, tmp_path / "a submission")
        (folder / "extra.cc").write_text(source)
        return folder

    return reference_with


@pytest.fixture
def mrlab(tmp_path):
    def mrlab(*arguments, **environment):
        command = [ROOT / "main" / "mrlab", *arguments]
        options = {"capture_output": True, "text": True, "timeout": 280}
        return subprocess.run(command, cwd=tmp_path, env={**os.environ, **environment}, **options)

    return mrlab
