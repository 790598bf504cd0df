"""A job's own code, executable or input goes wrong."""

import os
import socket
import threading

import pytest

from tests.harness.sandbox import FAULTY, SANITIZED, wait_until

allocating_case = pytest.param(
    "hog", "bad_alloc", marks=pytest.mark.skipif(SANITIZED, reason="sanitizers need address space")
)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("throw", "thrown on purpose"),
        ("abort", "signal 6"),
        ("exit", "status 0 before it was done"),
        ("hang", "no progress for 0.5 s"),
        allocating_case,
    ],
)
def test_failing_task_is_tried_four_times_and_explained(cluster, sort_job, fault, cause):
    cluster.start()
    timeout = "500ms" if fault == "hang" else "10m"
    job = sort_job.submit("--in-map", fault, "--task-timeout", timeout, job=FAULTY, maps=1)
    error = sort_job.wait_for_failure()
    assert error.startswith(
        f"map 0 (in from byte 0) failed 4 times, last on {socket.gethostname()}"
    )
    assert cause in error
    assert len(cluster.run_json("workers")) == 2
    logs = cluster.get_logs(job)
    assert logs.count(cause) == 4
    if fault == "abort":
        assert "line 9999 of the log\nThe job crashed. Its stack" in error
        assert "line 9000 " not in error and logs.count("line 9000 ") == 4


@pytest.mark.parametrize("stage", ["--in-map", "--in-reduce"])
def test_task_that_fails_once_costs_one_attempt(faro, cluster, sort_job, stage):
    cluster.start()
    sort_job.submit(stage, "abort", "--once", faro.root / "once", job=FAULTY)
    sort_job.check(failed_attempts=1)


def test_grandchild_does_not_block_a_finished_task(faro, cluster, sort_job):
    cluster.start()
    sort_job.submit("--in-map", "orphan", job=FAULTY)
    sort_job.check()
    wait_until(lambda: not faro.list_processes("sleep"))


@pytest.mark.parametrize("end", ["cancel", "kill the worker"])
def test_processes_that_ignore_signals_end_with_the_attempt(faro, cluster, sort_job, end):
    cluster.start(workers=1)
    job = sort_job.submit("--in-map", "stubborn", job=FAULTY)
    wait_until(lambda: faro.list_processes("sleep"))
    if end == "cancel":
        faro.run("cancel", job)
    else:
        cluster.destroy_worker(cluster.workers[0])
    wait_until(lambda: len(faro.list_processes()) == 1 + len(cluster.workers))
    faro.run("cancel", job)


@pytest.mark.parametrize("change", ["append", "truncate", "replace", "delete"])
def test_input_changes_after_submission(faro, cluster, sort_job, pairs, change):
    cluster.start(workers=1)
    last_map = faro.add_hook("map-start", when=lambda blocked: blocked.detail == "3")
    sort_job.submit()
    last_map.next()
    if change in ("replace", "delete"):
        (faro / "in").unlink()
    if change != "delete":
        faro.write("in", {"append": pairs.text + b"1 1\n", "truncate": b""}.get(change, pairs.text))
    last_map.close()
    assert sort_job.wait_for_failure().startswith("in: the file ")


def test_busy_executable_is_started_once_it_is_free(faro, cluster, sort_job):
    [worker] = cluster.start(workers=1).workers
    starting = faro.add_hook("map-start", limit=1)
    sort_job.submit()
    starting.next()
    [executable] = worker.scratch.glob("*/*/" + "?" * 64)
    executable.chmod(0o700)
    threading.Timer(0.3, os.close, [os.open(executable, os.O_WRONLY)]).start()
    starting.close()
    sort_job.check()


def test_altered_executable_is_not_run(cluster, sort_job):
    cluster.start(workers=0)
    sort_job.submit()
    [upload] = (cluster.state / "uploads").iterdir()
    upload.chmod(0o700)
    upload.write_bytes(upload.read_bytes() + b"\0")
    cluster.add_worker()
    assert "does not match its digest" in sort_job.wait_for_failure()


def test_job_of_another_protocol_is_rejected(faro, pairs):
    program = FAULTY.read_bytes().replace(b"faro-job-protocol=1;", b"faro-job-protocol=0;")
    faro.write("old", program).chmod(0o755)
    assert "another version" in faro.run_failing("run", "./old", "in", "--output", "out")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--clash"], 2, "--memory, which is faro's own"),
        (["--in-map", "late-option"], 1, "--late before it calls Run"),
        (["--in-map", "late-file"], 1, "side file in before it calls Run"),
    ],
)
def test_declarations_that_would_be_lost_are_rejected(faro, pairs, options, status, message):
    assert message in faro.run_failing(
        "run", FAULTY, "in", "--output", "out", *options, status=status
    )
