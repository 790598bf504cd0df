"""A coordinator and workers, started as an operator would start them."""

import json
import re
import select
import shutil
import signal
from itertools import count

from tests.harness.network import get_address, reserve_port
from tests.harness.sandbox import TIME_LIMIT, wait_until


class Server:
    def __init__(self, sandbox, name, *arguments, prefix=()):
        self.log_path = sandbox.root / f"{name}.log"
        with self.log_path.open("ab") as log:
            self.process = sandbox.start(*arguments, stderr=log, prefix=prefix)
        self.pid = self.process.pid
        self.address = None

    def wait_until_ready(self):
        assert select.select([self.process.stdout], [], [], TIME_LIMIT)[0], self.read_log()
        self.address = self.process.stdout.readline().decode().strip()
        assert self.address, self.read_log()
        return self

    def read_log(self):
        return self.log_path.read_text(errors="replace")

    def send_signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process.poll() is None:
            self.send_signal(signal.SIGCONT)
            self.send_signal(signal.SIGINT)
            assert self.process.wait(TIME_LIMIT) == 0, self.read_log()


class Cluster:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.state = sandbox.root / "state/faro"
        self.options = ()
        self.coordinator = None
        self.workers = []
        self.numbers = count()
        self.reservation = reserve_port()
        self.address = get_address(self.reservation)

    def start(self, *options, workers=2, slots=1):
        self.options = options
        self.start_coordinator()
        for _ in range(workers):
            self.add_worker(slots=slots)
        return self

    def start_coordinator(self, ready=True, prefix=()):
        self.sandbox.env["FARO_COORDINATOR"] = self.address
        arguments = "coordinator", "--listen", self.address, "--log-level", "debug", *self.options
        self.coordinator = Server(self.sandbox, "coordinator", *arguments, prefix=prefix)
        return self.coordinator.wait_until_ready() if ready else self.coordinator

    def add_worker(self, *options, slots=1, scratch=None, ready=True, prefix=()):
        name = f"worker-{next(self.numbers)}"
        scratch = scratch or self.sandbox.root / name
        arguments = "worker", "--slots", slots, "--scratch", scratch, *options
        worker = Server(self.sandbox, name, *arguments, prefix=prefix)
        worker.scratch = scratch
        self.workers.append(worker)
        return worker.wait_until_ready() if ready else worker

    @property
    def page(self):
        """The address of the status page, if the coordinator was started with --http."""
        return re.findall(r"the status page is at (\S+)", self.coordinator.read_log())[-1]

    def get_session_url(self):
        """The status page's URL with a new session key."""
        page = self.page.replace("0.0.0.0", "127.0.0.1")
        return self.sandbox.run("login", page, "--print").stdout.decode().strip()

    def get_worker(self, pid):
        return next(worker for worker in self.workers if worker.pid == pid)

    def destroy_worker(self, worker):
        """Kills `worker` and deletes its scratch directory."""
        worker.kill()
        self.workers.remove(worker)
        wait_until(
            lambda: shutil.rmtree(worker.scratch, ignore_errors=True) or not worker.scratch.exists()
        )

    def submit(self, *arguments):
        return self.sandbox.run("submit", *arguments).stdout.decode().strip()

    def run_json(self, *arguments):
        return json.loads(self.sandbox.run(*arguments, "--json").stdout)

    def get_status(self, job):
        return self.run_json("status", job)

    def wait(self, job, status=0):
        """Returns the job's last status."""
        self.sandbox.run("wait", job, status=status)
        return self.get_status(job)

    def wait_for_tasks(self, job, stage, count):
        wait_until(lambda: self.get_status(job)[stage]["done"] == count, f"{count} {stage}")

    def get_other_worker(self, pid):
        return next(worker for worker in self.workers if worker.pid != pid)

    def get_logs(self, job):
        return self.sandbox.run("logs", job).stdout.decode()

    def close(self):
        """Checks that the workers, while they still run, have cleared their jobs' files."""
        self.sandbox.release_hooks()
        try:
            if self.coordinator and self.coordinator.process.poll() is None:
                assert all(job["ended"] for job in self.run_json("jobs"))
                for worker in self.workers:
                    wait_until(
                        lambda w=worker: not list(w.scratch.glob("*/*")),
                        "a worker to remove its scratch files",
                    )
        finally:
            for server in filter(None, [*self.workers, self.coordinator]):
                print(f"--- {server.log_path.name}\n{server.read_log()[-5000:]}")
                server.stop()
            self.reservation.close()
