"""Map output is lost, corrupted or stalled during the shuffle."""

import re
import signal

import pytest

from tests.harness.network import Link, get_address, reserve_port
from tests.harness.pairs import Pairs
from tests.harness.sandbox import PROBE, SANITIZED, wait_until


def test_partitioned_reducer_moves_and_the_maps_stay(faro, cluster, sort_job):
    cluster.start(slots=2)
    maps = faro.add_hook("map-start", limit=0)
    fetching = sort_job.submit_and_block_shuffle()
    victim = fetching.next().pid
    faro.add_hook("fetch-from", when=lambda blocked: blocked.pid == victim and blocked.drop())
    fetching.close()
    assert sort_job.check()["attempts"] == 4 + 2
    assert len(maps.passed) == 4


def test_worker_that_heartbeats_but_cannot_serve_loses_its_maps(faro, cluster, sort_job):
    cluster.start(workers=0)
    cluster.add_worker("--fetch-timeout", 1)
    with (
        reserve_port() as port,
        Link(get_address(port), "127.0.0.2", port.getsockname()[1]) as link,
    ):
        link.flowing.clear()
        unreachable_worker = cluster.add_worker(
            "--listen", get_address(port), "--advertise", "127.0.0.2"
        )
        maps = faro.add_hook("map-start", limit=0)
        sort_job.submit(maps=2, reducers=2)
        sort_job.check()
    assert [blocked.pid for blocked in maps.passed].count(unreachable_worker.pid) == 1 and len(
        maps.passed
    ) == 3


def test_worker_is_partitioned_only_from_the_coordinator(faro, cluster, sort_job):
    cluster.start("--worker-timeout", 2, workers=1)
    with Link(cluster.address) as link:
        cluster.add_worker("--coordinator", link.address)
        fetching = sort_job.submit_and_block_shuffle(reducers=2)
        link.flowing.clear()
        fetching.close()
        status = sort_job.check()

        link.flowing.set()
        wait_until(lambda: len(cluster.run_json("workers")) == 2)
        assert sort_job.check() == status
        cluster.workers[1].stop()


def test_lost_map_runs_again_with_a_single_slot(cluster, sort_job):
    [worker] = cluster.start(workers=1).workers
    fetching = sort_job.submit_and_block_shuffle()
    next(worker.scratch.glob("*/*/map-*")).unlink()
    fetching.close()
    assert sort_job.check()["attempts"] == 4 + 1 + 1


@pytest.mark.parametrize("fault", ["stalls", "breaks", "freezes"])
def test_peer_fails_in_mid_stream(faro, cluster, sort_job, fault):
    sort_job.pairs = Pairs(200_000)
    faro.write("in", sort_job.pairs.text)
    cluster.start("--worker-timeout", "1h", workers=0)
    for _ in range(2):
        cluster.add_worker("--fetch-timeout", 1)
    serving = faro.add_hook("serve-chunk", limit=1)
    sort_job.submit(maps=2)
    blocked = serving.next()
    if fault == "breaks":
        blocked.drop()
    if fault == "freezes":
        cluster.get_worker(blocked.pid).send_signal(signal.SIGSTOP)
    sort_job.check()
    cluster.get_worker(blocked.pid).send_signal(signal.SIGCONT)


@pytest.mark.parametrize("corruption", ["data", "index", "cut", "empty"])
@pytest.mark.parametrize("where", ["local", "remote"])
def test_corrupt_map_output_is_regenerated(faro, cluster, sort_job, corruption, where):
    cluster.start(slots=2)
    maps = faro.add_hook("map-start", limit=0)
    fetching = sort_job.submit_and_block_shuffle()
    source_worker = (cluster.get_worker if where == "local" else cluster.get_other_worker)(
        fetching.next().pid
    )
    output = next(source_worker.scratch.glob("*/*/map-*"))
    content = bytearray(output.read_bytes())
    content[100 if corruption == "data" else -30] ^= 1
    output.write_bytes(content[: {"cut": 2048, "empty": 0}.get(corruption)])
    fetching.close()
    sort_job.check()
    assert len(maps.passed) == 5


def test_many_maps_under_a_low_descriptor_limit(faro, cluster, sort_job):
    sort_job.pairs = Pairs(20_000)
    faro.write("in", sort_job.pairs.text)
    limit = "prlimit", "--nofile=128"
    cluster.start_coordinator(prefix=limit)
    for _ in range(2):
        cluster.add_worker(prefix=limit)
    sort_job.submit("--memory", "64K", maps=300 if SANITIZED else 2000)
    assert sort_job.check()["counters"]["reduce_merge_passes"] > 0


def test_values_larger_than_any_message_cross_the_network(faro):
    rows = [b"key,%d,%s\n" % (score, b"%d" % score * 68_000_000) for score in (1, 2)]
    faro.write("in", b"".join(rows))
    shape = "--workers", 2, "--split-size", len(rows[0]), "--reducers", 1, "--memory", "512M"
    done = faro.run("run", PROBE, "in", "--output", "out", "--max-record", "70M", *shape)
    assert re.search("retries +0", done.stderr)
    assert faro.read_parts() == [rows[1] + rows[0] + b"end of,key\n"]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory is beyond any such limit")
def test_hot_key_larger_than_a_task_may_allocate(faro):
    rows = [b"key,%d,%s\n" % (score, b"x" * 1000) for score in range(64_000)]
    faro.write("in", b"".join(rows))
    faro.run("run", PROBE, "in", "--output", "out", "--memory", "4M", "--data-limit", 48 << 20)
    assert b"".join(faro.read_parts()) == b"".join(reversed(rows)) + b"end of,key\n"
