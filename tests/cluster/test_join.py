"""`faro join`, against DuckDB."""

import json
import random
import shlex

import pytest

from tests.harness import oracles
from tests.harness.memory import measure_peak_rss_mib
from tests.harness.oracle_tables import FORMATS, TYPES, OracleResult, Table, generate_task_options
from tests.harness.sandbox import SANITIZED

KINDS = ["inner", "left", "full", "semi", "anti"]
# Each --on, and the column that it names.
KEYS = {"user": "user", "status:int": "status", "status=status:number": "status"}
TOLERANCES = {
    "time:time": {
        "0s": "INTERVAL 0 SECOND",
        "2500ms": "INTERVAL 2500 MILLISECOND",
        "1h": "INTERVAL 1 HOUR",
    },
    "amount:number": {"0.5": "0.5", "100": "100"},
}


def build_key_condition(keys):
    conditions = [f"l.{key} = r.{key}" for key in keys]
    return " AND ".join([*conditions, "l.user != ''" if "user" in keys else "true"])


class RandomJoin:
    def __init__(self, faro, seed, kind, min_keys):
        self.faro, self.kind = faro, kind
        self.rng = rng = random.Random(f"{seed} {kind} {min_keys}")
        self.left = Table(faro, rng, "l", FORMATS[seed % len(FORMATS)])
        self.right = Table(faro, rng, "r", rng.choice(FORMATS))
        on = {KEYS[key]: key for key in rng.sample(list(KEYS), rng.randint(min_keys, 2))}
        self.keys = list(on)
        self.options = [argument for key in on.values() for argument in ("--on", key)]
        self.options += [] if kind == "inner" else [f"--{kind}"]
        self.options += ["--reducers", rng.randint(1, 3)] if on else []

    def choose_columns(self):
        """Of the result, or some of them: each name's SQL."""
        columns = {name: f"l.{name}" for name in TYPES}
        columns |= {key: f"if(l.id IS NULL, r.{key}, l.{key})" for key in self.keys}
        if self.kind not in ("semi", "anti"):
            columns |= {f"{name}_right": f"r.{name}" for name in TYPES if name not in self.keys}
        # The order of JSON's columns is that of their first appearance, and the first row has all.
        if self.rng.random() < 0.4:
            names = self.rng.sample(list(columns), self.rng.randint(2, 5))
            self.options += ["--columns", ",".join(names)]
            return {name: columns[name] for name in names}
        return columns

    def check(self, pairs, order):
        """`pairs` joins l and r. The result is in the order of the keys, and then in `order`."""
        output_columns = ", ".join(
            f'{sql} AS "{name}"' for name, sql in self.choose_columns().items()
        )
        keys = [f"if(l.id IS NULL, r.{key}, l.{key})" for key in self.keys]
        query = f"SELECT {output_columns} FROM {pairs} ORDER BY {', '.join([*keys, order])}"
        oracle_result = OracleResult(self.faro, query, self.left, self.right)
        output = "out." + self.rng.choice(FORMATS)
        shape = generate_task_options(self.rng, self.left, self.right)
        done = self.faro.run("join", "l", "r", "--output", output, *self.options, *shape)
        oracle_result.check(output)
        return done.stderr


def build_join_clause(kind, condition):
    """Semi and anti joins are filters of an outer one, so that `r` is in scope in all."""
    if kind == "semi":
        first = "row_number() OVER (PARTITION BY l.id) = 1"
        return f"l JOIN r ON {condition} QUALIFY {first}"
    if kind == "anti":
        return f"l LEFT JOIN r ON {condition} WHERE r.id IS NULL"
    return f"l {kind} JOIN r ON {condition}"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_random_joins_against_duckdb(faro, seed, kind):
    join = RandomJoin(faro, seed, kind, min_keys=1)
    join.check(build_join_clause(kind, build_key_condition(join.keys)), "l.id, r.id")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "full"])
