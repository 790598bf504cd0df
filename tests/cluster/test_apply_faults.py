"""What `faro apply --python` says of a function that fails, and how it is debugged."""

import os
import pty

import pytest

from tests.harness.apply_jobs import (
    CLICKS,
    MULTI_TASK_OPTIONS,
    run_apply,
    run_failing_apply,
    write_function,
)
from tests.harness.sandbox import wait_until

IN_ORDER = CLICKS, "--by", "user", "--order", "ts:time"


def test_an_exception_names_file_group_and_row_and_is_tried_once(faro, cluster):
    faro.write("lib/check.py", "def check(row):\n    assert row['page'] != '/pay', 'no paying'\n")
    faro.write("lib/job.py", "import check\ndef f(user, rows):\n  for r in rows: check.check(r)\n")
    attempts = faro.add_hook("reduce_and_map-start", limit=0)
    cluster.start()
    job = cluster.submit("apply", *IN_ORDER, "--python", "lib/job.py:f", "--output", "out.csv")
    status = cluster.wait(job, status=1)
    first, *traceback = status["error"].splitlines()
    assert first == f'f raised an exception in the group user="al", after the row at {CLICKS}:3'
    assert [line for line in traceback if "File" in line] == [
        '  File "lib/job.py", line 3, in f',
        '  File "lib/check.py", line 2, in check',
    ]
    assert traceback[-1] == "AssertionError: no paying"
    assert len(attempts.passed) == 1


def test_the_cause_of_an_exception_has_only_the_frames_of_the_user(faro):
    code = """
        def f(user, rows):
            while True:
                yield next(rows)
    """
    message = run_failing_apply(faro, code, *IN_ORDER)
    assert "generator raised StopIteration" in message
    assert [line for line in message.splitlines() if "File" in line] == [
        '  File "job.py", line 3, in f'
    ]


def test_the_row_is_named_deep_in_a_long_group_of_several_files(faro):
    for name in "ab":
        faro.write(f"in/{name}.csv", "k,n\n" + "".join(f"x,{name}{n:05}\n" for n in range(20_000)))
    code = "def f(k, rows):\n  for row in rows: assert row['n'] != 'b12345'"
    assert "after the row at in/b.csv:12347\n" in run_failing_apply(faro, code, "in", "--by", "k")


@pytest.mark.parametrize(
    ("code", "options", "expected_text"),
    [
        ("def f(k, rows)\n  pass", (), ['"job.py", line 1', "SyntaxError"]),
        ("import nowhere", (), ["No module named 'nowhere'", "--interpreter"]),
        ("def g(k, rows): pass", (), ["no function f; it has g"]),
        ("def f(rows): pass", (), ["cannot be called as f(key, rows)"]),
        ("def f(k, rows): pass", ("--param", "n=1"), ["f(key, rows, n=...)"]),
        ("import os; os._exit(3)", (), ["exited with status 3"]),
        ("", ("--interpreter", "no-such-python"), ["no-such-python is not found"]),
    ],
)
def test_what_cannot_be_loaded_is_reported_once_before_the_input_is_read(
    faro, code, options, expected_text
):
    maps = faro.add_hook("map-start", limit=0)
    message = run_failing_apply(faro, code, *IN_ORDER, *MULTI_TASK_OPTIONS, *options)
    assert message.count("cannot load job.py") == 1
    assert all(fragment in message for fragment in expected_text), message
    assert not maps.passed


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("list(rows); list(rows)", "reads its rows twice"),
        ("any(rows); list(rows)", "reads its rows twice"),
        ("return 5", "returned 5; it must yield dicts"),
        ("yield 'bo', 1", "gave ('bo', 1) as a row"),
        ("yield {1: 2}", "str as their names"),
        ("yield {'a': 1}; yield {'a': 1, 'b': 2}", "has the column 'b'"),
        ("yield {'a': 1, 'b': 2}; yield {'a': 1, 'c': 2}", "lacks the column 'b'"),
        ("yield Counter('a'); yield Counter('b')", "lacks the column 'a'"),
        ("len(rows)", "has no len() (for a group that fits in memory, start with rows = list("),
        ("0.0 + next(rows)['amount']", "unless --type COLUMN:float"),
        ("next(rows)['Amount']", "KeyError: 'Amount' (the input spells that column 'amount')"),
        ("open('rates.txt')", "--file puts a file there"),
        ("breakpoint()", "a breakpoint needs --debug"),
        ("sys.exit(0)", "called sys.exit(0)"),
        ("os._exit(0)", "Python exited with status 0"),
        ("ctypes.string_at(0)", 'File "job.py", line 4 in g'),
        ("next(rows); time.sleep(600)", f"{CLICKS}:2\nIts stack, with the latest call first:\n  F"),
    ],
)
def test_an_error_a_crash_or_a_hang_names_the_group(faro, body, expected_text):
    code = (
        "import ctypes, os, sys, time; from collections import Counter\n"
        "def f(user, rows): return g(rows) if user == 'bo' else None\n"
        f"def g(rows):\n  {body}\n"
    )
    message = run_failing_apply(
        faro, code, *IN_ORDER, "--task-timeout", "3s" if "sleep" in body else "1m"
    )
    assert expected_text in message
    assert 'in the group user="bo"' in message


