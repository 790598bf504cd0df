"""Several jobs on one cluster, and its upkeep while they run."""

import json
import signal
import urllib.request
from datetime import datetime

import pytest

from tests.harness.sandbox import FAULTY, wait_until

HTTP = "--http", "127.0.0.1:0"


def get_timeline(cluster, job):
    """Of an ended job, with times that can be compared with another's."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{cluster.get_session_url()}api/jobs/{job}") as reply:
        detail = json.load(reply)
    submitted = datetime.fromisoformat(detail["submitted"]).timestamp()
    return [
        each | {field: round(submitted + each[field], 3) for field in ("start", "end")}
        for each in detail["timeline"]
    ]


def flush_journal(cluster, job):
    """Reading the journal waits for all that is queued for it."""
    cluster.get_logs(job)


@pytest.mark.parametrize(
    "blocked_at", ["map-start", "map-done", "fetch", "reduce-start", "reduce-done"]
)
@pytest.mark.parametrize("ends", ["meanwhile", "afterwards"])
def test_a_restart_costs_no_work(faro, cluster, sort_job, blocked_at, ends):
    cluster.start()
    blocked = faro.add_hook(blocked_at, limit=2)
    job = sort_job.submit(reducers=2)
    blocked.next(), blocked.next()
    if blocked_at == "fetch":
        cluster.wait_for_tasks(job, "maps", 4)
    before = cluster.get_status(job)
    flush_journal(cluster, job)
    cluster.coordinator.kill()
    if ends == "meanwhile":
        blocked.close()
    cluster.start_coordinator()
    if ends == "afterwards":
        wait_until(lambda: len(cluster.run_json("workers")) == 2, "the workers")
        blocked.close()
    status = sort_job.check()
    assert (status["attempts"], status["lost_attempts"]) == (6, 0)
    assert status["stages"][0]["seconds"] >= before["stages"][0]["seconds"] > 0


def test_a_reducer_keeps_what_it_has_fetched(faro, cluster, sort_job):
    cluster.start()
    last_map = faro.add_hook("map-done", when=lambda blocked: blocked.detail == "3")
    job = sort_job.submit(reducers=2)
    last_map.next()
    cluster.wait_for_tasks(job, "maps", 3)
    wait_until(
        lambda: len(cluster.run_json("status", job, "--tasks")["timeline"]) == 3, "the reducers"
    )
    flush_journal(cluster, job)
    cluster.coordinator.kill()
    cluster.start_coordinator()
    last_map.close()
    fetched = sort_job.check()["counters"]["shuffle_fetched_bytes"]
    # Each byte of a map's output is for one reducer, and half of those are on the other worker.
    assert fetched < 0.7 * cluster.get_status(job)["counters"]["map_output_bytes"]
    assert cluster.get_status(job)["attempts"] == 6


def test_a_relayed_task_continues_after_a_restart(faro, cluster, sort_job, start_isolated_worker):
    cluster.start(workers=0)
    start_isolated_worker()
    writing = faro.add_hook("relay", when=lambda blocked: blocked.detail == "write", limit=1)
    job = sort_job.submit()
    writing.next()
    flush_journal(cluster, job)
    cluster.coordinator.kill()
    cluster.start_coordinator()
    assert sort_job.check()["attempts"] == 5


def test_other_state_may_use_the_id_of_an_attempt_that_is_being_stopped(faro, cluster, sort_job):
    cluster.start(workers=1)
    sort_job.submit("--in-map", "stubborn", job=FAULTY, output="abandoned")
    wait_until(lambda: faro.list_processes("sleep"), "the task")
    abandoned = sort_job.id
    cluster.workers[0].send_signal(signal.SIGSTOP)
    cluster.coordinator.kill()
    cluster.options = "--state", faro.root / "other-state"
    cluster.start_coordinator()
    sort_job.submit()
    cluster.workers[0].send_signal(signal.SIGCONT)
    sort_job.check()
    wait_until(lambda: not faro.list_processes("sleep"), "the task to be stopped")
    cluster.coordinator.stop()
    cluster.options = ()
    cluster.start_coordinator()
    faro.run("cancel", abandoned)


def test_a_small_job_waits_for_one_slot(faro, cluster, sort_job):
    cluster.start(*HTTP)
    faro.write("row.csv", "k\n1\n")
    long_tasks = faro.add_hook("map-start", limit=2)
    big = sort_job.submit(maps=8)
    first, _ = long_tasks.next(), long_tasks.next()
    small = cluster.submit("sort", "row.csv", "--key", "k", "--output", "row-out.csv")
    first.release()
    cluster.wait(small)
    long_tasks.close()
    sort_job.check()
    attempts = get_timeline(cluster, small)
    start = min(each["start"] for each in attempts if each["had_slot"])
    end = max(each["end"] for each in attempts)
    assert [each for each in get_timeline(cluster, big) if start < each["start"] < end] == []


def test_priority_and_then_the_order_of_submission_decide(faro, cluster, sort_job):
    cluster.start(*HTTP, workers=0)
    priorities = 0, -1, 0, 5
    jobs = [
        sort_job.submit("--priority", priority, maps=1, output=f"out-{number}")
        for number, priority in enumerate(priorities)
    ]
    cluster.add_worker()
    starts = {}
    for job in jobs:
        cluster.wait(job)
        starts[job] = get_timeline(cluster, job)[0]["start"]
    assert sorted(jobs, key=starts.get) == [jobs[3], jobs[0], jobs[2], jobs[1]]


@pytest.mark.parametrize("restarts", [False, True])
def test_drain_lets_a_worker_finish_and_leave(faro, cluster, sort_job, restarts):
    cluster.start()
    blocked = faro.add_hook("map-start", limit=1)
    sort_job.submit()
    leaving = cluster.get_worker(blocked.next().pid)
    assert "matches 2 workers" in faro.run_failing("drain", "worker")
    drain = faro.start("drain", leaving.address, "--wait")
    wait_until(lambda: "draining" in [worker["state"] for worker in cluster.run_json("workers")])
    if restarts:
        cluster.wait_for_tasks(sort_job.id, "maps", 3)
        flush_journal(cluster, sort_job.id)
        cluster.coordinator.kill()
        cluster.start_coordinator()
    assert drain.poll() is None
    blocked.close()
    assert "has left" in faro.wait_for_exit(drain).stderr
    assert leaving.process.wait() == 0
    assert sort_job.check()["lost_attempts"] == 0
    assert [worker["state"] for worker in cluster.run_json("workers")] == ["active"]
    assert [worker["state"] for worker in cluster.run_json("workers", "--all")] == [
        "active",
        "drained",
    ]


def test_drain_says_if_the_worker_dies_first(faro, cluster, sort_job):
    cluster.start("--reconnect-timeout", 0.1)
    blocked = faro.add_hook("map-start", limit=1)
    sort_job.submit()
    leaving = cluster.get_worker(blocked.next().pid)
    drain = faro.start("drain", leaving.address, "--wait")
    wait_until(lambda: "draining" in [worker["state"] for worker in cluster.run_json("workers")])
    cluster.destroy_worker(leaving)
    assert "before it had drained" in faro.wait_for_exit(drain, 1).stderr
    sort_job.check()
    wait_until(lambda: cluster.run_json("workers", "--all")[-1]["state"] == "lost")
