"""Random faults for a cluster: kills, pauses, restarts and a full state disk."""

import signal
import time

from tests.harness.disks import fill_disk
from tests.harness.sandbox import TIME_LIMIT

DISK_FULL_MESSAGES = "disk is full", "No space left"


def inject_random_fault(cluster, rng):
    worker = rng.choice(cluster.workers)
    actions = "kill", "wipe", "drain", "pause", "pause coordinator", "restart", "fill state"
    action = rng.choice(actions)
    if action.startswith("pause"):
        server = worker if action == "pause" else cluster.coordinator
        server.send_signal(signal.SIGSTOP)
        time.sleep(rng.choice([0.1, 0.3, 1.5]))
        server.send_signal(signal.SIGCONT)
    elif action == "restart":
        restart_coordinator(cluster)
    elif action == "fill state":
        fill_disk(cluster.state)
        time.sleep(rng.choice([0.05, 0.3]))
        (cluster.state / "filler").unlink()
    else:
        if action == "wipe":
            cluster.destroy_worker(worker)
        else:
            worker.send_signal(signal.SIGTERM if action == "drain" else signal.SIGKILL)
            worker.process.wait(TIME_LIMIT)
            cluster.workers.remove(worker)
        add_worker(cluster, rng, worker.scratch)


def restart_coordinator(cluster):
    cluster.coordinator.kill()
    cluster.start_coordinator()


def add_worker(cluster, rng, scratch=None):
    timeouts = "--fetch-timeout", 1, "--drain-timeout", 1
    cluster.add_worker(*timeouts, slots=rng.randint(1, 2), scratch=scratch)


def start_cluster(cluster, mount, rng):
    mount(cluster.state, "-t", "tmpfs", "-o", "size=32m", "tmpfs")
    cluster.start(
        "--worker-timeout", 1, "--reconnect-timeout", 0.5, "--speculate-after", 0.5, workers=0
    )
    for _ in range(3):
        add_worker(cluster, rng)
