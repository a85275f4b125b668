"""mrspark.py on a cluster of two executors, on loopback. `make test-spark` installs Spark."""

import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.spark

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
SPARK = ROOT / "build" / "spark"


def submit(folder, *arguments):
    (home,) = {path.resolve() for path in SPARK.glob("lib/python*/site-packages/pyspark")}
    settings = {
        "JAVA_HOME": SPARK / "lib" / "jvm",
        "PYSPARK_PYTHON": SPARK / "bin" / "python",
        "SPARK_HOME": home,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
    }
    command = [home / "bin" / "spark-submit", "--master", "local-cluster[2,1,1024]"]
    for option in ["ui.enabled=false", "task.maxFailures=1", "cores.max=2",
                   "scheduler.minRegisteredResourcesRatio=1"]:  # fmt: skip
        command += ["--conf", f"spark.{option}"]
    command += [ROOT / "main" / "mrspark.py", "--mrstream", BIN / "mrstream", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    return subprocess.run(command, cwd=folder, env=os.environ | settings, timeout=300, **options)


def lines(folder):
    return sorted(
        line for f in folder.glob("mr-out-*") for line in f.read_bytes().split(b"\n")[:-1]
    )


@pytest.mark.parametrize("app", ["wc", "indexer", "grep"])
def test_spark_gives_what_mrsequential_does(tmp_path, monkeypatch, app):
    monkeypatch.setenv("MR_GREP_PATTERN", "é|rule")
    odd = {"a, [b]*": "café\tthe\\\r\nthe", "_é": "The café " * 40_000, "-empty": ""}
    for name, text in odd.items():
        (tmp_path / name).write_text(text)
    files = ["--", *odd, *ROOT.glob("docs/*.md")]
    run = submit(tmp_path, "--out", "out", "--reducers", "3", app, *files)
    assert run.returncode == 0, run.stdout
    assert "(executor 0)" in run.stdout and "(executor 1)" in run.stdout
    subprocess.run([BIN / "mrsequential", app, *files], cwd=tmp_path, check=True)
    assert lines(tmp_path / "out") == lines(tmp_path) != []


def test_a_bad_input_is_named_and_leaves_no_output(tmp_path):
    (tmp_path / "latin1").write_text("café", encoding="latin-1")
    run = submit(tmp_path, "--out", "out", "wc", "latin1")
    assert run.returncode != 0
    assert "latin1: byte 3: this is not UTF-8" in run.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["latin1"]
