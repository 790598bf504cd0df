"""Sort workloads on the clicks CSV. The peers read every column as text, to preserve it."""

import gzip
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from bench.baselines import (
    make_clickhouse_baseline,
    make_duckdb_baseline,
    make_duckdb_baselines,
    make_faro_baseline,
    make_polars_baseline,
)
from bench.measure import Baseline, Data, Workload, verify_records

DATA = Data("clicks", 5_000_000)


def build_duckdb_query(source: str, order: str) -> str:
    return f"FROM read_csv('{source}', delim=',', header=true, all_varchar=true) ORDER BY {order}"


def make_sort_baselines(source: str = "in", output: str = "out") -> list[Baseline]:
    """Returns Faro, DuckDB 1.5, then the other peers. Files named *.gz are compressed."""
    columns = "user_id String, ts String, url String, amount String"
    return [
        make_faro_baseline(f"sort {source} --key user_id --key ts --output {output}"),
        *make_duckdb_baselines(
            build_duckdb_query(source, "user_id, ts"), "header true", output=output
        ),
        make_polars_baseline(f"sort_csv {source} {output}", output),
        make_clickhouse_baseline(
            f"SELECT * FROM file('{source}', CSVWithNames, '{columns}') ORDER BY user_id, ts",
            "CSVWithNames",
            output=output,
        ),
    ]


class GzipCheck:
    """Verifies the output and prints its compressed size, since compression levels differ."""

    def verify(self, directory: Path, baseline: str, keeps_order: bool) -> None:
        for path in list(directory.glob("*.gz")):
            with gzip.open(path) as compressed, path.with_suffix("").open("wb") as plain:
                shutil.copyfileobj(compressed, plain)
        verify_records("clicks", directory)
        if (output := directory / "out.gz").exists():
            print(f"{baseline} wrote {output.stat().st_size:,} bytes of gzip", file=sys.stderr)


def make_clicks_workload(shape: str) -> Workload:
    return Workload(f"clicks-{shape}", replace(DATA, shape=shape), make_sort_baselines()[:2])


CLICKS = Workload("clicks", DATA, make_sort_baselines())

CLICKS_TYPED = Workload(
    "clicks-typed",
    DATA,
    [
        make_faro_baseline("sort in --key ts:time --key amount:number --output out"),
        make_duckdb_baseline(
            build_duckdb_query("in", "ts::timestamp, amount::double"), "header true"
        ),
    ],
    check="clicks-typed",
)

CLICKS_FROM_GZ = Workload(
    "clicks-from-gz", replace(DATA, format="gz"), make_sort_baselines(source="in.gz"), GzipCheck()
)

CLICKS_INTO_GZ = Workload("clicks-into-gz", DATA, make_sort_baselines(output="out.gz"), GzipCheck())
