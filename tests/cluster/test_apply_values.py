"""`faro apply --python` loses no label, column or digit."""

import pytest

from tests.harness import oracles
from tests.harness.apply_jobs import (
    MULTI_TASK_OPTIONS,
    run_apply,
    run_failing_apply,
    write_function,
)

PAGES = "user,page,n\nal,/cart,1\nal,/home,5\nal,/cart,3\n"


def get_pandas_options():
    return "in.csv", "--by=user", "--pandas", "--interpreter", oracles.get_python_path()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("frame[['n']].agg(['min', 'max'])", "index,n\nmin,1\nmax,5\n"),
        ("frame[['n']].quantile([0.5])", "index,n\n0.5,3\n"),
        ("frame[frame.n > 1].sort_values('n')[['n']]", "n\n3\n5\n"),
        ("frame.set_index('page', drop=False)[['n', 'page']][:1]", "n,page\n1,/cart\n"),
        ("frame.groupby('page').agg({'page': ['count']})", "page,page_count\n/cart,2\n/home,1\n"),
        ("frame.groupby('page').n.nlargest(1).to_frame()", "page,n\n/cart,3\n/home,5\n"),
        ("frame[['n']].agg(['max']).stack().to_frame('v')", "level_0,level_1,v\nmax,n,5\n"),
        ("frame[frame.n > 9]", "user,page,n\n"),
        ("{'v': frame.page.unique()}", 'v\n"[""/cart"",""/home""]"\n'),
        ("{'v': frame.n.value_counts().sort_index().index}", 'v\n"[1,3,5]"\n'),
    ],
)
def test_a_frame_keeps_its_labels(faro, expression, expected):
    faro.write("in.csv", PAGES)
    code = f"def f(frame): return {expression}"
    assert run_apply(faro, code, *get_pandas_options(), "--type=n:int") == expected


def test_an_index_that_differs_from_the_column_of_its_name_is_rejected(faro):
    faro.write("in.csv", PAGES)
    code = "def f(frame): return frame.groupby('page').agg({'page': 'count'})"
    assert "an index and a column named 'page'" in run_failing_apply(
        faro, code, *get_pandas_options()
    )


def test_the_columns_of_an_empty_frame_yield_to_those_of_rows(faro):
    faro.write("in.csv", "user,n\n" + "".join(f"u{n:02},{n}\n" for n in range(30)))
    code = "def f(key, frame): return frame[['n']] if key == 'u15' else frame[:0]"
    assert run_apply(faro, code, *get_pandas_options(), *MULTI_TASK_OPTIONS) == "n\n15\n"


def test_pandas_passes_on_bytes_that_are_not_utf8(faro):
    table = b"user,caf\xe9\na,caf\xe9\n"
    faro.write("in.csv", table)
    function = write_function(faro, "def f(frame): return frame")
    assert faro.run("apply", *get_pandas_options(), *function).stdout == table


def test_unnamed_trailing_columns_are_omitted_only_if_empty(faro):
    code = "def f(key, rows): return rows"
    faro.write("in.csv", "k,v,,\na,1,,\n")
    assert run_apply(faro, code, "in.csv", "--by=k") == "k,v\na,1\n"
    faro.write("in.csv", "k,v,,\na,1,,\nb,2,,x\n")
    assert "a column without a name has a value" in run_failing_apply(
        faro, code, "in.csv", "--by=k"
    )


@pytest.mark.parametrize("integer", [2**53 + 1, -(10**30)])
def test_an_integer_is_not_rounded_to_fit_a_column_of_floats(faro, integer):
    faro.write("in.csv", "k\na\n")
    code = f"def f(key, rows): return [{{'v': {integer}}}, {{'v': 0.5}}]"
    assert "--type v:text" in run_failing_apply(faro, code, "in.csv", "--by=k")
    assert run_apply(faro, code, "in.csv", "--by=k", "--type=v:text") == f"v\n{integer}\n0.5\n"


def test_a_number_with_an_exponent_is_a_decimal(faro):
    faro.write("in.csv", "k,mg\na,2.50\na,1.5E-03\na,2\n")
    code = "def f(key, rows): return [{'v': repr(row['mg'])} for row in rows]"
    assert run_apply(faro, code, "in.csv", "--by=k", "--type=mg:number").split()[1:] == [
        "Decimal('2.50')",
        "Decimal('0.0015')",
        "Decimal('2')",
    ]


def test_a_nested_infinity_is_rejected(faro):
    faro.write("in.csv", "k\na\n")
    code = "def f(key, rows): return {'bounds': [0.5, float('-inf')]}"
    assert "column 'bounds' has -inf" in run_failing_apply(faro, code, "in.csv", "--by=k")
