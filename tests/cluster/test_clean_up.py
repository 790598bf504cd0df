"""Clean-up removes what is dead, and only that."""

import os
import shutil
import subprocess

import pytest

from tests.harness.sandbox import wait_until
from tests.harness.streaming import build_script_command


def wait_for_garbage_collection(faro, cluster):
    """Returns once the coordinator has removed a file that is younger than all the others."""
    decoy = cluster.state / "uploads/decoy"
    decoy.touch()
    wait_until(lambda: not decoy.exists(), "a sweep")


def test_slow_pipe_loses_no_input(faro, cluster):
    cluster.start("--keep-files-for", 1)
    os.mkfifo(faro / "quick")
    run = faro.start("sort", "quick", "-", "--key", "k", stdin=subprocess.PIPE)
    run.stdin.write(b"k\nc\n")
    run.stdin.flush()
    faro.write("quick", "k\nb\n")
    wait_until(lambda: len(list(cluster.state.glob("uploads/*"))) == 1)
    wait_for_garbage_collection(faro, cluster)
    assert faro.wait_for_exit(run, stdin=b"a\n").stdout == b"k\na\nb\nc\n"


def test_slow_reader_loses_no_output(faro, cluster):
    rows = [b"%01000d\n" % number for number in range(60_000)]
    faro.write("in", b"".join(rows))
    cluster.start("--keep-files-for", 1)
    run = faro.start("sort", "in", "--no-header", "--key", 1, "--reducers", 4)
    start = os.read(run.stdout.fileno(), 100)
    wait_for_garbage_collection(faro, cluster)
    assert start + faro.wait_for_exit(run).stdout == b"".join(rows)


def test_partial_upload_is_retained_only_while_its_client_lives(faro, cluster):
    cluster.start("--keep-files-for", 1, workers=0)
    run = faro.start("sort", "-", "--key", "k", stdin=subprocess.PIPE)
    run.stdin.write(b"k\n" * 1_500_000)
    run.stdin.flush()
    [partial] = wait_until(lambda: list(cluster.state.glob("uploads/partial-*")))
    wait_for_garbage_collection(faro, cluster)
    assert partial.exists()
    run.kill()
    run.wait()
    wait_until(lambda: not partial.exists(), "a sweep")


@pytest.mark.parametrize("loss", ["worker", "both"])
def test_part_of_a_lost_attempt_goes_before_the_job_ends(faro, cluster, sort_job, loss):
    cluster.start("--worker-timeout", 2)
    done = faro.add_hook("reduce-done")
    sort_job.submit()
    blocked = done.next()
    [directory] = faro.directory.glob(".faro-*/attempt-*")
    if loss == "both":
        cluster.coordinator.kill()
    cluster.destroy_worker(cluster.get_worker(blocked.pid))
    if loss == "both":
        cluster.start_coordinator()
    wait_until(lambda: not directory.exists())
    done.close()
    sort_job.check()


def test_worker_makes_its_scratch_directory_again(cluster, sort_job):
    [worker] = cluster.start(workers=1).workers
    shutil.rmtree(worker.scratch)
    sort_job.submit()
    sort_job.check()


def test_read_only_directory_of_a_mapper_is_removed(faro):
    as_a_user = ("setpriv", "--bounding-set", "-dac_override") if os.geteuid() == 0 else ()
    faro.write("in", "a\n")
    mapper = "mkdir -p x/y && touch x/y/z && chmod 555 x/y x && cat"
    faro.run(*build_script_command(faro, mapper), prefix=as_a_user)
    assert not list(faro.scratch.iterdir())
