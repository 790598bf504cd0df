"""Parquet in and out of the table commands, as pyarrow and DuckDB see it."""

import json
import os
import signal

import pytest

from tests.harness.parquet_files import read_parquet, run_oracle, write_parquet

PEOPLE = """{
    "id": pa.array([3, 1, 2], pa.int16()),
    "who": [{"name": "cy", "tags": ["x", None]}, None, {"name": "bo", "tags": []}],
    "paid": [Decimal("1.50"), Decimal("-0.25"), None],
}"""


def get_stdout(faro, *arguments):
    return faro.run(*arguments).stdout.decode()


def write_clicks(faro, rows, group_size):
    """Into in.parquet. Its `n` counts the rows, and its `user` has 1,000 values."""
    run_oracle(
        faro,
        f"""
        columns = "range AS n, 'u' || hash(n) % 1000 AS user, md5(n::text) AS url"
        table = duckdb.sql("SELECT " + columns + " FROM range({rows})").to_arrow_table()
        pq.write_table(table, "in.parquet", row_group_size={group_size})
        """,
    )


def test_nested_columns_as_text(faro):
    write_parquet(faro, people=PEOPLE)
    assert get_stdout(faro, "sort", "people.parquet", "--key", "who.name") == (
        "id,who,paid\n"
        '2,"{""name"":""bo"",""tags"":[]}",\n'
        '3,"{""name"":""cy"",""tags"":[""x"",null]}",1.50\n'
        "1,,-0.25\n"
    )
    options = "--key", 1, "--columns", "WHO.tags,paid", "--output-format", "jsonl"
    assert get_stdout(faro, "sort", "people.parquet", *options) == (
        '{"who.tags":null,"paid":-0.25}\n'
        '{"who.tags":[],"paid":null}\n'
        '{"who.tags":["x",null],"paid":1.50}\n'
    )


def test_members_of_a_struct_become_columns(faro):
    write_parquet(faro, people=PEOPLE)
    columns = "--columns", "who.tags,who.name,id:text"
    faro.run("sort", "people.parquet", "--key", "id", *columns, "--output", "out.parquet")
    assert read_parquet(faro, "out.parquet") == [
        {"who.tags": "list<element: string>", "who.name": "string", "id": "string"},
        {"who.tags": [None, [], ["x", None]], "who.name": [None, "bo", "cy"], "id": list("123")},
    ]


def test_rarer_types_as_text(faro):
    run_oracle(
        faro,
        r"""
        duckdb.sql(r'''COPY (SELECT 1 AS k, '00112233-4455-6677-8899-aabbccddeeff'::uuid AS u,
            INTERVAL '14 months 3 days 4.5 seconds' AS i, '\xff!'::blob AS b, '[1]'::json AS j,
            MAP {[1]: 2} AS m, MAP {7: true} AS n) TO 'duck.parquet' ''')
        half = pa.array([-1.5]).cast(pa.float16())
        moment = datetime(1969, 12, 31, 1, 2, 3, 4)
        table = pa.table({"k": [1], "t": [moment], "h": half, "z": [None]})
        pq.write_table(table, "arrow.parquet", use_deprecated_int96_timestamps=True)
        """,
    )
    rows = [
        json.loads(get_stdout(faro, "sort", name, "--key", "k", "--output-format", "jsonl"))
        for name in ("duck.parquet", "arrow.parquet")
    ]
    assert rows[0] == {
        "k": 1,
        "u": "00112233-4455-6677-8899-aabbccddeeff",
        "i": "P14M3DT4.500S",
        "b": "\\xff!",
        "j": "[1]",
        "m": [{"key": [1], "value": 2}],
        "n": {"7": True},
    }
    assert rows[1] == {"k": 1, "t": "1969-12-31T01:02:03.000004", "h": -1.5, "z": None}


