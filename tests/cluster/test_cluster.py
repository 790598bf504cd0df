"""The client's commands, on a running cluster."""

import signal
import stat

from tests.harness.sandbox import FAULTY, wait_until

SORT = "secondary-sort", "in", "--output", "out"


def test_job_waits_for_a_worker(faro, cluster, pairs):
    job = cluster.start(workers=0).submit(
        *SORT, "--reducers", 2, "--split-size", pairs.get_split_size(3)
    )
    assert cluster.get_status(job)["state"] == "queued"
    worker = cluster.add_worker(slots=2)
    status = cluster.wait(job)

    assert faro.read_parts() == pairs.get_expected_parts(2)
    assert status["state"] == "succeeded"
    assert (status["maps"], status["reduces"]) == ({"done": 3, "total": 3}, {"done": 2, "total": 2})
    assert cluster.run_json("jobs") == [status]
    assert [(w["address"], w["slots"]) for w in cluster.run_json("workers")] == [
        (worker.address, 2)
    ]
    assert worker.address.startswith("127.0.0.1:")
    for command in ["status", job], ["jobs"]:
        assert b"succeeded" in faro.run(*command).stdout
    assert "has already succeeded" in faro.run_failing("cancel", job)
    assert "there is no job" in faro.run_failing("wait", "job-0")


def test_jobs_share_the_slots(faro, cluster, pairs):
    cluster.start(slots=2)
    maps = faro.add_hook("map-start")
    many = "secondary-sort", "in", "--split-size", pairs.get_split_size(20), "--output"
    first = cluster.submit(*many, "first")
    early = [maps.next() for _ in range(4)]
    second = cluster.submit(*many, "second")
    for blocked in early:
        blocked.release()
        maps.next()
    assert [cluster.get_status(job)["attempts"] for job in (first, second)] == [6, 2]
    maps.close()
    for job, output in (first, "first"), (second, "second"):
        cluster.wait(job)
        assert faro.read_parts(output) == pairs.get_expected_parts()


def test_interrupting_a_run_cancels_its_job(faro, cluster, pairs):
    cluster.start()
    run = faro.start("run", FAULTY, "in", "--output", "out", "--in-map", "hang")
    wait_until(lambda: [job for job in cluster.run_json("jobs") if job["state"] == "running"])
    run.send_signal(signal.SIGINT)
    faro.wait_for_exit(run, -signal.SIGINT)
    [job] = cluster.run_json("jobs")
    assert job["state"] == "cancelled"
    assert "was cancelled" in faro.run_failing("wait", job["id"])


def test_commands_need_the_token(faro, cluster, pairs):
    cluster.start(workers=0)
    assert stat.S_IMODE((faro.root / "config/faro/token").stat().st_mode) == 0o600
    faro.write("wrong", "guess\n")
    for command in ["jobs"], ["submit", *SORT], ["worker"]:
        assert "token is wrong" in faro.run_failing(*command, "--token-file", "wrong")
    assert "no token file" in faro.run_failing("jobs", "--token-file", "absent")


def test_client_that_sees_other_files_is_rejected(faro, cluster, pairs):
    cluster.start(workers=0)
    planning = faro.add_hook("plan")
    submit = faro.start("submit", *SORT)
    blocked = planning.next()
    faro.write("in", "1 2\n")
    blocked.release()
    assert "other files on the coordinator's host" in faro.wait_for_exit(submit, 1).stderr


def test_output_for_stdout_is_retained_until_it_has_been_written(faro, cluster, pairs):
    job = cluster.start().submit("secondary-sort", "in", "--output", "-")
    with open("/dev/full", "wb") as full:
        faro.run_failing("wait", job, stdout=full)
    assert faro.run("wait", job).stdout == pairs.get_expected_parts()[0]
    assert "no longer keeps" in faro.run_failing("wait", job)


def test_output_for_stdout_is_never_silently_short(faro, cluster, pairs):
    job = cluster.start().submit("secondary-sort", "in", "--output", "-", "--reducers", 2)
    wait_until(lambda: cluster.get_status(job)["ended"])
    (cluster.state / "outputs" / job / "part-r-00001").unlink()
    assert "no longer keeps all" in faro.run("wait", job, status=1).stderr


def test_second_interrupt_does_not_wait_for_the_coordinator(faro, cluster, pairs):
    cluster.start(workers=0)
    cancelling = faro.add_hook("cancel")
    run = faro.start("run", *SORT)
    assert b"reads 1 file" in run.stderr.readline()
    assert b"waiting for a worker" in run.stderr.readline()
    run.send_signal(signal.SIGINT)
    cancelling.next()
    run.send_signal(signal.SIGTERM)
    faro.wait_for_exit(run, -signal.SIGTERM)
