"""`faro run` with a cluster of its own. The fixture checks that nothing is left."""

import signal

import pytest

from tests.harness.pairs import Pairs
from tests.harness.sandbox import FAULTY, wait_until


def start_hanging_run(faro, output="out"):
    job = "run", FAULTY, "in", "--output", output, "--in-reduce", "stubborn"
    run = faro.start(*job, prefix=("env", "--default-signal=HUP"))  # In case of nohup.
    wait_until(lambda: faro.list_processes("sleep"))
    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_cancels_and_cleans_up(faro, pairs, number):
    run = start_hanging_run(faro)
    run.send_signal(number)
    assert "interrupted" in faro.wait_for_exit(run, -number).stderr
    assert not (faro / "out").exists()


def test_cluster_cleans_up_after_a_killed_client(faro, pairs):
    start_hanging_run(faro).kill()
    wait_until(lambda: not faro.find_leaks())
    assert not (faro / "out").exists()


def test_closed_stdout_cancels_a_running_job(faro, pairs):
    run = start_hanging_run(faro, "-")
    run.stdout.close()
    assert run.wait() == -signal.SIGPIPE


def test_head_ends_the_output_silently(faro):
    faro.write("in", Pairs(100_000).text)
    run = faro.start("run", "secondary-sort", "in", "--output", "-")
    assert run.stdout.readline() == b"-" * 48 + b"\n"
    run.stdout.close()
    assert run.wait() == -signal.SIGPIPE
    assert b"faro:" not in run.stderr.read()


@pytest.mark.parametrize("role", ["coordinator", "worker"])
def test_death_of_the_local_cluster_is_an_error(faro, pairs, role):
    run = start_hanging_run(faro)
    [server] = faro.list_processes(role)
    server.kill()
    assert f"{role} died" in faro.wait_for_exit(run, 1).stderr


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("", "a command is required"),
        ("run", "name a job"),
        ("run nonesuch in --output out", "secondary-sort"),
        ("run secondary-sort --output out", "name an input"),
        ("run secondary-sort in", "name an output"),
        ("run secondary-sort in --output out --reducers 0", "--reducers"),
        ("run secondary-sort in --output out --memory lots", "--memory"),
        ("run secondary-sort in --output out --memory 64", "bare number"),
        ("run secondary-sort in --output out --partitioner best", "one of"),
        ("run secondary-sort in --output out --skip-lines -1", "--skip-lines"),
        ("run secondary-sort in --output out --colour", "unknown option"),
        ("submit secondary-sort in --output out", "--coordinator"),
        ("status ../x", "not a valid id"),
    ],
)
def test_bad_usage(faro, pairs, arguments, text):
    assert text in faro.run_failing(*arguments.split(), status=2)


def test_options_and_inputs_come_in_any_order(faro):
    faro.write("-in", "1 2\n")
    arguments = "--separator", " ", "--output=-", "secondary-sort", "--memory", "1.5m", "--", "-in"
    assert faro.run("run", *arguments).stdout.endswith(b"\n1 2\n")


def test_a_program_that_is_no_job_is_not_run(faro, pairs):
    faro.write("script", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    assert "not a Faro job" in faro.run_failing("run", "./script", "in", "--output", "out")


def test_help_lists_a_jobs_own_options(faro):
    assert b"--partitioner" in faro.run("run", "secondary-sort", "--help").stdout


def test_proxy_settings_are_ignored(faro, cluster, pairs):
    faro.env["http_proxy"] = "http://127.0.0.1:1"
    cluster.start()
    assert (
        faro.run("run", "secondary-sort", "in", "--output", "-").stdout
        == pairs.get_expected_parts()[0]
    )


def test_libraries_are_not_taken_from_the_working_directory(faro):
    faro.write("in", "word\n")
    faro.write("libz.so.1", "no library")
    assert faro.run("run", "word-count", "in", "--output", "-").stdout == b"word\t1\n"
