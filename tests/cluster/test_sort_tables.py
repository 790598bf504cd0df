"""`faro sort` choosing rows and columns, giving types, and converting."""

import json

import pytest

TABLE = 'name,n,day\nb,10,2024-03-01\n"a,x",9,2024-02-29\nc,,2023-12-31\nd,9.0,\n'
SPLIT = "--split-size", 16, "--reducers", 3


def run_sort(faro, *options, source="in.csv"):
    return faro.run("sort", source, *SPLIT, *options).stdout.decode()


@pytest.fixture(autouse=True)
def table(faro):
    faro.write("in.csv", TABLE)


@pytest.mark.parametrize(
    ("conditions", "names"),
    [
        (["n:text=9"], ['"a,x"']),
        (["n=10"], ["b"]),
        (["n:number=9"], ['"a,x"', "d"]),
        (["n:number>9"], ["b"]),
        (["n:text>9"], ["d"]),
        (["n:number!=10"], ['"a,x"', "d"]),
        (["n="], ["c"]),
        (["day:time>=2024-01-01", "n:number<10"], ['"a,x"']),
        (["day:month=2024-03"], ["b"]),
        (["name=nobody"], []),
    ],
)
def test_where_keeps_the_rows_that_pass_all_conditions(faro, conditions, names):
    options = [f"--where={condition}" for condition in conditions]
    assert run_sort(faro, "--key", "name", "--columns", "name", *options).split() == [
        "name",
        *names,
    ]


def test_where_without_columns_keeps_records_as_they_are(faro):
    faro.write("in.csv", 'k , v\r\n"b", 2\r\n c,3\r\n"a" ,2')
    assert run_sort(faro, "--key", "k", "--where", "v=2") == 'k , v\r\n"a" ,2\r\n"b", 2\r\n'


@pytest.mark.parametrize(
    ("options", "status", "named"),
    [
        (["--where", "n>9"], 1, "n:number"),
        (["--where", "n"], 2, "COLUMN[:TYPE]OP VALUE"),
        (["--where", "n:number=nine"], 1, "nine"),
        (["--where", "nope=1"], 1, "nope"),
        (["--columns", "name,nope"], 1, "nope"),
        (["--type", "n"], 2, "COLUMN:TYPE"),
        (["--type", "name:int", "--output-format", "jsonl"], 1, "in.csv:2"),
        (["--output-format", "xml"], 2, "jsonl"),
    ],
)
def test_a_wrong_option_is_named(faro, options, status, named):
    assert named in faro.run_failing("sort", "in.csv", "--key", "day", *options, status=status)


def test_with_columns_files_need_only_those_and_the_keys(faro):
    faro.write("in/1.csv", "k,a,b\n2,x,y\n")
    faro.write("in/2.csv", "b;other;k;a\nv;-;1;u,w\n")
    assert run_sort(faro, "--key", "k", "--columns", "b,a", source="in") == 'b,a\nv,"u,w"\ny,x\n'
    assert "differs" in faro.run_failing("sort", "in", "--key", "k")


def test_type_serves_keys_conditions_and_output(faro):
    options = "--type", "n:int", "--key", "n", "--where", "n>1", "--columns", "n"
    assert run_sort(faro, *options, "--output-format", "jsonl") == '{"n":9}\n{"n":9}\n{"n":10}\n'


def test_type_counts_before_a_keys_own_in_the_output(faro):
    options = "--key", "n:number:desc", "--type", "n:text", "--output-format", "jsonl"
    values = [json.loads(line)["n"] for line in run_sort(faro, *options).splitlines()]
    assert values == ["10", "9", "9.0", None]


@pytest.mark.parametrize("name", ["out.jsonl", "out.ndjson", "out.json"])
def test_the_outputs_name_chooses_json_lines(faro, name):
    run_sort(faro, "--key", "n:number", "--output", name)
    assert [json.loads(line) for line in (faro / name).read_text().splitlines()] == [
        {"name": "a,x", "n": 9, "day": "2024-02-29"},
        {"name": "d", "n": 9, "day": None},
        {"name": "b", "n": 10, "day": "2024-03-01"},
        {"name": "c", "n": None, "day": "2023-12-31"},
    ]


