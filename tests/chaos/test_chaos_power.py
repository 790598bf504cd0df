"""The coordinator's host loses power at random, while workers relay their parts to its disk."""

import queue
import random
import signal
import subprocess
import time

import pytest

from tests.harness.disks import mount_image, simulate_power_loss
from tests.harness.sandbox import TIME_LIMIT

CLUSTER_COUNT, JOBS_PER_CLUSTER, ROW_COUNT = 5, 3, 80_000
MAX_CUTS_PER_JOB = 2  # Each may cost a task one of its four attempts.


def sync_file_system(disk):
    subprocess.run(["sync", "--file-system", disk], check=True)


@pytest.mark.parametrize("seed", range(CLUSTER_COUNT))
def test_relayed_output_survives_power_loss(faro, mount, cluster, start_isolated_worker, seed):
    rng = random.Random(seed)
    rows = [b"%099d\n" % number for number in range(ROW_COUNT)]
    image, disk = mount_image(faro, mount)
    cluster.start("--state", disk / "state", workers=0)
    start_isolated_worker(), start_isolated_worker()
    writes = faro.add_hook("relay", when=lambda blocked: blocked.detail == "write")

    for _ in range(JOBS_PER_CLUSTER):
        faro.write("disk/data", b"".join(rng.sample(rows, len(rows))))
        sync_file_system(disk)
        sort = "sort", "disk/data", "--no-header", "--key", 1, "--reducers", rng.randint(1, 3)
        client = faro.start(*sort, "--output", "disk/data", "--overwrite")
        # The job relays at least eight writes, of up to 1 MiB each.
        cut_indexes = rng.sample(range(2, 8), rng.randint(1, MAX_CUTS_PER_JOB))
        # Write-back stores the attempts' starts, so that the next coordinator adopts them.
        sync_index = rng.randrange(min(cut_indexes))
        write_count = 0
        deadline = time.monotonic() + TIME_LIMIT
        while client.poll() is None:
            assert time.monotonic() < deadline, "the job never ends"
            try:
                write = writes.arrivals.get(timeout=0.05)
            except queue.Empty:
                continue
            if write_count == sync_index:
                sync_file_system(disk)
            if write_count in cut_indexes:
                cluster.coordinator.send_signal(signal.SIGSTOP)
                simulate_power_loss(mount, image, disk, cluster.coordinator)
                cluster.start_coordinator()
            write.release()
            write_count += 1
        faro.wait_for_exit(client)
        assert write_count > max(cut_indexes)
        assert (disk / "data").read_bytes() == b"".join(rows)
