"""`faro apply --exec`."""

import pytest

from tests.harness.apply_jobs import CLICKS, MULTI_TASK_OPTIONS


def run_apply_command(faro, command, *arguments):
    return faro.run("apply", *arguments, "--exec", command).stdout.decode()


@pytest.mark.parametrize("options", [(), ("--split-size", "100K", "--reducers", 4)])
def test_a_command_gets_the_rows_as_sort_gives_them(faro, options):
    rows = "".join(f'u{n * 7919 % 1000};{n * 31 % 997};"a;\n""{n}"\n' for n in range(30_000))
    faro.write("in.csv", "user;at;note\n" + rows)
    expected = faro.run("sort", "in.csv", "--key", "user", "--key", "at:int:desc").stdout.decode()
    assert (
        run_apply_command(faro, "cat", "in.csv", "--by", "user", "--order=at:int:desc", *options)
        == expected
    )


def test_a_shipped_script_and_types_for_its_columns(faro):
    script = 'NR == 1 { print "user,twice"; next } { print $1 "," 2 * $2 }'
    faro.write("twice.awk", script)
    faro.write("in.jsonl", '{"user":"b","n":2}\n{"user":"a","n":1.5}\n')
    options = "--by", "user", "--file", "twice.awk", "--type", "twice:float"
    assert run_apply_command(faro, "awk -F, -f twice.awk", "in.jsonl", *options).splitlines() == [
        '{"user":"a","twice":3.0}',
        '{"user":"b","twice":4.0}',
    ]


def test_without_a_header_none_is_given_or_taken(faro):
    faro.write("in.csv", "b,1\na,2\n")
    assert run_apply_command(faro, "cut -d, -f2", "in.csv", "--no-header", "--by", "1") == "2\n1\n"


def test_no_rows_still_give_the_header(faro):
    assert (
        run_apply_command(
            faro, "cut -d, -f3", CLICKS, "--by=user", "--where=user=x", *MULTI_TASK_OPTIONS
        )
        == "page\n"
    )


@pytest.mark.parametrize(("options", "process_count"), [((), 1), (("--reducers", 3), 3)])
def test_one_process_runs_unless_reducers_are_given(faro, options, process_count):
    rows = "".join(f"u{n % 500},{n:044}\n" for n in range(220_000))
    faro.write("in.csv", "user,pad\n" + rows)
    command = """awk 'END { print "row_count"; print NR - 1 }'"""
    _, *counts = run_apply_command(
        faro, command, "in.csv", "--by=user", "--slots=4", *options
    ).split()
    assert (len(counts), sum(map(int, counts))) == (process_count, 220_000)


@pytest.mark.parametrize(
    ("command", "output_format"),
    [
        ("grep cart", "jsonl"),
        ("grep cart", "csv"),
        ("grep cart | cut -d, -f2", "jsonl"),
        ("""awk -F, 'NR > 1 { n[$1]++ } END { for (k in n) print k "," n[k] }'""", "csv"),
        ("wc -l", "jsonl"),
    ],
)
def test_a_data_row_is_not_treated_as_the_header(faro, command, output_format):
    faro.write("in.csv", "user,page\nal,/cart\nal,/pay\nbo,/cart\n")
    options = "--by=user", "--output-format", output_format, "--exec", command
    assert "must always print one header" in faro.run_failing("apply", "in.csv", *options)


def test_a_computed_row_with_a_number_is_not_treated_as_the_header(faro):
    command = """awk -F, 'NR>1{print toupper($1)","$NF}'"""
    options = "--by=user", "--output-format=jsonl", "--exec", command
    assert "must always print one header" in faro.run_failing("apply", CLICKS, *options)


def test_the_grep_recipe_accepts_no_matches(faro):
    command = 'read -r header; echo "$header"; grep absent || [ $? = 1 ]'
    assert run_apply_command(faro, command, CLICKS, "--by=user") == "user,ts,page,amount\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('read -r header; echo "$header"; grep bo', "user,page\nbo,/cart\n"),
        ("sed '1s/.*/a,cart/'", "a,cart\nal,/pay\nbo,/cart\n"),
        ("sed '1s/.*/user,2024/'", "user,2024\nal,/pay\nbo,/cart\n"),
        ("wc -l", "3\n"),
    ],
)
def test_a_new_header_is_accepted(faro, command, expected):
    faro.write("in.csv", "user,page\nal,/pay\nbo,/cart\n")
    assert run_apply_command(faro, command, "in.csv", "--by=user") == expected


@pytest.mark.parametrize(
    ("command", "expected_text"),
    [
        ("echo oops >&2; exit 3", "exited with status 3; it said:\noops"),
        ("false | cat", "exited with status 1"),
        ("echo a", "ended before it had read all its rows"),
        ("cat; echo total", "printed a row of 1 field, after a first one of 4"),
        ("cat; echo '\"'", "printed what is not CSV"),
        ("tee copy.csv", 'left the file "copy.csv"'),
        ("tail -n +2", "must always print one header"),
    ],
)
def test_a_command_that_fails_is_named(faro, command, expected_text):
    assert expected_text in faro.run_failing(
        "apply", CLICKS, "--by", "user", "--exec", command, *MULTI_TASK_OPTIONS
    )