def test_csv_gets_the_types_that_it_is_given(faro):
    rows = "2,1.5,2024-03-01T10:00:00+01:00,yes,1e3,007", "1,-20.125,,no,,"
    faro.write("in.csv", "i,n,t,b,f,s\n" + "\n".join(rows))
    columns = "--columns", "i:int,n:number,t:time,b:bool,f:float,s"
    faro.run("sort", "in.csv", "--key", "i:int", *columns, "--output", "out.parquet")
    types, values = read_parquet(faro, "out.parquet")
    assert list(types.values()) == [
        *("int64", "decimal128(38, 3)", "timestamp[us, tz=UTC]", "bool", "double", "string")
    ]
    assert values == {
        "i": [1, 2],
        "n": ["-20.125", "1.500"],
        "t": [None, "2024-03-01 09:00:00+00:00"],
        "b": [False, True],
        "f": [None, 1000.0],
        "s": [None, "007"],
    }


def test_json_gets_the_types_of_its_values(faro):
    faro.write("in.jsonl", '{"i":2,"f":1,"m":1,"o":{"a":[1]}}\n{"i":1,"f":0.5,"m":"x"}\n')
    shape = "--split-size", 10, "--reducers", 2
    faro.run("sort", "in.jsonl", "--key", "i", "--output", "out.parquet", *shape)
    assert read_parquet(faro, "out.parquet") == [
        {"i": "int64", "f": "double", "m": "string", "o": "extension<arrow.json>"},
        {"i": [1, 2], "f": [0.5, 1.0], "m": ["x", "1"], "o": [None, '{"a":[1]}']},
    ]


def test_no_rows(faro):
    faro.write("in.csv", "k,v\n")
    faro.run("sort", "in.csv", "--key", "k:int", "--output", "in.parquet", "--reducers", 2)
    assert read_parquet(faro, "in.parquet") == [{"k": "int64", "v": "string"}, {"k": [], "v": []}]
    assert get_stdout(faro, "sort", "in.parquet", "--key", "v") == "k,v\n"


def test_number_that_no_decimal_holds(faro):
    faro.write("in.csv", f"n\n0.5\n{'9' * 38}\n")
    error = faro.run_failing("sort", "in.csv", "--key", "n:number", "--output", "out.parquet")
    assert "does not fit Parquet's decimal(38, 1)" in error


def test_group(faro):
    write_parquet(
        faro,
        sales="""{
            "shop": pa.array([2, 1, 2, None], pa.uint8()),
            "paid": [Decimal("1.50"), Decimal("2.00"), Decimal("0.25"), None],
            "units": [2**62, 1, 1, 1],
            "items": [["a"], [], ["b", "c"], None],
        }""",
    )
    totals = "--count", "--sum", "paid", "--sum", "units", "--max", "paid", "--last", "items"
    faro.run("group", "sales.parquet", "--by", "shop", *totals, "--output", "out", "--reducers", 2)
    types, values = read_parquet(faro, "out")
    assert (types["shop"], types["max_paid"]) == ("uint8", "decimal128(3, 2)")
    assert values == {
        "shop": [1, 2, None],
        "count": [1, 2, 1],
        "sum_paid": ["2.00", "1.75", None],
        "sum_units": [1, 2**62 + 1, 1],
        "max_paid": ["2.00", "1.50", None],
        "last_items": [[], ["b", "c"], None],
    }
    assert get_stdout(faro, "group", "sales.parquet", "--count") == "count\n4\n"


@pytest.mark.parametrize("kind", ["--left", "--full"])
def test_join_makes_required_columns_optional(faro, kind):
    write_parquet(faro, people=PEOPLE)
    run_oracle(
        faro,
        """
        point = pa.struct([pa.field("x", pa.list_(pa.int8()), nullable=False)])
        schema = pa.schema([pa.field("id", pa.int64(), False), pa.field("at", point, False)])
        pq.write_table(pa.table([[2, 4], [{"x": [1, None]}, {"x": []}]], schema), "at.parquet")
        """,
    )
    faro.run("join", "people.parquet", "at.parquet", "--on", "id", kind, "--output", "out")
    count = 4 if kind == "--full" else 3
    values = read_parquet(faro, "out")[1]
    assert values["id"] == [1, 2, 3, 4][:count]
    assert values["paid"] == ["-0.25", None, "1.50", None][:count]
    assert values["at"] == [None, {"x": [1, None]}, None, {"x": []}][:count]


