"""Disks fill up, turn read-only, fail to sync and lose power."""

import os
import re
import signal
import socket

import pytest

from tests.harness.disks import fill_disk, mount_image, simulate_power_loss
from tests.harness.pairs import Pairs
from tests.harness.sandbox import FAULTY, SANITIZED, wait_until


def build_fault_injection_prefix(faro, call, *filters):
    faro.env["ASAN_OPTIONS"] += " detect_leaks=0"  # The leak check cannot run under strace.
    inject = "-e", f"trace={call}", "-e", f"inject={call}:error=EIO:when=1"
    return "strace", "-Df", "-o", os.devnull, *inject, *filters


@pytest.mark.parametrize("fault", ["size=64k", "nr_inodes=4", "ro"])
def test_job_moves_off_a_bad_scratch_disk(faro, mount, cluster, sort_job, fault):
    disk = mount(faro.root / "disk", "-t", "tmpfs", "tmpfs")
    cluster.start(workers=0).add_worker(scratch=disk)
    mount(disk, "-o", f"remount,{fault}")
    sort_job.submit(output="alone")
    error = sort_job.wait_for_failure()
    assert socket.gethostname() in error and str(disk) in error

    cluster.add_worker()
    sort_job.submit(maps=12)
    assert sort_job.check(None)["failed_attempts"] == 1


def test_reducer_with_a_full_disk_moves_and_the_maps_stay(faro, mount, cluster, sort_job):
    cluster.start(workers=0)
    for name in "ab":
        size = "256m" if SANITIZED else "64m"  # Three attempts may each download the job.
        disk = mount(faro.root / name, "-t", "tmpfs", "-o", f"size={size}", "tmpfs")
        cluster.add_worker(scratch=disk, slots=2)
    maps = faro.add_hook("map-start", limit=0)
    fetching = sort_job.submit_and_block_shuffle()
    fill_disk(cluster.get_worker(fetching.next().pid).scratch)
    fetching.close()
    sort_job.check(failed_attempts=1)
    assert len(maps.passed) == 4


def test_full_output_disk(faro, mount, cluster, sort_job):
    disk = mount(faro / "disk", "-t", "tmpfs", "-o", "size=16k", "tmpfs")
    cluster.start()
    sort_job.submit(output="disk/out")
    error = sort_job.wait_for_failure()
    assert "No space left" in error and str(disk) in error
    assert not list(disk.iterdir())


def test_full_state_disk_acknowledges_nothing(faro, mount, cluster, sort_job):
    mount(cluster.state, "-t", "tmpfs", "-o", "size=64m", "tmpfs")
    cluster.start()
    planning = faro.add_hook("plan", limit=1)
    submit = faro.start("submit", *sort_job.build_arguments())
    blocked = planning.next()
    fill_disk(cluster.state)
    blocked.release()
    assert str(cluster.state) in faro.wait_for_exit(submit, 1).stderr
    assert cluster.run_json("jobs") == []

    (cluster.state / "filler").unlink()
    maps = faro.add_hook("map-done")
    sort_job.submit()
    maps.next()
    fill_disk(cluster.state)
    assert "disk is full" in faro.run("cancel", sort_job.id, status=1).stderr
    maps.close()
    assert "disk is full" in sort_job.wait_for_failure()

    (cluster.state / "filler").unlink()
    sort_job.submit()
    sort_job.check()


def test_failure_on_a_full_state_disk_persists_after_a_restart(
    faro, mount, cluster, sort_job, pairs
):
    mount(cluster.state, "-t", "tmpfs", "-o", "size=64m", "tmpfs")
    cluster.start()
    maps = faro.add_hook("map-done")
    first = sort_job.submit("--overwrite", reducers=3)
    maps.next()
    fill_disk(cluster.state)
    maps.close()
    error = sort_job.wait_for_failure()
    (cluster.state / "filler").unlink()
    cluster.wait(sort_job.submit())

    cluster.coordinator.stop()
    cluster.start_coordinator()
    assert cluster.wait(first, status=1)["error"] == error
    assert faro.read_parts() == pairs.get_expected_parts(1)


def test_success_on_a_full_state_disk_persists_after_a_restart(
    faro, mount, cluster, sort_job, pairs
):
    mount(cluster.state, "-t", "tmpfs", "-o", "size=64m", "tmpfs")
    cluster.start().wait(sort_job.submit())
    moved = faro.add_hook("publish", when=lambda blocked: blocked.detail == "moved")
    job = sort_job.submit("--overwrite", reducers=3)
    moved.next()
    fill_disk(cluster.state)
    moved.close()
    cluster.wait(job)
    (faro / "out").rename(faro / "kept")
    (cluster.state / "filler").unlink()

    cluster.coordinator.stop()
    cluster.start_coordinator()
    cluster.wait(job)
    assert faro.read_parts("kept") == pairs.get_expected_parts(3)
    assert not (faro / "out").exists()


def test_published_job_succeeds_after_a_restart_on_a_full_disk(faro, mount, cluster, sort_job):
    mount(cluster.state, "-t", "tmpfs", "-o", "size=64m", "tmpfs")
    cluster.start().wait(sort_job.submit())
    moved = faro.add_hook("publish", when=lambda blocked: blocked.detail == "moved")
    sort_job.submit("--overwrite", reducers=3)
    moved.next()
    cluster.coordinator.kill()
    moved.close()
    recovery = faro.add_hook("recover")
    cluster.start_coordinator(ready=False)
    recovery.next()
    fill_disk(cluster.state)
    recovery.close()
    cluster.coordinator.wait_until_ready()
    sort_job.check()


