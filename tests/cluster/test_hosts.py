"""Hosts that are unlike a developer's: noexec disks, containers, CPU quotas and old kernels."""

import os
import pty
import re
import signal
import subprocess

import psutil
import pytest

from tests.harness.apply_jobs import run_apply
from tests.harness.cluster import Server
from tests.harness.sandbox import BUILD, FAULTY, ROOT, wait_until
from tests.harness.streaming import build_script_command, build_streaming_command

SORT = "secondary-sort", "in", "--output", "out", "--reducers", 2


def build_unshare_prefix(*options):
    """A prefix for a command that is to run in new namespaces."""
    prefix = "unshare", *options, *([] if os.geteuid() == 0 else ["--map-root-user"])
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip(f"needs root or a user namespace, for unshare {' '.join(options)}")
    return prefix


@pytest.fixture
def noexec(faro, mount):
    """The disk that local runs take for scratch."""
    disk = mount(faro.root / "disk", "-t", "tmpfs", "-o", "noexec", "tmpfs")
    faro.env["TMPDIR"] = str(disk)
    return disk


@pytest.fixture
def as_process_1():
    return build_unshare_prefix("--pid", "--fork", "--mount-proc")


def test_bundled_jobs_run_on_a_noexec_disk(faro, noexec):
    faro.write("in.csv", "n\nb\na\n")
    assert faro.run("sort", "in.csv", "--key", "n").stdout == b"n\na\nb\n"
    count = "def f(user, rows): yield {'rows': len(list(rows))}"
    assert run_apply(faro, count, "in.csv", "--by", "n") == "rows\n1\n1\n"


def test_stripped_job_is_known_as_the_bundled_one(faro, noexec, pairs):
    subprocess.run(["strip", "-o", faro / "job", BUILD / "libexec/faro/secondary-sort"], check=True)
    faro.run("run", "./job", *SORT[1:])
    assert faro.read_parts() == pairs.get_expected_parts(2)


def test_own_job_leaves_a_noexec_disk_or_names_the_fix(faro, noexec, cluster, pairs):
    cluster.start(workers=0).add_worker(scratch=noexec)
    error = faro.run_failing("run", FAULTY, *SORT[1:])
    assert "mounted noexec" in error and str(noexec) in error and "--scratch" in error
    cluster.add_worker()
    faro.run("run", FAULTY, *SORT[1:])
    assert faro.read_parts() == pairs.get_expected_parts(2)


def test_script_on_a_noexec_disk_needs_its_interpreter(faro, noexec):
    faro.write("in", "a\t1\n")
    error = faro.run_failing(*build_script_command(faro, "#!/bin/sh\ncat\n"), status=None)
    assert "mounted noexec" in error and "interpreter" in error and "--scratch" in error
    assert "noexec" not in faro.run_failing(*build_streaming_command(mapper="false"), status=None)
    faro.run(*build_streaming_command("-file", "map.sh", mapper="sh map.sh"))
    assert faro.read_parts() == [b"a\t1\n"]


def test_process_1_reaps_orphans_and_passes_signals_on(faro, cluster, pairs, as_process_1):
    worker = cluster.start(workers=0).add_worker(prefix=as_process_1)
    (init,) = psutil.Process(worker.pid).children()
    try:
        faro.run("run", FAULTY, *SORT[1:], "--in-map", "orphan")
        assert faro.read_parts() == pairs.get_expected_parts(2)
        wait_until(lambda: len(init.children()) == 1, "the orphans to be reaped")
    finally:
        init.terminate()
    assert worker.process.wait(faro.time_limit) == 0
    assert "drains" in worker.read_log()


def test_process_1_keeps_the_exit_status(faro, as_process_1):
    assert "no job" in faro.run_failing("run", "nothing", status=2, prefix=as_process_1)


def test_ctrl_c_reaches_the_child_of_process_1_once(faro, pairs, as_process_1):
    """A second one would end it before it has cancelled the job."""
    keyboard, terminal = pty.openpty()
    maps = faro.add_hook("map-start", limit=0)
    job = "run", FAULTY, *SORT[1:], "--in-map", "hang"
    run = faro.start(*job, prefix=(*as_process_1, "setsid", "--ctty"), stdin=terminal)
    assert b"reads 1 file" in run.stderr.readline()
    wait_until(lambda: maps.passed, "a map to start")
    os.write(keyboard, b"\x03")
    assert "the job is cancelled" in faro.wait_for_exit(run, 128 + signal.SIGINT).stderr
    os.close(keyboard)
    os.close(terminal)


def test_memory_limit_rejects_the_proc_of_another_namespace(faro, cluster):
    cluster.start(workers=0)
    faro.env["ASAN_OPTIONS"] += " detect_leaks=0"  # The leak check needs its own /proc too.
    error = faro.run_failing(
        "worker", "--task-memory-limit", "1G", prefix=build_unshare_prefix("--pid", "--fork")
    )
    assert "needs a /proc" in error


def make_cgroup_v1_files(directory, quota):
    return {f"{directory}/cpu.cfs_quota_us": quota, f"{directory}/cpu.cfs_period_us": 100_000}


def test_slots_follow_the_cpu_quota(faro, cluster):
    """Each worker sees the test's files instead of its cgroups."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    every_core = len(os.sched_getaffinity(0))
    layouts = [
        ("3:cpu,cpuacct:/pod/box", make_cgroup_v1_files("cpu,cpuacct/pod", 50_000), 1),
        ("3:cpuacct,cpu:/docker/unseen", make_cgroup_v1_files("cpu", 100_000), 1),
        ("3:cpu:/box", make_cgroup_v1_files("cpu/box", 100_001), 2),
        (
            "4:cpuset:/other\n3:cpu:/",
            make_cgroup_v1_files("cpu", -1) | make_cgroup_v1_files("cpu/other", 1),
            every_core,
        ),
        ("0::/box", {"cpu.max": "max 100000", "box/cpu.max": "50000 100000"}, 1),
    ]
    cluster.start(workers=0)
    script = (
        'mount --bind $0/tree /sys/fs/cgroup && mount --bind $0/self /proc/$$/cgroup && exec "$@"'
    )
    expected = {}
    for number, (memberships, files, slots) in enumerate(layouts):
        directory = faro.write(f"{number}/self", f"{memberships}\n").parent
        for name, content in files.items():
            faro.write(f"{number}/tree/{name}", f"{content}\n")
        prefix = *build_unshare_prefix("--mount"), "sh", "-c", script, directory
        cluster.workers.append(Server(faro, f"worker-{number}", "worker", prefix=prefix))
        cluster.workers[-1].scratch = faro.scratch
        expected[cluster.workers[-1].wait_until_ready().address] = slots
    assert {
        worker["address"]: worker["slots"] for worker in cluster.run_json("workers")
    } == expected


def test_old_kernel_is_named(faro, pairs):
    faro.env["ASAN_OPTIONS"] += " detect_leaks=0"  # The leak check cannot run under strace.
    inject = "-e", "trace=pidfd_open", "-e", "inject=pidfd_open:error=ENOSYS"
    assert "Linux 5.3" in faro.run_failing(
        "run", *SORT, prefix=("strace", "-o", os.devnull, *inject)
    )


def test_image_has_what_the_debian_package_recommends():
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    installed = re.search(r"apt-get install (.*)", dockerfile)[1].split()
    recommended = re.search(r"Recommends: (.*)", (ROOT / "scripts/package.sh").read_text())[1]
    assert {"python3", *recommended.split(", ")} <= set(installed)
