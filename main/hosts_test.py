"""The reference on several hosts. Each is a network namespace, and they reach only each other."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[1] / "build"
COORDINATOR = BUILD / "solution" / "mrcoordinator"
WORKER = BUILD / "solution" / "mrworker"
OPTIONS = ["--endpoint", "tcp://10.0.0.1:7000", "--key-file"]


class Network:
    """Host 1 has a bridge, and every other host has a cable to it."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.hosts = {1: self._new_host("unshare", "--map-root-user")}
        self._ip(1, "link add name hub type bridge", "address add 10.0.0.1/24 dev hub")
        self._ip(1, "link set hub up")

    def add_host(self):
        host = len(self.hosts) + 1
        self.hosts[host] = self._new_host(*self._enter(1), "unshare")
        cable = f"link add name to{host} type veth peer name eth0 netns {self.hosts[host]}"
        self._ip(1, cable, f"link set to{host} master hub up")
        self._ip(host, f"address add 10.0.0.{host}/24 dev eth0", "link set eth0 up")
        return host

    def cut_off(self, host):
        """Its packets vanish, and neither end is told."""
        self._ip(1, f"link set to{host} nomaster")

    def start(self, host, *command, trace=False):
        traced = ["env", f"MR_TRACE={trace:d}"]
        return self._spawn(*self._enter(host), *traced, *command, stderr=subprocess.PIPE)

    def start_worker(self, host, key="job.key", trace=False):
        return self.start(host, WORKER, *OPTIONS, key, BUILD / "mrapps" / "wc.so", trace=trace)

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()

    def _spawn(self, *command, **pipes):
        # In our own group, a stopped process would bring on SIGHUP if our caller's shell left.
        options = {"cwd": self.folder, "text": True, "start_new_session": True}
        self.processes.append(subprocess.Popen(command, **options, **pipes))
        return self.processes[-1]

    def _new_host(self, *unshare):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        keeper = self._spawn(*unshare, "--net", "sh", "-c", "echo ready; exec cat", **pipes)
        if not keeper.stdout.readline():
            pytest.skip("this machine allows no user namespaces")
        return keeper.pid

    def _enter(self, host):
        return ["nsenter", f"--target={self.hosts[host]}", "-U", "-n", "--preserve-credentials"]

    def _ip(self, host, *commands):
        command = [*self._enter(host), "ip", "-batch", "-"]
        subprocess.run(command, input="\n".join(commands), text=True, check=True)


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    yield network
    network.close()


def start_job(network, inputs):
    files = [f"in-{number}" for number in range(inputs)]
    for name in files:
        (network.folder / name).write_text("to be or not to be")
    options = [*OPTIONS, "job.key", "--reducers=2", "--task-timeout=1"]
    coordinator = network.start(1, COORDINATOR, *options, *files)
    assert "made a new key" in coordinator.stderr.readline()
    return coordinator


def await_task(worker):
    """Its trace soon fills the pipe, so it cannot finish a long job while nobody reads."""
    assert any("in-0" in line for line in worker.stderr)


def counts(folder):
    return sorted(
        line for file in folder.glob("mr-out-*") for line in file.read_text().splitlines()
    )


def test_a_job_outlives_a_worker_that_is_cut_off_and_that_worker_leaves(network, tmp_path):
    coordinator = start_job(network, inputs=500)
    unlucky = network.add_host()
    worker = network.start_worker(unlucky, trace=True)
    await_task(worker)
    network.cut_off(unlucky)
    others = [network.start_worker(network.add_host())]
    assert "finds the coordinator gone" in worker.communicate(timeout=30)[1]
    assert [process.wait(30) for process in [coordinator, worker, *others]] == [0, 0, 0]
    assert counts(tmp_path) == ["be 1000", "not 500", "or 500", "to 1000"]


def test_a_worker_with_the_wrong_key_or_none_gets_no_task(network, tmp_path):
    coordinator = start_job(network, inputs=1)
    host = network.add_host()
    (tmp_path / "wrong.key").touch(0o600)
    (tmp_path / "wrong.key").write_text("a" * 40)
    wrong = network.start_worker(host, "wrong.key")
    keyless = network.start(host, WORKER, *OPTIONS[:2], "wc")
    assert re.search(r"refuses the key in .*wrong\.key", wrong.communicate(timeout=30)[1])
    assert "needs --key-file" in keyless.communicate(timeout=30)[1]
    assert (wrong.returncode, keyless.returncode, counts(tmp_path)) == (1, 1, [])
    assert network.start_worker(host).wait(30) == coordinator.wait(30) == 0
    assert counts(tmp_path) == ["be 2", "not 1", "or 1", "to 2"]


@pytest.mark.slow
def test_a_coordinator_that_is_only_stopped_has_not_vanished(network):
    coordinator = start_job(network, inputs=500)
    worker = network.start_worker(network.add_host(), trace=True)
    await_task(worker)
    coordinator.send_signal(signal.SIGSTOP)
    timeouts = (line for line in worker.stderr if "times out" in line)
    assert all(next(timeouts, None) for _ in range(4))  # Eight seconds.
    coordinator.send_signal(signal.SIGCONT)
    worker.communicate(timeout=30)
    assert worker.returncode == coordinator.wait(30) == 0
