"""JSON Lines through `faro sort`, against Python's own parser."""

import gzip
import json
import random
from decimal import Decimal

import pytest

from tests.harness.line_files import parse_csv_rows, write_irregular_lines

MISSING = object()
NAMES = ["a", "b", "c", "a.b", "b.c", "A", "é", 'q"', "1"]
NUMBERS = [
    *("0", "-0", "7", "-12", "1.50", "1e1", "10", "1E+2", "-2.5e-3", "1e999", "-1e-999"),
    *(str(2**63 - 1), str(2**63), str(-(2**63)), str(2**53), str(2**53 + 1), "9" * 30),
]
LETTERS = ["a", "B", "é", "😀", ",", '"', "\\", "/", "\n", "\t", "\1", "{", "x y" * 30]


class Number(str):
    """Preserves the number's source text."""


def parse_json(text):
    return json.loads(text, parse_int=Number, parse_float=Number)


def parse_json_exactly(text):
    return json.loads(text, parse_int=Decimal, parse_float=Decimal)


def format_string(rng, text):
    if text and text[0] < "z" and rng.random() < 0.2:
        return f'"\\u{ord(text[0]):04X}' + json.dumps(text[1:])[1:]
    return json.dumps(text, ensure_ascii=rng.random() < 0.5)


def format_list(rng, brackets, items):
    whitespace = rng.choice(["", "", " ", "\t "])
    return (
        brackets[0]
        + whitespace
        + f"{whitespace},{whitespace}".join(items)
        + whitespace
        + brackets[1]
    )


def format_member(rng, name, value):
    return format_string(rng, name) + rng.choice([":", ": ", " : "]) + value


def generate_scalar(rng):
    string = format_string(rng, "".join(rng.choices(LETTERS, k=rng.randint(1, 3))))
    return rng.choice([string, rng.choice(NUMBERS), rng.choice(["true", "false", "null"])])


def generate_members(rng, depth):
    """Names may repeat."""
    names = rng.choices(NAMES, k=rng.randrange(6))
    return [format_member(rng, name, generate_value(rng, depth + 1)) for name in names]