@pytest.mark.parametrize("seed", range(3))
def test_random_as_of_joins_against_duckdb(faro, seed, kind):
    join = RandomJoin(faro, seed, kind, min_keys=0)
    option = join.rng.choice(list(TOLERANCES))
    column = option.split(":")[0]
    join.options += ["--asof", option]

    # DuckDB's ASOF takes any of the right rows that tie, so it is given only the last.
    # It is given no nulls, which it may match.
    partition = ", ".join([*join.keys, column])
    known = f"WHERE {column} IS NOT NULL"
    lasts = f"(FROM r {known} QUALIFY id = max(id) OVER (PARTITION BY {partition}))"
    on = " AND ".join([*(f"l.{key} = r.{key}" for key in join.keys), f"l.{column} >= r.{column}"])
    join.right.statements.append(f"""
        CREATE TABLE partners AS SELECT l.id AS left_id, r.id AS right_id
        FROM (FROM l {known}) l ASOF JOIN {lasts} r ON {on}""")
    condition = f"{build_key_condition(join.keys)} AND r.id = right_id"
    if join.rng.random() < 0.6:
        tolerance, interval = join.rng.choice(list(TOLERANCES[option].items()))
        join.options += ["--tolerance", tolerance]
        condition += f" AND l.{column} - r.{column} <= {interval}"
    pairs = "l LEFT JOIN partners ON l.id = left_id" + build_join_clause(
        kind, condition
    ).removeprefix("l")
    join.check(pairs, f"l.{column}, l.id")


def run_join(faro, left, right, options, names=("l.csv", "r.csv")):
    """Gives the result and the messages."""
    for name, text in zip(names, (left, right), strict=True):
        faro.write(name, text)
    done = faro.run("join", *names, *shlex.split(options))
    return done.stdout.decode(), done.stderr


LEFT = "k,v\na,1\na,2\nb,3\n,4\n"
RIGHT = "k,v\na,10\nc,9\nc,8\n,7\n"


@pytest.mark.parametrize("kind", ["", "--left", "--full", "--semi", "--anti"])
def test_the_summary_counts_the_rows_without_a_match(faro, kind):
    _, notes = run_join(faro, LEFT, RIGHT, f"--on k {kind} --split-size 9 --reducers 2")
    assert "2 left rows and 3 right rows found no partner" in notes
    assert "warning" not in notes


def test_the_summary_of_an_as_of_join_counts_the_right_rows_never_taken(faro):
    right = "k,t\na,1\na,2\na,2\na,9\na,\nb,1\n"
    _, notes = run_join(faro, "k,t\na,0\na,3\na,4\n", right, "--on k --asof t:int")
    assert "1 left row and 5 right rows found no partner" in notes


def test_keys_that_cannot_match_get_advice(faro):
    _, notes = run_join(faro, "k\n1\n", "k\nu1\n", "--on k")
    assert "no row found a partner" in notes
    assert "look like numbers on the left only" in notes

    sides = "id\n7\n", '{"uid":7}\n'
    output, notes = run_join(faro, *sides, "--on id=uid", ("l.csv", "r.jsonl"))
    assert output == "id\n"
    assert "use --on id=uid:number" in notes
    output, notes = run_join(faro, *sides, "--on id=uid:number", ("l.csv", "r.jsonl"))
    assert output == "id\n7\n"
    assert "numbers" not in notes


@pytest.mark.parametrize(
    ("options", "result"),
    [
        ("--left --where v_right:int>10", "k,v,v_right a,1, a,2, b,3, ,4,"),
        ("--full --where k=c", "k,v,v_right c,,9 c,,8"),
        ("--anti --where v_right=9", "k,v a,1 a,2 b,3 ,4"),
        ("--where v:int>1 --columns v_right,k", "v_right,k 10,a"),
        ("--type v:int --where v=1 --output-format jsonl", '{"k":"a","v":1,"v_right":10}'),
    ],
)
def test_options_use_the_names_of_the_result(faro, options, result):
    output, _ = run_join(faro, LEFT, RIGHT, f"--on k {options}")
    assert sorted(output.split()) == sorted(result.split())


def test_a_name_stays_distinct_from_every_other(faro):
    output, _ = run_join(faro, "k,v,v_right\na,1,2\n", "v,k\n3,a\n", "--on k")
    assert output == "k,v,v_right,v_right_right\na,1,2,3\n"


def test_with_columns_the_files_of_a_side_may_differ(faro):
    faro.write("l/a.csv", "k,v,x\na,1,\n")
    faro.write("l/b.csv", "v,k\n2,a\n")
    faro.write("r.csv", "k,w\na,3\n")
    done = faro.run("join", "l", "r.csv", "--on", "k", "--columns", "v,w")
    assert done.stdout == b"v,w\n1,3\n2,3\n"
    assert "l/b.csv" in faro.run_failing("join", "l", "r.csv", "--on", "k", "--columns", "x,w")
    assert "differs" in faro.run_failing("join", "l", "r.csv", "--on", "k")


