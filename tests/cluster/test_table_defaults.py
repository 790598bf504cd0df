"""Ordinary files and options give the right result by default, or an error with the remedy."""

import shlex

import pytest

SPLIT_OPTIONS = ["", "--workers 2 --split-size 8"]
SALES = "item,amount\npen,10\nink,20\nTotal,30\n\n(2 rows)\n"
SHIFTED = "item,amount\npen,10\ndesk,1,250\nink,5\n"
LOG_LINE = '192.0.2.1 - - [06/May/2024:09:00:00 +0000] "GET /a b.pdf HTTP/1.1" 200 9'


def build_command(faro, files, command):
    """Writes `files`, a dict from name to content, and returns the arguments that read them."""
    for name, content in files.items():
        faro.write(name, content)
    subcommand, *options = shlex.split(command)
    return subcommand, *files, *options


RESULTS = {
    "suspect_rows_skipped": (
        {"a.csv": SALES},
        "group --count --sum amount --suspect-rows skip",
        "count,sum_amount\n2,30\n",
    ),
    "suspect_rows_kept": ({"a.csv": SALES}, "group --count --suspect-rows keep", "count\n4\n"),
    "header_like_rows_kept": (
        {"a.csv": "a,b\nA,B\nc,d\na,b\n"},
        "sort --key a --suspect-rows keep",
        "a,b\nA,B\na,b\nc,d\n",
    ),
    "total_in_word_counts": (
        {"a.tsv": "a\t1\nof\t1\nsum\t1\ntotal\t1\n"},
        "sort --no-header --key 2:int",
        "a\t1\nof\t1\nsum\t1\ntotal\t1\n",
    ),
    "url_in_condition": (
        {"a.csv": "page,x\n/s?q=a&x=1,2\n/,3\n"},
        "group --sum x --where page=/s?q=a&x=1",
        "sum_x\n2\n",
    ),
    "extra_fields_allowed": (
        {"a.csv": SHIFTED},
        "sort --key item --extra-fields",
        "item,amount\ndesk,1,250\nink,5\npen,10\n",
    ),
    "decimal_points_with_counterexample": (
        {"a.csv": "k;v\na;1.250\nb;980\nc;0.5\n"},
        "group --sum v",
        "sum_v\n981.750\n",
    ),
    "decimal_points_declared": (
        {"a.csv": "k;v\na;1.250\nb;980\n"},
        "group --sum v --thousands ,",
        "sum_v\n981.250\n",
    ),
    "decimal_comma_in_aggregates": (
        {"a.csv": "k;v\na;1,5\na;1\n"},
        "group --sum v --mean v --decimal-comma",
        "sum_v;mean_v\n2,5;1,25\n",
    ),
    "null_text_in_keys_and_cells": (
        {"a.csv": "k,v\nNA,NA\n,\nb,\n"},
        "group --by k --first v --null NA --output-format jsonl",
        '{"k":null,"first_v":null}\n{"k":"b","first_v":null}\n',
    ),
    "null_number_by_value": (
        {"a.json": '{"v":-999.0}\n{"v":NaN}\n{"v":-999}\n{"v":2}\n'},
        "group --sum v --null=-999 --null nan",
        '{"sum_v":2}\n',
    ),
    "null_fails_range": (
        {"a.csv": "k,v\n,1\na,2\n"},
        "group --sum v --where k:text<b",
        "sum_v\n2\n",
    ),
    "null_row_is_quoted": (
        {"a.jsonl": '{"a":null,"b":null}\n'},
        "sort --key a --output-format csv",
        'a,b\n"",\n',
    ),
    "null_order_is_not_first_or_last": (
        {"a.csv": "k,t,v\na,,0\na,x,1\na,y,2\na,,3\nb,,4\nb,,5\n"},
        "group --by k --order t --first v --last v",
        "k,first_v,last_v\na,1,2\nb,4,5\n",
    ),
    "quoted_literals": (
        {"a.csv": "k,v\nv,1\nR and D,2\nit's a=1 or b=2,4\n"},
        """group --sum v --where "k!='v'" --where 'k!=R and D' --where "k='it''s a=1 or b=2'" """,
        "sum_v\n4\n",
    ),
    "quoted_names": (
        {"a.csv": 'k,"a, b=c"\nx,1\ny,2\n'},
        """sort --key k --columns '"a, b=c",k' --where '"a, b=c":int>1'""",
        '"a, b=c",k\n2,y\n',
    ),
    "name_before_position": (
        {"a.csv": "k,1,2\na,x,y\n", "b.csv": "k,z\na,w\n"},
        "join --on k --columns 2,1,k",
        "2,1,k\ny,x,a\n",
    ),
    "csv_line_terminators": (
        {"a.csv": "k\rb\r", "b.csv": "k\r\na\r\nc"},
        "sort --key k",
        "k\ra\rb\rc\r",
    ),
    "jsonl_with_cr": ({"a.jsonl": '{"k":2}\r\r{"k":1}\r'}, "sort --key k", '{"k":1}\n{"k":2}\n'),
    "unpaired_surrogates": (
        {"a.jsonl": '{"k":"\\udce9"}\n{"k":"\\udce8"}\n'},
        "group --by k",
        '{"k":"\\udce8"}\n{"k":"\\udce9"}\n',
    ),
    "member_order": (
        {"a.jsonl": '{"k":{"b":1,"a":2}}\n{"k":{"a":2,"b":1}}\n'},
        "group --by k --count",
        '{"k":{"b":1,"a":2},"count":2}\n',
    ),
    "log_path_with_space": (
        {"a.log": f"{LOG_LINE}\r{LOG_LINE}\r"},
        "group --format access-log --by method --by path --by protocol --count",
        "method,path,protocol,count\nGET,/a b.pdf,HTTP/1.1,2\n",
    ),
    "list_with_commas": (
        {"a.txt": "Li, B\nLi, A\nCher\n"},
        "sort --no-header --key 1 --unique",
        "Cher\nLi, A\nLi, B\n",
    ),
    "right_suffix_is_unique": (
        {"a.csv": "k,v,v_right\n1,a,b\n", "b.csv": "k,v,v_right\n1,c,d\n"},
        "join --on k",
        "k,v,v_right,v_right_right,v_right_right_right\n1,a,b,c,d\n",
    ),
    "right_time_format": (
        {"a.csv": "t\n2000\n", "b.csv": "t,v\n1,x\n3,y\n"},
        "join --asof t:time --time-format-of t=epoch-ms --time-format-of t_right=%s --columns v",
        "v\nx\n",
    ),
}

