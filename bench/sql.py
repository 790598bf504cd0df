"""Converts and verifies the benchmark tables with DuckDB, independently of Faro's code."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

CLICK_COLUMNS = "{user_id: varchar, ts: timestamp, url: varchar, amount: double}"
# Without this setting, DuckDB estimates CSV files as small tables and uses a nested loop join.
AS_OF_SETTING = "asof_loop_join_threshold=0"


def run_sql(script: str, directory: Path) -> str:
    command = ["duckdb", "-bail", "-list", "-noheader", "-c", script]
    # ClickHouse marks Parquet timestamps as UTC, and DuckDB would convert them to the local zone.
    environment = os.environ | {"TZ": "UTC"}
    return subprocess.check_output(command, cwd=directory, env=environment, text=True)


def convert_clicks(source: Path, target: Path, to_format: str) -> None:
    """`source` and `target` must be in the same directory."""
    time, options = {
        "jsonl": ("strftime(ts, '%Y-%m-%dT%H:%M:%S')", "FORMAT json"),
        "parquet": ("ts", "FORMAT parquet, COMPRESSION snappy"),
    }[to_format]
    table = f"read_csv('{source.name}', header=true, columns={CLICK_COLUMNS})"
    query = f"SELECT * REPLACE ({time} AS ts) FROM {table}"
    run_sql(f"COPY ({query}) TO '{target.name}' ({options})", source.parent)


@dataclass(frozen=True)
class Expected:
    """The table that a workload must write. Values are compared in the query's types."""

    query: str
    order: str  # The columns that its rows are sorted by.
    output: str  # The SQL that reads the file `out`.

    def verify(self, directory: Path, baseline: str, keeps_order: bool) -> None:
        script = f"""
            SET {AS_OF_SETTING};
            CREATE TABLE expected AS {self.query};
            CREATE TABLE written AS FROM expected LIMIT 0;
            INSERT INTO written BY NAME FROM {self.output};
            SELECT count(*) FROM (FROM expected EXCEPT ALL FROM written);
            SELECT count(*) FROM (FROM written EXCEPT ALL FROM expected);
            SELECT count(*) FROM (
                FROM written
                QUALIFY row({self.order}) < lag(row({self.order})) OVER (ORDER BY rowid)
            );
        """
        missing, extra, out_of_order = map(int, run_sql(script, directory).split())
        if missing or extra or (out_of_order and keeps_order):
            raise SystemExit(
                f"{baseline} is wrong: {missing} rows are missing, {extra} should not be there, "
                f"and {out_of_order} are out of order"
            )
