"""The coordinator as programs watch it: JSON, metrics, reflection and logs."""

import base64
import contextlib
import hmac
import http.client
import json
import re
import shutil
import ssl
import subprocess
import time
from urllib.parse import urlsplit

import pytest

from tests.harness.sandbox import FAULTY

HTTP = "--http", "127.0.0.1:0"


def read_token(cluster):
    return (cluster.sandbox.root / "config/faro/token").read_text().strip()


def send_authorized_request(cluster, path, method="GET", **headers):
    return send_request(
        cluster, path, method, Authorization=f"Bearer {read_token(cluster)}", **headers
    )


def send_request(cluster, path, method="GET", tls=None, **headers):
    """Returns the status and the body."""
    address = "127.0.0.1", urlsplit(cluster.page).port
    connection = (
        http.client.HTTPSConnection(*address, context=tls)
        if tls
        else http.client.HTTPConnection(*address)
    )
    with contextlib.closing(connection):
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def get_json(cluster, path):
    status, body = send_authorized_request(cluster, path)
    assert status == 200, body
    return json.loads(body)


def run_tool(name, *arguments, text=""):
    if not shutil.which(name):
        pytest.skip(f"{name} is not on PATH; ./dev test installs it")
    done = subprocess.run(
        [name, *arguments], input=text, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_json_of_an_ended_job_outlives_the_coordinator(cluster, sort_job):
    cluster.start(*HTTP)
    job = sort_job.submit(reducers=3)
    status = sort_job.check()
    assert get_json(cluster, "/api/jobs") == [status]
    detail = get_json(cluster, f"/api/jobs/{job}")
    assert [attempt["outcome"] for attempt in detail["timeline"]] == ["won"] * 7
    assert sum(detail["partition_bytes"]) == status["counters"]["map_output_bytes"]
    assert set(detail["hosts"]) <= {worker["id"] for worker in get_json(cluster, "/api/workers")}
    cluster.coordinator.kill()
    cluster.start_coordinator()
    assert get_json(cluster, f"/api/jobs/{job}") == detail


def test_logs_come_in_pages_and_can_be_only_the_failures(faro, cluster, sort_job):
    cluster.start(*HTTP)
    job = sort_job.submit("--in-map", "say hello", "--in-reduce", "throw", job=FAULTY, maps=20)
    sort_job.wait_for_failure()
    first = get_json(cluster, f"/api/jobs/{job}/logs")
    rest = get_json(cluster, f"/api/jobs/{job}/logs?after={first[-1]['attempt']}")
    assert (len(first), len(rest)) == (16, 8)
    failed = get_json(cluster, f"/api/jobs/{job}/logs?failed")
    assert failed == [record for record in first + rest if record["error"]] and len(failed) == 4
    assert send_authorized_request(cluster, f"/api/jobs/{job}/logs?after=x")[0] == 400

    line = rf"job={job} task=1\.0 attempt={failed[0]['attempt']} .*on purpose"
    assert re.search(line, cluster.coordinator.read_log())
    assert re.search(line, "".join(worker.read_log() for worker in cluster.workers))


def test_a_name_with_a_line_break_stays_on_its_line(faro, cluster, sort_job):
    cluster.start(workers=1)
    faro.write("two\nlines", FAULTY.read_bytes()).chmod(0o755)
    sort_job.submit("--in-map", "cry out", job="./two\nlines")
    sort_job.wait_for_failure()
    assert faro.run("jobs").stdout.decode().splitlines()[1].endswith(r"two\x0alines")
    assert all(re.match(r"\d{4}-", line) for line in cluster.coordinator.read_log().splitlines())


def test_promtool_accepts_the_metrics(faro, cluster, sort_job):
    cluster.start(*HTTP)
    sort_job.submit()
    sort_job.check()
    fetching = sort_job.submit_and_block_shuffle(output="second")
    _, metrics = send_authorized_request(cluster, "/metrics")
    fetching.close()
    sort_job.check()
    for sample in (
        'faro_jobs{state="running"} 1',
        'faro_jobs_ended_total{state="succeeded"} 1',
        'faro_attempts_ended_total{outcome="won"} 9',
        f'faro_stage_finished_tasks{{job_id="{sort_job.id}",stage="map"}} 4',
        'faro_workers{state="active"} 2',
    ):
        assert sample in metrics.splitlines()
    run_tool("promtool", "check", "metrics", text=metrics)


def test_grpcurl_lists_the_services(cluster):
    cluster.start(workers=1)
    for address, service in (
        (cluster.address, "Coordinator"),
        (cluster.workers[0].address, "Shuffle"),
    ):
        listed = run_tool("grpcurl", "-plaintext", address, "list").split()
        assert {f"faro.pb.{service}", "grpc.health.v1.Health"} < set(listed)


def test_on_loopback_it_is_read_only_and_checks_the_host(cluster):
    cluster.start(*HTTP, workers=0)
    for host in "localhost:8080", "LOCALHOST", "127.0.0.1", "[::1]:80":
        assert send_authorized_request(cluster, "/api/jobs", Host=host) == (200, "[]\n")
    for host in "elsewhere.example", "localhost.example", "127.0.0.1.example", "192.0.2.1", "":
        assert send_authorized_request(cluster, "/api/jobs", Host=host)[0] == 403
    for method in "POST", "PUT", "DELETE":
        assert send_authorized_request(cluster, "/api/jobs", method)[0] == 405
    for path in "/../journal.sqlite", "/api/jobs/", "/api/jobs/job-0", "/api/jobs/a/b/c":
        assert send_authorized_request(cluster, path)[0] == 404
    assert send_authorized_request(cluster, "/", "HEAD") == (200, "")


def test_on_loopback_only_the_metrics_are_public_and_they_contain_no_user_data(faro, cluster):
    cluster.start(*HTTP, workers=1)
    faro.write("secret.csv", "secret_column\nsecret_value\n")
    reduce_start = faro.add_hook("reduce-start")
    options = "--name", "secret", "--key", "secret_column", "--output", "secret_output.csv"
    job = cluster.submit("sort", "secret.csv", *options)
    reduce_start.next()
    for path in (
        "/",
        "/api/jobs",
        f"/api/jobs/{job}",
        f"/api/jobs/{job}/logs",
        "/metrics/../api/jobs",
    ):
        assert send_request(cluster, path)[0] == 401
        assert send_request(cluster, path, Authorization="Bearer wrong")[0] == 401
    status, metrics = send_request(cluster, "/metrics")
    assert status == 200 and job in metrics and "secret" not in metrics
    reduce_start.close()
    cluster.wait(job)


def test_session_key_needs_the_token_expires_and_is_no_token(faro, cluster):
    def make_key(token, expiry_ms):
        message = f"faro status page until {expiry_ms}".encode()
        return f"{expiry_ms}-{hmac.new(token.encode(), message, 'sha256').hexdigest()}"

    cluster.start(*HTTP, workers=0)
    token, now_ms = read_token(cluster), int(time.time() * 1000)
    key = cluster.get_session_url().split("/")[-2]
    expiry_ms = int(key.split("-")[0])
    assert key == make_key(token, expiry_ms)
    assert round((expiry_ms - now_ms) / 3_600_000) == 24
    assert send_request(cluster, f"/session/{key}/api/jobs") == (200, "[]\n")
    assert send_request(cluster, "/api/jobs", Authorization=f"Bearer {key}")[0] == 401
    for invalid in make_key(token, now_ms), make_key("other", expiry_ms), f"9{key}", key[:-1], "":
        assert send_request(cluster, f"/session/{invalid}/api/jobs")[0] == 403


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("127.0.0.1:7480", "http://HOST:PORT"),
        ('http://127.0.0.1:7480/"><b>', "http://HOST:PORT"),
        ("http://0.0.0.0:7480", "unencrypted"),
    ],
)
def test_login_rejects_url(faro, url, message):
    assert message in faro.run_failing("login", url, "--print", status=2)


