"""Sorts whose lists of files, headers or results would not fit in one message.

SCALE=0.01 runs them with a hundredth of the files and groups."""

import gzip
import os
import random
import re
from pathlib import Path

import pytest

SCALE = float(os.environ.get("SCALE", 1))


@pytest.fixture(autouse=True)
def long_timeout(faro):
    faro.time_limit = 3600


def write_tables(faro, files, columns, rows_each, suffix=".csv"):
    """Writes tables into `in/`. Returns their rows under one header, sorted by `key`."""
    rng = random.Random(files)
    names = [f"measurement_{column:04}" for column in range(1, columns)]
    header = ",".join(["key", *names]) + "\n"
    rows = []
    for file in range(round(files * SCALE)):
        keys = [rng.randrange(files) for _ in range(rows_each)]
        lines = [f"{key}{f',{file}' * len(names)}\n" for key in keys]
        rows += zip(keys, lines, strict=True)
        text = "".join([header, *lines]).encode()
        faro.write(f"in/{file:06}{suffix}", gzip.compress(text) if ".gz" in suffix else text)
    return [header, *(line for _, line in sorted(rows, key=lambda row: row[0]))]


def sort_tables(faro):
    faro.run("sort", "in", "--key", "key:number", "--output", "out.csv")
    return (faro / "out.csv").read_text().splitlines(keepends=True)


def test_3000_files_of_1000_columns(faro):
    expected = write_tables(faro, files=3000, columns=1000, rows_each=3)
    assert sort_tables(faro) == expected


def test_100000_files_of_one_row(faro, cluster, capsys):
    expected = write_tables(faro, files=100_000, columns=25, rows_each=1)
    cluster.start()
    assert sort_tables(faro) == expected
    status = Path(f"/proc/{cluster.coordinator.pid}/status").read_text()
    peak_kib = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1])
    with capsys.disabled():
        print(f"\n{len(expected) - 1:,} files: the coordinator's peak was {peak_kib // 1024} MiB")


def test_22000_compressed_files(faro):
    expected = write_tables(faro, files=22_000, columns=5, rows_each=20, suffix=".csv.gz")
    assert sort_tables(faro) == expected


def test_a_file_for_each_of_100000_long_keys_on_one_slot(faro):
    keys = [f"{number:06}".ljust(170, "k") for number in range(round(100_000 * SCALE))]
    rows = [f"{key},{value}\n" for key in keys for value in (1, 2)]
    random.Random(0).shuffle(rows)
    faro.write("in.csv", "".join(["key,value\n", *rows]))
    ordering = "--key", "key", "--key", "value:number"
    faro.run("sort", "in.csv", *ordering, "--file-per-group", "--slots", 1, "--output", "out")
    expected = {f"key={key}.csv": f"key,value\n{key},1\n{key},2\n" for key in keys}
    written = {path.name: path.read_text() for path in (faro / "out").iterdir()}
    assert written == expected | {"_SUCCESS": ""}
