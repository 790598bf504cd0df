"""CSV and times as programs and people save them, and input at the limits."""

import json
import random
import shlex

import pytest


def run_sort(faro, content, *options):
    faro.write("in.csv", content)
    return faro.run("sort", "in.csv", *options)


def run_failing_sort(faro, content, *options, status=1):
    faro.write("in.csv", content)
    return faro.run_failing("sort", "in.csv", *options, status=status)


def test_a_footer_is_a_bad_record(faro):
    content = "name,n\nb,1\na,2\nTotal\n"
    assert "in.csv:4:" in run_failing_sort(faro, content, "--key", "name")
    assert (
        run_sort(faro, content, "--key", "name", "--rejects", "bad").stdout == b"name,n\na,2\nb,1\n"
    )
    assert (faro / "bad").read_text() == "Total\n"


@pytest.mark.parametrize("split_size", [3, 1000])
def test_backslashes_and_comments_between_records(faro, split_size):
    content = '# a "note\nk,v\nb,"say \\"hi\\""\n# it\'s "odd\na\\,z,x\\\n#y\nc,\\N\n'
    options = "--key", "k", "--backslashes", "--skip-comments", "#", "--split-size", split_size
    done = run_sort(faro, content, *options)
    assert done.stdout.decode() == 'k,v\na\\,z,x\\\n#y\nb,"say \\"hi\\""\nc,\\N\n'
    assert "2 comment lines" in done.stderr
    lines = run_sort(faro, content, *options, "--output-format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["v"] for line in lines] == ["x\n#y", 'say "hi"', "\\N"]


def test_each_comment_prefix_counts(faro):
    options = "--key", "k", "--comment", "#", "--comment", "//"
    assert run_sort(faro, "#1\n//2\nk\nb\na\n", *options).stdout == b"#1\n//2\nk\na\nb\n"


@pytest.mark.parametrize(
    ("row_names", "expected"), [("yes", "a,b\nr2,1,9\nr1,2,8\n"), ("no", "a,b\nr1,2,8\nr2,1,9\n")]
)
def test_row_names_are_not_guessed(faro, row_names, expected):
    content = "a,b\nr1,2,8\nr2,1,9\n"
    assert "--row-names" in run_failing_sort(faro, content, "--key", "a")
    assert (
        run_sort(faro, content, "--key", "a", "--row-names", row_names).stdout.decode() == expected
    )


def test_quotes_that_join_rows_are_not_guessed(faro):
    content = 'k\tv\nb\t"x\na\ty"\n'
    assert "--quoted-newlines" in run_failing_sort(faro, content, "--key", "k")
    assert run_sort(faro, content, "--key", "k", "--quoted-newlines").stdout.decode() == content
    assert run_sort(faro, content, "--key", "k", "--no-quotes").stdout == b'k\tv\na\ty"\nb\t"x\n'


@pytest.mark.parametrize("name", ["Order Date", "it's $HOME", "a*(b)"])
def test_a_hint_can_be_pasted_into_a_shell(faro, name):
    hint = run_sort(faro, f"{name},v\n10,a\n9,b\n", "--key", name).stderr.split(", use ")[1]
    assert shlex.split(hint.splitlines()[0]) == ["--key", f"{name}:number"]


@pytest.mark.parametrize(
    ("time_format", "hint"),
    [
        ("%Y-%M-%d", "the month is %m"),
        ("%Y-%M-%d %H:%M", "the month is %m"),
        ("%Y-%m-%d %H:%m", "the minute is %M"),
        ("%d/%m/%Y %H:%m:%S", "the minute is %M"),
        ("%H:%m", "the minute is %M"),
        ("%a", "weekday"),
        ("%A %H:%M", "weekday"),
        ("%F %I:%M", "%H"),
        ("%F %T %Z", "%z"),
        ("yyyy-MM-dd", "strptime"),
        ("%F %T.%L", "%f"),
    ],
)
@pytest.mark.parametrize("option", ["--time-format=", "--time-format-of=t="])
def test_a_invalid_time_format_is_rejected(faro, option, time_format, hint):
    assert hint in run_failing_sort(faro, "t\n", "--key", "t:time", option + time_format, status=2)


@pytest.mark.parametrize(
    ("unit", "count"),
    [("ms", "1709283600123"), ("us", "1709283600123000"), ("ns", "1709283600123000000")],
)
def test_counts_since_1970(faro, unit, count):
    content = f"t\n{count}\n-1\n999\n"
    assert f"--time-format epoch-{unit}" in run_failing_sort(faro, content, "--key", "t:time")
    options = "--key", "t:time", "--time-format", f"epoch-{unit}"
    assert run_sort(faro, content, *options).stdout.decode() == f"t\n-1\n999\n{count}\n"
    done = run_sort(faro, content, *options, "--where", "t:time=2024-03-01T09:00:00.123Z")
    assert done.stdout.decode() == f"t\n{count}\n"


@pytest.mark.parametrize("option", ["--time-format=", "--time-format-of=t="])
def test_all_time_formats_are_tried_and_must_agree(faro, option):
    options = "--key", "t:time", option + "%d/%m/%Y", option + "%m/%d/%Y"
    done = run_sort(faro, "t\n13/02/2024\n01/14/2024\n03/03/2023\n", *options)
    assert done.stdout == b"t\n03/03/2023\n01/14/2024\n13/02/2024\n"
    assert "a different time in each" in run_failing_sort(faro, "t\n01/02/2024\n", *options)


def test_a_table_has_at_most_100000_columns(faro):
    widest = "k" + ",c" * 99_999 + "\n" + "1" + ",2" * 99_999 + "\n"
    assert run_sort(faro, widest, "--key", "k").stdout.decode() == widest
    assert "at most 100000 columns" in run_failing_sort(faro, "x," + widest, "--key", "k")


@pytest.mark.parametrize("options", [["--key", "a"], ["--no-header", "--key", 1]])
def test_millions_of_fields_without_a_line_end_are_rejected(faro, options):
    message = run_failing_sort(faro, "a," * 2_000_000, *options, "--memory", "64M")
    assert "at most 100000 columns" in message
    assert len(message) < 1000


def test_many_and_long_lines_can_be_skipped(faro):
    content = '"title\n' * 400_000 + "x" * 3_000_000 + "\nk\nb\na\n"
    options = "--key", "k", "--skip-lines", 400_001, "--split-size", "2M"
    assert run_sort(faro, content, *options).stdout == b"k\na\nb\n"


def test_keys_of_megabytes_are_ordered_by_their_last_byte(faro):
    rows = [f"{'k' * 2_000_000}{n},{n}\n" for n in [3, 1, 4, 0, 2]] + ["a,5\n", "z,6\n"]
    done = run_sort(faro, "k,n\n" + "".join(rows), "--key", "k", "--memory", "8M")
    assert done.stdout.decode() == "k,n\n" + "".join(sorted(rows))


@pytest.mark.parametrize(("shared", "count"), [(70, 40_000), (1000, 8000)])
def test_parts_are_balanced_when_keys_start_alike(faro, shared, count):
    rows = [f"{'x' * shared}{n:06}\n" for n in range(count)]
    content = "k\n" + "".join(random.Random(1).sample(rows, count))
    run_sort(faro, content, "--key", "k", "--parts", 64, "--output", "out")
    parts = [part.decode().splitlines(keepends=True)[1:] for part in faro.read_parts()]
    assert [row for part in parts for row in part] == rows
    assert all(count / 128 < len(part) < count / 32 for part in parts)
