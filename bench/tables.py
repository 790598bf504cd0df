"""Workloads on the clicks as a typed table."""

from dataclasses import replace

from bench.baselines import (
    SMALL_WORKERS,
    TWO_WORKERS,
    get_script_path,
    make_clickhouse_baseline,
    make_duckdb_baselines,
    make_duckdb_python_baseline,
    make_faro_baseline,
    make_polars_baseline,
)
from bench.measure import Baseline, Data, Workload
from bench.sql import AS_OF_SETTING, Expected

ROW_COUNT = 5_000_000
CLICKS = Data("clicks", ROW_COUNT)
SORT = "sort in --key user_id --key ts --output out"


def build_json_scan(file: str) -> str:
    """Reads `ts` as text, as Faro does."""
    columns = "{user_id: varchar, ts: varchar, url: varchar, amount: double}"
    return f"read_ndjson('{file}', columns={columns})"


JSONL = Workload(
    "jsonl",
    Data("clicks", ROW_COUNT, format="jsonl"),
    [
        make_faro_baseline(f"{SORT} --format jsonl"),
        *make_duckdb_baselines(
            f"FROM {build_json_scan('in')} ORDER BY user_id, ts", "array false", "json"
        ),
        make_polars_baseline("sort_jsonl"),
        make_clickhouse_baseline(
            "SELECT * FROM file('in', JSONEachRow, "
            "'user_id String, ts String, url String, amount Float64') ORDER BY user_id, ts",
            "JSONEachRow",
            "output_format_json_escape_forward_slashes=0",
        ),
    ],
    Expected(f"FROM {build_json_scan('in')}", "user_id, ts", build_json_scan("out")),
)

PARQUET = Workload(
    "parquet",
    Data("clicks", ROW_COUNT, format="parquet"),
    [
        make_faro_baseline(f"{SORT} --format parquet"),
        *make_duckdb_baselines(
            "FROM read_parquet('in') ORDER BY user_id, ts", "compression snappy", "parquet"
        ),
        make_polars_baseline("sort_parquet"),
        make_clickhouse_baseline(
            "SELECT * FROM file('in', Parquet) ORDER BY user_id, ts",
            "Parquet",
            "output_format_parquet_compression_method='snappy'",
            # DuckDB's row group. The default of a million rows needs too much memory.
            "output_format_parquet_row_group_size=122880",
            "min_insert_block_size_rows=122880",
            "output_format_parquet_write_bloom_filter=0",
            "schema_inference_make_columns_nullable=0",
        ),
    ],
    Expected("FROM read_parquet('in')", "user_id, ts", "read_parquet('out')"),
)


def build_csv_scan(file: str, columns: str) -> str:
    return f"read_csv('{file}', header=true, auto_detect=false, columns={{{columns}}})"


def build_clickhouse_csv_scan(file: str, columns: str) -> str:
    return f"file('{file}', CSVWithNames, '{columns}')"


def make_clickhouse_csv_baseline(query: str) -> Baseline:
    """Reads and writes CSV. ClickHouse's default timestamp parser would try many formats."""
    return make_clickhouse_baseline(
        query, "CSVWithNames", "date_time_input_format='basic'", "session_timezone='UTC'"
    )


def allow_any_order(baseline: Baseline) -> Baseline:
    return replace(baseline, keeps_order=False)


OUTPUT = "read_csv('out', header=true, all_varchar=true)"
TYPED_CLICKS = build_csv_scan("in", "user_id: varchar, ts: timestamp, url: varchar, amount: double")
# The peers add doubles, so their sums are compared to the cent.
EXACT_CLICKS = TYPED_CLICKS.replace("double", "'decimal(18, 2)'")
CLICKHOUSE_CLICKS = build_clickhouse_csv_scan(
    "in", "user_id String, ts DateTime, url String, amount Float64"
)


LATEST_QUERY = f"""
    SELECT user_id, unnest(arg_max({{ts: ts, url: url, amount: amount}}, ts))
    FROM {TYPED_CLICKS} GROUP BY user_id ORDER BY user_id"""