def test_beyond_loopback_it_needs_tls_and_the_token(faro, cluster):
    assert "needs TLS" in faro.run_failing(
        "coordinator", "--listen", cluster.address, "--http", "0.0.0.0:0", status=2
    )
    faro.run("credentials", "--host", "faro.example")
    cluster.start("--http", "0.0.0.0:0", workers=0)
    secrets = faro.root / "config/faro"
    tls = ssl.create_default_context(cafile=secrets / "ca.pem")
    token = (secrets / "token").read_text().strip()
    basic = "Basic " + base64.b64encode(f"anyone:{token}".encode()).decode()

    for path in "/", "/api/jobs", "/metrics":
        assert send_request(cluster, path, tls=tls)[0] == 401
        for wrong in "Bearer", f"Bearer {token}0", f"Basic {token}", token:
            assert send_request(cluster, path, tls=tls, Authorization=wrong)[0] == 401
        for right in f"Bearer {token}", basic:
            assert send_request(cluster, path, tls=tls, Authorization=right)[0] == 200
    assert send_request(cluster, "/", tls=tls, Authorization=basic, Host="faro.example:1")[0] == 200
    assert send_request(cluster, "/", tls=tls, Authorization=basic, Host="other.example")[0] == 403
    with pytest.raises((OSError, http.client.HTTPException)):
        send_request(cluster, "/", Authorization=basic)


def test_a_taken_port_is_rejected(faro, cluster):
    cluster.start(*HTTP, workers=0)
    second = (
        "--listen",
        "127.0.0.1:0",
        "--state",
        faro.root / "other",
        "--http",
        urlsplit(cluster.page).netloc,
    )
    assert "in use" in faro.run_failing("coordinator", *second)