ERRORS = {
    "total": ({"a.csv": SALES}, "group --sum amount", ["a.csv:", "--suspect-rows"]),
    "shifted_row": ({"a.csv": SHIFTED}, "group --sum amount", ["a.csv:3:", "3 fields"]),
    "record_as_header": (
        {"a.csv": "id,level\n1,info\n2,error\n3,info\n"},
        "group --by error",
        ["a.csv:3:", "--skip-lines"],
    ),
    "list_or_table": ({"a.txt": "a,1\nb,2\nc\n"}, "sort --no-header --key 1", ["--delimiter none"]),
    "thousands_points": (
        {"a.csv": "k;v\na;980\nb;75\nc;1.250\n"},
        "sort --key v:number",
        ['"1.250"', "--thousands"],
    ),
    "two_conditions": ({"a.csv": "a,b\nx,y\n"}, "group --count --where 'a=x OR b<y'", ["repeat"]),
    **{
        f"conditions_joined_by_{name}": (
            {"a.csv": "a,b\n1,2\n"},
            f"group --count --where 'a=1{separator}b=2'",
            ["repeat"],
        )
        for name, separator in {"comma": ",", "space": " ", "ampersand": "&"}.items()
    },
    "header_in_other_case": ({"a.csv": "a,b\nA,B\nc,d\n"}, "sort --key a", ["a.csv:2:", "keep"]),
    "stray_quotes_and_multiline_value": (
        {"a.csv": 'id,name,qty\n1,"Pipe,12\n2,Nail,3\n3,Bolt 5",7\n4,"two\nlines",1\n'},
        "group --count",
        ["a.csv:2:", "--no-quotes"],
    ),
    "stray_quotes_around_short_row": (
        {"a.csv": 'id,name,qty\n1,"Pipe,12\n2,Nail\n3,Bolt 5",7\n'},
        "group --count",
        ["a.csv:2:", "--no-quotes"],
    ),
    "csv_column_as_literal": ({"a.csv": "a,b\nx,y\n"}, "group --count --where a=b", ["'b'"]),
    "json_column_as_literal": ({"a.jsonl": '{"a":1,"b":1}\n'}, "sort --key a --where a=b", ["'b'"]),
    "number_spelling": ({"a.csv": "a\n1\n0.0\n"}, "group --count --where a=0", ["a:number"]),
    "infinity_in_json": (
        {"a.csv": "a\n1\n-inf\n"},
        "sort --key a:float --output-format jsonl",
        ["a.csv:3:", "--null=-inf"],
    ),
    "duplicate_name": (
        {"a.jsonl": '{"count":1}\n'},
        "group --by count --count",
        ["--by and --count"],
    ),
    "file_name_clash": (
        {"a.jsonl": '{"k":1}\n{"k":"1"}\n'},
        "sort --key k --file-per-group --reducers 1 --output out",
        ['"k=1"', ":text"],
    ),
    "key_encodings": (
        {"a.csv": "k\nZürich\n", "b.csv": "k\nZürich\n".encode("latin-1")},
        "join --on k",
        ["b.csv", "UTF-8"],
    ),
}


