"""A Parquet output's metadata is true of its rows, and values do not change silently."""

import json

import pytest

from tests.harness.parquet_files import read_parquet, run_oracle, write_parquet


def sort_to_text(faro, *arguments):
    return faro.run("sort", *arguments).stdout.decode()


def test_range_index_stays_with_its_rows(faro):
    run_oracle(
        faro,
        """
        import os, pandas as pd
        os.mkdir("in")
        for name, index in ("a", pd.RangeIndex(30, 0, -10)), ("b", pd.Index([5, 7, 6])):
            frame = pd.DataFrame({"k": [name + "2", name + "0", name + "1"]}, index.rename("id"))
            frame.to_parquet(f"in/{name}.parquet", row_group_size=2)
        pd.DataFrame({"k": ["y", "x"]}, pd.RangeIndex(5, 7)).to_parquet("unnamed.parquet")
        """,
    )
    expected = "k,id\na1,10\na0,20\na2,30\n"
    assert sort_to_text(faro, "in/a.parquet", "--key", "id", "--split-size", 100) == expected
    faro.run("sort", "in", "--key", "k", "--output", "out.parquet", "--reducers", 2)
    faro.run("sort", "unnamed.parquet", "--key", "k", "--output", "unnamed_out.parquet")
    run_oracle(
        faro,
        """
        import pandas as pd
        actual = pd.read_parquet("out.parquet")
        assert actual.index.name == "id"
        assert list(actual.k.items()) == list(zip([20, 10, 30, 7, 6, 5], sorted(actual.k)))
        assert pd.read_parquet("unnamed_out.parquet").k.to_dict() == {0: "x", 1: "y"}
        """,
    )


def test_categories_claim_neither_order_nor_count(faro):
    run_oracle(
        faro,
        """
        import os, pandas as pd
        os.mkdir("in")
        for name in "ab":
            values = [f"{name}{index}" for index in range(100)]
            column = pd.Categorical(values, values[::-1], ordered=True)
            pd.DataFrame({"n": range(100), "c": column}).to_parquet(f"in/{name}.parquet")
        """,
    )
    faro.run("sort", "in", "--key", "n", "--output", "out.parquet")
    run_oracle(
        faro,
        """
        import pandas as pd
        column = pd.read_parquet("out.parquet").c
        assert list(column) == [f"{name}{index}" for index in range(100) for name in "ab"]
        assert not column.cat.ordered
        """,
    )


def test_polars_reads_categoricals_and_enums(faro):
    run_oracle(
        faro,
        """
        import os, polars as pl
        os.mkdir("in")
        for name in "ab":
            types = {"e": pl.Enum([name]), "c": pl.Categorical, "l": pl.List(pl.Categorical)}
            frame = pl.DataFrame({"e": [name], "c": [name], "l": [[name]]}, types)
            frame.write_parquet(f"in/{name}.parquet")
        """,
    )
    faro.run("sort", "in", "--key", "e", "--output", "out.parquet")
    run_oracle(
        faro,
        """
        import polars as pl
        assert pl.read_parquet("out.parquet").rows() == [("a", "a", ["a"]), ("b", "b", ["b"])]
        """,
    )


def test_arrow_types_follow_their_columns_through_a_join(faro):
    write_parquet(
        faro,
        left="""{
            "k": [1, 2],
            "at": pa.array([0, 0], pa.timestamp("us", "Asia/Tokyo")),
            "spans": pa.array([[1], None], pa.list_(pa.duration("s"))),
        }""",
        right="""{
            "k": [1],
            "took": pa.array([5], pa.duration("ms")),
            "pair": pa.array([[1, 2]], pa.list_(pa.int8(), 2)),
            "map": pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
        }""",
    )
    faro.run("join", "left.parquet", "right.parquet", "--on", "k", "--left", "--output", "out")
    types, values = read_parquet(faro, "out")
    assert [types[name] for name in ("at", "spans", "took")] == [
        *("timestamp[us, tz=Asia/Tokyo]", "list<element: duration[s]>", "duration[ms]")
    ]
    assert values["pair"] == [[1, 2], None]
    run_oracle(
        faro, "import polars as pl; assert pl.read_parquet('out')['took'].dtype == pl.Duration"
    )