def test_full_join_with_csv_keeps_the_types_of_keys(faro):
    write_parquet(
        faro, left="{'n': [7], 'day': [date(2024, 3, 1)], 'at': [datetime(2024, 3, 1, 9, 5)]}"
    )
    faro.write("right.csv", "n,day,at\n010,2024-03-02,2024-03-02T10:30:00\n")
    on = "--on", "n:int", "--on", "day:day", "--on", "at:hour"
    faro.run("join", "left.parquet", "right.csv", *on, "--full", "--output", "out")
    types, values = read_parquet(faro, "out")
    assert list(types.values()) == ["int64", "date32[day]", "timestamp[us, tz=UTC]"]
    assert values == {
        "n": [7, 10],
        "day": ["2024-03-01", "2024-03-02"],
        "at": ["2024-03-01 09:05:00+00:00", "2024-03-02 10:30:00+00:00"],
    }


def test_partition_directories(faro):
    run_oracle(
        faro,
        """
        table = pa.table({"n": [1, 2, 3], "city": ["a/b", None, "Oslo"]})
        pq.write_to_dataset(table, "in", partition_cols=["city"])
        """,
    )
    faro.run("sort", "in", "--key", "city", "--output", "out.parquet")
    assert read_parquet(faro, "out.parquet")[1] == {"n": [3, 1, 2], "city": ["Oslo", "a/b", None]}


def test_files_whose_types_differ(faro):
    write_parquet(
        faro,
        a="{'k': pa.array([3], pa.int8()), 'v': [None]}",
        b="{'k': [2**40], 'v': [['x']]}",
        c="{'k': [1], 'v': [1.5]}",
        d="{'v': [None], 'k': [1]}",
    )
    faro.run("sort", "a.parquet", "b.parquet", "--key", "k", "--output", "out")
    assert read_parquet(faro, "out") == [
        {"k": "int64", "v": "list<element: string>"},
        {"k": [3, 2**40], "v": [None, ["x"]]},
    ]
    error = faro.run_failing("sort", "b.parquet", "c.parquet", "--key", "k")
    assert 'c.parquet: column "v" is float64' in error and "list<text>" in error
    assert "--columns" in faro.run_failing("sort", "a.parquet", "d.parquet", "--key", "k")
    both = "sort", "a.parquet", "d.parquet", "--key", "k", "--columns", "k,v"
    assert get_stdout(faro, *both) == "k,v\n1,\n3,\n"


def test_metadata_of_the_schema_goes_with_its_columns(faro):
    run_oracle(
        faro,
        """
        import pandas
        columns = {"k": [2, 1], "c": pandas.Categorical(["x", "y"])}
        table = pa.table(pandas.DataFrame(columns, index=["a", "b"]))
        pq.write_table(table.replace_schema_metadata(table.schema.metadata | {b"by": b"me"}), "in")
        """,
    )
    sort = "sort", "in", "--format", "parquet", "--key", "k", "--output"
    faro.run(*sort, "all")
    faro.run(*sort, "some", "--columns", "c")
    run_oracle(
        faro,
        """
        import pandas
        got, expected = pandas.read_parquet("all"), pandas.read_parquet("in").sort_values("k")
        pandas.testing.assert_frame_equal(got, expected, check_categorical=False)
        assert pq.read_table("all").schema.metadata[b"by"] == b"me"
        assert pq.read_metadata("some").metadata[b"by"] == b"me"
        expected = expected[["c"]].reset_index(drop=True)
        got = pandas.read_parquet("some")
        pandas.testing.assert_frame_equal(got, expected, check_categorical=False)
        """,
    )


def test_other_orders_are_not_claimed(faro):
    write_parquet(faro, words="{'n': [1, 1], 'w': ['b', 'A'], 'last': [1, 2]}")
    keys = "--key", "n:desc", "--key", "w:nocase", "--key", "last"
    faro.run("sort", "words.parquet", *keys, "--output", "out")
    claimed = run_oracle(faro, "print(pq.read_metadata('out').row_group(0).sorting_columns)")
    assert claimed == "(SortingColumn(column_index=0, descending=True, nulls_first=False),)\n"


def test_rejected_rows_are_whole_lines_of_json(faro):
    write_parquet(faro, words="{'n': ['2', 'x', '1'], 'more': [[1], [2], [3]]}")
    sort = "sort", "words.parquet", "--key", "n:int", "--columns", "n"
    assert 'words.parquet: row 2: column "n"' in faro.run_failing(*sort)
    assert get_stdout(faro, *sort, "--rejects", "bad") == "n\n1\n2\n"
    assert (faro / "bad").read_text() == '{"n":"x","more":[2]}\n'