def test_end_that_cannot_be_recorded_is_not_announced(faro, mount, cluster, sort_job):
    mount(cluster.state, "-t", "tmpfs", "-o", "size=64m", "tmpfs")
    cluster.start()
    moved = faro.add_hook("publish", when=lambda blocked: blocked.detail == "moved")
    waiter = faro.start("wait", sort_job.submit(), "--quiet")
    moved.next()
    (cluster.state / "reserve").unlink()
    fill_disk(cluster.state)
    moved.close()
    assert b"ends once that can be recorded" in waiter.stderr.readline()
    assert cluster.get_status(sort_job.id)["state"] == "running"
    (cluster.state / "filler").unlink()
    faro.wait_for_exit(waiter)
    sort_job.check()


def test_failed_attempt_frees_its_disk_space_for_the_next(faro, mount, cluster, sort_job):
    sort_job.pairs = Pairs(150_000)
    faro.write("in", sort_job.pairs.text)
    [part] = sort_job.pairs.get_expected_parts()
    mount(faro / "disk", "-t", "tmpfs", "-o", f"size={len(part) * 3 // 2}", "tmpfs")
    cluster.start()
    fault = "--in-reduce", "abort", "--once", faro.root / "once"
    sort_job.submit(*fault, job=FAULTY, output="disk/out")
    sort_job.check(failed_attempts=1)


def test_scratch_is_safe_from_a_host_that_cannot_see_its_lock(faro, mount, pairs):
    (faro.root / "shared").mkdir()
    here, there = (mount(faro.root / name, faro.root / "shared", program="bindfs") for name in "ab")
    job = "run", "secondary-sort", "in", "--output", "-", "--scratch"
    reducing = faro.add_hook("reduce-start", limit=1)
    first = faro.start(*job, here)
    reducing.next()
    faro.run(*job, there)
    reducing.close()
    assert faro.wait_for_exit(first).stdout == pairs.get_expected_parts()[0]
    wait_until(lambda: not list((faro.root / "shared").iterdir()))


def test_part_that_fails_to_sync_is_discarded(faro, cluster, sort_job):
    cluster.start(workers=0)
    scratch = faro.root / "worker"
    scratch.mkdir()
    cluster.add_worker(scratch=scratch, prefix=build_fault_injection_prefix(faro, "fsync"))
    sort_job.submit(job=FAULTY)
    assert re.search(r"cannot sync \S*part-r-00000", sort_job.wait_for_failure())


def test_failed_sync_of_the_rename_restores_the_earlier_result(faro, cluster, sort_job, pairs):
    faro.run("run", *sort_job.build_arguments())
    cluster.start_coordinator(
        prefix=build_fault_injection_prefix(faro, "fsync", "-P", faro.directory)
    )
    cluster.add_worker()
    job = sort_job.submit("--overwrite", reducers=2)
    assert "cannot sync" in cluster.wait(job, status=1)["error"]
    assert faro.read_parts() == pairs.get_expected_parts(1)


LINES = [b"%0100d\n" % (number * 7919 % 200_000) for number in range(200_000)]
SORT_LINES = "in", "--no-header", "--key", 1, "--reducers", 3, "--output", "disk/out"


def test_joined_result_of_a_local_run_survives_a_power_loss(faro, mount):
    image, disk = mount_image(faro, mount)
    faro.write("in", b"".join(LINES))
    faro.run("sort", *SORT_LINES)
    simulate_power_loss(mount, image, disk)
    assert (disk / "out").read_bytes() == b"".join(sorted(LINES))


@pytest.mark.parametrize("output", ["out", "-"])
def test_failed_write_back_of_an_unsynced_part_fails_the_run(faro, output):
    faro.write("in", "a\nb\n")
    job = "sort", "in", "--no-header", "--key", 1, "--reducers", 2, "--output", output
    done = faro.run(*job, prefix=build_fault_injection_prefix(faro, "sync_file_range"), status=1)
    assert re.search(r"cannot store \S*part-r-0000", done.stderr)
    assert not (faro / "out").exists()


def test_parts_that_wait_to_be_joined_survive_a_power_loss(faro, mount, cluster):
    image, disk = mount_image(faro, mount)
    faro.write("in", b"".join(LINES))
    cluster.start()
    publishing = faro.add_hook("publish", limit=1)
    job = cluster.submit("sort", *SORT_LINES)
    publishing.next()
    simulate_power_loss(mount, image, disk, cluster.coordinator)
    publishing.close()
    cluster.start_coordinator()
    cluster.wait(job)
    assert (disk / "out").read_bytes() == b"".join(sorted(LINES))


def test_acknowledged_work_survives_a_power_loss(faro, mount, cluster, sort_job):
    image, disk = mount_image(faro, mount)
    sort_job.pairs = Pairs(50_000)
    faro.write("in", sort_job.pairs.text)
    [worker] = cluster.start("--state", disk / "state", workers=1).workers
    done = sort_job.submit(output="disk/done", reducers=2)
    sort_job.check()
    worker.stop()
    queued = sort_job.submit(output="disk/queued", reducers=2)
    cluster.coordinator.send_signal(signal.SIGSTOP)
    simulate_power_loss(mount, image, disk, cluster.coordinator)
    assert faro.read_parts("disk/done") == sort_job.pairs.get_expected_parts(2)
    cluster.start("--state", disk / "state", workers=1)
    assert [job["id"] for job in cluster.run_json("jobs")] == [done, queued]
    sort_job.check()