def generate_value(rng, depth):
    if depth > 2 or rng.random() < 0.5:
        return generate_scalar(rng)
    if rng.random() < 0.3:
        items = [generate_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        return format_list(rng, "[]", items)
    return format_list(rng, "{}", generate_members(rng, depth))


def generate_lines(rng):
    """The first has every path that the tests name."""
    lines = ['{"k":1,"a":{"b":{"c":2}}}']
    for _ in range(rng.choice([5, 40, 1500])):
        members = generate_members(rng, 0)
        if rng.random() < 0.9:
            members.append(format_member(rng, "k", generate_scalar(rng)))
        lines.append(format_list(rng, "{}", rng.sample(members, len(members))))
    return lines


def find_path(record, path):
    if not isinstance(record, dict):
        return MISSING
    if path in record:
        return record[path]
    for dot in reversed([at for at, letter in enumerate(path) if letter == "."]):
        if (found := find_path(record.get(path[:dot]), path[dot + 1 :])) is not MISSING:
            return found
    return MISSING


def get_sort_key(line):
    value = parse_json_exactly(line).get("k")
    if value is None:
        return 3, None
    return [bool, Decimal, str].index(type(value)), value


def check_field(field, value):
    if value is None or value is MISSING:
        assert field == ""
    elif isinstance(value, str):
        assert field == value
    else:
        assert parse_json(field) == value


@pytest.mark.parametrize("seed", range(12))
def test_sort_keeps_each_line(faro, seed):
    rng = random.Random(seed)
    arguments, mark, lines = write_irregular_lines(faro, rng, "in.jsonl", generate_lines(rng))
    output = faro.run("sort", *arguments, "--key", "k").stdout
    assert output.decode() == mark + "".join(sorted(lines, key=get_sort_key))


@pytest.mark.parametrize("seed", range(100, 108))
def test_csv_has_every_member_or_the_chosen_paths(faro, seed):
    rng = random.Random(seed)
    arguments, _, lines = write_irregular_lines(faro, rng, "in.ndjson", generate_lines(rng))
    records = [parse_json(line) for line in sorted(lines, key=get_sort_key)]
    command = "sort", *arguments, "--key", "k", "--output-format", "csv"

    header, *rows = parse_csv_rows(faro.run(*command).stdout)
    assert header == list(dict.fromkeys(name for line in lines for name in parse_json(line)))
    for row, record in zip(rows, records, strict=True):
        for name, field in zip(header, row, strict=True):
            check_field(field, record.get(name))

    header, *rows = parse_csv_rows(faro.run(*command, "--columns", "a.b.c,a,a.b").stdout)
    assert header == ["a.b.c", "a", "a.b"]
    for row, record in zip(rows, records, strict=True):
        for path, field in zip(header, row, strict=True):
            check_field(field, find_path(record, path))


@pytest.mark.parametrize("seed", range(200, 204))
def test_chosen_paths_as_json_lines(faro, seed):
    rng = random.Random(seed)
    arguments, _, lines = write_irregular_lines(faro, rng, "in.jsonl", generate_lines(rng))
    output = faro.run("sort", *arguments, "--key", "k", "--columns", "a.b,k").stdout
    for written, line in zip(output.splitlines(), sorted(lines, key=get_sort_key), strict=True):
        for path in "a.b", "k":
            value = find_path(parse_json(line), path)
            assert parse_json(written).get(path) == (None if value is MISSING else value)


def is_object(line):
    try:
        return isinstance(json.loads(line), dict)
    except ValueError:
        return False


@pytest.mark.parametrize("seed", range(300, 303))
def test_corrupt_lines_are_rejected_as_by_python(faro, seed):
    rng = random.Random(seed)
    lines = []
    for serial in range(3000):
        line = format_list(rng, "{}", generate_members(rng, 1))
        at = rng.randrange(len(line) + 1)
        corruption = rng.choice(["", *'{}[]:,"\\ 0-.eux\t\0\f'])
        lines.append(
            f'{{"k":{serial},"v":{line[:at]}{corruption}{line[at + rng.randrange(2) :]}}}\n'
        )
    faro.write("in.jsonl", "".join(lines))
    options = "--rejects", "bad", "--max-rejects", len(lines), "--split-size", 100_000
    output = faro.run("sort", "in.jsonl", "--key", "k", *options).stdout
    assert output.decode() == "".join(line for line in lines if is_object(line))
    assert (faro / "bad").read_text() == "".join(line for line in lines if not is_object(line))


def make_nested_line(depth):
    return b'{"k":2,"v":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"k":2,"v":tru}', '"tru" is not a JSON value'),
        (b'{"k":2,"v":nan}', '"nan" is not a JSON value'),
        (b'{"k":2,"v":007}', '"007" is not a JSON value'),
        (b'{"k":2,"v":}', "a value is missing"),
        (b'{"k":2,"v":"C:\\data"}', "no escape \\d"),
        (b'{"k":2,"v":"a\tb"}', "control character"),
        (b'{"k":2,"v":"caf\xe9"}', "not UTF-8"),
        (b'{"k":2,"v":"cut', "never closes"),
        (b'{"k":2,"v":{}', "never closes"),
        (b'{"k":2,"v":"a":1}', "out of place"),
        (b"{'k':2}", "double quote"),
        (b'{"k":2}{"k":3}', "a line of its own"),
        (b'{"k":2}\r{"k":3}', "CR alone"),
        (b"2", "not a JSON object"),
        pytest.param(make_nested_line(1001), "more than 1000 deep", id="nested"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(faro, line, cause):
    faro.write("in.jsonl", b'{"k":1}\n\n' + line + b'\n{"k":3}\n')
    message = faro.run_failing("sort", "in.jsonl", "--key", "k")
    assert "in.jsonl:3" in message
    assert cause in message


def test_the_deepest_nesting_is_read(faro):
    faro.write("in.jsonl", make_nested_line(1000))
    assert faro.run("sort", "in.jsonl", "--key", "k").stdout == make_nested_line(1000) + b"\n"


RECORDS = [{"k": 2, "v": [1]}, {"k": 1, "v": []}] * 9


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (json.dumps(RECORDS[:2]), "jq -c '.[]'"),
        (json.dumps(RECORDS), "jq -c '.[]'"),
        (json.dumps(RECORDS, indent=2), "jq -c '.[]'"),
        (json.dumps(RECORDS[0], indent=2), "jq -c ."),
        (json.dumps({"k": "x" * 100}), "--max-record"),
        ('{"k":1}\n'.encode("utf-16"), "iconv -f UTF-16"),
        ('{"k":1}\n'.encode("utf-16-be"), "iconv -f UTF-16"),
        (gzip.compress(b'{"k":1}\n', mtime=0), "ends in .gz"),
    ],
    ids=range(8),
)
def test_a_file_of_another_kind_gets_advice(faro, content, advice):
    faro.write("in.jsonl", content)
    message = faro.run_failing(
        "sort", "in.jsonl", "--key", "k", "--max-record", 100, "--split-size", 99
    )
    assert "in.jsonl:1" in message
    assert advice in message


