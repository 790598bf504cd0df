"""`faro group`, against DuckDB and against exact fractions."""

import json
import random
import shlex
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest

from tests.harness import oracles
from tests.harness.line_files import parse_csv_rows
from tests.harness.oracle_tables import FORMATS, OracleResult, Table, generate_task_options

INPUT_FORMATS = [*FORMATS, "access-log"]
# Each option's text, and the same in SQL.
KEYS = {
    "user": "user",
    "status:int": "status",
    "status:number:desc": "status",
    "time:minute": "date_trunc('minute', time)",
    "time:day": "date_trunc('day', time)",
}
ORDERS = {"time:time": "time", "time:time:desc": "time DESC", "bytes:int": "bytes"}
INTERVALS = {
    "time": {
        "0s": "INTERVAL 0 SECOND",
        "1.5s": "INTERVAL 1500 MILLISECOND",
        "2m": "INTERVAL 2 MINUTE",
    },
    "bytes": {"1": "1", "2.5": "2.5", "100": "100"},
}
TYPED = {"path": "path:text", "time": "time:time", "bytes": "bytes:int", "amount": "amount:number"}


def get_column_name(option):
    return option.split(":")[0]


def generate_aggregates(rng, table):
    """Every kind, in any order. Gives their options and their SQL."""
    columns = [name for name in TYPED if name != "amount" or table.form != "access-log"]
    numbers = [name for name in columns if name in ("bytes", "amount")]
    chosen = [(["--count"], "count(*) AS count")]
    for kind, function in ("sum", "sum"), ("mean", "avg"):
        for name in rng.sample(numbers, rng.randint(1, len(numbers))):
            chosen.append(([f"--{kind}", name], f"{function}({name}) AS {kind}_{name}"))
    for kind in "min", "max":
        name = rng.choice(columns)
        values = "nullif(path, '')" if name == "path" else name
        chosen.append(([f"--{kind}", TYPED[name]], f"{kind}({values}) AS {kind}_{name}"))
    for kind, order in ("first", "place"), ("last", "has_order, place"):
        for name in rng.sample(columns, rng.randint(0, 2)):
            chosen.append(
                ([f"--{kind}", name], f"{kind}({name} ORDER BY {order}) AS {kind}_{name}")
            )
    rng.shuffle(chosen)
    return [word for expected_text, _ in chosen for word in expected_text], [
        sql for _, sql in chosen
    ]


def build_sessions_query(rows, partition, column, interval):
    """The rows whose column is empty are one session."""
    window = f"OVER (PARTITION BY {partition} ORDER BY place)"
    marked = f"""
        SELECT *, lag({column}) {window} AS before, row_number() {window} > 1 AND (
            greatest({column}, before) - least({column}, before) > {interval}
            OR ({column} IS NULL) != (before IS NULL)
        ) AS is_new FROM ({rows})"""
    return f"SELECT *, 1 + count(*) FILTER (is_new) {window} AS session FROM ({marked})"


