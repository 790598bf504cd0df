"""Jobs that use faro/tables.h, by way of tests/jobs/table_probe.cc."""

import csv
import gzip
import io
import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import oracles
from tests.harness.sandbox import BUILD, PROBE

JOB = BUILD / "tests/table_probe"
HEADER = "user,latest,records,total\n"
FORMAT_LIBRARIES = "simdjson", "thrift", "snappy", "lz4", "brotli", "deflate", "gmp"


def format_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def format_jsonl(rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def generate_clicks():
    rng = random.Random(7)
    start = datetime(1969, 12, 31, tzinfo=UTC)
    users = [None, 'a,"b"', "two\nlines", *(f"u{n}" for n in range(200))]
    return [
        {
            "page": "/" + "x" * rng.randrange(30),
            "amount": rng.choice([None, rng.randrange(-(10**12), 10**12)]),
            "ts": f"{start + timedelta(seconds=rng.randrange(90_000)):%Y-%m-%dT%H:%M:%SZ}",
            "user": rng.choice(users),
        }
        for _ in range(1000)
    ]


def compute_totals(clicks):
    totals = []
    for user in sorted({click["user"] for click in clicks}, key=lambda user: (not user, user)):
        own = [click for click in clicks if click["user"] == user]
        amounts = [click["amount"] for click in own if click["amount"] is not None]
        latest = max(click["ts"] for click in own)
        total = sum(amounts) if amounts else None
        totals.append({"user": user, "latest": latest, "records": len(own), "total": total})
    return totals


CLICKS = generate_clicks()
TOTALS = compute_totals(CLICKS)
MANY_TASKS = "--split-size", "20K", "--reducers", 3


def run_job(faro, *arguments):
    return faro.run("run", JOB, *arguments).stdout.decode()


def run_standalone(faro, *arguments, status=0):
    return faro.wait_for_exit(faro.spawn(JOB, *arguments), status)


@pytest.mark.parametrize(
    ("source", "result"), [("in.csv", "out.jsonl"), ("in.jsonl", "out.csv"), ("in.csv.gz", "out")]
)
def test_text_formats_in_and_out(faro, source, result):
    text = (format_csv if ".csv" in source else format_jsonl)(CLICKS).encode()
    faro.write(source, gzip.compress(text) if source.endswith(".gz") else text)
    run_job(faro, source, "--output", result, *MANY_TASKS)
    assert (faro / result).read_text() == (format_jsonl if ".jsonl" in result else format_csv)(
        TOTALS
    )


def test_on_a_cluster_in_parts(faro, cluster):
    cluster.start()
    faro.write("in.csv", format_csv(CLICKS) + "/,many,2024-01-01,al\n")
    run_job(
        faro, "in.csv", "--output", "out", "--parts", 3, "--split-size", "20K", "--rejects", "bad"
    )
    parts = [part.decode() for part in faro.read_parts()]
    assert len(parts) == 3
    assert all(part.startswith(HEADER) and part != HEADER for part in parts)
    assert HEADER + "".join(part.removeprefix(HEADER) for part in parts) == format_csv(TOTALS)
    assert (faro / "bad").read_text() == "/,many,2024-01-01,al\n"


def test_standalone(faro):
    faro.write("in.jsonl", format_jsonl(CLICKS))
    assert run_standalone(faro, "in.jsonl", "--reducers", 3).stdout.decode() == format_jsonl(TOTALS)
    assert "--time-format" in run_standalone(faro, "--help").stdout.decode()


def test_run_on_text_twice(faro):
    assert run_standalone(faro, "--mode", "run-on").stdout.decode() == (
        f"{HEADER}al,2024-01-01T00:00:00Z,1,1\n{HEADER}bo,2024-01-02T00:00:00Z,1,2\n"
    )


def test_options_for_input(faro):
    faro.write(
        "in",
        "user;ts;amount;page\nal;01/03/2024;1.200;a\nal;02/03/2024;n/a;a\n"
        "al;03/03/2024;5;b\nal;01/02/2024;7;a\n",
    )
    options = "--time-format", "%d/%m/%Y", "--null", "n/a", "--decimal-comma", "--thousands", "."
    conditions = "--where", "page=a", "--where", "ts>=01/03/2024"
    assert run_job(faro, "in", *options, *conditions) == (
        "user;latest;records;total\nal;2024-03-02T00:00:00Z;2;1200\n"
    )


def test_inputs_of_two_formats(faro):
    faro.write("in.csv", "user,ts,amount\nal,2024-03-01T10:00:00Z,30\n")
    faro.write("back.jsonl", '{"who":"al","day":"2024-03-02T23:00:00Z","back":12}\n')
    assert run_job(faro, "--mode", "two-inputs", "in.csv", "--input", "refunds=back.jsonl") == (
        f"{HEADER}al,2024-03-02T00:00:00Z,2,18\n"
    )


def test_an_input_without_records_gives_a_header(faro):
    faro.write("in.csv", "user,ts,amount\n")
    assert run_job(faro, "in.csv", "--reducers", 2) == HEADER


COLUMNS = "int", "double", "bool", "unsigned", "nanos", "date", "float", "text"
EXTREMES = [
    dict(zip(COLUMNS, values, strict=True))
    for values in [
        (-(2**63), -1e-300, False, 0, "1969-12-31T23:59:59.999999999Z", "0001-01-01", 0.1, ""),
        (2**63 - 1, 0.1, True, 2**64 - 1, "2262-04-11T00:00:00.001Z", "9999-12-31", -2.5, "z"),
        [None] * len(COLUMNS),
    ]
]


def test_every_type_keeps_its_extremes_and_nulls(faro):
    faro.write("in.jsonl", format_jsonl(EXTREMES[:2]) + "{}\n")
    assert run_standalone(faro, "--mode", "copy", "in.jsonl").stdout.decode() == format_jsonl(
        EXTREMES
    )

    # CSV cannot tell empty text from none, and its row may end early.
    faro.write("in.csv", format_csv(EXTREMES[:2]) + "2\n1,,,,,,,\n")
    copied = run_standalone(
        faro, "--mode", "copy", "in.csv", "--output-format", "jsonl"
    ).stdout.decode()
    minimum, maximum, nulls = EXTREMES
    expected = [maximum, minimum | {"text": None}, nulls | {"int": 2}, nulls | {"int": 1}]
    assert copied == format_jsonl(expected)


@pytest.mark.parametrize(
    ("column", "value", "expected_error"),
    [
        ("int", 1.5, "is not a whole number"),
        ("unsigned", -1, "is outside the range of 0 to 18446744073709551615"),
        ("unsigned", 2**64, "is not a whole number of 64 bits"),
        ("float", 1e39, "is outside the range of a float"),
        ("bool", "maybe", "is not true, false"),
        ("nanos", "2263-01-01", "is outside the range of the job's type of time"),
        ("date", "1 May", "is not a time"),
    ],
)
def test_a_value_that_is_not_of_its_type(faro, column, value, expected_error):
    faro.write("in.jsonl", format_jsonl([EXTREMES[0], {column: value}]))
    message = run_standalone(faro, "--mode", "copy", "in.jsonl", status=1).stderr
    assert f'in.jsonl:2: column "{column}": ' in message
    assert expected_error in message


GOOD = "user,ts,amount\nal,2024-01-01,5\n"


@pytest.mark.parametrize(
    ("mode", "row", "expected_error", "retained"),
    [
        ("totals", "al,2024-01-02,five", '"five" is not a number; --null "five"', "1,5"),
        ("totals", "al,,1", 'column "ts": it is empty', "1,5"),
        ("required", "al,2024-01-02", "has only 2 fields", "1,5"),
        ("required", "al,2024-01-02,128", '"128" is outside the range of -128 to 127', "1,5"),
        ("emits-first", "al,2024-01-02,-1", "a refund", "2,200"),
        ("emits-first", "al,2024-01-02,x", '"x" is not a number', "2,200"),
    ],
)
def test_a_bad_record_fails_the_job_or_is_rejected(faro, mode, row, expected_error, retained):
    faro.write("in.csv", GOOD.replace("\n", f"\n{row}\n", 1))
    message = faro.run_failing("run", JOB, "--mode", mode, "in.csv", "--output", "out")
    assert "in.csv:2: " in message
    assert expected_error in message
    assert message.count("--rejects") == 1

    run_standalone(faro, "--mode", mode, "in.csv", "--output", "out", "--rejects", "bad")
    assert (faro / "out").read_text() == f"{HEADER}al,2024-01-01T00:00:00Z,{retained}\n"
    assert (faro / "bad").read_text() == row + "\n"


def test_a_map_may_catch_a_bad_value(faro):
    faro.write("in.csv", GOOD + "al,2024-01-01,five\n")
    done = run_standalone(
        faro, "--mode", "catches", "in.csv", "--output", "out", "--rejects", "bad"
    )
    assert (faro / "out").read_text() == f"{HEADER}al,2024-01-01T00:00:00Z,2,4\n"
    assert "set aside" not in done.stderr


def test_a_record_that_has_emitted_much_is_retained_whole_or_fails(faro):
    options = "--mode", "floods", "in.csv", "--rejects", "bad", "--output"
    faro.write("in.csv", GOOD + "al,2024-01-01,-1\n")
    assert "in.csv:3: a refund; the record cannot be set" in faro.run_failing(
        "run", JOB, *options, "out"
    )
    faro.write("in.csv", GOOD)
    run_job(faro, *options, "out")
    assert (faro / "out").read_text() == f"{HEADER}al,2024-01-01T00:00:00Z,200000,20000000\n"


@pytest.mark.parametrize(
    ("mode", "text", "expected_error"),
    [
        ("throws", GOOD, "in.csv:2: out of luck"),
        ("wrong-name", GOOD, 'Get("page"), which is not among'),
        ("wrong-place", GOOD, "Get(3), but names only 3 columns"),
        ("no-reduce", GOOD, "needs a Reduce"),
        ("totals", "user,ts\nal,2024-01-01\n", '"amount"'),
        ("totals", GOOD + "al,2024-01-01,$1\nal,2024-01-01,1%\n", "%"),
        ("totals", GOOD + "\xff,2024-01-01,1\n", "is not UTF-8"),
    ],
)
def test_what_rejects_does_not_hide(faro, mode, text, expected_error):
    faro.write("in.csv", text.encode("latin-1"))
    options = "--mode", mode, "in.csv", "--output", "out.jsonl", "--rejects", "bad"
    assert expected_error in run_standalone(faro, *options, status=1).stderr
    assert not (faro / "out.jsonl").exists()


def test_other_jobs_link_nothing_of_the_formats(faro):
    def get_needed_libraries(program):
        lines = faro.wait_for_exit(faro.spawn("readelf", "--dynamic", program)).stdout.decode()
        return "".join(line for line in lines.splitlines() if "NEEDED" in line)

    assert "simdjson" in get_needed_libraries(JOB)
    for linked in get_needed_libraries(PROBE), (BUILD / "lib/pkgconfig/faro.pc").read_text():
        assert "libzstd" in linked
        assert not [name for name in FORMAT_LIBRARIES if name in linked]


def read_parquet(faro, path):
    """Its row groups, its columns' types and its rows, on which pyarrow and DuckDB must agree."""
    return oracles.run_json(
        faro,
        """
        import json, sys
        import duckdb, pyarrow as pa, pyarrow.parquet as pq
        table = pq.read_table(sys.argv[1], page_checksum_verification=True)
        theirs = duckdb.read_parquet(sys.argv[1]).to_arrow_table()
        assert theirs.num_rows == table.num_rows and theirs[0].to_pylist() == table[0].to_pylist()
        plain = lambda c: c.cast(pa.int64()) if pa.types.is_timestamp(c.type) else c
        rows = pa.table([plain(column) for column in table.columns], table.column_names).to_pylist()
        groups = pq.ParquetFile(sys.argv[1]).num_row_groups
        print(json.dumps([groups, [str(type) for type in table.schema.types], rows], default=str))
        """,
        path,
    )


def test_parquet_in_and_out(faro):
    faro.write("clicks.jsonl", format_jsonl(CLICKS))
    oracles.run_code(
        faro,
        """
        import pyarrow.json, pyarrow.parquet as pq
        pq.write_table(pyarrow.json.read_json("clicks.jsonl"), "in.parquet", row_group_size=200)
        # The job does not read this column, and so cannot notice.
        groups = pq.ParquetFile("in.parquet").metadata
        with open("in.parquet", "r+b") as file:
            for group in range(groups.num_row_groups):
                page = groups.row_group(group).column(0)
                file.seek(page.dictionary_page_offset)
                file.write(b"\\xff" * page.total_compressed_size)
        """,
    )
    assert run_job(faro, "in.parquet") == format_csv(TOTALS)

    run_job(faro, "in.parquet", "--output", "out", "--split-size", "8K", "--reducers", 3)
    groups, types, rows = read_parquet(faro, "out")
    assert groups == 3
    assert types == ["string", "timestamp[us, tz=UTC]", "int64", "int64"]
    assert rows == [
        row | {"latest": datetime.fromisoformat(row["latest"]).timestamp() * 10**6}
        for row in TOTALS
    ]


@pytest.mark.parametrize("records", [EXTREMES, EXTREMES[2:]], ids=["extremes", "nulls"])
def test_parquet_has_the_types_that_the_job_states(faro, records):
    faro.write("in.jsonl", format_jsonl(records))
    run_standalone(faro, "--mode", "copy", "in.jsonl", "--output", "out.parquet", "--reducers", 4)
    assert read_parquet(faro, "out.parquet")[1] == [
        *("int64", "double", "bool", "decimal128(38, 0)", "timestamp[ns, tz=UTC]"),
        *("date32[day]", "float", "string"),
    ]
    copied = run_standalone(faro, "--mode", "copy", "out.parquet", "--output-format", "jsonl")
    assert copied.stdout.decode() == format_jsonl(records)
