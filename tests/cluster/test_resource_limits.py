"""Faro under resource limits, with non-blocking standard streams, and with a failing local disk."""

import fcntl
import os
import signal
import struct
import subprocess
import termios

import psutil
import pytest

from tests.harness.sandbox import SANITIZED, wait_until

SORT = "sort", "in", "--key", "k"
UNSORTED, SORTED = b"k\nb\na\n", b"k\na\nb\n"


@pytest.mark.skipif(SANITIZED, reason="the sanitizers reserve terabytes of address space")
def test_run_fits_a_limit_on_address_space(faro):
    faro.write("in", UNSORTED)
    assert faro.run(*SORT, prefix=("prlimit", f"--as={1000 << 20}")).stdout == SORTED


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to take an unused user id")
@pytest.mark.parametrize("limit", [5, 30])
def test_low_thread_limit_is_named(faro, limit):
    for directory in faro.root, faro.directory, faro.scratch:
        directory.chmod(0o777)
    faro.write("in", UNSORTED)
    # Only the real user id changes: RLIMIT_NPROC counts by it, and the build stays readable.
    user = "setpriv", f"--ruid={100_000 + os.getpid()}", "--bounding-set=-sys_admin,-sys_resource"
    message = faro.run_failing(*SORT, prefix=(*user, "prlimit", f"--nproc={limit}"))
    assert f"raise the limit of {limit} processes" in message


def test_waiting_clients_do_not_each_occupy_a_thread(faro, cluster, sort_job):
    cluster.start(workers=0)
    coordinator = psutil.Process(cluster.coordinator.pid)
    job = sort_job.submit()
    idle_thread_count = coordinator.num_threads()
    clients = [faro.start("wait", job) for _ in range(30)]
    for client in clients:
        while b"waiting for a worker" not in (line := client.stderr.readline()):
            assert line
    wait_until(
        lambda: coordinator.num_threads() < idle_thread_count + 15, "fewer threads than clients"
    )
    cluster.add_worker()
    for client in clients:
        faro.wait_for_exit(client)
    sort_job.check()


def test_output_above_the_file_size_limit_fails_only_its_job(faro, cluster):
    faro.write("in", "k\n" + "".join(f"{index:099}\n" for index in range(200_000)))
    cluster.start_coordinator(prefix=("prlimit", f"--fsize={12 << 20}"))
    cluster.add_worker()
    assert "File too large" in faro.run_failing(*SORT, "--reducers", 4, "--output", "out.csv")
    assert [job["state"] for job in cluster.run_json("jobs")] == ["failed"]


def count_unread_bytes(descriptor):
    return struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))[0]


def test_non_blocking_stdin_and_stdout(faro):
    rows = [b"%099d\n" % index for index in range(5000)]
    (stdin, producer), (consumer, stdout) = os.pipe(), os.pipe()
    for descriptor in stdin, stdout:
        os.set_blocking(descriptor, False)
    client = faro.start("sort", "--key", "k", stdin=stdin, stdout=stdout)
    os.close(stdout)
    with open(producer, "wb", buffering=0) as pipe:
        pipe.write(b"k\n")
        wait_until(lambda: count_unread_bytes(stdin) == 0, "an empty stdin")
        os.close(stdin)
        pipe.write(b"".join(reversed(rows)))
    capacity = fcntl.fcntl(consumer, fcntl.F_GETPIPE_SZ)
    wait_until(lambda: count_unread_bytes(consumer) > capacity - 4096, "a full stdout")
    with open(consumer, "rb") as pipe:
        assert pipe.read() == b"k\n" + b"".join(rows)
    faro.wait_for_exit(client)


@pytest.mark.parametrize("event", ["coordinator dies", "signal"])
def test_local_run_ends_while_its_worker_has_not_joined(faro, event):
    faro.write("in", UNSORTED)
    hook = faro.add_hook("worker-start")
    client = faro.start(*SORT)
    hook.next()
    if event == "signal":
        client.send_signal(signal.SIGTERM)
        faro.wait_for_exit(client, status=-signal.SIGTERM)
    else:
        [coordinator] = faro.list_processes("coordinator")
        coordinator.kill()
        assert "the local coordinator" in faro.wait_for_exit(client, status=1).stderr


def test_local_run_survives_the_disk_of_its_coordinator(faro, mount):
    shutdown_request, no_log_flush = 0x8004587D, struct.pack("I", 2)  # EXT4_IOC_SHUTDOWN
    image = faro.root / "image"
    subprocess.run(["mkfs.ext4", "-q", image, "200M"], check=True, capture_output=True)
    large = mount(faro.root / "large", "-o", "loop", image)
    small = mount(faro.root / "small", "-t", "tmpfs", "-o", "size=100M", "none")
    faro.write("in", UNSORTED)
    hook = faro.add_hook("reduce-start", limit=1)
    client = faro.start(*SORT, "--scratch", f"{large}/", "--scratch", small)
    blocked = hook.next()
    descriptor = os.open(large, os.O_RDONLY)
    fcntl.ioctl(descriptor, shutdown_request, no_log_flush)
    os.close(descriptor)
    blocked.release()
    assert faro.wait_for_exit(client).stdout == SORTED
