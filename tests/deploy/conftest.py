"""These tests need root. Each runs in a network namespace of its own, with only loopback."""

import ctypes
import os
import subprocess

import pytest

CLONE_NEWNET = 0x40000000


@pytest.fixture(autouse=True)
def private_network():
    libc = ctypes.CDLL(None)
    outer = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    if libc.unshare(CLONE_NEWNET) != 0:
        pytest.skip("needs root, for a network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    yield
    libc.setns(outer, CLONE_NEWNET)
    os.close(outer)


@pytest.fixture
def daemon(faro):
    """Starts another project's server, which is stopped after the test."""
    started = []

    def start_daemon(*command, **options):
        with (faro.root / "daemons.log").open("ab") as log:
            started.append(faro.spawn(*command, stdout=log, stderr=log, **options))
        return started[-1]

    yield start_daemon
    for process in reversed(started):
        process.terminate()
        process.wait()
    if started:
        print((faro.root / "daemons.log").read_text(errors="replace")[-3000:])
