"""`faro apply --python`: what the function gets, and what becomes of what it gives."""

import csv
import io
import itertools
import json
import random
import subprocess

import pytest

from tests.harness import oracles
from tests.harness.apply_jobs import CLICKS, MULTI_TASK_OPTIONS, run_apply, write_function

RUNNING_TOTAL = """
def f(user, rows):
    total = 0
    for row in rows:
        total += row["amount"]
        yield {"user": user, "at": row["at"], "total": total}
"""
BY_USER = "--by", "user", "--order", "at:int", "--type", "amount:int"


def write_random_events(faro, count, users, seed=1):
    """Writes events.csv, in which one user has half the rows. Returns their running totals."""
    chance = random.Random(seed)
    events = [
        (f"u{chance.randrange(users) * chance.randrange(2)}", chance.randrange(99), number)
        for number in range(count)
    ]
    faro.write("events.csv", "user,at,amount\n" + "".join(f"{u},{t},{a}\n" for u, t, a in events))
    lines = ["user,at,total\n"]
    for user, rows in itertools.groupby(sorted(events), key=lambda event: event[0]):
        total = 0
        for _, at, amount in rows:
            total += amount
            lines.append(f"{user},{at},{total}\n")
    return "".join(lines)


@pytest.mark.parametrize(
    "options", [(), ("--workers", 3, "--split-size", "50K", "--reducers", 5, "--memory", "256K")]
)
def test_groups_of_any_size_stream_in_order(faro, options):
    expected = write_random_events(faro, 40_000, 3000)
    assert run_apply(faro, RUNNING_TOTAL, "events.csv", *BY_USER, *options) == expected


def test_a_function_may_leave_a_long_group_unread(faro):
    totals = write_random_events(faro, 30_000, 50).splitlines(keepends=True)
    firsts = [next(rows) for _, rows in itertools.groupby(totals, lambda line: line.split(",")[0])]
    code = """
        def f(user, rows):
            first = next(rows)
            return {"user": user, "at": first["at"], "total": first["amount"]}
    """
    assert run_apply(faro, code, "events.csv", *BY_USER) == "".join(firsts)


@pytest.mark.parametrize("kill_point", ["reduce_and_map-start", "reduce-start"])
def test_three_workers_without_a_shared_disk_and_one_killed(
    faro, cluster, start_isolated_worker, kill_point
):
    expected = write_random_events(faro, 20_000, 500)
    faro.write("lib/helper.py", RUNNING_TOTAL)
    faro.write("lib/job.py", "from helper import f")
    hook = faro.add_hook(kill_point, limit=1)
    cluster.start(workers=0)
    for _ in range(3):
        start_isolated_worker()
    options = "--split-size", "40K", "--reducers", 4, "--python", "lib/job.py:f"
    running = faro.start("apply", "events.csv", *BY_USER, *options, "--output", "out.csv")
    cluster.destroy_worker(cluster.get_worker(hook.next().pid))
    faro.wait_for_exit(running)
    assert (faro / "out.csv").read_text() == expected


SHOW = """
def f(key, rows):
    for row in rows:
        yield {"seen": repr((key, row))}
"""


def get_seen_values(faro, *arguments):
    printed = run_apply(faro, SHOW, *arguments, "--output-format", "jsonl")
    return [json.loads(line)["seen"] for line in printed.splitlines()]


def test_typed_columns_of_csv(faro):
    faro.write(
        "in.csv",
        "k,i,f,n,b,t,text\n"
        "A,5000000000,1.5,$1.10,true,2024-03-01T10:00:00.123456789+01:00,é\n"
        "a,,,,,,\n",
    )
    types = [f"--type={type}" for type in ("i:int", "F:float", "n:number", "b:bool", "t:time")]
    assert get_seen_values(faro, "in.csv", "--by", "k:nocase", *types) == [
        "('A', {'k': 'A', 'i': 5000000000, 'f': 1.5, 'n': Decimal('1.10'), 'b': True, "
        "'t': datetime.datetime(2024, 3, 1, 9, 0, 0, 123456, tzinfo=datetime.timezone.utc), "
        "'text': 'é'})",
        "('A', {'k': 'a', 'i': None, 'f': None, 'n': None, 'b': None, 't': None, 'text': ''})",
    ]


def test_several_keys_are_a_tuple(faro):
    faro.write("in.csv", "k,t\n7,1969-12-31T23:00:00Z\n")
    assert get_seen_values(faro, "in.csv", "--by", "k:int", "--by", "t:day", "--columns", "k") == [
        "((7, datetime.date(1969, 12, 31)), {'k': 7})"
    ]


def test_values_of_json(faro):
    faro.write("in.jsonl", '{"k":1,"big":123456789012345678901,"x":1e2,"o":{"a":[1]}}\n{"k":2}\n')
    assert get_seen_values(faro, "in.jsonl", "--by", "k") == [
        "(1, {'k': 1, 'big': 123456789012345678901, 'x': 100.0, 'o': {'a': [1]}})",
        "(2, {'k': 2, 'big': None, 'x': None, 'o': None})",
    ]


