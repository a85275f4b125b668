"""Classroom 50 runs this in the student's checkout. It leaves result.json there."""

import os
import subprocess
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent / "kit"

for script in ("main/mrlab", "main/find-python", ".ci/install-packages"):
    (KIT / script).chmod(0o755)
subprocess.run([KIT / ".ci/install-packages", "lab"], check=True)
if os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted":  # A machine that is thrown away.
    setting = "kernel.apparmor_restrict_unprivileged_userns=0"  # Ubuntu forbids the sandbox.
    subprocess.run(["sudo", "sysctl", "-w", setting], check=False)
sys.exit(subprocess.call([KIT / "main/mrlab", "autograde", "classroom50"]))
