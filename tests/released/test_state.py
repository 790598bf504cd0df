"""Today's coordinator takes over from a released one that was killed in the middle of a job."""

import pytest

from tests.harness import samples
from tests.harness.history import check_history, make_history, read_history

PUBLISHING = [("publish", step) for step in ("start", "gathered", "sealed", "moved", "recorded")]
SHUFFLING = [("map-start", "2"), ("reduce-start", "1")]
PRESCAN_HOOKS = [("survey-start", "2"), ("plan-start", "0")]
CASES = [
    *((samples.make_rejects_sample, *at) for at in [*PRESCAN_HOOKS, *SHUFFLING, *PUBLISHING]),
    *((samples.make_secondary_sort_sample, *at) for at in [*SHUFFLING, *PUBLISHING]),
    *((samples.make_streaming_sample, *at) for at in [*SHUFFLING, ("publish", "sealed")]),
    (samples.make_sort_sample, "map-start", "2"),
    (samples.make_join_sample, "map-start", "2"),
]


@pytest.mark.parametrize("worker", ["stays", "is upgraded"])
@pytest.mark.parametrize(("make", "hook", "detail"), CASES)
def test_unfinished_job_completes_correctly(faro, cluster, release, make, hook, detail, worker):
    job = make(faro)
    with release:
        cluster.start(workers=1)
        make_history(faro, cluster)
        history = read_history(cluster)
        blocking_hook = faro.add_hook(hook, when=lambda blocked: blocked.detail == detail)
        unfinished = cluster.submit(job.name, *job.arguments)
        blocking_hook.next()
        cluster.coordinator.kill()
    if worker == "is upgraded":
        cluster.destroy_worker(cluster.workers[0])
    blocking_hook.close()

    cluster.start_coordinator()
    if worker == "is upgraded":
        cluster.add_worker()
    status = cluster.wait(unfinished)
    job.check()
    assert status["failed_attempts"] == 0
    assert status["maps"]["done"] == status["maps"]["total"] > 2
    check_history(cluster, history)


@pytest.mark.parametrize(("hook", "detail"), PUBLISHING)
def test_earlier_output_is_replaced_once(faro, cluster, release, hook, detail):
    job = samples.make_secondary_sort_sample(faro)
    with release:
        cluster.start(workers=1)
        faro.run("run", "word-count", "in", "--output", "out")
        blocking_hook = faro.add_hook(hook, when=lambda blocked: blocked.detail == detail)
        unfinished = cluster.submit(job.name, *job.arguments, "--overwrite")
        blocking_hook.next()
        cluster.coordinator.kill()
    blocking_hook.close()
    cluster.start_coordinator()
    cluster.wait(unfinished)
    job.check()
