"""Classroom 50 runs this in the student's checkout. It leaves result.json there."""

import os
import subprocess
import sys
import time
from pathlib import Path

KIT = Path(__file__).resolve().parent / "kit"
# The runner is stopped after 15 minutes. Its own steps, before and after this one, need some.
FINISH_BY = time.monotonic() + 12 * 60

for script in ("main/mrlab", "main/find-python", ".ci/install-packages"):
    (KIT / script).chmod(0o755)
subprocess.run([KIT / ".ci/install-packages", "lab"], check=True)
if os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted":  # A machine that is thrown away.
    setting = "kernel.apparmor_restrict_unprivileged_userns=0"  # Ubuntu forbids the sandbox.
    subprocess.run(["sudo", "sysctl", "-w", setting], check=False)
left = max(1, round(FINISH_BY - time.monotonic()))
sys.exit(subprocess.call([KIT / "main/mrlab", "autograde", "classroom50", f"--deadline={left}"]))
