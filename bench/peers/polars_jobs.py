"""Polars' jobs: polars_jobs.py FUNCTION [ARGUMENT...]. Most read `in` and write `out`."""

import sys

import polars as pl

CLICKS = {"user_id": pl.String, "ts": pl.String, "url": pl.String, "amount": pl.Float64}


def scan_csv_with_timestamps(file: str, **types: type) -> pl.LazyFrame:
    """Columns not in `types` stay text. A Datetime in the schema would be four times slower."""
    table = pl.scan_csv(file, infer_schema=False, schema_overrides=types)
    return table.with_columns(pl.col("ts").str.to_datetime("%Y-%m-%dT%H:%M:%S", cache=False))


def sort_pairs() -> None:
    table = pl.scan_csv(
        "in", separator=" ", has_header=False, schema={"a": pl.Int32, "b": pl.Int32}
    )
    table.sort("a", "b").sink_csv("out", separator="\t", include_header=False)


def sort_csv(source: str, output: str) -> None:
    compression = "gzip" if output.endswith(".gz") else "uncompressed"
    table = pl.scan_csv(source, infer_schema=False)
    table.sort("user_id", "ts").sink_csv(output, compression=compression)


def count_words() -> None:
    each = pl.scan_lines("in", name="word").select(pl.col("word").str.split(" ")).explode("word")
    counts = each.group_by("word").len()
    counts.sink_csv("out", separator="\t", include_header=False, maintain_order=False)


def sort_jsonl() -> None:
    pl.scan_ndjson("in", schema=CLICKS).sort("user_id", "ts").sink_ndjson("out")


def sort_parquet() -> None:
    pl.scan_parquet("in").sort("user_id", "ts").sink_parquet("out", compression="snappy")


def select_latest() -> None:
    users = scan_csv_with_timestamps("in", amount=pl.Float64).group_by("user_id")
    users.agg(pl.all().max_by("ts")).sort("user_id").sink_csv("out")


def group_clicks() -> None:
    users = scan_csv_with_timestamps("in", amount=pl.Float64).group_by("user_id")
    totals = users.agg(
        count=pl.len(),
        sum_amount=pl.col("amount").sum(),
        first_url=pl.col("url").min_by("ts"),
        last_url=pl.col("url").max_by("ts"),
    )
    totals.sort("user_id").sink_csv("out")


def compute_sessions() -> None:
    clicks = (
        scan_csv_with_timestamps("in", amount=pl.Float64)
        .select("user_id", "ts", "amount")
        .sort("user_id", "ts")
    )
    is_new_user = pl.col("user_id").ne_missing(pl.col("user_id").shift())
    run = (is_new_user | (pl.col("ts").diff() > pl.duration(hours=720))).cum_sum()
    # Faster than a window over each user.
    numbered = clicks.with_columns(session=run - pl.when(is_new_user).then(run).forward_fill() + 1)
    runs = numbered.group_by("user_id", "session", maintain_order=True)
    runs.agg(count=pl.len(), sum_amount=pl.col("amount").sum()).sink_csv("out")


def join_users() -> None:
    clicks, users = (pl.scan_csv(file, infer_schema=False) for file in ("in", "right"))
    clicks.join(users, on="user_id").sink_csv("out", maintain_order=False)


def join_as_of() -> None:
    clicks = scan_csv_with_timestamps("in").sort("user_id", "ts")
    prices = scan_csv_with_timestamps("right").sort("user_id", "ts")
    joined = clicks.join_asof(prices, on="ts", by="user_id", coalesce=False, check_sortedness=False)
    joined.drop_nulls("price").sink_csv("out")


def compute_averages() -> None:
    users = scan_csv_with_timestamps("in", amount=pl.Float64).group_by("user_id")
    lists = users.agg(pl.col("amount").sort_by("ts")).sort("user_id").collect()
    averages = []
    for user, amounts in lists.iter_rows():
        average = 0.0
        for amount in amounts:
            average = 0.9 * average + 0.1 * amount
        averages.append((user, average))
    pl.DataFrame(averages, schema=["user_id", "average"], orient="row").write_csv("out")


globals()[sys.argv[1]](*sys.argv[2:])
