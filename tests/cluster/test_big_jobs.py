"""What big and wide jobs need: several disks, compressed runs, and few calls and syncs."""

import gzip
import json
import random
import re

import pytest

from tests.harness.disks import fill_disk
from tests.harness.pairs import Pairs


def test_runs_are_spread_over_all_disks(faro, cluster, sort_job):
    disks = [faro.root / name for name in "abc"]
    cluster.start(workers=1)
    cluster.add_worker("--scratch", disks[1], "--scratch", disks[2], scratch=disks[0], slots=3)
    fetching = sort_job.submit_and_block_shuffle(maps=16, reducers=4)
    assert all(list(disk.glob("*/*/map-*")) for disk in disks)
    fetching.close()
    sort_job.check()


@pytest.mark.parametrize(("fault", "failures"), [("size=64k", 1), ("ro", 0)])
def test_a_disk_that_fails_is_skipped(faro, mount, cluster, sort_job, fault, failures):
    disk = mount(faro.root / "disk", "-t", "tmpfs", "tmpfs")
    worker = cluster.start(workers=0).add_worker("--scratch", disk)
    mount(disk, "-o", f"remount,{fault}")
    sort_job.submit(maps=12, reducers=2)
    sort_job.check(failed_attempts=failures)
    assert f"--scratch {disk} is left out" in worker.read_log()
    mount(disk, "-o", "remount,rw")


def test_a_full_output_disk_is_not_attributed_to_the_scratch(faro, mount, cluster, sort_job):
    mount(faro / "disk", "-t", "tmpfs", "-o", "size=16k", "tmpfs")
    worker = cluster.start(workers=0).add_worker("--scratch", faro.root / "second")
    sort_job.submit(output="disk/out")
    assert "No space left" in sort_job.wait_for_failure()
    assert "left out" not in worker.read_log()


def test_a_local_run_starts_though_its_first_disk_is_full(faro, mount, pairs):
    faro.write("in", pairs.text)
    disk = mount(faro.root / "disk", "-t", "tmpfs", "-o", "size=64k", "tmpfs")
    fill_disk(disk)
    directories = "--scratch", disk, "--scratch", faro.root / "other"
    faro.run("run", "secondary-sort", "in", "--output", "out", "--reducers", 2, *directories)
    assert faro.read_parts() == pairs.get_expected_parts(2)


def test_runs_that_were_served_from_memory_are_regenerated_if_their_files_go(
    faro, cluster, sort_job
):
    workers = cluster.start().workers
    later = faro.add_hook("fetch", when=lambda blocked: int(blocked.detail) >= 4)
    sort_job.submit(maps=30, reducers=8)
    cluster.wait_for_tasks(sort_job.id, "reduces", 4)
    for worker in workers:
        for output in list(worker.scratch.glob("*/*/map-*")):
            output.unlink()
    later.close()
    sort_job.check()


def test_a_local_run_skips_a_directory_that_cannot_be_made(faro, pairs):
    faro.write("in", pairs.text)
    job = "run", "secondary-sort", "in", "--output", "out", "--reducers", 2
    directories = "--scratch", "in/a", "--scratch", faro.root / "b", "--scratch", faro.root / "c"
    assert "--scratch in/a is left out" in faro.run(*job, *directories).stderr
    assert faro.read_parts() == pairs.get_expected_parts(2)
    assert not [*(faro.root / "b").iterdir(), *(faro.root / "c").iterdir()]
    assert "in/b" in faro.run(*job, "--scratch", "in/a", "--scratch", "in/b", status=1).stderr


def generate_clicks(count):
    rng = random.Random(1)
    return [f"user-{rng.randrange(2000):05},/a/long/path/{row}\n" for row in range(count)]


def sort_by_user(rows):
    return "user,url\n" + "".join(sorted(rows, key=lambda row: row[:10]))


def test_compressed_runs_give_the_same_result_in_fewer_bytes(faro):
    rows = generate_clicks(100_000)
    faro.write("in.csv", "user,url\n" + "".join(rows))
    shape = "--workers", 2, "--split-size", "500K", "--reducers", 2, "--memory", "64K"
    sizes = []
    for options in [], ["--compress-runs"]:
        output = "--output", "out.csv", "--overwrite", "--report", "report"
        faro.run("sort", "in.csv", "--key", "user", *shape, *output, *options)
        assert (faro / "out.csv").read_text() == sort_by_user(rows)
        sizes.append(json.loads((faro / "report").read_text())["counters"]["map_output_bytes"])
    assert sizes[1] < sizes[0] / 2


def test_a_reducer_calls_each_worker_once_if_the_maps_are_quick(faro, cluster, sort_job):
    cluster.start(workers=3)
    calls = faro.add_hook("fetch-from", limit=0)
    rounds = faro.add_hook("fetch", limit=0)
    sort_job.submit(maps=60, reducers=3)
    sort_job.check()
    # A slow machine adds a round every two seconds. One for each map would make ninety.
    assert len(calls.passed) <= 2 * len(rounds.passed) <= 2 * 30


def test_runs_are_served_from_disk_and_from_memory(faro, cluster, sort_job):
    sort_job.pairs = Pairs(300_000)
    faro.write("in", sort_job.pairs.text)
    cluster.start()
    for maps in 2, 40:  # Above and below the size of the runs that a worker holds in memory.
        sort_job.submit("--overwrite", maps=maps, reducers=7)
        sort_job.check()


@pytest.mark.parametrize("is_in_order", [False, True])
def test_one_archive_is_sorted_though_only_its_start_is_sampled(faro, is_in_order):
    rows = generate_clicks(300_000)
    text = sort_by_user(rows) if is_in_order else "user,url\n" + "".join(rows)
    faro.write("in.csv.gz", gzip.compress(text.encode(), 1))
    faro.run("sort", "in.csv.gz", "--key", "user", "--reducers", 3, "--output", "out.csv.gz")
    assert gzip.decompress((faro / "out.csv.gz").read_bytes()).decode() == sort_by_user(rows)


def test_a_local_run_joins_and_removes_its_parts_as_they_end(faro):
    rows = generate_clicks(20_000)
    faro.write("in.csv", "user,url\n" + "".join(rows))
    last = faro.add_hook("reduce-start", when=lambda blocked: blocked.detail == "5")
    joined = faro.add_hook("joined", when=lambda blocked: blocked.detail.startswith("part-r-00004"))
    sort = faro.start("sort", "in.csv", "--key", "user", "--reducers", 6, "--output", "out.csv")
    last.next()
    joined.next()
    assert len(list(faro.directory.glob(".faro-*/attempt-*/part-*"))) == 1
    faro.release_hooks()
    faro.wait_for_exit(sort)
    assert (faro / "out.csv").read_text() == sort_by_user(rows)


def test_a_file_for_each_group_is_synced_once(faro):
    faro.env["ASAN_OPTIONS"] += " detect_leaks=0"  # The leak check cannot run under strace.
    faro.write("in.csv", "user,n\n" + "".join(f"u{number},1\n" for number in range(200)))
    trace = "strace", "-f", "-y", "-e", "trace=fsync,fdatasync", "-o", faro.root / "trace"
    faro.run("sort", "in.csv", "--key", "user", "--file-per-group", "--output", "out", prefix=trace)
    synced = re.findall(r"sync\(\d+<(.*?)>", (faro.root / "trace").read_text())
    assert len([path for path in synced if path.endswith(".csv")]) == 200
    assert len([path for path in synced if re.search(r"\.faro-.*/attempt-\d+$", path)]) == 1