def test_output_format_changes_a_delimiter(faro):
    faro.write("in.csv", 'k,v\nb,"x\ty"\na,"1,2"\n')
    as_tsv = 'k\tv\na\t1,2\nb\t"x\ty"\n'
    assert run_sort(faro, "--key", "k", "--output-format", "tsv") == as_tsv
    faro.write("in.tsv", as_tsv)
    back = run_sort(faro, "--key", "k", "--output-format", "csv", source="in.tsv")
    assert back == 'k,v\na,"1,2"\nb,x\ty\n'


def test_requesting_the_format_that_it_has_changes_no_byte(faro):
    faro.write("in.csv", '\ufeff# note\r\n"k",v\r\n"b",1\r\na, 2\r\n')
    options = "--key", "k", "--comment", "#", "--output-format", "csv"
    assert run_sort(faro, *options) == '\ufeff# note\r\n"k",v\r\na, 2\r\n"b",1\r\n'


def test_without_a_header_none_is_written(faro):
    faro.write("in.csv", "b,1\na,2\n")
    assert run_sort(faro, "--no-header", "--key", 1, "--columns", "2,1") == "2,a\n1,b\n"


def test_name_value_directories_give_columns(faro):
    faro.write("sales/year=2024/city=S%C3%A3o%20Paulo/a.csv", "n\n2\n")
    faro.write("sales/year=999/city=Oslo/a.csv", "n\n3\n1\n")
    assert run_sort(faro, "--key", "year:int", "--key", "n", source="sales") == (
        "n,year,city\n1,999,Oslo\n3,999,Oslo\n2,2024,São Paulo\n"
    )
    options = "--key", "n", "--where", "city=Oslo", "--columns", "year,n"
    assert run_sort(faro, *options, source="sales") == "year,n\n999,1\n999,3\n"

    faro.write("sales/year=2025/a.csv", "n\n4\n")
    assert "NAME=VALUE directories" in faro.run_failing("sort", "sales", "--key", "n")


@pytest.mark.parametrize("shape", [(), ("--split-size", 100, "--reducers", 3)])
@pytest.mark.parametrize(
    ("options", "retained", "dropped"),
    [
        (["--top", 2], 6, 94),
        (["--top", 2, "--group-by", 0], 2, 98),
        (["--unique"], 30, 70),
        (["--unique", "--top", 4], 12, 88),
        (["--unique", "--where", "k=0", "--output-format", "tsv"], 10, 24),
    ],
)
def test_a_note_counts_what_top_and_unique_drop(faro, shape, options, retained, dropped):
    faro.write("in.csv", "k,n\n" + "".join(f"{n % 3},{n % 10}\n" for n in range(100)) + "0,x\n")
    keys = "--key", "k", "--key", "n:int", "--rejects", "bad.csv"
    done = faro.run("sort", "in.csv", *keys, *shape, *options)
    assert done.stdout.count(b"\n") == 1 + retained
    assert f"dropped {dropped} records" in done.stderr


def test_that_note_names_the_group(faro):
    faro.write("in.csv", "tenant,id,v\na,x,1\na,y,2\na,y,3\n")
    command = "sort", "in.csv", "--key", "tenant", "--key", "id", "--key", "v:int:desc"
    note = "dropped 2 records; --top keeps 1 for each tenant (--group-by N"
    assert note in faro.run(*command, "--top", 1).stderr
    note = "dropped 1 record; --top keeps 1 for each tenant, id\n"
    assert note in faro.run(*command, "--top", 1, "--group-by", 2).stderr
    assert "--unique keeps one for each tenant, id, v" in faro.run(*command, "--unique").stderr