def test_check_sees_across_row_groups(faro):
    run_oracle(faro, "pq.write_table(pa.table({'n': [1, 2, 3, 5, 4, 6]}), 'in.parquet', 2)")
    check = "sort", "in.parquet", "--check", "--split-size", 60, "--key"
    assert "in.parquet: row 5: this record is out of order" in faro.run_failing(*check, "n")
    faro.run(*check, "n", "--where", "n!=5")


def test_same_bytes_for_any_splits_and_workers(faro):
    write_clicks(faro, 600_000, 50_000)
    results = set()
    for workers, split_size in (1, "1G"), (2, "3M"):
        shape = "--workers", workers, "--split-size", split_size, "--reducers", 2
        faro.run("sort", "in.parquet", "--key", "user", "--output", "out", "--overwrite", *shape)
        results.add((faro / "out").read_bytes())
    assert len(results) == 1
    run_oracle(
        faro,
        """
        expected = pq.read_table("in.parquet").sort_by("user")
        assert pq.read_table("out", page_checksum_verification=True) == expected
        assert pq.ParquetFile("out").num_row_groups == 4
        # DuckDB finds these by the statistics.
        query = "SELECT n FROM read_parquet('{}') WHERE user = 'u500' ORDER BY n"
        found = [duckdb.sql(query.format(name)).fetchall() for name in ("out", "in.parquet")]
        assert found[0] == found[1] != []
        """,
    )


@pytest.mark.parametrize("key", ["n", "user"])
def test_parts_of_one_row_group_are_even(faro, key):
    write_clicks(faro, 200_000, 200_000)
    faro.run("sort", "in.parquet", "--key", key, "--parts", 4, "--output", "out")
    code = "for n in range(4): print(pq.read_metadata(f'out/part-r-0000{n}.parquet').num_rows)"
    assert all(45_000 < int(rows) < 55_000 for rows in run_oracle(faro, code).split())


def test_file_per_group(faro):
    write_parquet(faro, people=PEOPLE)
    faro.run("sort", "people.parquet", "--key", "id", "--file-per-group", "--output", "out")
    for id, paid in (1, "-0.25"), (3, "1.50"):
        assert read_parquet(faro, f"out/id={id}.parquet")[1]["paid"] == [paid]


def test_same_bytes_after_a_retry(faro):
    write_clicks(faro, 20_000, 5_000)
    sort = "sort", "in.parquet", "--key", "user", "--reducers", 3, "--output"
    faro.run(*sort, "clean")
    unreported = faro.add_hook("reduce-done", limit=1)
    retried_run = faro.start(*sort, "retried", "--workers", 2)
    os.kill(unreported.next().pid, signal.SIGKILL)  # A worker, whose part is written.
    unreported.close()
    faro.wait_for_exit(retried_run)
    assert (faro / "retried").read_bytes() == (faro / "clean").read_bytes()


def test_s3(faro, mock_s3):
    write_clicks(faro, 300_000, 100_000)
    content = (faro / "in.parquet").read_bytes()
    mock_s3.put("in/day=1/a.parquet", content)
    output = "--output", "s3://data/out.parquet", "--reducers", 3, "--split-size", "4M"
    faro.run("sort", "s3://data/in", "--key", "user", *output)
    faro.write("out.parquet", *mock_s3.get_objects("out.parquet").values())
    run_oracle(
        faro,
        """
        expected = pq.read_table("in.parquet").sort_by("user")
        got = pq.read_table("out.parquet", page_checksum_verification=True)
        assert got.drop_columns("day") == expected and got["day"].unique().to_pylist() == ["1"]
        """,
    )

    sizes = []

    def record_size(serve):
        reply = serve()
        sizes.append(len(reply.body))
        return reply

    mock_s3.inject("get", record_size, times=10**6)
    max_output = get_stdout(faro, "group", "s3://data/in", "--max", "user", "--split-size", "1G")
    assert max_output == "max_user\nu999\n"
    assert 0 < sum(sizes) < len(content) / 5