@pytest.mark.parametrize("has_sessions", [False, True], ids=["groups", "sessions"])
@pytest.mark.parametrize("seed", range(8))
def test_random_tables_against_duckdb(faro, seed, has_sessions):
    rng = random.Random(2 * seed + has_sessions)
    table = Table(faro, rng, "t", INPUT_FORMATS[seed % len(INPUT_FORMATS)])
    options, aggregates = generate_aggregates(rng, table)
    by = {get_column_name(key): key for key in rng.sample(list(KEYS), rng.choice([0, 1, 1, 2]))}
    orders = rng.sample(list(ORDERS), rng.randint(has_sessions, 2))
    options += [word for key in by.values() for word in ("--by", key)]
    options += [word for key in orders for word in ("--order", key)]
    condition = "true"
    if rng.random() < 0.3:
        options += ["--where", "bytes:int>=5"]
        condition = "bytes >= 5"

    order = ", ".join([*(ORDERS[key] for key in orders), "id"])
    has_order = f"{get_column_name(orders[0])} IS NOT NULL" if orders else "true"
    rows = f"""
        SELECT *, row_number() OVER (ORDER BY {order}) AS place, {has_order} AS has_order
        FROM t WHERE {condition}"""
    output_columns = [f"{KEYS[key]} AS {name}" for name, key in by.items()]
    ordered = [KEYS[key] + " DESC" * key.endswith(":desc") for key in by.values()]
    grouped = [KEYS[key] for key in by.values()]
    if has_sessions:
        column = get_column_name(orders[0])
        option, interval = rng.choice(list(INTERVALS[column].items()))
        options += ["--session", option]
        rows = build_sessions_query(rows, ", ".join([*grouped, "true"]), column, interval)
        for clause in output_columns, ordered, grouped:
            clause.append("session")
    query = f"SELECT {', '.join(output_columns + aggregates)} FROM ({rows})"
    if grouped:
        query += f" GROUP BY {', '.join(grouped)} ORDER BY {', '.join(ordered)}"
    oracle_result = OracleResult(faro, query, table)

    output = "out." + rng.choice(FORMATS)
    options += generate_task_options(rng, table) + (("--reducers", rng.randint(1, 3)) if by else ())
    faro.run("group", "t", "--format", table.form, "--output", output, *options)
    oracle_result.check(output)


def run_group(faro, text, options, name="in.csv"):
    faro.write(name, text)
    return faro.run("group", name, *shlex.split(options)).stdout.decode()


def generate_groups(rng, term):
    """Gives a table's text, and each group's terms."""
    rows = [(rng.randrange(40), term()) for _ in range(600)]
    groups = [[term for key, term in rows if key == each] for each in sorted(dict(rows))]
    return "k,v\n" + "".join(f"{key},{term}\n" for key, term in rows), groups


@pytest.mark.parametrize("digits", [3, 17, 19, 37, 300])
def test_sums_of_decimals_are_exact_and_means_are_nearest(faro, digits):
    rng = random.Random(digits)

    def generate_term():
        units = rng.randint(-(10**digits), 10**digits)
        return f"{Decimal(f'{units}e-{rng.randint(0, min(digits, 20))}'):f}"

    text, groups = generate_groups(rng, generate_term)
    output = run_group(faro, text, f"--by k:int --sum v --mean v --split-size {len(text) // 7}")
    for (_, total, mean), terms in zip(parse_csv_rows(output.encode())[1:], groups, strict=True):
        with localcontext(prec=1000):
            assert total == f"{sum(map(Decimal, terms)):f}"
        assert float(mean) == float(sum(map(Fraction, terms)) / len(terms))


@pytest.mark.parametrize("exponents", [(0, 3), (-60, 60), (-1074, -1000), (-1074, 1000)], ids=str)
def test_sums_of_doubles_are_rounded_once(faro, exponents):
    rng = random.Random(sum(exponents))
    text, groups = generate_groups(rng, lambda: rng.uniform(-1, 1) * 2.0 ** rng.randint(*exponents))
    options = f"--by k:int --sum v:float --mean v:float --split-size {len(text) // 7}"
    rows = parse_csv_rows(run_group(faro, text, options).encode())[1:]
    for (_, total, mean), terms in zip(rows, groups, strict=True):
        exact = sum(map(Fraction, terms))
        assert (float(total), float(mean)) == (float(exact), float(exact / len(terms)))


@pytest.mark.parametrize(
    ("terms", "total"),
    [
        ("0.1 0.2", "0.3"),
        ("1.50 -1.5", "0.00"),
        ("-0.05 0.01", "-0.04"),
        ("1e3 2.5e-2", "1000.025"),
        ("$1.10 $2", "3.10"),
        (f"{2**63 - 1} 1", str(2**63)),
        (f"{2**127 - 1} {2**127 - 1} -5", str(2**128 - 7)),
        ("1e1000 1 -1e1000", "1"),
        ("inf 1", "inf"),
        ("inf -inf", "nan"),
        (" ", ""),
    ],
)
def test_a_sum_is_formatted_with_its_longest_fraction(faro, terms, total):
    text = "k,v\n" + "".join(f"a,{term}\n" for term in terms.split(" "))
    assert run_group(faro, text, "--by k --sum v --split-size 8") == f"k,sum_v\na,{total}\n"


