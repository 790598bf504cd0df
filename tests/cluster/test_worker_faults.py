"""Workers die, freeze, lag, come and go."""

import signal

import pytest

from tests.harness.network import get_address, reserve_port
from tests.harness.sandbox import FAULTY, PROBE, wait_until


def test_worker_dies_with_finished_map_output(cluster, sort_job):
    cluster.start(slots=2)
    fetching = sort_job.submit_and_block_shuffle()
    cluster.destroy_worker(cluster.get_other_worker(fetching.next().pid))
    fetching.close()
    assert sort_job.check()["attempts"] == 4 + 1 + 2


@pytest.mark.parametrize("point", ["map-start", "map-done", "reduce-start", "reduce-done"])
def test_worker_dies_before_it_reports(faro, cluster, sort_job, point):
    cluster.start()
    hook = faro.add_hook(point, limit=1)
    sort_job.submit(reducers=2)
    cluster.destroy_worker(cluster.get_worker(hook.next().pid))
    sort_job.check()


def test_reply_to_a_report_is_lost(faro, cluster, sort_job):
    cluster.start()
    replies = faro.add_hook("report-reply", limit=1)
    sort_job.submit()
    replies.next().drop()
    assert sort_job.check()["attempts"] == 5


def test_rerun_map_that_differs_is_never_mixed_in(faro, cluster, sort_job, pairs):
    cluster.start(workers=1, slots=2)
    second_reducer = faro.add_hook("fetch", when=lambda blocked: blocked.detail == "1")
    job = sort_job.submit("--random-keys", job=FAULTY, reducers=2)
    cluster.wait_for_tasks(job, "reduces", 1)
    next(cluster.workers[0].scratch.glob("*/*/map-*")).unlink()
    second_reducer.close()

    cluster.wait(job)
    rows = [line.split() for line in b"".join(faro.read_parts()).splitlines() if b"\t" in line]
    assert sorted(int(second) for _, second in rows) == sorted(second for _, second in pairs.pairs)


def test_order_of_ties_does_not_follow_timing(faro, cluster):
    text = b"".join(b"key,0,%d\n" % number for number in range(1000, 1400))
    faro.write("in", text)
    cluster.start(slots=2)
    finishing = faro.add_hook("map-done")
    job = cluster.submit(PROBE, "in", "--output", "out", "--split-size", len(text) // 4)
    last_first = sorted(
        (finishing.next() for _ in range(4)), key=lambda blocked: -int(blocked.detail)
    )
    for count, blocked in enumerate(last_first, 1):
        blocked.release()
        cluster.wait_for_tasks(job, "maps", count)
    cluster.wait(job)
    assert faro.read_parts() == [text + b"end of,key\n"]


@pytest.mark.parametrize("point", ["reduce-start", "reduce-done"])
def test_zombie_cannot_touch_the_result(faro, cluster, sort_job, point):
    cluster.start("--worker-timeout", 2)
    hook = faro.add_hook(point, limit=1)
    sort_job.submit()
    zombie = cluster.get_worker(hook.next().pid)
    zombie.send_signal(signal.SIGSTOP)
    status = sort_job.check()

    files = faro.snapshot_files()
    hook.close()
    zombie.send_signal(signal.SIGCONT)
    wait_until(lambda: len(cluster.run_json("workers")) == 2)
    assert faro.snapshot_files() == files
    assert cluster.get_status(sort_job.id) == status


@pytest.mark.parametrize("stage", ["map", "reduce"])
def test_straggler_and_speculative_attempt_finish_together(faro, cluster, sort_job, stage):
    cluster.start("--speculate-after", "500ms")
    finishing = faro.add_hook(f"{stage}-done", when=lambda blocked: blocked.detail == "0")
    sort_job.submit(reducers=2)
    assert finishing.next().pid != finishing.next().pid
    finishing.close()
    sort_job.check()
    assert len(finishing.blocked) == 2


def test_worker_returns_empty_at_the_same_address(cluster, sort_job):
    cluster.start("--worker-timeout", "1h", "--reconnect-timeout", "1h", workers=0)
    with reserve_port() as port:
        worker = cluster.add_worker("--listen", get_address(port))
        fetching = sort_job.submit_and_block_shuffle()
        cluster.destroy_worker(worker)
        fetching.close()
        cluster.add_worker("--listen", get_address(port))
        sort_job.check()


def test_restarted_worker_clears_its_predecessors_files(cluster, sort_job):
    [worker] = cluster.start(workers=1).workers
    fetching = sort_job.submit_and_block_shuffle()
    worker.kill()
    [abandoned] = worker.scratch.iterdir()
    fetching.close()
    cluster.add_worker(scratch=worker.scratch)
    sort_job.check()
    assert not abandoned.exists()


def test_workers_join_and_drain_in_mid_job(faro, cluster, sort_job):
    [first] = cluster.start(workers=1).workers
    maps = faro.add_hook("map-start")
    sort_job.submit(maps=8)
    maps.next()
    second = cluster.add_worker()
    assert maps.next().pid == second.pid
    first.send_signal(signal.SIGTERM)
    wait_until(lambda: "draining" in [worker["state"] for worker in cluster.run_json("workers")])
    maps.close()

    assert sort_job.check()["attempts"] == 9
    faro.wait_for_exit(first.process)
    assert not list(first.scratch.iterdir())
