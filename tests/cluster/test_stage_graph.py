"""Jobs with more than one shuffle, and runs that are released while a job goes on."""

import random
from collections import Counter

import pytest

from tests.harness.sandbox import BUILD, wait_until

TWO_SHUFFLES = BUILD / "tests/two_shuffles"
REDUCERS = 3
JOB = TWO_SHUFFLES, "in", "--output", "out", "--reducers", REDUCERS


@pytest.fixture
def parts(faro):
    """The expected output for the words that it writes to `in`."""
    rng = random.Random(0)
    words = [f"w{int(rng.paretovariate(0.5)) % 5000}" for _ in range(30_000)]
    faro.write("in", "".join(f"{word}\n" for word in words))
    rows = sorted((count, word) for word, count in Counter(words).items())
    return [
        "".join(f"{count}\t{word}\n" for count, word in rows if count % REDUCERS == part).encode()
        for part in range(REDUCERS)
    ]


def test_two_shuffles_in_one_process(faro, parts):
    faro.wait_for_exit(faro.spawn(*JOB))
    assert faro.read_parts() == parts


def test_two_shuffles_with_little_memory(faro, parts):
    faro.run("run", *JOB, "--workers", 2, "--split-size", "20K", "--memory", "32K")
    assert faro.read_parts() == parts


@pytest.mark.parametrize("loss", ["worker", "worker and coordinator"])
def test_worker_is_lost_in_the_last_stage(faro, cluster, parts, loss):
    cluster.start("--reconnect-timeout", 0.1, "--worker-timeout", 2)
    middle = faro.add_hook("reduce_and_map-start", limit=0)
    last = faro.add_hook("reduce-start")
    job = cluster.submit(*JOB, "--split-size", "20K")
    victim = cluster.get_worker(last.next().pid)
    assert victim.pid in {blocked.pid for blocked in middle.passed}

    if "coordinator" in loss:
        cluster.coordinator.kill()
    cluster.destroy_worker(victim)
    if "coordinator" in loss:
        cluster.start_coordinator()
    last.close()
    status = cluster.wait(job)
    assert faro.read_parts() == parts
    assert status["counters"]["map_input_records"] == 30_000
    assert status["failed_attempts"] == 0
    # The lost runs of both shuffles were made again.
    assert len(middle.passed) > REDUCERS
    assert loss != "worker" or status["stages"][0]["attempts"] > status["maps"]["total"]


def test_runs_are_released_before_the_job_ends(faro, cluster):
    faro.write("in", "k\nb\na\n")
    [worker] = cluster.start(workers=1).workers
    reducing, finishing = faro.add_hook("reduce-start"), faro.add_hook("finish-start")
    job = cluster.submit("sort", "in", "--key", "k", "--output", "out")
    reducing.next()
    assert list(worker.scratch.glob("*/*/map-*"))
    reducing.close()
    finishing.next()
    wait_until(lambda: not list(worker.scratch.glob("*/*/map-*")))
    finishing.close()
    cluster.wait(job)
