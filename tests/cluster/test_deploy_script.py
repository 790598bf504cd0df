"""deploy/cluster without other hosts. tests/deploy has the rest."""

import shlex
import subprocess

import pytest

from tests.harness.sandbox import BUILD


@pytest.fixture
def deploy(faro):
    prefix = faro.root / "the prefix"
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True
    )
    script = prefix / "share/faro/deploy/cluster"
    return lambda *arguments, status=0: faro.wait_for_exit(faro.spawn(script, *arguments), status)


def test_cluster_on_this_machine(faro, deploy, pairs):
    exports = deploy("up", "--workers", 3).stdout
    for line in exports.decode().splitlines():
        keyword, assignment = shlex.split(line)
        assert keyword == "export"
        faro.env.update([assignment.split("=", 1)])
    assert faro.run("workers").stdout.count(b"active") == 3
    faro.run("run", "secondary-sort", "in", "--output", "out")
    assert faro.read_parts() == pairs.get_expected_parts()

    [coordinator] = faro.list_processes("coordinator")
    assert deploy("up", "--workers=1").stdout == exports
    assert faro.list_processes("coordinator") == [coordinator]
    [worker] = faro.list_processes("worker")
    assert b"SUCCEEDED" in deploy("logs").stdout
    assert deploy("status").stdout.count(b"is running") == 2
    worker.kill()
    worker.wait()
    assert b"worker-1 has died" in deploy("status", status=1).stdout
    assert "65535" in deploy("up", "--port", 99999, status=2).stderr

    faro.run("credentials", faro.root / "config/faro/clusters/local")
    address = faro.env["FARO_COORDINATOR"]
    deploy("up", "--workers=1", "--port", address.rpartition(":")[2])
    assert faro.run("workers").stdout.count(b"active") == 1
    deploy("down")
    assert (faro.root / "config/faro/clusters/local/token").exists()
    deploy("status", status=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ufeff# comment\r\n\r\na Slots=2\r\nb cores=2", "hosts:4: 'cores=2' is neither"),
        ("-oProxyCommand=x\n", "hosts:1: '-oProxyCommand=x' is not"),
        ("a\na\n", "listed twice"),
        ("\n", "names no host"),
    ],
)
def test_bad_hosts_file(faro, deploy, text, message):
    faro.env["FARO_SSH"] = "false"
    faro.write("hosts", text)
    assert message in deploy("up", "hosts", status=1).stderr