def test_values_in_csv(faro):
    faro.write("in.jsonl", '{"k":"\\ud83d-\\ud83d\\ude00", "v": [ 1.50, {"a b" : 1E2} ], "w":-0}')
    output = faro.run("sort", "in.jsonl", "--key", "k", "--output-format", "csv").stdout
    expected = 'k,v,w\n\ud83d-😀,"[1.50,{""a b"":1E2}]",-0\n'
    assert output == expected.encode(errors="surrogatepass")


def test_a_rejected_line_gives_no_column(faro):
    faro.write("in/a.jsonl", '{"k":2}\n{"k":3,"cut":1,"x":[}\n')
    faro.write("in/b.jsonl", "\n")
    faro.write("in/c.jsonl", '{"v":true,"k":1}\n')
    done = faro.run("sort", "in", "--key", "k", "--output-format", "csv", "--rejects", "bad")
    assert done.stdout == b"k,v\n1,true\n2,\n"


@pytest.mark.parametrize(("count", "width"), [(100_000, 1), (3000, 1000)])
def test_too_many_columns_are_rejected(faro, count, width):
    faro.write("in.jsonl", "".join(f'{{"k":1,"{n:0{width}}":1}}\n' for n in range(count)))
    command = "sort", "in.jsonl", "--key", "k", "--output-format", "csv"
    assert "--columns" in faro.run_failing(*command)
    assert faro.run(*command, "--columns", "k").stdout == b"k\n" + b"1\n" * count


def test_a_line_of_very_many_values_needs_a_larger_limit(faro):
    line = b'{"k":1,"v":[' + b"0," * 600_000 + b"0]}\n"
    faro.write("in.jsonl", line)
    assert "--max-record" in faro.run_failing(
        "sort", "in.jsonl", "--key", "k", "--max-record", "2M"
    )
    assert faro.run("sort", "in.jsonl", "--key", "k", "--max-record", "16M").stdout == line


@pytest.mark.parametrize("split_size", [3, 9, 1000])
def test_check_sees_disorder_across_splits_and_files(faro, split_size):
    faro.write("a.jsonl", '\n\n\n\n{"k":1}\n\n{"k":3}\n')
    faro.write("b.jsonl", '\n\n\n\n{"k":2}\n{"k":4}\n')
    faro.write("c.jsonl", '{"k":2}\n\n\n\n\n{"k":1}\n')
    command = "sort", "--key", "k", "--check", "--split-size", split_size
    assert faro.run(*command, "a.jsonl").stdout == b""
    assert "b.jsonl" in faro.run_failing(*command, "a.jsonl", "b.jsonl")
    assert "c.jsonl:6" in faro.run_failing(*command, "c.jsonl")