@pytest.mark.parametrize("header", ["k,v,v", "k,v,", "k,v,1"])
def test_columns_that_no_name_finds_are_taken_by_index(faro, header):
    faro.write("l/a.csv", f"{header}\na,1,2\n")
    faro.write("r.csv", "k,w\na,3\n")
    command = "join", "l", "r.csv", "--on", "k", "--columns", "3,w"
    assert faro.run(*command).stdout.endswith(b",w\n2,3\n")
    faro.write("l/b.csv", "v,k,x\n4,a,5\n")
    assert "differs" in faro.run_failing(*command)


@pytest.mark.parametrize(("name", "text"), [("a.csv", "x,v\n0,1\n"), ("a.jsonl", '{"x":0,"v":1}')])
def test_columns_of_directories_are_joined_and_chosen(faro, name, text):
    faro.write(f"l/k=a/day=mon/{name}", text)
    faro.write("r.csv", "k,w\na,3\n")
    command = "join", "l", "r.csv", "--on", "k", "--output-format", "csv"
    assert faro.run(*command).stdout == b"x,v,k,day,w\n0,1,a,mon,3\n"
    assert faro.run(*command, "--columns", "day,w,v").stdout == b"day,w,v\nmon,3,1\n"


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_options_reach_inside_nested_values(faro, form):
    left = '{"k":1,"who":{"name":"al","age":30}}\n{"k":2,"who":{"name":"bo","age":9}}\n'
    right = '{"id":{"n":1},"who":{"name":"cy"}}\n{"id":{"n":2},"who":{"name":"di"}}\n'
    faro.write("l.jsonl", left)
    faro.write("r.jsonl", right)
    if form == "parquet":
        copy = "; ".join(f"COPY (FROM '{side}.jsonl') TO '{side}.parquet'" for side in "lr")
        oracles.run_code(faro, "import duckdb, sys; duckdb.sql(sys.argv[1])", copy)
    command = "join", f"l.{form}", f"r.{form}", "--on", "k=id.n", "--where", "who.age>10"
    faro.run(*command, "--columns", "who.name,who_right.name", "--output", f"out.{form}")
    written = faro.run("sort", f"out.{form}", "--key", "who.name", "--output-format", "csv")
    assert written.stdout == b"who.name,who_right.name\nal,cy\n"
    assert "who.nope" in faro.run_failing(*command, "--columns", "who.nope")


def test_a_log_is_joined_with_another_format(faro):
    log = '192.0.2.1 - - [01/Mar/2024:00:00:05 +0100] "GET / HTTP/1.1" 200 8\n'
    hosts = "ip,name\n192.0.2.1,al\n"
    options = "--columns name,time --on host=ip --left-format access-log"
    output, _ = run_join(faro, log, hosts, options, ("l.log", "r.csv"))
    assert output == "name,time\nal,2024-03-01T00:00:05+01:00\n"
    options = "--columns name,status --on ip=host --right-format access-log"
    assert run_join(faro, hosts, log, options, ("l.csv", "r.log"))[0] == "name,status\nal,200\n"


@pytest.mark.parametrize("empty", ["k,w\n", ""])
def test_a_side_without_rows(faro, empty):
    output, _ = run_join(faro, "k,v\na,1\n", empty, "--on k --left")
    assert output == ("k,v,w\na,1,\n" if empty else "k,v\na,1\n")
    output, _ = run_join(faro, empty, "k,v\na,1\n", "--on k --full")
    assert output == ("k,w,v\na,,1\n" if empty else "k,v\na,1\n")


@pytest.mark.parametrize("name", ["r.csv", "r.jsonl"])
def test_an_empty_file_has_the_columns_that_options_name(faro, name):
    faro.write("l.csv", "k,v\na,1\n")
    faro.write(name, "")
    options = "--on", "k", "--left", "--columns", "k,day", "--where", "n:int>1"
    assert faro.run("join", "l.csv", name, *options).stdout == b"k,day\na,\n"


def test_a_side_of_invalid_lines_is_named_instead_of_a_missing_column(faro):
    faro.write("l.csv", "k,v\na,1\n")
    faro.write("r.jsonl", '{\n"k": "a", "n": 1\n}\n')
    assert "r.jsonl:1:" in faro.run_failing(
        "join", "l.csv", "r.jsonl", "--on", "k", "--type", "n:int"
    )


