"""The coordinator dies, pauses, is doubled, or hears things twice."""

import os
import signal
import sqlite3
import time

import pytest

from tests.harness.network import Link
from tests.harness.sandbox import PROBE, wait_until


@pytest.mark.parametrize("point", ["map-start", "map-done", "fetch", "reduce-start", "reduce-done"])
def test_restart_resumes_without_redoing_tasks(faro, cluster, sort_job, point):
    cluster.start(workers=1)
    stage, index = ("map", "2") if point.startswith("map") else ("reduce", "1")
    blocking_hook = faro.add_hook(point, when=lambda blocked: blocked.detail == index)
    job = sort_job.submit(reducers=2)
    waiter = faro.start("wait", job)
    blocking_hook.next()
    finished = cluster.get_status(job)
    assert finished[f"{stage}s"]["done"] == int(index)
    cluster.get_logs(job)  # Reads the journal, and so waits for all that is queued for it.

    cluster.coordinator.kill()
    blocking_hook.close()
    recovery = faro.add_hook("recover")
    cluster.start_coordinator(ready=False)
    recovery.next()
    cluster.coordinator.kill()
    recovery.close()
    logged = len(cluster.coordinator.read_log())
    cluster.start_coordinator()

    faro.wait_for_exit(waiter)
    sort_job.check()
    starts = cluster.coordinator.read_log()[logged:].count(" starts on ")
    assert starts == 6 - finished["attempts"]


@pytest.mark.parametrize("step", ["start", "gathered", "sealed", "moved", "recorded"])
@pytest.mark.parametrize("replacing", [False, True])
def test_crash_while_publishing(faro, cluster, sort_job, pairs, step, replacing):
    cluster.start(workers=1)
    if replacing:
        sort_job.submit()
        sort_job.check()
    publishing = faro.add_hook("publish", when=lambda blocked: blocked.detail == step)
    sort_job.submit("--overwrite", reducers=3)
    publishing.next()
    cluster.coordinator.kill()
    publishing.close()

    if step in ("moved", "recorded"):
        assert faro.read_parts() == pairs.get_expected_parts(3)
    else:
        assert (
            faro.read_parts() == pairs.get_expected_parts(1)
            if replacing
            else not (faro / "out").exists()
        )
    cluster.start_coordinator()
    sort_job.check()


def test_only_committed_files_are_published(faro, cluster, sort_job):
    cluster.start()
    publishing = faro.add_hook("publish", limit=1)
    job = sort_job.submit()
    publishing.next()
    faro.write(f".faro-{job}/attempt-99/part-r-00001", "a loser's part")
    publishing.close()
    sort_job.check()


def test_client_survives_a_short_outage(faro, cluster):
    cluster.start(workers=0).coordinator.kill()
    client = faro.start("jobs")
    time.sleep(1)
    cluster.start_coordinator()
    faro.wait_for_exit(client)


def test_second_coordinator_fails_to_start(faro, cluster):
    cluster.start(workers=0).coordinator.send_signal(signal.SIGSTOP)
    assert "another coordinator" in faro.run_failing("coordinator", "--listen", "127.0.0.1:0")
    elsewhere = "--state", faro.root / "other"
    assert "in use" in faro.run_failing("coordinator", "--listen", cluster.address, *elsewhere)
    cluster.coordinator.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("loss", ["reply", "coordinator", "connection"])
def test_retried_submit_makes_one_job(faro, cluster, sort_job, loss):
    cluster.start()
    hook = faro.add_hook("plan" if loss == "connection" else "submit-reply", limit=1)
    with Link(cluster.address) as link:
        address = link.address if loss == "connection" else cluster.address
        submit = faro.start("submit", *sort_job.build_arguments(), "--coordinator", address)
        blocked = hook.next()
        if loss == "reply":
            blocked.drop()
        elif loss == "connection":  # The first copy goes on only after its twin's job has ended.
            link.drop_connections()
        else:
            cluster.coordinator.kill()
            cluster.start_coordinator()
        sort_job.id = faro.wait_for_exit(submit).stdout.decode().strip()
    status = sort_job.check()
    hook.close()
    cluster.coordinator.stop()
    cluster.start_coordinator()
    assert cluster.run_json("jobs") == [status] == [sort_job.check()]


def test_one_of_two_jobs_gets_the_destination(faro, cluster, sort_job):
    cluster.start(workers=0)
    planning = faro.add_hook("plan")
    submits = [faro.start("submit", *sort_job.build_arguments()) for _ in range(2)]
    planning.next(), planning.next()
    planning.close()
    committed, rejected = sorted(
        (faro.wait_for_exit(each, None) for each in submits), key=lambda d: d.returncode
    )
    sort_job.id = committed.stdout.decode().strip()
    assert f"{sort_job.id} is writing the output" in rejected.stderr
    cluster.add_worker()
    sort_job.check()


@pytest.mark.parametrize("point", ["reduce-done", "publish"])
def test_cancel_races_the_commit(faro, cluster, sort_job, point):
    cluster.start()
    committing, cancelling = faro.add_hook(point), faro.add_hook("cancel")
    job = sort_job.submit()
    committing.next()
    cancel = faro.start("cancel", job)
    cancelling.next()
    faro.release_hooks()
    if point == "publish":
        assert "already succeeded" in faro.wait_for_exit(cancel, 1).stderr
        sort_job.check()
    else:
        faro.wait_for_exit(cancel)
        assert cluster.get_status(job)["state"] == "cancelled"
        assert not (faro / "out").exists()


def test_own_pause_expires_no_worker(cluster, sort_job):
    cluster.start("--worker-timeout", 2)
    fetching = sort_job.submit_and_block_shuffle()
    # The workers resume last, so that no waiting heartbeat can hide the gap.
    servers = [cluster.coordinator, *cluster.workers]
    for server in servers:
        server.send_signal(signal.SIGSTOP)
    time.sleep(6)
    cluster.coordinator.send_signal(signal.SIGCONT)
    assert len(cluster.run_json("workers")) == 2
    for server in servers:
        server.send_signal(signal.SIGCONT)
    fetching.close()
    assert sort_job.check()["attempts"] == 5


def test_old_jobs_and_unused_files_are_cleared(faro, cluster, sort_job):
    cluster.start("--keep-jobs", 1, "--keep-files-for", 3)
    cluster.wait(sort_job.submit(output="first"))
    last = sort_job.submit(output="-")
    wait_until(lambda: [job["id"] for job in cluster.run_json("jobs")] == [last])
    wait_until(lambda: not list(cluster.state.glob("*/*")))
    assert (faro / "first/_SUCCESS").exists()


def test_state_of_a_later_format_is_rejected(faro, cluster):
    cluster.start(workers=0).coordinator.stop()
    journal = sqlite3.connect(cluster.state / "journal.sqlite")
    journal.execute("PRAGMA user_version = 99")
    journal.close()
    assert "format 99" in faro.run_failing("coordinator", "--listen", "127.0.0.1:0")


def test_printing_resumes_after_the_coordinator_restarts(faro, cluster):
    rows = [b"key,%d,%s\n" % (score, b"x" * 1000) for score in range(60_000)]
    faro.write("in", b"".join(rows))
    cluster.start(workers=1)
    client = faro.start("run", PROBE, "in", "--output", "-")
    start = os.read(client.stdout.fileno(), 100)
    cluster.coordinator.kill()
    cluster.start_coordinator()
    done = faro.wait_for_exit(client)
    assert start + done.stdout == b"".join(reversed(rows)) + b"end of,key\n"
    assert "trying for 15 minutes" in done.stderr
