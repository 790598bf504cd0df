"""Benchmarks reads and publishing against the tests' mock S3, with added request latency."""

import http.client
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from bench.measure import BUILD, Data
from tests.harness.s3 import MockS3

BLOCK_BYTES = 4 << 20
PART_COUNT = 100


class Bench:
    def __init__(self, directory: Path, scale: float) -> None:
        self.server = MockS3()
        # teravalidate is I/O-bound, and its checksum verifies that it read every byte.
        records = directory / "s3-records"
        source = Data("terasort", 10_000_000).scale_count(scale).ensure_file(directory)
        self.run_job("terasort", str(source), "--reducers=1", f"--output={records}", "--overwrite")
        self.expected = self.run_job("teravalidate", str(records), "--output=-")
        body = next(records.glob("part-*")).read_bytes()
        self.size = len(body)
        self.server.put("in", body)

    def run_job(self, *arguments: str) -> bytes:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("AWS", "FARO"))}
        command = [str(BUILD / "bin/faro"), "run", *arguments, "--slots=1", "--quiet"]
        return subprocess.check_output(command, env=environment | self.server.environment)

    def read_with_faro(self) -> None:
        if self.run_job("teravalidate", "s3://data/in", "--output=-") != self.expected:
            raise SystemExit("teravalidate's checksum of s3://data/in differs from the local one")

    def read_with_http(self) -> None:
        def fetch_block(start: int) -> None:
            connection = http.client.HTTPConnection("127.0.0.1", self.server.server_port)
            range_header = {"Range": f"bytes={start}-{start + BLOCK_BYTES - 1}"}
            connection.request("GET", "/data/in", headers=range_header)
            connection.getresponse().read()
            connection.close()

        with ThreadPoolExecutor(32) as pool:
            list(pool.map(fetch_block, range(0, self.size, BLOCK_BYTES)))

    def measure_read_seconds(self, read: Callable[[], None], delay: float) -> float:
        self.server.rules = [lambda request: time.sleep(delay)]
        start = time.perf_counter()
        read()
        return time.perf_counter() - start

    def measure_publish_seconds(self, delay: float) -> float:
        """Returns the seconds from the request that locks the output until the command exits."""
        times: list[float] = []

        def handle_lock_request(serve: Callable[[], object]) -> object:
            times.append(time.perf_counter())
            self.server.rules = [lambda request: time.sleep(delay)]
            time.sleep(delay)
            return serve()

        self.server.rules = []
        self.server.remove("out/")
        self.server.inject("put", handle_lock_request, key="out/_PUBLISHING")
        self.run_job(
            "teragen", "--records=1000", f"--reducers={PART_COUNT}", "--output=s3://data/out"
        )
        times.append(time.perf_counter())
        if len(self.server.get_objects("out/part")) != PART_COUNT:
            raise SystemExit(f"the number of published parts is not {PART_COUNT}")
        return times[1] - times[0]


def report_s3_benchmarks(directory: Path, rounds: int, scale: float) -> None:
    bench = Bench(directory, scale)
    readers = {
        "One slot, 100 ms a request": (bench.read_with_faro, 0.1),
        "One slot, no delay": (bench.read_with_faro, 0.0),
        "32 Python threads that only fetch, 100 ms a request": (bench.read_with_http, 0.1),
    }
    table = [
        [bench.measure_read_seconds(*reader) for reader in readers.values()] for _ in range(rounds)
    ]
    for name, times in zip(readers, zip(*table, strict=True), strict=True):
        print(f"{name}: {bench.size / median(times) / 1e6:.0f} MB/s")
    seconds = median(bench.measure_publish_seconds(0.05) for _ in range(rounds))
    print(f"Publishing {PART_COUNT} parts, 50 ms a request: {seconds:.2f} s")
    bench.server.close()