def test_bad_records_of_both_sides_are_rejected(faro):
    left, right = "k,v\n1,a\nx,b\n", "k,w\ny,c\n1,d\n"
    output, notes = run_join(faro, left, right, "--on k:int --full --rejects bad")
    assert output == "k,v,w\n1,a,d\n"
    assert (faro / "bad").read_text() == "x,b\ny,c\n"
    assert "set aside 2 records" in notes
    assert "0 left rows and 0 right rows" in notes
    faro.write("l.csv", "k,v\n1,a\n")
    assert "r.csv:2" in faro.run_failing("join", "l.csv", "r.csv", "--on", "k:int")


@pytest.mark.parametrize(
    ("options", "status", "expected_text"),
    [
        ("", 2, "--on"),
        ("--on k --left --anti", 2, "give one of"),
        ("--on k --asof v:int --full", 2, "excludes --asof"),
        ("--on k --tolerance 5", 2, "needs --asof"),
        ("--on k:int=k:time", 2, "different types"),
        ("--asof v:int --asof k:text", 2, "one column"),
        ("--asof v:int --parts 2 --output out", 2, "--parts: needs --on"),
        ("--on k --right-format xml", 2, "access-log"),
        ("--on k=nope", 1, "r.csv"),
        ("--on k --asof v", 1, "v:number"),
        ("--on k --asof v:int --tolerance 5s", 1, "is a time, but"),
        ("--on k --columns nope", 1, '"v_right"'),
        ("--on k --semi --columns v_right --type v:int", 1, "only the left's"),
    ],
)
def test_usage_errors_are_reported(faro, options, status, expected_text):
    faro.write("l.csv", LEFT)
    faro.write("r.csv", RIGHT)
    assert expected_text in faro.run_failing(
        "join", "l.csv", "r.csv", *options.split(), status=status
    )


def test_right_rows_beyond_memory_keep_their_order_for_each_key(faro):
    right = [(key, n) for n in range(3000) for key in "abc"[: 1 + n % 3]]
    text = "k,n\n" + "".join(f"{key},{n}\n" for key, n in right)
    output, _ = run_join(
        faro, "k,v\na,1\nc,2\na,3\n", text, "--on k --full --memory 16K --reducers 1"
    )
    left = [("a", 1), ("a", 3), ("b", ""), ("c", 2)]
    assert output.split()[1:] == [f"{k},{v},{n}" for k, v in left for key, n in right if key == k]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer takes memory of its own")
@pytest.mark.parametrize(
    ("left", "options"),
    [("many", "--semi"), ("many", "--asof t:int"), ("two", "")],
    ids=["semi", "as-of", "inner"],
)
def test_one_large_key_stays_within_the_budget(faro, left, options):
    count = 300_000
    faro.write("many", "k,t,v\n" + "".join(f"a,{n},{n:0200}\n" for n in range(count)))
    faro.write("two", "k\na\na\n")
    options = f"--on k {options} --memory 16M --workers 2 --output out --report report.json"
    assert measure_peak_rss_mib(faro, "join", left, "many", *options.split()) <= 16 + 32
    with (faro / "out").open("rb") as output:
        assert sum(1 for _ in output) - 1 == (2 * count if left == "two" else count)
    counters = json.loads((faro / "report.json").read_text())["counters"]
    assert counters["left_rows_matched"] == (2 if left == "two" else count)


def test_parts_contain_whole_keys_in_order(faro):
    table = "k,v\n" + "".join(f"{n % 50:02},{n}\n" for n in range(200))
    run_join(faro, table, table, "--on k --parts 3 --output out")
    parts = [part.read_text().splitlines() for part in sorted((faro / "out").glob("part-*"))]
    assert [part[0] for part in parts] == ["k,v,v_right"] * 3
    whole, _ = run_join(faro, table, table, "--on k")
    assert [row for part in parts for row in part[1:]] == whole.split()[1:]


def test_without_a_header_positions_count_in_a_side_or_in_the_result(faro):
    sides = "a,1\n", "x,y,a\n"
    assert run_join(faro, *sides, "--no-header --on 1=3")[0] == "a,1,x,y\n"
    assert run_join(faro, *sides, "--no-header --on 1=3 --columns 4,2")[0] == "y,1\n"


def test_on_a_cluster(faro, cluster):
    cluster.start()
    output, _ = run_join(faro, LEFT, RIGHT, "--on k --split-size 9")
    assert output == "k,v,v_right\na,1,10\na,2,10\n"