def test_progress_is_that_of_the_function(faro, cluster):
    faro.write("in.csv", "k\n" + "".join(f"{n:03}\n" for n in range(400)))
    gate = faro / "gate"
    os.mkfifo(gate)
    code = f"""
        def f(key, rows):
            if key in ("100", "300"):
                open("{gate}").close()
    """
    cluster.start()
    options = "--by=k", "--reducers=1", "--output=out.csv", *write_function(faro, code)
    job = cluster.submit("apply", "in.csv", *options)

    def get_progress_fraction():
        (stage,) = (each for each in cluster.get_status(job)["stages"] if each["name"] == "apply")
        return stage["bytes_done"] / max(stage["bytes_total"], 1)

    wait_until(lambda: 0.2 < get_progress_fraction() < 0.3, "a quarter")
    gate.write_text("")
    wait_until(lambda: 0.6 < get_progress_fraction() < 0.8, "three quarters")
    gate.write_text("")
    cluster.wait(job)


def test_a_slow_function_that_takes_rows_does_not_hang(faro):
    faro.write("in.csv", "k\n" + "x\n" * 40)
    code = """
        import time
        def f(k, rows):
            return {"n": sum(time.sleep(0.1) or 1 for _ in rows)}
    """
    assert run_apply(faro, code, "in.csv", "--by", "k", "--task-timeout", "3s") == "n\n40\n"


def test_a_slow_function_that_gives_rows_does_not_hang(faro):
    code = """
        import time
        def f(user, rows):
            for pause in [0] * 5000 + [0.1] * 40:
                time.sleep(pause)
                yield {"n": 1}
    """
    printed = run_apply(faro, code, *IN_ORDER, "--where", "user=al", "--task-timeout", "3s")
    assert printed == "n\n" + "1\n" * 5040


@pytest.mark.parametrize("options", [(), MULTI_TASK_OPTIONS])
@pytest.mark.parametrize(
    ("value", "expected_text"),
    [
        ("{'v': 1 if user == 'al' else 'x'}", 'column "v" has a number, "1", and also text, "x"'),
        ("{'v': 1} if user == 'al' else {'v': 1, 'w': 2}", "the column"),
        ("{'v': datetime.timedelta(1)}", "has a timedelta, which no table holds; give its total"),
    ],
)
def test_results_that_disagree_are_rejected(faro, value, expected_text, options):
    code = f"import datetime\ndef f(user, rows): return {value}"
    assert expected_text in run_failing_apply(faro, code, *IN_ORDER, *options)


@pytest.mark.parametrize(
    ("type", "expected_text"),
    [("v:int", 'column "v", which --type names'), ("w:int", 'a column "w"')],
)
def test_a_type_that_does_not_fit_is_rejected(faro, type, expected_text):
    assert expected_text in run_failing_apply(
        faro, "def f(k, rows): return {'v': 'x'}", *IN_ORDER, "--type", type
    )


@pytest.mark.parametrize("size", [3, 20_000])
@pytest.mark.parametrize("bad", ["a", "b", "c"])
def test_rejects_get_a_failed_group_whole_and_the_result_none_of_it(faro, size, bad):
    groups = {key: "".join(f"{key},{n}\n" for n in range(size)) for key in "abc"}
    faro.write("in.csv", "k,n\n" + "".join(groups.values()))
    code = f"""
        def f(key, rows):
            for row in rows:
                yield row
                assert (key, row["n"]) != ("{bad}", {size * 2 // 3})
    """
    arguments = "in.csv", "--by", "k", "--order", "n:int", *write_function(faro, code)
    done = faro.run("apply", *arguments, "--reducers", 1, "--rejects", "bad.csv")
    assert (faro / "bad.csv").read_text() == groups.pop(bad)
    assert done.stdout.decode() == "k,n\n" + "".join(groups.values())
    assert "set aside 1 group whose function raised an exception; the first is " in done.stderr
    assert f'k="{bad}", after the row at in.csv:' in done.stderr
    assert "--max-rejects" in faro.run_failing(
        "apply", *arguments, "--rejects=more", "--max-rejects=2"
    )


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ("--python job.py:f", "--by"),
        ("--by user", "one of --python"),
        ("--by user --python job.py", "not FILE:FUNCTION"),
        ("--by user --exec cat --pandas", "need --python"),
        ("--by user --python job.py:f --param x", "not NAME=VALUE"),
    ],
)
def test_invalid_options(faro, arguments, expected_text):
    assert expected_text in faro.run_failing("apply", CLICKS, *arguments.split(), status=2)


def test_debug_stops_at_a_breakpoint(faro):
    faro.write("data/word", "found")
    code = """
        def f(user, rows):
            breakpoint()
            return {"user": user, "word": open("word").read()}
    """
    options = "--debug", "--where", "user=cy", "--file", "data/word", *write_function(faro, code)
    done = faro.run("apply", *IN_ORDER, *options, stdin=b"p user * 2\ncontinue\n")
    assert done.stdout == b"user,word\ncy,found\n"
    assert f"{faro / 'job.py'}(3)f()" in done.stderr
    assert "'cycy'" in done.stderr


def test_debug_on_a_terminal_stops_at_an_exception(faro):
    function = write_function(faro, "def f(user, rows):\n  n = len(list(rows))\n  1 / 0")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"p n * 111\nquit\n")
    done = faro.wait_for_exit(
        faro.start("apply", *IN_ORDER, "--debug", *function, stdin=terminal), 1
    )
    os.close(keyboard)
    os.close(terminal)
    assert "444" in done.stderr
    assert 'f raised an exception in the group user="al"' in done.stderr
