"""Workers that do not share the coordinator's disk."""

import os

from tests.harness.pairs import Pairs


def test_shared_disk_is_used_directly(faro, cluster, sort_job):
    relayed = faro.add_hook("relay", limit=0)
    cluster.start()
    sort_job.submit()
    sort_job.check()
    assert not relayed.passed


def test_other_file_at_the_same_path_is_not_read(faro, cluster, sort_job, start_isolated_worker):
    sort_job.pairs = Pairs(400_000)
    real = faro.write("in", sort_job.pairs.text).stat()
    decoy = faro.root / "other/in"
    decoy.write_bytes(sort_job.pairs.text.replace(b"7", b"8"))
    os.utime(decoy, ns=(real.st_atime_ns, real.st_mtime_ns))
    cluster.start(workers=0)
    start_isolated_worker()
    sort_job.submit(maps=2, reducers=2)
    sort_job.check()
    assert list(decoy.parent.iterdir()) == [decoy]


def test_relayed_calls_may_be_lost(faro, cluster, sort_job, start_isolated_worker):
    cluster.start(workers=1)
    start_isolated_worker()
    calls = []
    faro.add_hook(
        "relay",
        when=lambda blocked: calls.append(blocked.detail) or len(calls) % 2 and blocked.drop(),
    )
    sort_job.submit(reducers=2)
    sort_job.check()
    assert set(calls) == {"read", "write"}


def test_errors_in_relayed_input_are_exact(faro, cluster, start_isolated_worker):
    cluster.start(workers=0)
    start_isolated_worker()
    faro.write("in", "1 2\n" * 100_000 + "x\n")
    command = "run", "secondary-sort", "in", "--output", "out", "--split-size", "100K"
    assert "\nin:100001: " in faro.run_failing(*command)

    reading = faro.add_hook("relay")
    run = faro.start(*command)
    reading.next()
    faro.write("in", "")
    reading.close()
    assert "in: the file changed" in faro.wait_for_exit(run, 1).stderr