@pytest.mark.parametrize(
    ("terms", "options", "expected_text"),
    [
        ("1e308 1e308", "--sum v:float", "too large for a double"),
        ("1e400", "--mean v", "too large for a double"),
        (f"{2**63 - 1} 1", "--sum v:int --output out.parquet", "does not fit in 64 bits"),
        (f"{'9' * 76} {'9' * 76}", "--sum v --output out.parquet", "sum_v"),
        ("1" * 1001, "--sum v", "1000 digits"),
        ("1e1001", "--sum v", "1000 digits"),
        ("$1 €1", "--sum v --split-size 4", "€"),
    ],
    ids=range(7),
)
def test_a_sum_that_cannot_be_exact_is_rejected(faro, terms, options, expected_text):
    faro.write("in.csv", "v\n" + terms.replace(" ", "\n") + "\n")
    assert expected_text in faro.run_failing("group", "in.csv", *options.split())


def test_a_sum_in_parquet_may_be_wider_than_its_terms(faro):
    text = "k,v,w\n" + "a,999999999999999.999,1\n" * 2000 + "b,1,\n"
    run_group(faro, text, "--by k --sum v --sum w:int --mean w --output out.parquet --reducers 2")
    code = """
        import json, pyarrow.parquet
        print(json.dumps(pyarrow.parquet.read_table("out.parquet").to_pydict(), default=str))
    """
    assert oracles.run_json(faro, code) == {
        "k": ["a", "b"],
        "sum_v": ["1999999999999999998.000", "1.000"],
        "sum_w": [2000, None],
        "mean_w": [1.0, None],
    }


def test_keys_and_extremes_keep_the_formatting_of_their_first_row(faro):
    text = "k,n,v\nAl,2,1.0\nal,1,01\nAL,3,+1\n"
    options = "--by k:nocase --min v:number --max v:number --split-size 9"
    assert run_group(faro, text, options) == "k,min_v,max_v\nAl,1.0,1.0\n"
    assert run_group(faro, text, "--by k:nocase --order n:int --session 0") == (
        "k,session\nal,1\nal,2\nal,3\n"
    )


def test_files_need_only_the_named_columns(faro):
    faro.write("in/a.csv", "k,v,x\na,1,\n")
    faro.write("in/b.csv", "v,k\n2,a\n")
    assert faro.run("group", "in", "--by", "k", "--sum", "v").stdout == b"k,sum_v\na,3\n"


def test_a_table_without_rows(faro):
    assert run_group(faro, "k,v\n", "--count --sum v --first k") == "count,sum_v,first_k\n0,,\n"
    assert run_group(faro, "k,v\n", "--by k --count") == "k,count\n"
    assert run_group(faro, "", "--count", "in.jsonl") == '{"count":0}\n'


def test_groups_are_combined_in_the_maps_without_the_unused_columns(faro):
    rows = "".join(f"{n % 3},{n},{'x' * 100}\n" for n in range(5000))
    options = "--by k --order v:int:desc --sum v --first v --last v --report report.json"
    output = run_group(faro, "k,v,unused\n" + rows, f"{options} --split-size 300K")
    assert output.splitlines()[1] == f"0,{sum(range(0, 5000, 3))},4998,0"
    assert json.loads((faro / "report.json").read_text())["counters"]["reduce_input_records"] == 6


