import resource
import signal
import subprocess

import pytest


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*command, folder=tmp_path, file_size=None, stderr=subprocess.PIPE, **options):
        def before():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background job ignores it.
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            if file_size:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        started.append(
            subprocess.Popen(
                command, cwd=folder, stderr=stderr, text=True, preexec_fn=before, **options
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
