"""Jobs on a cluster whose processes are killed, paused and restarted at random, whose state disk
fills up, and whose results are moved away as soon as they appear."""

import random
import time
from dataclasses import dataclass
from subprocess import Popen

import pytest

from tests.harness.chaos import (
    DISK_FULL_MESSAGES,
    inject_random_fault,
    restart_coordinator,
    start_cluster,
)
from tests.harness.pairs import Pairs
from tests.harness.sandbox import TIME_LIMIT

CLUSTERS, JOBS_EACH, AT_ONCE = 20, 10, 2
EARLIER = b"an earlier result"


@dataclass
class Run:
    """A job that replaces an earlier result."""

    output: str
    reducers: int
    client: Popen
    was_moved: bool = False

    def move_if_published(self, faro):
        if not self.was_moved and faro.read_parts(self.output) != [EARLIER]:
            (faro / self.output).rename(faro / f"{self.output}-moved")
            self.was_moved = True

    def check(self, faro, pairs, succeeded):
        self.move_if_published(faro)
        assert self.was_moved == succeeded
        if succeeded:
            assert faro.read_parts(f"{self.output}-moved") == pairs.get_expected_parts(
                self.reducers
            )
            assert not (faro / self.output).exists()


def start_run(faro, pairs, rng, output):
    faro.write(f"{output}/part-r-00000", EARLIER)
    faro.write(f"{output}/_SUCCESS", "")
    reducers = rng.randint(1, 5)
    shape = "--reducers", reducers, "--split-size", pairs.get_split_size(rng.randint(5, 60))
    job = "run", "secondary-sort", "in", "--output", output, "--overwrite", *shape
    return Run(output, reducers, faro.start(*job))


@pytest.mark.parametrize("seed", range(CLUSTERS))
def test_every_job_equals_the_reference(faro, mount, cluster, seed):
    rng = random.Random(seed)
    pairs = Pairs(60_000, seed)
    faro.write("in", pairs.text)
    start_cluster(cluster, mount, rng)
    # Some coordinators die between publishing a result and recording that.
    moved = faro.add_hook("publish", when=lambda blocked: blocked.detail == "moved")

    runs, running, succeeded = [], [], set()
    deadline = time.monotonic() + JOBS_EACH * TIME_LIMIT
    while len(succeeded) < JOBS_EACH:
        assert time.monotonic() < deadline, "a job never ends"
        while len(running) < min(AT_ONCE, JOBS_EACH - len(succeeded)):
            runs.append(start_run(faro, pairs, rng, f"out-{len(runs)}"))
            running.append(runs[-1])
        time.sleep(rng.uniform(0, 0.4))
        for run in running:
            run.move_if_published(faro)
        inject_random_fault(cluster, rng)
        while not moved.arrivals.empty():
            moved.next().release()
        for run in [run for run in running if run.client.poll() is not None]:
            running.remove(run)
            done = faro.wait_for_exit(run.client, None)
            assert done.returncode == 0 or any(cause in done.stderr for cause in DISK_FULL_MESSAGES)
            if done.returncode == 0:
                succeeded.add(run.output)

    # The outcome reported to each client is final.
    restart_coordinator(cluster)
    jobs = cluster.run_json("jobs")
    assert all(job["ended"] for job in jobs)
    good = [job for job in jobs if job["state"] == "succeeded"]
    assert {job["output"] for job in good} == {str(faro / output) for output in succeeded}
    assert {job["counters"]["reduce_input_records"] for job in good} == {len(pairs.pairs)}
    for run in runs:
        run.check(faro, pairs, run.output in succeeded)