def test_files_keep_only_what_they_share(faro):
    run_oracle(
        faro,
        """
        import os, pandas as pd
        os.mkdir("in")
        for name, zone, dtype in ("a", "Asia/Tokyo", "Int8"), ("b", "Europe/Oslo", "Int64"):
            frame = pd.DataFrame({
                "n": pd.array([1 if name == "a" else 1000], dtype),
                "at": [pd.Timestamp(0, tz=zone)],
                "took": [pd.Timedelta(hours=1)],
            })
            table = pa.table(frame)
            metadata = table.schema.metadata | {b"by": b"me", b"file": name.encode()}
            pq.write_table(table.replace_schema_metadata(metadata), f"in/{name}.parquet")
        """,
    )
    faro.run("sort", "in", "--key", "n", "--output", "out.parquet", "--split-size", "1K")
    run_oracle(
        faro,
        """
        import pandas as pd
        actual = pd.read_parquet("out.parquet")
        assert list(actual.n) == [1, 1000] and str(actual["at"].dt.tz) == "UTC"
        assert list(actual.took) == [pd.Timedelta(hours=1)] * 2
        metadata = pq.read_schema("out.parquet").metadata
        assert metadata[b"by"] == b"me" and b"file" not in metadata
        """,
    )


def test_durations_of_different_units_are_rejected(faro):
    write_parquet(
        faro,
        ns="{'took': pa.array([1], pa.duration('ns'))}",
        us="{'took': pa.array([1], pa.duration('us'))}",
        plain="{'took': pa.array([1], pa.int32())}",
    )
    for name, type_name in ("us", "duration(us)"), ("plain", "int32"):
        error = faro.run_failing("sort", "ns.parquet", f"{name}.parquet", "--key", "took")
        assert f'column "took" is {type_name}' in error and "duration(ns)" in error


def test_geo_metadata_describes_all_rows(faro):
    run_oracle(
        faro,
        """
        import os
        os.mkdir("in")
        for name, geometry_type, code in ("a", "Point", 4326), ("b", "Polygon", 3857):
            shape = {"encoding": "WKB", "geometry_types": [geometry_type], "bbox": [0, 0, 1, 1]}
            other = {"encoding": "WKB", "geometry_types": [], "crs": {"id": {"code": code}}}
            columns = {"shape": shape, "other": other}
            geo = {"version": "1.1.0", "primary_column": "other", "columns": columns}
            table = pa.table({"n": [1], "shape": [b""], "other": [b""]})
            table = table.replace_schema_metadata({"geo": json.dumps(geo)})
            pq.write_table(table, f"in/{name}.parquet")
        """,
    )
    faro.run("sort", "in", "--key", "n", "--output", "out")
    assert json.loads(
        run_oracle(faro, "print(pq.read_metadata('out').metadata[b'geo'].decode())")
    ) == {
        "version": "1.1.0",
        "primary_column": "shape",
        "columns": {"shape": {"encoding": "WKB", "geometry_types": []}},
    }


def test_field_ids_stay_only_if_unique(faro):
    run_oracle(
        faro,
        """
        for name in "ab":
            query = f"COPY (SELECT 1 AS k, 2 AS {name}) TO '{name}.parquet' (field_ids 'auto')"
            duckdb.sql(query)
        """,
    )
    faro.run("sort", "a.parquet", "--key", "k", "--output", "sorted")
    faro.run("join", "a.parquet", "b.parquet", "--on", "k", "--output", "joined")
    code = """
        for name in "sorted", "joined":
            print(duckdb.sql(f"SELECT count(field_id) FROM parquet_schema('{name}')").fetchone()[0])
        """
    assert run_oracle(faro, code).split() == ["2", "0"]


