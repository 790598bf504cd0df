"""What the terminal says of a job while it runs."""

import getpass
import re
import select

from tests.harness.sandbox import FAULTY, TIME_LIMIT, wait_until

PATHS = "-input", "in", "-output", "out"


def get_stdout(faro, *arguments):
    return faro.run(*arguments).stdout.decode()


def test_tasks_show_worker_share_and_key(faro, cluster):
    faro.write("in", "".join(f"{key} {number}\n" for key in (7, 42) for number in range(key * 50)))
    cluster.start(workers=1)
    crash_once = "--in-map", "cry no luck", "--once", faro.root / "once"
    job = cluster.submit(FAULTY, "in", "--output", "out", *crash_once, "--hang-in-group", 42)
    worker = rf"\S+ \({cluster.run_json('workers')[0]['id']}\)"
    running = rf'\nreduce 0 +1 +running +{worker} +[\d.]+ s +\d+% of [\d.]+ KiB +"42" \(0 read\)\n'
    wait_until(lambda: re.search(running, get_stdout(faro, "status", job, "--tasks")), "the key")
    failed = rf"\nmap 0 +1 +failed +{worker} .*exited with status 3\n"
    assert re.search(failed, get_stdout(faro, "status", job, "--tasks"))

    detail = cluster.run_json("status", job, "--tasks")
    assert [(each["outcome"], each["group"]) for each in detail["timeline"]] == [
        ("running", {"key": "42", "records": 0}),
        ("failed", None),
    ]
    assert detail["largest_group"] == {"key": "7", "records": 350}
    faro.run("cancel", job)


def test_a_streaming_reducer_shows_the_key_that_it_is_fed(faro, cluster):
    faro.write("in", "cold\t1\n" + "hot\t123456789\n" * 200_000)
    cluster.start(workers=1)
    job = cluster.submit("streaming", *PATHS, "-mapper", "cat", "-reducer", "sleep 1000")
    wait_until(
        lambda: re.search(r'reduce 0 .* "hot" ', get_stdout(faro, "status", job, "--tasks")),
        "the key",
    )
    faro.run("cancel", job)


def test_apply_shows_the_group_that_python_is_in(faro, cluster):
    faro.write("t.csv", "k\na\nb\nc\n")
    faro.write(
        "f.py",
        "import time\ndef f(k, rows):\n    time.sleep(1000 * (k == 'b'))\n    yield {'k': k}\n",
    )
    cluster.start(workers=1)
    job = cluster.submit("apply", "t.csv", "--by", "k", "--python", "f.py:f", "--output", "out.csv")
    wait_until(
        lambda: re.search(r'running .* "[^ ]*b', get_stdout(faro, "status", job, "--tasks")),
        "the key",
    )
    faro.run("cancel", job)


def test_the_maps_give_the_sizes_of_the_parts(faro, cluster, sort_job):
    cluster.start()
    fetching = sort_job.submit_and_block_shuffle(reducers=3)
    early = cluster.run_json("status", sort_job.id, "--tasks")["partition_bytes"]
    fetching.close()
    sort_job.check()
    assert early == cluster.run_json("status", sort_job.id, "--tasks")["partition_bytes"]
    assert len(early) == 3 and min(early) > 0


def test_a_waiting_job_says_why(faro, cluster, sort_job):
    cluster.start(workers=0)
    blocked = faro.add_hook("map-start")
    first = sort_job.submit("--max-slots", 1)
    assert re.search(r"\nwaiting +for a worker to join", get_stdout(faro, "status", first))
    cluster.add_worker(slots=2)
    assert "--max-slots 1" in cluster.get_status(first)["waiting"]
    second, third = sort_job.submit(output="second"), sort_job.submit(output="third")
    assert cluster.get_status(second)["waiting"] is None
    assert "other jobs" in cluster.get_status(third)["waiting"]
    blocked.close()
    assert [cluster.wait(job)["waiting"] for job in (first, second, third)] == [None] * 3