LATEST = Workload(
    "latest",
    CLICKS,
    [
        make_faro_baseline("sort in --key user_id --key ts:time:desc --top 1 --output out"),
        *make_duckdb_baselines(LATEST_QUERY, "header true"),
        make_polars_baseline("select_latest"),
        make_clickhouse_csv_baseline(f"""
            SELECT user_id, last.1 AS ts, last.2 AS url, last.3 AS amount FROM (
                SELECT user_id, argMax((ts, url, amount), ts) AS last
                FROM {CLICKHOUSE_CLICKS} GROUP BY user_id
            ) ORDER BY user_id"""),
    ],
    Expected(LATEST_QUERY, "user_id", OUTPUT),
)


def build_group_query(clicks: str) -> str:
    """The query is valid in both DuckDB and ClickHouse."""
    return f"""
        SELECT user_id, count(*) AS count, sum(amount) AS sum_amount,
            argMin(url, ts) AS first_url, argMax(url, ts) AS last_url
        FROM {clicks} GROUP BY user_id ORDER BY user_id"""


GROUP = Workload(
    "group",
    CLICKS,
    [
        make_faro_baseline(
            "group in --by user_id --order ts:time --count --sum amount --first url --last url "
            "--output out"
        ),
        *make_duckdb_baselines(build_group_query(TYPED_CLICKS), "header true"),
        make_polars_baseline("group_clicks"),
        make_clickhouse_csv_baseline(build_group_query(CLICKHOUSE_CLICKS)),
    ],
    Expected(build_group_query(EXACT_CLICKS), "user_id", OUTPUT),
)


def build_sessions_query(clicks: str) -> str:
    """With count(*) FILTER for the sum, DuckDB takes over half an hour on a hot user.

    Also valid in ClickHouse, whose lag returns no nulls, so the first row is compared with itself.
    """
    window = "OVER (PARTITION BY user_id ORDER BY ts)"
    return f"""
        WITH marked AS (
            SELECT user_id, ts, amount, ts > lag(ts, 1, ts) {window} + INTERVAL 720 HOURS AS is_new
            FROM {clicks}
        ), numbered AS (
            SELECT user_id, amount, 1 + sum(if(is_new, 1, 0)) {window} AS session FROM marked
        )
        SELECT user_id, session, count(*) AS count, sum(amount) AS sum_amount
        FROM numbered GROUP BY user_id, session ORDER BY user_id, session"""


SESSIONS = Workload(
    "sessions",
    CLICKS,
    [
        make_faro_baseline(
            "group in --by user_id --order ts:time --session 720h --count --sum amount --output out"
        ),
        *make_duckdb_baselines(build_sessions_query(TYPED_CLICKS), "header true"),
        make_polars_baseline("compute_sessions"),
        make_clickhouse_csv_baseline(build_sessions_query(CLICKHOUSE_CLICKS)),
    ],
    Expected(build_sessions_query(EXACT_CLICKS), "user_id, session", OUTPUT),
)

TEXT_CLICKS = build_csv_scan("in", "user_id: varchar, ts: varchar, url: varchar, amount: varchar")
TEXT_USERS = build_csv_scan("right", "user_id: varchar, name: varchar, region: varchar")
JOIN_QUERY = f"FROM {TEXT_CLICKS} clicks JOIN {TEXT_USERS} users USING (user_id)"
CLICKHOUSE_TEXT_CLICKS = build_clickhouse_csv_scan(
    "in", "user_id String, ts String, url String, amount String"
)
CLICKHOUSE_JOIN = f"""
    SELECT *
    FROM {CLICKHOUSE_TEXT_CLICKS} clicks
    JOIN {build_clickhouse_csv_scan("right", "user_id String, name String, region String")} users
        USING (user_id)"""

JOIN = Workload(
    "join",
    CLICKS,
    [
        make_faro_baseline("join in right --on user_id --output out"),
        *map(
            allow_any_order,
            make_duckdb_baselines(
                JOIN_QUERY, "header true", "csv", "preserve_insertion_order=false"
            ),
        ),
        allow_any_order(make_polars_baseline("join_users")),
        allow_any_order(make_clickhouse_csv_baseline(CLICKHOUSE_JOIN)),
    ],
    Expected(JOIN_QUERY, "user_id", OUTPUT),
    right=Data("users", 500_000),
)