def test_variant_is_copied_but_not_converted(faro):
    run_oracle(
        faro, """duckdb.sql("COPY (SELECT 1 AS n, {'a': 42}::variant AS v) TO 'in.parquet'")"""
    )
    assert 'column "v" has VARIANT values' in faro.run_failing("sort", "in.parquet", "--key", "n")
    assert sort_to_text(faro, "in.parquet", "--key", "n", "--columns", "n") == "n\n1\n"
    options = "--columns", "v", "--reducers", 2, "--output", "out.parquet"
    faro.run("sort", "in.parquet", "--key", "n", *options)
    assert (
        run_oracle(faro, "print(duckdb.sql(\"FROM 'out.parquet'\").fetchall())")
        == "[({'a': 42},)]\n"
    )


def test_files_without_rows_need_no_columns(faro):
    write_parquet(faro, a="{}", b="{'k': [2, 1]}", c="{'k': pa.array([], pa.string()), 'v': []}")
    for split_size in "1M", 100:
        options = "--key", "k", "--split-size", split_size, "--reducers", 2
        assert sort_to_text(faro, "*.parquet", *options) == "k\n1\n2\n"
    assert sort_to_text(faro, "a.parquet", "c.parquet", "--key", "k") == "k,v\n"
    assert 'there is no column "x"' in faro.run_failing("sort", "c.parquet", "--key", "x")


def test_extension_may_name_the_page_codec(faro):
    run_oracle(
        faro, "pq.write_table(pa.table({'k': [2, 1]}), 'in.parquet.gzip', compression='gzip')"
    )
    assert sort_to_text(faro, "in.parquet.gzip", "--key", "k", "--split-size", 99) == "k\n1\n2\n"


def test_partition_column_keeps_the_type_in_the_files(faro):
    for month in 2, 10:
        (faro / f"t/month={month}").mkdir(parents=True)
    write_parquet(
        faro, **{f"t/month={month}/p": f"{{'month': [{month}], 'n': [1]}}" for month in (2, 10)}
    )
    faro.run("sort", "t", "--key", "month", "--output", "out.parquet", "--reducers", 2)
    assert read_parquet(faro, "out.parquet")[1] == {"month": [2, 10], "n": [1, 1]}
    count = "group", "t", "--by", "month", "--count"
    assert faro.run(*count).stdout == b"month,count\n2,1\n10,1\n"

    (faro / "t/month=3").mkdir()
    write_parquet(faro, **{"t/month=3/p": "{'n': [1]}"})
    assert faro.run(*count).stdout == b"month,count\n10,1\n2,1\n3,1\n"


def test_nested_infinity_is_retained(faro):
    write_parquet(faro, bounds="{'k': [1], 'v': [[float('-inf'), 0.5, float('inf')]]}")
    line = sort_to_text(faro, "bounds.parquet", "--key", "k", "--output-format", "jsonl")
    assert line == '{"k":1,"v":[-1e999,0.5,1e999]}\n'
    faro.write("bounds.jsonl", line)
    assert sort_to_text(faro, "bounds.jsonl", "--key", "k", "--columns", "k,v") == line


@pytest.mark.parametrize(
    ("number", "options"),
    [
        ("9007199254740993", ()),
        ("18446744073709551615", ()),
        ("0.1234567890123456789", ("--type", "v:number")),
    ],
)
def test_double_column_rounds_no_exact_number(faro, number, options):
    faro.write("in.jsonl", f'{{"v":{number}}}\n{{"v":1e-5}}\n')
    sort = "sort", "in.jsonl", "--key", "v", "--output", "out.parquet"
    assert f'column "v": "{number}" does not fit' in faro.run_failing(*sort, *options)
    faro.run(*sort, "--type", "v:float")
    assert read_parquet(faro, "out.parquet")[1] == {"v": [1e-5, float(number)]}
