"""The workloads, and each baseline's command for them."""

import time
from dataclasses import replace
from pathlib import Path

import psutil

from bench.baselines import (
    ONE_WORKER,
    make_clickhouse_baseline,
    make_duckdb_baseline,
    make_duckdb_baselines,
    make_faro_baseline,
    make_java_baseline,
    make_polars_baseline,
)
from bench.clicks import CLICKS, CLICKS_FROM_GZ, CLICKS_INTO_GZ, CLICKS_TYPED, make_clicks_workload
from bench.measure import Baseline, Data, Workload
from bench.page_rank import PAGE_RANK
from bench.tables import TABLE_WORKLOADS


def kill_worker_after_maps(pid: int) -> None:
    """Kills a worker just as the maps finish, when the most map output is lost."""
    command = psutil.Process(pid)
    while not (workers := [p for p in command.children(True) if p.cmdline()[1:2] == ["worker"]]):
        time.sleep(0.05)
    scratch = Path(workers[0].environ()["TMPDIR"])
    while not list(scratch.parent.glob(".faro-*/attempt-*")):
        time.sleep(0.01)
    workers[0].kill()


SORT_PAIRS = "run secondary-sort in --output out --reducers 2"
DUCKDB_PAIRS, DUCKDB_2_PAIRS = make_duckdb_baselines(
    "FROM read_csv('in', delim=' ', header=false, auto_detect=false, columns={a: int, b: int}) "
    "ORDER BY a, b",
    "delimiter '\t', header false",
)

PAIRS = Workload(
    "pairs",
    Data("pairs", 20_000_000),
    [
        make_faro_baseline(SORT_PAIRS),
        DUCKDB_PAIRS,
        DUCKDB_2_PAIRS,
        make_polars_baseline("sort_pairs"),
        make_clickhouse_baseline(
            "SELECT * FROM file('in', CSV, 'a Int32, b Int32') ORDER BY a, b",
            "TSV",
            "format_csv_delimiter=' '",
            "input_format_csv_allow_whitespace_or_tab_as_delimiter=1",
        ),
    ],
)


def make_pairs_workload(shape: str) -> Workload:
    data = replace(PAIRS.data, shape=shape)
    return Workload(f"pairs-{shape}", data, [make_faro_baseline(SORT_PAIRS), DUCKDB_PAIRS])


def make_many_tasks_workload(name: str, maps: int, reducers: int, workers: int) -> Workload:
    """Measures task overhead against the two-worker job. `maps` is the map count at scale 1."""
    input_bytes = 367_500_000  # Rounded up.
    split_size = input_bytes // maps
    job = f"run secondary-sort in --output out --reducers {reducers} --split-size {split_size}"
    baselines = [
        make_faro_baseline(job, f"--workers {workers} --slots 1 --memory 256M"),
        make_faro_baseline(SORT_PAIRS, name="Faro with two workers"),
    ]
    return Workload(name, PAIRS.data, baselines)


def make_tenfold_workload(workload: Workload, *others: Baseline) -> Workload:
    """Compares ten times the data with the original size. Linear scaling gives a ratio of 10."""
    larger = replace(workload.data, count=10 * workload.data.count)
    first = workload.baselines[0]
    smaller = replace(first, name="Faro on a tenth", data=workload.data)
    return Workload(f"{workload.name}-tenfold", larger, [first, smaller, *others])


def make_gnu_sort_baseline(keys: str, source: str = "in") -> Baseline:
    return Baseline("GNU sort", f"sort -S 512M --parallel=2 {keys} {source} -o out && sync out")


STREAM_CLICKS = """streaming \
  -D stream.map.output.field.separator=, -D mapreduce.map.output.key.field.separator=, \
  -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 \
  -D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
  -D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2r' \
  -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner \
  -input in -output out -mapper cat -reducer cat -numReduceTasks 2"""

# DuckDB options that read whole lines and write text unquoted.
LINES = (
    "read_csv('in', delim='\t', quote='', escape='', header=false, auto_detect=false, "
    "columns={line: text})"
)
RAW_LINES = "delimiter '\t', quote '', escape '', header false"

WORKLOADS = [
    Workload(
        "sample",
        Data("pairs", 11),
        [make_faro_baseline("run secondary-sort in --output out", cluster=""), DUCKDB_PAIRS],
    ),
    PAIRS,
    CLICKS,
    CLICKS_FROM_GZ,
    CLICKS_INTO_GZ,
    Workload(
        "clicks-streaming",
        Data("clicks", 5_000_000),
        [make_faro_baseline(STREAM_CLICKS), make_gnu_sort_baseline("-t, -k1,1 -k2,2r")],
        check="clicks-latest-first",
    ),
    Workload(
        "words",
        Data("words", 65_000_000),
        [
            make_faro_baseline("run word-count in --output out"),
            *make_duckdb_baselines(
                "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word "
                f"FROM {LINES}) GROUP BY word",
                RAW_LINES,
                "csv",
                "preserve_insertion_order=false",
            ),
            make_polars_baseline("count_words"),
            make_clickhouse_baseline(
                "SELECT arrayJoin(splitByChar(' ', line)) AS word, count() "
                "FROM file('in', LineAsString) GROUP BY word",
                "TSV",
            ),
            Baseline(
                "GNU sort",
                "tr ' ' '\\n' <in | sort -S 512M --parallel=2 | uniq -c "
                "| awk '{ print $2 \"\\t\" $1 }' >out && sync out",
            ),
        ],
    ),
    Workload(
        "terasort",
        Data("terasort", 10_000_000),
        [
            make_faro_baseline("run terasort in --output out"),
            make_duckdb_baseline(f"FROM {LINES} ORDER BY line", RAW_LINES),
            make_gnu_sort_baseline(""),
        ],
    ),
    *map(make_pairs_workload, ["hot", "sorted", "prefix"]),
    *map(make_clicks_workload, ["hot", "sorted", "prefix", "quoted"]),
    CLICKS_TYPED,
    *TABLE_WORKLOADS,
    Workload(
        "pairs-jvm",
        Data("pairs", 20_000_000),
        [
            make_faro_baseline(SORT_PAIRS),
            make_java_baseline("Hadoop", "HadoopPairs"),
            make_java_baseline("Spark", "SparkPairs"),
        ],
    ),
    PAGE_RANK,
    make_tenfold_workload(PAIRS),
    make_tenfold_workload(
        CLICKS,
        Baseline("Faro with --compress-runs", f"{CLICKS.baselines[0].command} --compress-runs"),
    ),
    Workload(
        "two-cores",
        Data("pairs", 20_000_000),
        [
            make_faro_baseline(SORT_PAIRS),
            Baseline("Faro on one core", f"taskset -c 0 faro {SORT_PAIRS} {ONE_WORKER}"),
        ],
    ),
    make_many_tasks_workload("many-tasks", maps=1000, reducers=200, workers=16),
    replace(make_many_tasks_workload("wide", maps=5000, reducers=500, workers=64), max_rounds=1),
    Workload(
        "worker-killed",
        Data("pairs", 20_000_000),
        [
            replace(make_faro_baseline(SORT_PAIRS), inject_fault=kill_worker_after_maps),
            make_faro_baseline(SORT_PAIRS, ONE_WORKER, "Faro with one worker"),
        ],
    ),
    Workload(
        "one-group",
        Data("pairs", 40_000_000, "one-group"),
        [
            Baseline(
                "Faro", f"ulimit -n 128; faro {SORT_PAIRS} --workers 2 --slots 1 --memory 64M"
            ),
            DUCKDB_PAIRS,
        ],
    ),
]