def read_until(process, expected):
    seen = b""
    while not seen.endswith(expected):
        assert select.select([process.stdout], [], [], TIME_LIMIT)[0], seen
        byte = process.stdout.read(1)
        assert byte, seen
        seen += byte
    return seen.decode()


def test_logs_show_and_follow_a_running_task(faro, cluster):
    faro.write("in", "a\n")
    gate = faro.root / "gate"
    script = f"printf 'one\\ntw' >&2; until [ -e {gate} ]; do sleep 0.01; done; echo o >&2; cat"
    faro.write("talk.sh", script)
    cluster.start(workers=1)
    job = cluster.submit(
        "streaming", "-files", "talk.sh", *PATHS, "-mapper", "sh talk.sh", "-numReduceTasks", 0
    )
    wait_until(lambda: "one" in get_stdout(faro, "logs", job), "the output")
    assert re.match(r"== attempt 1 of map 0 .*, running\none\n", get_stdout(faro, "logs", job))

    follower = faro.start("logs", job, "--follow", bufsize=0)
    followed = read_until(follower, b"one\n")
    gate.touch()
    followed += faro.wait_for_exit(follower).stdout.decode()
    assert followed.splitlines()[1:] == ["one", "two"]
    assert cluster.get_status(job)["state"] == "succeeded"


def test_a_task_that_times_out_keeps_its_output(faro, cluster):
    faro.write("in", "a\n")
    faro.write("stall.sh", "echo last words >&2; exec sleep 1000")
    cluster.start(workers=1)
    one_try = "-D", "mapreduce.map.maxattempts=1"
    stall = "-files", "stall.sh", "-mapper", "sh stall.sh", "--task-timeout", "2s"
    job = cluster.submit("streaming", *one_try, *stall, *PATHS)
    assert re.search(r"(?s)no progress.*last words", cluster.wait(job, status=1)["error"])
    assert "last words" in cluster.get_logs(job)


def test_jobs_are_found_by_name_user_state_and_the_start_of_their_id(faro, cluster, sort_job):
    cluster.start(workers=0)
    nightly = sort_job.submit("--name", "Nightly sort")
    others = [sort_job.submit(output=f"out-{number}") for number in range(2)]
    faro.run("cancel", nightly.removeprefix("job-")[:8])

    def list_job_ids(*options):
        return [job["id"] for job in cluster.run_json("jobs", *options)]

    assert (
        list_job_ids("--name", "nightly")
        == list_job_ids("--state", "Cancelled,failed")
        == [nightly]
    )
    assert list_job_ids("--state", "queued", "--user", getpass.getuser()) == others
    assert list_job_ids("--user", "somebody-else") == []
    assert re.search(rf" {getpass.getuser()} +Nightly sort\n", get_stdout(faro, "jobs"))
    assert "--state" in faro.run_failing("jobs", "--state", "done", status=2)
    assert cluster.get_status(nightly[:12])["id"] == nightly
    assert '"job" matches 3 jobs' in faro.run_failing("cancel", "job")
    assert 'there is no job "job-x"' in faro.run_failing("wait", "job-x")
    for job in others:
        faro.run("cancel", job)


def test_local_overrides_the_environment(faro, cluster, pairs):
    cluster.start(workers=0)
    job = "run", "secondary-sort", "in", "--local", "--output", "out"
    assert "mutually exclusive" in faro.run_failing(
        *job, "--coordinator", cluster.address, status=2
    )
    faro.run(*job)
    assert faro.read_parts() == pairs.get_expected_parts()
    assert cluster.run_json("jobs") == []


def test_a_job_keeps_its_own_option_of_a_name_that_faro_also_has(faro, cluster, sort_job):
    cluster.start(workers=1)
    job = sort_job.submit("--name", "mine", "--priority=-3", job=FAULTY, maps=1)
    status = sort_job.check()
    assert (status["name"], status["priority"]) == ("faulty", -3)
    assert "my name is mine" in cluster.get_logs(job)
    assert "-100 to 100" in faro.run_failing(
        "submit", *sort_job.build_arguments("--priority", 101), status=2
    )
    assert "--max-slots" in get_stdout(faro, "sort", "--help")