@pytest.mark.parametrize("session", ["", "--session 1h"])
def test_a_rejected_row_adds_to_no_total(faro, session):
    bad = ["a,2024-01-01,x,1\n", "a,2024-01-01,1,y\n", "a,soon,1,1\n", "b\n"]
    faro.write("in.csv", "k,t,v,w\na,2024-01-01,1,2\n" + "".join(bad) + "a,2024-01-01,3,4\n")
    options = f"in.csv --by k --order t:time --count --sum v --max w:int {session}".split()
    assert 'in.csv:3: column "v"' in faro.run_failing("group", *options)
    assert "--max-rejects" in faro.run_failing(
        "group", *options, "--rejects", "bad", "--max-rejects", 3
    )
    done = faro.run("group", *options, "--rejects", "bad", "--split-size", 30)
    assert done.stdout.endswith(b",2,4,4\n")
    assert len(done.stdout.splitlines()) == 2
    assert (faro / "bad").read_text() == "".join(bad)
    assert "set aside 4 records" in done.stderr


@pytest.mark.parametrize(
    ("options", "status", "expected_text"),
    [
        ("", 2, "--by"),
        ("--by k --session 5m", 2, "needs --order"),
        ("--by k --order t:time --session 5y", 2, "such as 30m"),
        ("--max v:int:desc", 2, "takes no order"),
        ("--count --parts 2 --output out", 2, "--parts: needs --by"),
        ("--by nope --count", 1, '"nope"'),
        ("--min v", 1, "v:number"),
        ("--order t --session 5m --count", 1, "t:time"),
        ("--order t:time --session 5 --count", 1, "give a unit"),
        ("--order v:int --session 5m --count", 1, "is a time, but"),
        ("--order big:number --session 5 --count", 1, "below 1e20"),
        ("--sum t:time", 1, "adds numbers"),
        ("--sum k", 1, "is not a number"),
        ("--count --count --output-format jsonl", 1, "--count and --count"),
    ],
)
def test_usage_errors_are_reported(faro, options, status, expected_text):
    faro.write("in.csv", "k,t,v,big\na,2024-01-01,1,1e20\n")
    assert expected_text in faro.run_failing("group", "in.csv", *options.split(), status=status)


@pytest.mark.parametrize("word", ["Total", '"TOTAL:"', "Grand Total", "subtotal"])
def test_a_spreadsheets_own_total_is_a_bad_record(faro, word):
    faro.write("in.csv", f"k,v\nTotalEnergies,1\ngrand,2\n{word},3\n")
    assert "in.csv:4:" in faro.run_failing("group", "in.csv", "--sum", "v")
    done = faro.run("group", "in.csv", "--sum", "v", "--where", "k!=" + word.strip('"'))
    assert done.stdout == b"sum_v\n3\n"


def test_numbers_that_are_ordered_as_text_get_a_note(faro):
    faro.write("in.csv", "n,v\n10,a\n9,b\n")
    done = faro.run("group", "in.csv", "--order", "n", "--first", "v")
    assert done.stdout == b"first_v\na\n"
    assert "--order n:number" in done.stderr


def test_parts_contain_whole_groups_in_order(faro):
    text = "k,v\n" + "".join(f"{n % 50:02},{n}\n" for n in range(500))
    options = "--by k --order v:int --session 10 --count"
    run_group(faro, text, f"{options} --parts 3 --output out")
    parts = [part.read_text().splitlines() for part in sorted((faro / "out").glob("part-*"))]
    assert [part[0] for part in parts] == ["k,session,count"] * 3
    assert all(part[1].endswith(",1,1") for part in parts)
    assert [row for part in parts for row in part[1:]] == run_group(faro, text, options).split()[1:]


def test_without_a_header_the_result_still_has_one(faro):
    assert run_group(faro, "a,1\na,2\n", "--no-header --by 1 --sum 2") == "1,sum_2\na,3\n"


def test_on_a_cluster(faro, cluster):
    cluster.start()
    text = "k,v\n" + "".join(f"{n % 2},0.1\n" for n in range(100))
    assert run_group(faro, text, "--by k --sum v --split-size 99") == "k,sum_v\n0,5.0\n1,5.0\n"
