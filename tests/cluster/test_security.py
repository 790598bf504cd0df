"""Tokens, TLS, and what a caller can reach."""

import importlib
import os
import stat
import subprocess
import sys

import pytest

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
import grpc  # noqa: E402

from tests.harness.network import Link, get_address, reserve_port  # noqa: E402
from tests.harness.sandbox import FAULTY, ROOT, wait_until  # noqa: E402

CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0)]


@pytest.fixture(scope="module")
def pb(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated")
    sources = [str(path) for path in (ROOT / "proto").glob("*.proto")]
    subprocess.run(["protoc", "-I", ROOT, "--python_out", directory, *sources], check=True)
    sys.path.append(str(directory))
    module = importlib.import_module("proto.cluster_pb2")
    module.services = importlib.import_module("proto.services_pb2").DESCRIPTOR.services_by_name
    return module


def call_rpc(address, method, request=b"", token=None):
    """Calls a method of any shape with one message, and returns the replies."""
    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        metadata = [("authorization", f"Bearer {token}")] if token is not None else []
        return list(channel.stream_stream(method)(iter([request]), metadata=metadata, timeout=60))


def get_rpc_error(*arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call_rpc(*arguments, **options)
    return raised.value


def read_token(faro):
    return (faro.root / "config/faro/token").read_text().strip()


def test_every_call_needs_the_token(faro, cluster, pb):
    cluster.start(workers=1)
    addresses = {"Coordinator": cluster.address, "Shuffle": cluster.workers[0].address}
    token = read_token(faro)
    assert set(pb.services.keys()) == set(addresses)
    for name, service in pb.services.items():
        for method in service.methods:
            for presented_token in None, "guess", token[:-1], token + "0":
                error = get_rpc_error(
                    addresses[name], f"/{service.full_name}/{method.name}", token=presented_token
                )
                assert error.code() == grpc.StatusCode.UNAUTHENTICATED
                assert (
                    "no token" if presented_token is None else "token is wrong"
                ) in error.details()


def test_token_stays_out_of_logs_command_lines_and_environments(faro, cluster, sort_job):
    cluster.start()
    sort_job.submit("--in-map", "stubborn", job=FAULTY)
    wait_until(lambda: faro.list_processes("sleep"))
    exposed_texts = [
        f"{process.cmdline()} {process.environ()}" for process in faro.list_processes()
    ]
    faro.run("cancel", sort_job.id)
    exposed_texts += [server.read_log() for server in (cluster.coordinator, *cluster.workers)]
    assert read_token(faro) not in "".join(exposed_texts)


def test_ids_cannot_leave_a_servers_directories(faro, cluster, pb):
    cluster.start(workers=1)
    requests = [
        (cluster.address, "Coordinator/Download", pb.Blob(digest="../journal.sqlite")),
        (cluster.address, "Coordinator/Submit", pb.JobSpec(id="../x")),
        (cluster.address, "Coordinator/ReleaseOutput", pb.JobRef(id="..")),
        (cluster.workers[0].address, "Shuffle/Fetch", pb.FetchRequest(job="..", map_attempts=[1])),
    ]
    for address, method, request in requests:
        error = get_rpc_error(
            address, f"/faro.pb.{method}", request.SerializeToString(), read_token(faro)
        )
        assert "not a valid id" in error.details() or "there is no job" in error.details()


def test_relay_reaches_only_a_jobs_own_files(faro, cluster, sort_job, pairs, pb):
    cluster.start(workers=0)
    token = read_token(faro)
    sort_job.submit()
    with grpc.insecure_channel(cluster.address, CHANNEL_OPTIONS) as channel:
        join = channel.unary_stream("/faro.pb.Coordinator/Join", None, pb.Command.FromString)
        request = pb.JoinRequest(worker="w", slots=1, protocol=1).SerializeToString()
        commands = join(request, metadata=[("authorization", f"Bearer {token}")])
        session, attempt = next(commands).welcome.session, next(commands).start.attempt

        def build_relay_call(attempt=attempt, **request):
            message = pb.RelayRequest(session=session, attempt=attempt, request=request)
            return cluster.address, "/faro.pb.Coordinator/Relay", message.SerializeToString(), token

        secret = {"path": bytes(faro.write("secret", "0123456789")), "size": 10}
        [reply] = call_rpc(*build_relay_call(read={"file": secret, "length": 10}))
        assert pb.Chunk.FromString(reply).data == pairs.text[:10]
        assert (
            "outside the job's input"
            in get_rpc_error(*build_relay_call(read={"file": {"index": 1}, "length": 1})).details()
        )
        assert (
            "outside the job's input"
            in get_rpc_error(*build_relay_call(read={"length": 2**31})).details()
        )
        assert (
            "valid file name"
            in get_rpc_error(*build_relay_call(write={"name": b"../../x"})).details()
        )
        assert (
            "has ended"
            in get_rpc_error(*build_relay_call(attempt + 9, write={"name": b"x"})).details()
        )
    faro.run("cancel", sort_job.id)


def test_steps_are_not_given_to_a_worker_from_before_them(faro, cluster, pb):
    cluster.start(workers=0)
    faro.write("edges", "a b\n")
    with grpc.insecure_channel(cluster.address, CHANNEL_OPTIONS) as channel:
        join = channel.unary_stream("/faro.pb.Coordinator/Join", None, pb.Command.FromString)
        request = pb.JoinRequest(worker="w", slots=1, protocol=2).SerializeToString()
        commands = join(request, metadata=[("authorization", f"Bearer {read_token(faro)}")])
        assert next(commands).welcome.session
        job = cluster.submit("page-rank", "edges", "--rounds", 1, "--output", "out")
        assert "needs a later Faro" in cluster.wait(job, status=1)["error"]


def test_sizes_have_limits(faro, cluster):
    cluster.start("--max-upload", "1M", workers=0)
    piped = "submit", "secondary-sort", "-", "--output", "out"
    assert "--max-upload" in faro.run_failing(*piped, stdin=b"1 2\n" * 300_000)
    assert not list((cluster.state / "uploads").iterdir())
    error = get_rpc_error(
        cluster.address, "/faro.pb.Coordinator/Upload", bytes(17 << 20), read_token(faro)
    )
    assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_health_is_served_for_probes(faro, cluster):
    faro.run("credentials")
    with reserve_port() as port:
        cluster.start("--probes", get_address(port), workers=0)
        assert call_rpc(get_address(port), "/grpc.health.v1.Health/Check") == [b"\x08\x01"]
        error = get_rpc_error(
            get_address(port), "/faro.pb.Coordinator/ListJobs", token=read_token(faro)
        )
        assert error.code() == grpc.StatusCode.UNIMPLEMENTED


def test_worker_is_ready_only_once_it_has_joined(faro, cluster):
    serving, not_serving, check = [b"\x08\x01"], [b"\x08\x02"], "/grpc.health.v1.Health/Check"
    cluster.start(workers=0).coordinator.stop()
    with reserve_port() as port:
        worker = cluster.add_worker("--probes", get_address(port), ready=False)
        wait_until(lambda: "will keep trying" in worker.read_log(), "a failure to join")
        assert call_rpc(get_address(port), check) == not_serving
        assert call_rpc(get_address(port), check, b"\x0a\x08liveness") == serving
        cluster.start_coordinator()
        worker.wait_until_ready()
        assert call_rpc(get_address(port), check) == serving


@pytest.mark.parametrize("command", ["jobs", "worker"])
def test_token_is_not_sent_unencrypted_beyond_loopback(faro, command):
    unshare = "unshare", "--net", "--map-root-user"
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a network namespace")
    faro.write("token", "secret")
    options = "--token-file", "token", "--coordinator", "192.0.2.1:7470"
    message = faro.run_failing(command, *options, prefix=unshare)
    assert "only over TLS" in message and "--insecure" in message


def test_existing_certificate_must_name_each_host(faro):
    hosts = "--host", "head.example", "--host", "192.0.2.7"
    faro.run("credentials", "secrets", *hosts)
    assert "kept" in faro.run("credentials", "secrets", *hosts).stderr
    assert "--host new.example" in faro.run_failing(
        "credentials", "secrets", "--host", "new.example"
    )


def test_server_rejects_an_expired_certificate(faro):
    faro.run("credentials", "secrets")
    expire = "openssl x509 -in server.pem -signkey server.key -days -1 -out server.pem"
    faro.wait_for_exit(faro.spawn(*expire.split(), cwd=faro / "secrets"))
    message = faro.run_failing(
        "coordinator", "--listen", "127.0.0.1:0", "--token-file", "secrets/token"
    )
    assert "server.pem has expired" in message


@pytest.mark.parametrize("has_earlier_state", [False, True])
def test_state_is_private_in_an_existing_directory(faro, cluster, has_earlier_state):
    cluster.state.mkdir(mode=0o755, parents=True)
    if has_earlier_state:
        cluster.start(workers=0).coordinator.kill()
        for path in cluster.state.iterdir():
            path.chmod(0o755)
    cluster.start(workers=0)
    modes = {path.name: path.stat().st_mode & 0o077 for path in cluster.state.iterdir()}
    assert modes == dict.fromkeys(["journal.sqlite", "journal.sqlite-wal", "uploads", "outputs"], 0)


def test_every_link_is_encrypted(faro, cluster, sort_job):
    faro.run("credentials")
    files = {path: path.read_bytes() for path in (faro.root / "config/faro").iterdir()}
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert "kept" in faro.run("credentials").stderr
    assert files == {path: path.read_bytes() for path in files}

    cluster.start(workers=1)
    with (
        reserve_port() as port,
        Link(get_address(port), "127.0.0.2", port.getsockname()[1]) as shuffle,
        Link(cluster.address) as control,
    ):
        routes = "--advertise", "127.0.0.2", "--coordinator", control.address
        worker = cluster.add_worker("--listen", get_address(port), *routes)
        sort_job.submit(reducers=2)
        sort_job.check()
        worker.stop()
    for link in shuffle, control:
        assert len(link.seen) > 1000
        assert sort_job.id.encode() not in link.seen


def test_wrong_or_missing_authority_is_named(faro, cluster):
    faro.run("credentials")
    faro.run("credentials", "other")
    faro.write("other/token", read_token(faro))
    faro.write("plain/token", read_token(faro))
    cluster.start(workers=0)
    for command in "jobs", "worker":
        assert "not signed by the CA" in faro.run_failing(command, "--token-file", "other/token")
    assert "copy its ca.pem" in faro.run_failing("jobs", "--token-file", "plain/token")
    faro.write("other/server.key", (faro.root / "config/faro/server.key").read_bytes())
    assert "is not the key of" in faro.run_failing("worker", "--token-file", "other/token")


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_needs_tls(faro, address):
    for server in ["coordinator"], ["worker", "--coordinator", "127.0.0.1:1"]:
        assert "--insecure" in faro.run_failing(*server, "--listen", address, status=2)
