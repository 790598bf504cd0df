"""One job, or one crowd, that passes a limit does not hurt the others."""

import re
import resource

import psutil
import pytest

from tests.harness.sandbox import BUILD, wait_until
from tests.harness.streaming import build_script_command

BULKY = BUILD / "tests/bulky"


def build_prescan_job(faro, files, size, split_size):
    """A job whose prescan finds `size` bytes in each file, and whose maps print that size."""
    for number in range(files):
        faro.write(f"many/{number}", "x")
    return "run", BULKY, "many", "--finding", size, "--split-size", split_size, "--output", "-"


@pytest.mark.parametrize(("files", "split_size"), [(10, "1G"), (40, 1)])
def test_large_results_and_tasks_are_sent_in_pages(faro, files, split_size):
    size = 2_000_000
    assert (
        faro.run(*build_prescan_job(faro, files, size, split_size)).stdout == b"%d\n" % size * files
    )


@pytest.mark.parametrize("split_size", ["1G", 1])
def test_message_that_is_too_large_fails_only_its_job(faro, cluster, sort_job, split_size):
    cluster.start(workers=1, slots=2)
    unrelated_hook = faro.add_hook("reduce-start", limit=1)
    sort_job.submit()
    unrelated_hook.next()
    assert (
        "limit of 255.0 MiB"
        in faro.run(*build_prescan_job(faro, 9, 30_000_000, split_size), status=1).stderr
    )
    unrelated_hook.close()
    assert sort_job.check()["attempts"] == 5


@pytest.mark.parametrize("step", ["prepare", "publish"])
def test_hung_commit_does_not_block_other_jobs(faro, cluster, sort_job, step):
    cluster.start()
    hanging = faro.add_hook(step, limit=1)
    stuck = faro.start("run", *sort_job.build_arguments(output="stuck"))
    hanging.next()
    sort_job.submit()
    sort_job.check()
    hanging.close()
    faro.wait_for_exit(stuck)


def build_counter_job(faro, count, width):
    """A job with a map for each file of `in`, which has this many counters of its own."""
    name = f"$word{'-' * 2 * width},%0{width}g"
    mapper = f"""read -r word; seq -f "reporter:counter:{name},1" {count} >&2"""
    return build_script_command(faro, mapper, "-numReduceTasks", 0, "--overwrite")


@pytest.mark.parametrize(("count", "width"), [(1000, 4), (600, 60)])
def test_too_many_counters_fail_the_job_before_it_publishes(faro, cluster, count, width):
    for number in range(12):
        faro.write(f"in/{number}", f"file{number}\n")
    cluster.start()
    assert (
        "limit of 10000 counters"
        in faro.run(*build_counter_job(faro, count, width), status=1).stderr
    )
    assert not (faro / "out").exists()


def test_list_of_jobs_comes_in_pages(faro, cluster):
    faro.write("in/0", "word\n")
    cluster.start()
    ids = [cluster.wait(cluster.submit(*build_counter_job(faro, 1000, 60)))["id"] for _ in range(8)]
    listed = cluster.run_json("jobs")
    assert [job["id"] for job in listed] == ids
    assert all(len(job["counters"]) > 1000 for job in listed)


def test_many_clients_do_not_starve_a_worker(faro, cluster, sort_job):
    cluster.start_coordinator(prefix=("prlimit", "--nofile=64"))
    job = sort_job.submit()
    waiters = [faro.start("wait", job, "--quiet") for _ in range(70)]
    for waiter in waiters:
        assert re.search(b"waiting for a worker|cannot reach", waiter.stderr.readline())
    cluster.add_worker()
    for waiter in waiters:
        faro.wait_for_exit(waiter)
    sort_job.check()


def test_servers_raise_their_own_descriptor_limit_and_not_a_tasks(faro, cluster):
    low = "prlimit", "--nofile=64:"
    servers = cluster.start_coordinator(prefix=low), cluster.add_worker(prefix=low)
    for server in servers:
        soft, hard = psutil.Process(server.pid).rlimit(resource.RLIMIT_NOFILE)
        assert soft == hard
    faro.write("in", "a\n")
    faro.run(*build_script_command(faro, "ulimit -Sn", "-numReduceTasks", 0))
    assert {part.strip() for part in faro.read_parts()} == {b"64"}


@pytest.mark.parametrize("remedy", ["timeout", "backup"])
def test_reducer_that_hangs_while_fetching_is_replaced(faro, cluster, sort_job, remedy):
    cluster.start("--speculate-after", 1 if remedy == "backup" else 0)
    fetching = faro.add_hook("fetch", limit=1)
    job = sort_job.submit("--task-timeout", "2s" if remedy == "timeout" else "10m")
    fetching.next()
    wait_until(lambda: cluster.get_status(job)["ended"])
    sort_job.check(failed_attempts=int(remedy == "timeout"))