def build_as_of_query(clicks: str, prices: str) -> str:
    """The query is valid in both DuckDB and ClickHouse."""
    return f"""
        SELECT clicks.*, prices.ts AS ts_right, price FROM {clicks} clicks ASOF JOIN {prices} prices
            ON clicks.user_id = prices.user_id AND clicks.ts >= prices.ts"""


AS_OF_QUERY = build_as_of_query(
    build_csv_scan("in", "user_id: varchar, ts: timestamp, url: varchar, amount: varchar"),
    build_csv_scan("right", "user_id: varchar, ts: timestamp, price: varchar"),
)

# ClickHouse exceeds its memory limit on this workload.
AS_OF = Workload(
    "as-of",
    CLICKS,
    [
        make_faro_baseline("join in right --on user_id --asof ts:time --output out"),
        *map(
            allow_any_order,
            make_duckdb_baselines(
                AS_OF_QUERY,
                "header true",
                "csv",
                "preserve_insertion_order=false",
                AS_OF_SETTING,
            ),
        ),
        make_polars_baseline("join_as_of"),
    ],
    Expected(AS_OF_QUERY, "user_id, ts", OUTPUT),
    right=Data("prices", 2_500_000),
)

AVERAGE_STEP = "lambda average, amount: 0.9 * average + 0.1 * amount, 0::double"
# The peers order rows with equal user_id and ts arbitrarily, so such users are not verified.
IS_UNTIED = f"""
    user_id NOT IN (SELECT user_id FROM {TYPED_CLICKS} GROUP BY user_id, ts HAVING count(*) > 1)"""
AVERAGE_QUERY = f"""
    SELECT user_id, list_reduce(list(amount ORDER BY ts), {AVERAGE_STEP}) AS average
    FROM {TYPED_CLICKS} WHERE {IS_UNTIED} GROUP BY user_id"""
UNTIED_OUTPUT = f"""(
    WITH numbered AS (SELECT *, row_number() OVER () AS line FROM {OUTPUT})
    SELECT user_id, average FROM numbered WHERE {IS_UNTIED} ORDER BY line)"""

APPLY = Workload(
    "apply",
    CLICKS,
    [
        make_faro_baseline(
            "apply in --by user_id --order ts:time --columns amount:float --output out "
            f"--python {get_script_path('average_function.py')}:compute_moving_average"
        ),
        make_duckdb_python_baseline(
            f"SELECT user_id, amount FROM {TYPED_CLICKS} ORDER BY user_id, ts", "average_loop.py"
        ),
        make_polars_baseline("compute_averages"),
    ],
    Expected(AVERAGE_QUERY, "user_id", UNTIED_OUTPUT),
)


def make_low_memory_workload(workload: Workload, shape: str = "hot") -> Workload:
    """Runs only Faro, with SMALL_WORKERS, on data in which one user has half or all of the rows."""
    faro_entry = workload.baselines[0]
    small = replace(faro_entry, command=faro_entry.command.replace(TWO_WORKERS, SMALL_WORKERS))
    data = replace(workload.data, shape=shape)
    return replace(workload, name=f"{workload.name}-{shape}", data=data, baselines=[small])


# DuckDB would take minutes on a list of every row, and rows before the last 1000 contribute less
# than a double's precision. Ties are in input order.
LAST_AVERAGE_QUERY = f"""
    WITH numbered AS (SELECT *, row_number() OVER () AS line FROM {TYPED_CLICKS})
    SELECT user_id, list_reduce(list(amount ORDER BY ts, line), {AVERAGE_STEP}) AS average
    FROM (FROM numbered ORDER BY ts DESC, line DESC LIMIT 1000) GROUP BY user_id"""

LARGE_APPLY = replace(
    APPLY, data=Data("clicks", 4 * ROW_COUNT), check=Expected(LAST_AVERAGE_QUERY, "user_id", OUTPUT)
)

TABLE_WORKLOADS = [
    *(JSONL, PARQUET, LATEST, GROUP, SESSIONS, JOIN, AS_OF, APPLY),
    *map(make_low_memory_workload, [JSONL, PARQUET, GROUP, SESSIONS, JOIN, AS_OF]),
    make_low_memory_workload(LARGE_APPLY, "one-group"),
]
