"""Runs the baselines of a workload in turn, and verifies their output."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from bench.sql import convert_clicks

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"


def save_output(command: list[str | Path], path: Path) -> None:
    with path.open("wb") as file:
        subprocess.run(command, stdout=file, check=True)


@dataclass(frozen=True)
class Data:
    """The arguments for bench/generate.cc."""

    kind: str
    count: int
    shape: str = ""
    format: str = ""  # The format that the CSV is converted to: jsonl, parquet or gz.

    @property
    def link_name(self) -> str:
        """The input's name in the commands, which detect compression from the extension."""
        return "in.gz" if self.format == "gz" else "in"

    def scale_count(self, scale: float) -> "Data":
        return replace(self, count=max(1, round(self.count * scale)))

    def ensure_file(self, directory: Path) -> Path:
        path = directory / "-".join(
            filter(None, [self.kind, str(self.count), self.shape, self.format])
        )
        if not path.exists():
            temp_file = path.with_suffix(".tmp")
            self.write(temp_file)
            temp_file.rename(path)
        return path

    def write(self, path: Path) -> None:
        plain = replace(self, format="")
        if not self.format:
            save_output([BUILD / "bench/generate", self.kind, str(self.count), self.shape], path)
        elif self.format == "gz":
            save_output(["gzip", "--stdout", "--no-name", plain.ensure_file(path.parent)], path)
        else:
            convert_clicks(plain.ensure_file(path.parent), path, self.format)
        subprocess.run(["sync", path], check=True)


@dataclass(frozen=True)
class Baseline:
    name: str
    # A shell command that reads the file `in`, may use the directory `tmp`, and writes `out`.
    # A compressed file's name also has `.gz`.
    command: str
    # Called with the command's process id while it runs.
    inject_fault: Callable[[int], None] | None = None
    data: Data | None = None  # Overrides the workload's data.
    keeps_order: bool = True  # If false, a table's rows may be in any order.
    installer: str = ""  # A script, relative to ROOT, that must run first.


class Check(Protocol):
    def verify(self, directory: Path, baseline: str, keeps_order: bool) -> None:
        """Raises SystemExit unless `out` in `directory` is correct."""


@dataclass(frozen=True)
class Workload:
    name: str
    data: Data
    baselines: list[Baseline]  # Faro is the first.
    check: Check | str = ""  # A str is the kind for bench/verify.cc; "" means data.kind.
    max_rounds: int | None = None
    right: Data | None = None  # A second input, named `right` in the commands.


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    largest_process_mib: float


def verify_records(kind: str, directory: Path) -> None:
    """Runs bench/verify.cc to compare `out` with `in`, both in `directory`."""
    out = directory / "out"
    files = sorted(out.glob("part-*")) if out.is_dir() else [out]
    subprocess.run([BUILD / "bench/verify", kind, directory / "in", *files], check=True)


def run_once(
    baseline: Baseline, directory: Path, inputs: dict[str, Path], check: Check | str | None
) -> Sample:
    """Runs `baseline` in a recreated `directory`, with a symlink for each entry of `inputs`."""
    shutil.rmtree(directory, ignore_errors=True)
    (directory / "tmp").mkdir(parents=True)
    for name, path in inputs.items():
        (directory / name).symlink_to(path)
    os.sync()
    environment = {k: v for k, v in os.environ.items() if k != "FARO_COORDINATOR"} | {
        "PATH": f"{BUILD / 'bin'}:{ROOT / '.tools/bin'}:{os.environ['PATH']}",
        "TMPDIR": str(directory / "tmp"),
        "LC_ALL": "C",
    }
    with (directory / "log").open("wb") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            baseline.command, shell=True, cwd=directory, env=environment, stdout=log, stderr=log
        )
        if baseline.inject_fault:
            baseline.inject_fault(process.pid)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if process.returncode != 0:
        raise SystemExit(f"{baseline.name} failed:\n{(directory / 'log').read_text()[-3000:]}")
    if isinstance(check, str):
        verify_records(check, directory)
    elif check:
        check.verify(directory, baseline.name, baseline.keeps_order)
    shutil.rmtree(directory)
    return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_workload(
    workload: Workload, directory: Path, rounds: int, scale: float
) -> list[list[Sample]]:
    """Returns each baseline's samples, after a warm-up round whose outputs are verified."""
    for installer in {each.installer for each in workload.baselines if each.installer}:
        subprocess.run([ROOT / installer], check=True)
    rounds = min(rounds, workload.max_rounds or rounds)
    runs = []
    for baseline in workload.baselines:
        data = baseline.data or workload.data
        inputs = {data.link_name: data.scale_count(scale).ensure_file(directory)}
        if workload.right:
            inputs["right"] = workload.right.scale_count(scale).ensure_file(directory)
        runs.append((baseline, directory / "run", inputs))
    for run in runs:
        run_once(*run, workload.check or workload.data.kind)
    table = [[run_once(*run, None) for run in runs] for _ in range(rounds)]
    return [list(samples) for samples in zip(*table, strict=True)]
