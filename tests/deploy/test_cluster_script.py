"""deploy/cluster on one machine, whose ports are all free in the test's own network."""

import json
import re
import shlex
import socket
import ssl
import subprocess
import urllib.request

import pytest

from tests.harness.sandbox import BUILD, ROOT, wait_until

RELEASE = "31612a0"


class Script:
    def __init__(self, faro):
        self.faro = faro
        prefix = faro.root / "the prefix"
        faro.wait_for_exit(faro.spawn("cmake", "--install", BUILD, "--prefix", prefix))
        self.path = prefix / "share/faro/deploy/cluster"

    def run(self, *arguments, status=0):
        return self.faro.wait_for_exit(self.faro.spawn(self.path, *arguments), status)

    def run_up(self, *options):
        """Points the test's commands at the cluster. Returns the script's messages."""
        done = self.run("up", *options)
        for line in done.stdout.decode().splitlines():
            self.faro.env.update([shlex.split(line)[1].split("=", 1)])
        return done.stderr

    def get_status(self, status=0):
        return self.run("status", status=status).stdout.decode()

    def list_workers(self, field="id"):
        return sorted(w[field] for w in json.loads(self.faro.run("workers", "--json").stdout))

    def log_in(self, page_url):
        return self.faro.run("login", page_url, "--print").stdout.decode().strip()

    def list_server_pids(self):
        return {process.pid for process in self.faro.list_processes("--token-file")}


@pytest.fixture
def script(faro):
    script = Script(faro)
    yield script
    script.run("down")


def send_get_request(url, headers=None, context=None):
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    request = urllib.request.Request(url, headers=headers or {})
    with urllib.request.build_opener(*handlers).open(request) as reply:
        return json.load(reply)


def test_options_are_remembered(faro, script):
    messages = script.run_up("--workers", 3, "--slots=5", "--http", 7480, "--port", 7000)
    assert "The status page is at http://127.0.0.1:7480/\n" in messages
    servers = script.list_server_pids()
    assert "--slots 5 --workers 3" in script.run_up()
    assert script.list_server_pids() == servers and len(servers) == 4

    script.run("down")
    script.run_up("--workers", 1)
    assert faro.env["FARO_COORDINATOR"] == "127.0.0.1:7000"
    session_url = script.log_in("http://127.0.0.1:7480/")
    assert [worker["slots"] for worker in send_get_request(session_url + "api/workers")] == [5]

    script.run("down")
    assert "status page" not in script.run_up("--reset", "--slots", 7)
    assert "As before: --slots 7 (" in script.run_up()
    assert script.list_workers("slots") == [7, 7]


def test_adding_the_page_keeps_the_port_and_the_workers(faro, script):
    script.run_up()
    address, workers = faro.env["FARO_COORDINATOR"], script.list_workers()
    url = re.search(r"http://\S+", script.run_up("--http", "localhost:0"))[0]
    assert faro.env["FARO_COORDINATOR"] == address
    wait_until(
        lambda: (
            sorted(worker["id"] for worker in send_get_request(script.log_in(url) + "api/workers"))
            == workers
        )
    )
    servers = script.list_server_pids()
    assert url in script.run_up()
    assert script.list_server_pids() == servers


def test_a_page_beyond_loopback_gets_tls(faro, script):
    assert "https://" in script.run_up("--http", "0.0.0.0:7480", "--workers", 1)
    secrets = faro.root / "config/faro/clusters/local"
    headers = {"Authorization": "Bearer " + (secrets / "token").read_text().strip()}
    context = ssl.create_default_context(cafile=secrets / "ca.pem")
    context.check_hostname = False
    assert len(send_get_request("https://127.0.0.1:7480/api/workers", headers, context)) == 1


def test_local_credentials_rotate_on_request(faro, script):
    script.run_up("--workers", 1)
    token_file = faro.root / "config/faro/clusters/local/token"
    old_token_file = faro.write("old/token", token_file.read_text())
    script.run_up("--rotate-credentials")
    assert len(script.list_workers()) == 1
    assert "token" in faro.run_failing("workers", "--token-file", old_token_file)


def test_an_option_that_stops_the_coordinator_is_not_remembered(script):
    script.run_up("--workers", 1)
    with socket.create_server(("127.0.0.1", 7480)):
        assert "in use" in script.run("up", "--http", 7480, status=1).stderr
        assert "As before: --workers 1 (" in script.run_up()


def test_status_and_logs_name_workers_and_distinguish_drained_from_dead(faro, script):
    script.run_up("--workers", 3, "--port", 7000)
    first = drained, terminated, killed = script.list_workers()
    pids = dict(re.findall(r"local: (\S+) is running as process (\d+)", script.get_status()))
    assert set(pids) == {"coordinator", *first}
    processes = {str(process.pid): process for process in faro.list_processes("--token-file")}

    faro.run("drain", drained, "--wait")
    processes[pids[terminated]].terminate()
    wait_until(lambda: len(faro.list_processes("worker")) == 1)
    messages = script.get_status()
    assert f"{drained} has drained\n" in messages and f"{terminated} has drained\n" in messages

    for name in killed, "coordinator":
        processes[pids[name]].kill()
    wait_until(lambda: not script.list_server_pids())
    messages = script.get_status(status=1)
    assert "coordinator has died\n" in messages and f"has died; it was {killed}\n" in messages
    assert messages.count("has drained") == 2

    script.run_up()
    assert script.get_status().count("is running") == 4
    logs = script.run("logs").stdout.decode()
    joined = re.findall(r"^local: (\S+): .* worker=(\S+) joined the coordinator", logs, re.M)
    assert set(joined) == {(name, name) for name in first + script.list_workers()}
    assert not re.search(r"worker-\d\b", logs)


@pytest.mark.parametrize("ports", [(), ("--port", 7000, "--worker-port", 7100)])
def test_a_cluster_that_the_released_script_started(faro, script, ports):
    def read_released_script(name):
        return subprocess.check_output(["git", "show", f"{RELEASE}:deploy/{name}"], cwd=ROOT)

    today = {path: path.read_bytes() for path in (script.path, script.path.with_name("node"))}
    for path in today:
        path.write_bytes(read_released_script(path.name))
    script.run_up("--workers", 3, *ports)
    for path, text in today.items():
        path.write_bytes(text)

    servers, messages = script.list_server_pids(), script.get_status()
    assert all(f"{name} is running" in messages for name in script.list_workers())
    script.run_up()
    assert script.list_server_pids() == servers and len(servers) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--slots"], "--slots needs a number from 1 to 1024"),
        (["--slots", "0"], "--slots needs a number"),
        (["--slots=1025"], "--slots needs a number"),
        (["--slots", "a[$(touch x)]"], "--slots needs a number"),
        (["--http"], "--http needs PORT or HOST:PORT"),
        (["--http", "--slots", "1"], "not '--slots'"),
        (["--http", "localhost"], "not 'localhost'"),
        (["--http", "localhost:65536"], "--http needs"),
        (["--http", "http://localhost:80"], "--http needs"),
        (["--http", "$(touch x):80"], "--http needs"),
        (["--http", "localhost:80\n--workers 9"], "--http needs"),
        (["--reset=no"], "--reset takes no value"),
        (["--package", "absent"], "--package needs a file, not 'absent'"),
    ],
)
def test_bad_options(faro, arguments, message):
    assert (
        message
        in faro.wait_for_exit(faro.spawn(ROOT / "deploy/cluster", "up", *arguments), 2).stderr
    )
    assert not faro.snapshot_files() and not (faro.root / "state").exists()
