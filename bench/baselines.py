"""Builds the shell command for each benchmarked engine."""

import shlex

from bench.measure import BUILD, ROOT, Baseline

ONE_WORKER = "--workers 1 --slots 1 --memory 256M"
TWO_WORKERS = "--workers 2 --slots 1 --memory 256M"
SMALL_WORKERS = "--workers 2 --slots 1 --memory 64M"

DUCKDB_PROGRAMS = {"DuckDB 1.5": "duckdb", "DuckDB 2.0": "duckdb-sql"}
DUCKDB_SETTINGS = (
    "SET threads=2; SET memory_limit='512MiB'; SET temp_directory='tmp'; "
    "SET autoinstall_known_extensions=false"
)
# ClickHouse fails at max_memory_usage, and spills only at the max_bytes_before_* thresholds.
# Merging the spilled files also needs memory.
CLICKHOUSE_SETTINGS = (
    "max_threads=2",
    "max_parsing_threads=2",
    "max_memory_usage='512Mi'",
    "max_bytes_before_external_sort='256Mi'",
    "max_bytes_before_external_group_by='256Mi'",
    "max_bytes_before_external_join='256Mi'",
    "max_bytes_ratio_before_external_sort=0",
    "max_bytes_ratio_before_external_group_by=0",
)


def get_script_path(name: str) -> str:
    return shlex.quote(str(ROOT / "bench/peers" / name))


def make_faro_baseline(arguments: str, cluster: str = TWO_WORKERS, name: str = "Faro") -> Baseline:
    return Baseline(name, f"faro {arguments} {cluster}")


def make_sql_baseline(name: str, program: str, statements: list[str], output: str) -> Baseline:
    return Baseline(name, f"{program} <<'END' && sync {output}\n{'; '.join(statements)};\nEND")


def make_duckdb_baselines(
    query: str, options: str, output_format: str = "csv", *settings: str, output: str = "out"
) -> list[Baseline]:
    """Returns a baseline for each DuckDB version, oldest first."""
    copy = f"COPY ({query}) TO '{output}' (FORMAT {output_format}, {options})"
    statements = [DUCKDB_SETTINGS, *(f"SET {each}" for each in settings), copy]
    return [
        make_sql_baseline(name, program, statements, output)
        for name, program in DUCKDB_PROGRAMS.items()
    ]


def make_duckdb_baseline(query: str, options: str) -> Baseline:
    """Returns the baseline for DuckDB 1.5 only."""
    return make_duckdb_baselines(query, options)[0]


def make_clickhouse_baseline(
    query: str, output_format: str, *settings: str, output: str = "out"
) -> Baseline:
    statements = [
        f"SET {', '.join([*CLICKHOUSE_SETTINGS, *settings])}",
        f"INSERT INTO FUNCTION file('{output}', {output_format}) {query}",
    ]
    return make_sql_baseline("ClickHouse", "clickhouse-sql", statements, output)


def make_duckdb_python_baseline(query: str, program: str) -> Baseline:
    """Pipes the rows of `query` as CSV into the Python script `program`."""
    copy = f"COPY ({query}) TO '/dev/stdout' (FORMAT csv, header false)"
    pipe = f"duckdb <<'END' | python3 {get_script_path(program)} >out && sync out"
    return Baseline("DuckDB 1.5 and a loop", f"{pipe}\n{DUCKDB_SETTINGS}; {copy};\nEND")


def make_java_baseline(name: str, main: str) -> Baseline:
    peers = BUILD / "bench/peers"
    opened = ["java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch"]
    options = " ".join(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened)
    options += " -cp " + shlex.quote(f"{peers}:{peers}/jars/*")
    run = f"SPARK_LOCAL_IP=127.0.0.1 java -Xmx4g -XX:+UseParallelGC {options} {main} in out"
    return Baseline(name, f"{run} && sync out/part-*", installer="bench/peers/install")


def make_polars_baseline(job: str, output: str = "out") -> Baseline:
    """Polars has no memory limit setting."""
    run = f"POLARS_MAX_THREADS=2 polars-python {get_script_path('polars_jobs.py')} {job}"
    return Baseline("Polars", f"{run} && sync {output}")
