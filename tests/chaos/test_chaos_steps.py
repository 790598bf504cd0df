"""Jobs of several steps on a cluster whose processes are killed, paused and restarted at random."""

import random
import time

import pytest

from tests.harness import graphs
from tests.harness.chaos import DISK_FULL_MESSAGES, inject_random_fault, start_cluster
from tests.harness.sandbox import TIME_LIMIT

ROUNDS, DELTA = 30, 2


def run_with_faults(faro, cluster, rng, *job):
    """Returns the parts. Only a full state disk may fail a job, which is then started again."""
    deadline = time.monotonic() + 5 * TIME_LIMIT
    while True:
        client = faro.start("run", *job, "--output", "out", "--overwrite")
        while client.poll() is None:
            assert time.monotonic() < deadline, "a job never ends"
            inject_random_fault(cluster, rng)
            time.sleep(rng.uniform(0, 1.5))
        done = faro.wait_for_exit(client, None)
        if done.returncode == 0:
            return faro.read_parts()
        assert any(cause in done.stderr for cause in DISK_FULL_MESSAGES)


@pytest.mark.parametrize("seed", range(8))
def test_the_examples_match_a_fault_free_run(faro, mount, cluster, seed):
    rng = random.Random(seed)
    edges, documents = graphs.generate_edges(20_000, seed), graphs.generate_documents(20, seed)
    faro.write("edges", graphs.format_edges(edges))
    for name, text in documents.items():
        faro.write(name, text)
    shape = "--reducers", rng.randint(1, 4), "--split-size", "30K"
    ranks, _ = graphs.compute_page_rank(edges, ROUNDS, DELTA)
    expected_by_job = {
        ("page-rank", "edges", "--rounds", ROUNDS, "--until", DELTA, *shape): ranks,
        ("tf-idf", "docs", *shape): graphs.compute_tf_idf(documents),
    }
    for job in expected_by_job:
        faro.run("run", *job, "--output", f"calm-{job[0]}")

    start_cluster(cluster, mount, rng)
    for job, expected in expected_by_job.items():
        parts = run_with_faults(faro, cluster, rng, *job)
        assert graphs.parse_scores(parts) == pytest.approx(expected, rel=1e-12)
        assert parts == faro.read_parts(f"calm-{job[0]}")
