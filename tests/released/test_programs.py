"""The release's jobs and worker, each among today's other parts."""

import pytest

from tests.harness import samples

BUNDLED = [
    samples.make_sort_sample,
    samples.make_rejects_sample,
    samples.make_streaming_sample,
    samples.make_secondary_sort_sample,
    samples.make_word_count_sample,
    samples.make_join_sample,
]


@pytest.mark.parametrize("where", ["locally", "on a cluster"])
@pytest.mark.parametrize("make", [*BUNDLED, samples.make_probe_sample])
def test_released_job(faro, cluster, release, make, where):
    job = make(faro)
    if where == "on a cluster":
        cluster.start()
    faro.run("run", release.get_job_path(job.name), *job.arguments)
    job.check()


@pytest.mark.parametrize("new_workers", [0, 1])
@pytest.mark.parametrize("built", ["released", "today"])
@pytest.mark.parametrize("make", BUNDLED)
def test_released_worker(faro, cluster, release, make, built, new_workers):
    job = make(faro)
    cluster.start(workers=new_workers)
    with release:
        cluster.add_worker()
    executable = release.get_job_path(job.name) if built == "released" else job.name
    status = cluster.wait(cluster.submit(executable, *job.arguments))
    job.check()
    assert status["failed_attempts"] == 0