@pytest.mark.parametrize("split_options", SPLIT_OPTIONS)
@pytest.mark.parametrize("name", RESULTS)
def test_result(faro, name, split_options):
    files, command, expected = RESULTS[name]
    done = faro.run(*build_command(faro, files, f"{command} {split_options}"))
    assert done.stdout.decode() == expected


@pytest.mark.parametrize("split_options", SPLIT_OPTIONS)
@pytest.mark.parametrize("name", ERRORS)
def test_error_names_cause_and_remedy(faro, name, split_options):
    files, command, expected_parts = ERRORS[name]
    message = faro.run_failing(*build_command(faro, files, f"{command} {split_options}"))
    assert all(part in message for part in expected_parts), message


@pytest.mark.parametrize("split_options", SPLIT_OPTIONS)
@pytest.mark.parametrize(
    "content",
    [
        "r,item,amount\nN,pen,10\nTotal,,10\nS,ink,20\nTotal,,20\n",
        "r,amount\nN,10\nN Total,10\nS,20\nS Total,20\nGrand Total,30\n",
        "item,amount\npen,10\nink,20\nTotal,30\nAverage,15\n",
        "item,amount\npen,10\nink,20\nTotal amount:,30\n",
        "item,amount\npen,10\nink,20\nTotal,30\nGenerated by,SAP\n",
        "day,item,amount\n2024-01-01,pen,10\n2024-01-02,ink,20\n2024-01-02,Total,30\n",
    ],
)
def test_remedy_for_totals_gives_the_sum_of_the_records(faro, content, split_options):
    command = build_command(faro, {"a.csv": content}, f"group --sum amount {split_options}")
    assert "--suspect-rows skip" in faro.run_failing(*command)
    assert faro.run(*command, "--suspect-rows", "skip").stdout == b"sum_amount\n30\n"


def test_short_row_needs_no_note_about_the_delimiter(faro):
    done = faro.run("sort", "--no-header", "--key", "1", stdin=b"4,5,6\n1,2\n")
    assert done.stdout == b"1,2\n4,5,6\n"
    assert "delimiter" not in done.stderr


def test_top_with_one_descending_key_requires_group_by(faro):
    faro.write("in.csv", "n\n1\n2\n")
    command = "sort", "in.csv", "--key", "n:int:desc", "--top", 1
    assert "--group-by 0" in faro.run_failing(*command, status=2)
    assert faro.run(*command, "--group-by", 0).stdout == b"n\n2\n"


@pytest.mark.parametrize("content", [b"", b"\n", b" \r\n\n"])
def test_empty_pipe_does_not_replace_a_result(faro, content):
    output = faro.write("out.csv", "k\na\n")
    command = "group", "--by", "k", "--output", "out.csv", "--overwrite"
    assert "is empty" in faro.run(*command, stdin=content, status=1).stderr
    assert output.read_text() == "k\na\n"


@pytest.mark.parametrize(
    ("input_name", "input_delimiter", "output_name", "expected_delimiter"),
    [
        ("in.csv", ",", "out.tsv", "\t"),
        ("in.tsv", "\t", "out.csv", ","),
        ("in.csv", "\t", "out.csv", "\t"),
        ("in.txt", ";", "out.csv", ";"),
    ],
)
def test_output_name_selects_the_delimiter(
    faro, input_name, input_delimiter, output_name, expected_delimiter
):
    faro.write(input_name, "k v\nb 1\na 2\n".replace(" ", input_delimiter))
    faro.run("sort", input_name, "--key", "k", "--output", output_name)
    assert (faro / output_name).read_text() == "k v\na 2\nb 1\n".replace(" ", expected_delimiter)


@pytest.mark.parametrize("header", ["id,amount,item\n", "1,7,ink\n"])
def test_map_csv_rejects_a_shifted_row(faro, header):
    faro.write("users.csv", "id,name\n1,al\n")
    faro.write("orders.csv", header + "1,5,pen\n1,1,250.00,desk\n")
    inputs = "--input", "users=users.csv", "--input", "orders=orders.csv"
    assert "orders.csv:3:" in faro.run_failing("run", "join", *inputs, "--output", "out")


def test_last_total_row_is_suspect_even_if_it_is_not_the_sum(faro):
    faro.write("in.csv", "item,amount\npen,10\nink,20\nTotal,95\n")
    command = "group", "in.csv", "--sum", "amount"
    assert "in.csv:4" in faro.run_failing(*command)
    assert faro.run(*command, "--suspect-rows", "skip").stdout == b"sum_amount\n30\n"