def test_many_columns_and_bytes_that_are_not_utf8_come_back(faro):
    table = (
        b",".join(b"c%d" % i for i in range(300))
        + b"\n"
        + b"caf\xe9\xed," * 299
        + b"\xed\x9f\xbf\n"
    )
    faro.write("in.csv", table)
    function = write_function(faro, "def f(key, rows): return rows")
    assert faro.run("apply", "in.csv", "--by", "c0", *function).stdout == table


GIVES_ALL = """
    import datetime as dt, decimal, enum
    class Colour(str, enum.Enum):
        RED = "red"
    def f(key, rows):
        return {
            "none": None, "bool": True, "int": -2**40, "big": -10**30, "float": 0.1,
            "decimal": decimal.Decimal("1.50"), "enum": Colour.RED, "date": dt.date(2024, 3, 1),
            "zoned": dt.datetime(2024, 3, 1, 2, tzinfo=dt.timezone(dt.timedelta(hours=1))),
            "local": dt.datetime(2024, 3, 1, 2, 0, 0, 5),
            "nested": {"a": (1, None, float("nan"), dt.date(2024, 3, 1), "é")},
        }
"""


def test_values_that_a_function_gives(faro):
    faro.write("in.csv", "k\n1\n")
    assert json.loads(
        run_apply(faro, GIVES_ALL, "in.csv", "--by", "k", "--output-format", "jsonl")
    ) == {
        "none": None,
        "bool": True,
        "int": -(2**40),
        "big": -(10**30),
        "float": 0.1,
        "decimal": 1.5,
        "enum": "red",
        "date": "2024-03-01",
        "zoned": "2024-03-01T01:00:00Z",
        "local": "2024-03-01T02:00:00.000005",
        "nested": {"a": [1, None, None, "2024-03-01", "é"]},
    }


@pytest.mark.parametrize("options", [(), MULTI_TASK_OPTIONS])
def test_integers_widen_and_columns_keep_the_first_order(faro, options):
    code = """
        def f(user, rows):
            return {"a": 0.5, "user": user} if user == "cy" else {"user": user, "a": 1}
    """
    printed = run_apply(faro, code, CLICKS, "--by", "user", *options)
    assert printed == "user,a\nal,1.0\nbo,1.0\ncy,0.5\n"


def test_a_row_is_taken_as_it_is_when_yielded(faro):
    code = """
        def f(user, rows):
            state = {"n": 0, "pages": None}
            yield state
            state["pages"] = []
            for row in rows:
                state["n"] += 1
                state["pages"].append(row["page"])
                yield state
    """
    printed = run_apply(
        faro, code, CLICKS, "--by", "user", "--where", "user=bo", "--output-format=jsonl"
    )
    assert printed.splitlines() == [
        '{"n":0,"pages":null}',
        '{"n":1,"pages":["/cart"]}',
        '{"n":2,"pages":["/cart","/home"]}',
    ]


def test_what_a_generator_returns_follows_what_it_yields(faro):
    code = """
        def f(user, rows):
            if user == "al":
                yield {"v": "yielded"}
            return {"v": user}
    """
    assert run_apply(faro, code, CLICKS, "--by", "user") == "v\nyielded\nal\nbo\ncy\n"


def test_long_rows_may_follow_short_ones(faro):
    code = """
        def f(user, rows):
            for size in [1] * 10_000 + [20_000] * 2000:
                yield {"v": "x" * size}
    """
    printed = run_apply(faro, code, CLICKS, "--by=user", "--where=user=al", "--max-record=1M")
    assert [len(line) for line in printed.splitlines()[1:]] == [1] * 10_000 + [20_000] * 2000


def test_results_of_long_rows_do_not_accumulate(faro):
    faro.write("in.csv", "k,v\n" + "k,x\n" * 10_000 + f"k,{'x' * 70_000}\n" * 50)
    code = """
        import weakref
        class Text(str): pass
        def f(key, rows):
            given = []
            for row in rows:
                value = Text(len(row["v"]))
                if len(row["v"]) > 1:
                    given.append(weakref.ref(value))
                    assert sum(each() is not None for each in given) < 5
                yield {"v": value}
    """
    assert run_apply(faro, code, "in.csv", "--by", "k") == "v\n" + "1\n" * 10_000 + "70000\n" * 50


def test_another_thread_may_take_the_rows(faro):
    faro.write("in.csv", "k,n\n" + f"k,{'x' * 70_000}\n" * 200)
    code = """
        import sys
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-6)
        def f(key, rows):
            with ThreadPoolExecutor(1) as pool:
                count = pool.submit(lambda: sum(1 for _ in rows))
                for _ in range(200):
                    yield {"v": "x" * 70_000}
                yield {"v": str(count.result())}
    """
    assert run_apply(faro, code, "in.csv", "--by", "k").split() == [
        "v",
        *["x" * 70_000] * 200,
        "200",
    ]


@pytest.mark.parametrize("name", ["json.py", "signal.py"])
def test_the_file_may_be_named_like_a_standard_module(faro, name):
    faro.write(name, "import extra\ndef f(user, rows): return {'v': extra.V}")
    faro.write("far/extra.py", "V = 7")
    options = "--where=user=al", f"--python={name}:f", "--file=far/extra.py"
    assert faro.run("apply", CLICKS, "--by=user", *options).stdout == b"v\n7\n"


def test_type_overrides_a_column_of_the_result(faro):
    code = "def f(user, rows): return {'v': 7 if user == 'al' else user, 'n': '12'}"
    options = "--type", "v:text", "--type", "n:int", "--output-format", "jsonl"
    assert run_apply(faro, code, CLICKS, "--by", "user", *options).splitlines()[:2] == [
        '{"v":"7","n":12}',
        '{"v":"bo","n":12}',
    ]


def test_no_rows_give_an_empty_result(faro):
    assert (
        run_apply(faro, "def f(user, rows): pass", CLICKS, "--by", "user", *MULTI_TASK_OPTIONS)
        == ""
    )


def test_params_files_and_modules_are_shipped(faro, cluster):
    faro.write("data/rates.txt", "3")
    faro.write("lib/maths/__init__.py", "from .times import times")
    faro.write("lib/maths/times.py", "import one\ndef times(a, b): return a * b * one.ONE")
    faro.write("lib/one.py", "ONE = 1")
    faro.write("lib/unused.py", "")
    faro.write(
        "lib/job.py",
        "import os, maths as m\n"
        "def f(user, rows, scale, label='none'):\n"
        "    rate = int(open('rates.txt').read() + open('data/rates.txt').read())\n"
        "    return {label: m.times(rate, int(scale)), 'unused': os.path.exists('unused.py')}\n",
    )
    cluster.start()
    options = "--param", "scale=2", "--param", "label=a=$b", "--file", "data/rates.txt"
    done = faro.run(
        "apply", CLICKS, "--by=user", "--where=user=al", "--python=lib/job.py:f", *options
    )
    assert done.stdout == b"a=$b,unused\n66,false\n"


def test_the_python_on_path_or_another_is_used(faro):
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", faro / "env"], check=True)
    [packages] = (faro / "env").glob("lib/*/site-packages")
    (packages / "only_here.py").write_text("WORD = 'found'")
    code = "from only_here import WORD\ndef f(user, rows): return {'word': WORD}"
    arguments = CLICKS, "--by", "user", "--where", "user=al"

    assert run_apply(faro, code, *arguments, "--interpreter", "env/bin/python") == "word\nfound\n"
    faro.env["PATH"] = "/usr/bin:/bin"
    assert "'only_here'" in faro.run_failing("apply", *arguments, "--python", "job.py:f")
    faro.env["PATH"] = f"{faro / 'env/bin'}:/usr/bin:/bin"
    assert run_apply(faro, code, *arguments) == "word\nfound\n"


@pytest.mark.parametrize("parameters", ["frame", "key, frame"])
def test_pandas(faro, parameters):
    code = f"""
        def f({parameters}):
            frame["total"] = frame["amount"].cumsum()
            frame["before"] = frame["ts"].shift()
            frame["n"] = range(len(frame))
            return frame.set_index("user")[["total", "before", "n"]]
    """
    options = "--order", "ts:time", "--type", "amount:float", "--where", "user=bo"
    pandas = "--pandas", "--interpreter", oracles.get_python_path()
    assert list(
        csv.reader(io.StringIO(run_apply(faro, code, CLICKS, "--by=user", *options, *pandas)))
    ) == [
        ["user", "total", "before", "n"],
        ["bo", "25.0", "", "0"],
        ["bo", "25.1", "2024-03-01T10:05:00Z", "1"],
    ]


def test_pandas_gets_typed_columns_even_if_a_group_has_no_value(faro):
    faro.write("in.csv", "k,n,t\na,1.5,2024-03-01T09:00:00Z\nb,,\n")
    code = """
        def f(frame):
            frame = frame.assign(n=frame.n * 2, t=frame.t.dt.hour)
            return frame.groupby("k").agg({"n": ["max"], "t": ["count"]})
    """
    options = (
        "--type=n:float",
        "--type=t:time",
        "--pandas",
        "--interpreter",
        oracles.get_python_path(),
    )
    assert run_apply(faro, code, "in.csv", "--by=k", *options) == "k,n_max,t_count\na,3.0,1\nb,,0\n"


def test_pandas_does_not_round_long_integers_beside_a_null(faro):
    text = f"k,id\na,{2**53 + 1}\na,\n"
    faro.write("in.csv", text)
    options = "--type=id:int", "--pandas", "--interpreter", oracles.get_python_path()
    assert run_apply(faro, "def f(frame): return frame", "in.csv", "--by=k", *options) == text


def test_values_of_numpy(faro):
    code = """
        import numpy as np
        def f(user, rows):
            return {"i": np.int64(3), "f": np.float32(0.5), "b": np.bool_(1), "a": np.arange(2),
                    "t": np.datetime64("2024-03-01T00:00:00", "ns")}
    """
    options = "--where", "user=al", "--interpreter", oracles.get_python_path()
    printed = run_apply(faro, code, CLICKS, "--by", "user", *options)
    assert printed == 'i,f,b,a,t\n3,0.5,true,"[0,1]",2024-03-01T00:00:00\n'
