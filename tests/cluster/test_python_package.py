"""The package in python/, called from scripts as its users call it."""

import csv
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import textwrap
from itertools import accumulate, groupby
from operator import itemgetter
from random import Random

import pytest

from tests.harness import oracles
from tests.harness.sandbox import FARO, ROOT, TIME_LIMIT, wait_until

PRELUDE = "import contextlib, io, json, os, sys, faro; from pathlib import Path\n"
SPEND = """
def spend(user, rows):
    total = 0
    for row in rows:
        total += row["amount"]
        yield {"user": user, "ts": row["ts"], "spent": total}
"""
BY_USER = 'by="user", order="ts:int", types={"amount": int}, output="out.csv"'


class Python:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.interpreter = sys.executable
        sandbox.env |= {"FARO": str(FARO), "PYTHONPATH": str(ROOT / "python")}
        sandbox.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def start(self, *snippets, **options):
        self.sandbox.write("script.py", PRELUDE + "".join(map(textwrap.dedent, snippets)))
        return self.sandbox.spawn(self.interpreter, "script.py", **options)

    def run(self, *snippets):
        return self.sandbox.wait_for_exit(self.start(*snippets))

    def run_json(self, *snippets):
        return json.loads(self.run(*snippets).stdout)

    def run_failing(self, *snippets):
        """Returns the exception that ends the script, as Python prints it."""
        errors = self.sandbox.wait_for_exit(self.start(*snippets), status=1).stderr
        assert not (self.sandbox / "out.csv").exists()
        return errors[
            re.search(r"^(faro\.\w+|TypeError): (?!.*\n\nThe above)", errors, re.M).start() :
        ]


@pytest.fixture
def python(faro):
    return Python(faro)


@pytest.fixture
def clicks(faro):
    """Random rows of user, ts and amount, which are also in clicks.csv."""
    random = Random(1)
    rows = [
        (f"u{random.randrange(20)}", ts, random.randrange(100))
        for ts in random.sample(range(10_000), 300)
    ]
    faro.write("clicks.csv", "user,ts,amount\n" + "".join(f"{u},{t},{a}\n" for u, t, a in rows))
    return rows


def read_rows(path):
    with path.open(newline="") as file:
        rows = list(csv.reader(file))
    return [tuple(int(field) if field.isdigit() else field for field in row) for row in rows]


def group_by_user(clicks):
    return [(user, list(rows)) for user, rows in groupby(sorted(clicks), itemgetter(0))]


def compute_spending(clicks, factor=1):
    expected = [("user", "ts", "spent")]
    for user, rows in group_by_user(clicks):
        totals = accumulate(amount * factor for _, _, amount in rows)
        expected += [(user, row[1], total) for row, total in zip(rows, totals, strict=True)]
    return expected


def read_until(descriptor, expected):
    seen = b""
    while expected not in seen:
        assert select.select([descriptor], [], [], TIME_LIMIT)[0], seen
        chunk = os.read(descriptor, 4096)
        assert chunk, seen
        seen += chunk
    return seen


def test_sort_and_its_statistics(faro, python, clicks):
    faro.write("more.csv", "user,ts,amount\nu0,never,1\n")
    result = python.run_json("""
        result = faro.sort([Path("clicks.csv"), "more.csv"], key=["user", "ts:int:desc"], top=2,
                           output=Path("out.csv"), rejects="bad.txt", memory="64M", workers=None)
        print(json.dumps(vars(result)))
    """)
    expected = [row for _, rows in group_by_user(clicks) for row in rows[:-3:-1]]
    assert read_rows(faro / "out.csv") == [("user", "ts", "amount"), *expected]
    assert os.path.samefile(faro / result["output"], faro / "out.csv")
    assert (result["input_files"], result["input_records"]) == (2, len(clicks))
    assert (result["output_records"], result["rejected_records"]) == (len(expected), 1)
    assert result["output_bytes"] == (faro / "out.csv").stat().st_size
    assert any("set aside 1 record" in note for note in result["notes"])
    assert result["report"]["state"] == "succeeded"


def test_group_has_its_columns_in_the_order_written(faro, python, clicks):
    python.run("""
        faro.group(Path().glob("*.csv"), by="user", max="ts", count=True, sum=["amount", 2],
                   types={"ts": int}, output="out.csv")
    """)
    assert read_rows(faro / "out.csv") == [("user", "max_ts", "count", "sum_amount", "sum_ts")] + [
        (user, rows[-1][1], len(rows), sum(row[2] for row in rows), sum(row[1] for row in rows))
        for user, rows in group_by_user(clicks)
    ]


def test_an_interval_may_be_a_timedelta(faro, python):
    faro.write("in.csv", "at\n1.3.2024 9:00\n1.3.2024 9:30\n1.3.2024 10:01\n")
    done = python.run("""
        from datetime import datetime, timedelta
        faro.group("in.csv", order="at", session=timedelta(minutes=30), count=True,
                   types={"at": datetime}, time_format_of={"at": "%d.%m.%Y %H:%M"},
                   task_timeout=timedelta(hours=1))
    """)
    assert done.stdout == b"session,count\n1,2\n2,1\n"


def test_join(faro, python, clicks):
    faro.write("a=b.csv", "name,city\nu1,Oslo\n")
    faro.write("[c,d].csv", "name,city\nu2,Lima\n")
    python.run("""
        faro.join("clicks.csv", ["a=b.csv", "[c,d].csv"], on="user=name", how="left",
                  columns=["user", "ts", "city"], output="out.csv")
    """)
    cities = {"u1": "Oslo", "u2": "Lima"}
    assert read_rows(faro / "out.csv") == [("user", "ts", "city")] + [
        (user, ts, cities.get(user, "")) for user, ts, _ in sorted(clicks, key=itemgetter(0))
    ]


def test_text_stays_text(faro, python):
    for name in "--help", "-":
        faro.write(name, "--quiet,$(n) 'x'\n--,2\n-a,--\n")
    python.run("""
        faro.sort(["--help", Path("-")], key=["--quiet:desc", "$(n) 'x':int"], null=["", "--"],
                  thousands="", output="--overwrite")
    """)
    assert (faro / "--overwrite").read_text() == "--quiet,$(n) 'x'\n-a,--\n-a,--\n--,2\n--,2\n"


def test_a_notebook_gets_the_result_and_the_notes_but_an_error_only_once(faro, python):
    text = "é" * 100_000
    faro.write("in.csv", f"k\n{text}\na\na\n")
    done = python.run("""
        with contextlib.redirect_stdout(io.StringIO()) as out:
            with contextlib.redirect_stderr(io.StringIO()) as errors:
                faro.sort("in.csv", key="k", unique=True, quiet=True)
                for keywords in {"key": "k:int"}, {"key": "k", "top": 0}:
                    with contextlib.suppress(faro.Error):
                        faro.sort("in.csv", quiet=True, **keywords)
        print(json.dumps([out.getvalue(), errors.getvalue()]))
    """)
    out, errors = json.loads(done.stdout)
    assert out == f"k\na\n{text}\n"
    assert errors == "note: dropped 1 record; --unique keeps one for each k\n"
    assert not done.stderr


@pytest.mark.parametrize(
    ("call", "expected_text", "kind"),
    [
        ('"absent.csv", key="user"', "absent.csv --key user", "Error"),
        ('"clicks.csv", key="usr"', "clicks.csv --key usr", "Error"),
        ('"clicks.csv", key="user:int"', "clicks.csv --key user:int", "Error"),
        ('"clicks.csv", key="ts", check=True', "clicks.csv --key ts --check", "Error"),
        (
            '"clicks.csv", key="ts", memory="lots"',
            "clicks.csv --key ts --memory lots",
            "UsageError",
        ),
    ],
)
def test_an_error_has_the_message_of_the_command(faro, python, clicks, call, expected_text, kind):
    message = faro.run_failing(
        "sort", *expected_text.split(), "--quiet", status=1 if kind == "Error" else 2
    )
    assert (
        python.run_failing(f"faro.sort({call})") == f"faro.{kind}: {message.removeprefix('faro: ')}"
    )


@pytest.mark.parametrize(
    ("call", "expected_error"),
    [
        ('sort([], key="a")', "UsageError: inputs is empty"),
        ('sort(open("script.py"), key="a")', "TypeError: inputs cannot take .* TextIOWrapper"),
        ('sort("in", key={"a", "b"})', "TypeError: key cannot take .* set"),
        ('sort("in", key="a", ouput="b")', "TypeError: .*'ouput'; did you mean 'output'"),
        ('sort("in", key="a", overwrite="no")', "UsageError: overwrite is one of True, False"),
        ('sort("in", key="a", types="a:int")', "TypeError: types takes a dict"),
        ('sort("in", key="a", types={"a": list})', "UsageError: types: <class 'list'>"),
        ('sort("in", key="a", columns=["a,b"])', "UsageError: columns: 'a,b' has a comma"),
        ('sort("in", key="a", program="./absent")', "Error: program names ./absent"),
        ('sort("in", key="a", program="false")', "Error: faro sort failed with status 1"),
        ('sort(["x" * 200] * 50_000, key="a")', "UsageError: .* name a directory or a glob"),
        ('join("a", "b", on="a", how="outer")', "UsageError: how is one of 'inner', .*'full'"),
        ('apply(len, by="a")', "TypeError: .* a function and inputs"),
        ('apply(len, "in", exec="cat", by="a")', "TypeError: .* a function and inputs"),
        ('apply(len, "in", by="a", params={"a=b": 1})', "UsageError: params: 'a=b'"),
        ('apply(len, "in", by="a", params={"n": 1})', "UsageError: params: len.* argument 'n'"),
        ('apply(dict, "in", by="a", params={"n": (x for x in "")})', "Error: .* cannot be sent"),
    ],
)
def test_a_usage_error_is_reported(python, call, expected_error):
    assert re.match(rf"(faro\.)?{expected_error}", python.run_failing(f"faro.{call}"))


def test_the_command_is_found_on_the_path(faro, python, clicks):
    call = 'faro.group("clicks.csv", count=True)'
    del faro.env["FARO"]
    faro.env["PATH"] = str(faro.directory)
    assert "the faro command is not on PATH" in python.run_failing(call)
    faro.env["PATH"] = str(FARO.parent)
    assert python.run(call).stdout == b"count\n300\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_progress_shows_and_ctrl_c_cancels(faro, python, cluster, clicks, send):
    """A terminal interrupts the whole group of processes, and an editor may interrupt one."""
    cluster.start(workers=1)
    blocked = faro.add_hook("map-start")
    script = python.start(
        """
        sys.stderr = sys.stdout
        try:
            faro.sort("clicks.csv", key="user", output="out.csv")
        except KeyboardInterrupt:
            sys.exit(7)
        """,
        start_new_session=True,
    )
    blocked.next()
    read_until(script.stdout.fileno(), b"map 0%")
    send(script.pid, signal.SIGINT)
    assert b"the job is cancelled" in faro.wait_for_exit(script, status=7).stdout
    assert [job["state"] for job in cluster.run_json("jobs")] == ["cancelled"]
    assert not (faro / "out.csv").exists()


def test_a_terminal_gets_bars_and_a_local_job_leaves_nothing(faro, python, clicks):
    faro.env["TERM"] = "xterm"
    blocked = faro.add_hook("map-start")
    master, slave = os.openpty()
    script = python.start('faro.sort("clicks.csv", key="user", output="out.csv")', stderr=slave)
    blocked.next()
    read_until(master, b"map    [          ]   0%")
    script.send_signal(signal.SIGINT)
    read_until(master, b"faro: interrupted")
    blocked.close()
    faro.wait_for_exit(script, status=-signal.SIGINT)
    assert not faro.find_leaks()
    os.close(master)
    os.close(slave)


def test_the_job_ends_with_a_python_that_is_killed(faro, python, cluster, clicks):
    cluster.start(workers=1)
    blocked = faro.add_hook("map-start")
    script = python.start('faro.sort("clicks.csv", key="user", output="out.csv")')
    blocked.next()
    script.kill()
    wait_until(lambda: cluster.run_json("jobs")[0]["state"] == "cancelled")
    wait_until(lambda: not faro.list_processes("--key=user"))
    (directory,) = faro.scratch.glob("faro-report-*")
    shutil.rmtree(directory)


@pytest.mark.parametrize("command", ["sort", "group", "join", "apply"])
def test_the_keywords_are_the_options_of_the_command(faro, python, command):
    """Tries each keyword with values of every shape, on a program that notes its arguments."""
    faro.write("note", '#!/bin/sh\nprintf "%s\\n" "$@" >>words\n').chmod(0o755)
    python.run(f"""
        import inspect
        function = faro.{command}
        parameters = inspect.signature(function).parameters
        shared = faro.GroupOptions if function is faro.group else faro.Options
        own = [name for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY]
        required = {{name: "x" for name in own if parameters[name].default is inspect._empty}}
        for name in {{*own, *shared.__annotations__}} - {{"program"}}:
            inputs = ["x"] * (2 if function in (faro.join, faro.apply) and name != "exec" else 1)
            hows = ["left", "full", "semi", "anti"] if name == "how" else ["x"]
            for value in True, False, {{"x": "y"}}, *hows:
                with contextlib.suppress(TypeError, faro.Error):
                    function(*inputs, program="./note", **required | {{name: value}})
    """)
    sent = set(re.findall(r"^--[\w-]+", (faro / "words").read_text(), re.M))
    listed = re.findall(r"^  (?:-h,)?(--[\w-]+)", faro.run(command, "--help").stdout.decode(), re.M)
    # Only a join has inputs with names.
    assert sent == set(listed) - {"--help"} - (set() if command == "join" else {"--input"})


def test_a_function_of_the_script_runs_in_the_same_python(faro, python, clicks):
    faro.write("bin/python3", "#!/bin/sh\nexit 1\n").chmod(0o755)
    faro.env["PATH"] = f"{faro / 'bin'}:{faro.env['PATH']}"
    call = f'print(faro.apply(spend, "clicks.csv", {BY_USER}).output_records)'
    assert python.run_json(SPEND, call) == len(clicks)
    assert read_rows(faro / "out.csv") == compute_spending(clicks)


def test_a_closure_with_params_and_a_file(faro, python, clicks):
    faro.write("data/factor.txt", "2")
    python.run(
        SPEND,
        f"""
        from dataclasses import asdict, dataclass

        @dataclass
        class Rate:
            factor: int

        def scaled_by(factor):
            def scaled(user, rows, rates):
                product = factor * asdict(rates[0])["factor"]
                product *= int(Path("factor.txt").read_text())
                return [row | {{"spent": row["spent"] * product}} for row in spend(user, rows)]
            return scaled

        faro.apply(scaled_by(5), "clicks.csv", {BY_USER}, params={{"rates": [Rate(3)]}},
                   files=Path("data/factor.txt"))
        """,
    )
    assert read_rows(faro / "out.csv") == compute_spending(clicks, factor=30)


def test_own_modules_reach_a_cluster(faro, python, cluster, clicks):
    """They are gone from the disk, and one imports the package that imports it."""
    faro.env["PATH"] = f"{os.path.dirname(sys.executable)}:{faro.env['PATH']}"
    cluster.start()
    faro.write("lib/shop/__init__.py", "from shop import money\nFACTOR = 2\n")
    faro.write("lib/shop/money.py", "import shop\ndef scale(x): return x * shop.FACTOR\n")
    faro.write("lib/tools/spending.py", SPEND)
    faro.write("late.py", "FACTOR = 3\n")
    python.run(f"""
        import shutil
        sys.path.append("lib")
        import shop, tools.spending
        shutil.rmtree("lib")

        def scaled(user, rows):
            import late
            for row in tools.spending.spend(user, rows):
                yield row | {{"spent": shop.money.scale(row["spent"]) * late.FACTOR}}

        faro.apply(scaled, "clicks.csv", {BY_USER}, reducers=3, files=["late.py"])
    """)
    assert read_rows(faro / "out.csv") == compute_spending(clicks, factor=6)
    assert [job["state"] for job in cluster.run_json("jobs")] == ["succeeded"]


@pytest.mark.parametrize("factor", ['"2"', "2"])
def test_a_function_in_a_file(faro, python, clicks, factor):
    faro.write("code/helper.py", SPEND)
    faro.write(
        "code/job.py",
        textwrap.dedent(f"""
            from helper import spend
            def scaled(user, rows, factor):
                assert factor == {factor}
                return [row | {{"spent": row["spent"] * 2}} for row in spend(user, rows)]
        """),
    )
    python.run(
        f'faro.apply("code/job.py:scaled", "clicks.csv", {BY_USER}, params=dict(factor={factor}))'
    )
    assert read_rows(faro / "out.csv") == compute_spending(clicks, factor=2)


def test_exec(faro, python, clicks):
    python.run(f'faro.apply("clicks.csv", exec="cut -d, -f1,2", {BY_USER})')
    assert read_rows(faro / "out.csv") == [row[:2] for row in compute_spending(clicks)]


@pytest.mark.parametrize("parameters", ["frame", "user, frame"])
def test_pandas(faro, python, clicks, parameters):
    python.interpreter = oracles.get_python_path()
    python.run(f"""
        import pandas as pd
        def spend({parameters}, factors):
            spent = frame.amount.cumsum() * factors["all"]
            return pd.DataFrame({{"user": frame.user, "ts": frame.ts, "spent": spent}})
        faro.apply(spend, "clicks.csv", {BY_USER}, pandas=True,
                   params={{"factors": pd.Series({{"all": 2}})}})
    """)
    assert read_rows(faro / "out.csv") == compute_spending(clicks, factor=2)


def test_a_traceback_shows_the_line_of_a_cell(faro, python, clicks):
    """As in a notebook, the source is in no file."""
    error = python.run_failing(f"""
        import linecache
        cell = ["def broken(user, rows):\\n", "    return 1 / len(user[9:])\\n"]
        linecache.cache["/cells/7.py"] = (0, None, cell, "/cells/7.py")
        exec(compile("".join(cell), "/cells/7.py", "exec"))
        faro.apply(broken, "clicks.csv", {BY_USER})
    """)
    assert 'File "/cells/7.py", line 2, in broken\n    return 1 / len(user[9:])' in error
    assert "ZeroDivisionError" in error and "faro_function" not in error


def test_debug_stops_at_a_breakpoint(faro, python, clicks):
    script = python.start(
        """
        def stop(user, rows):
            breakpoint()
            return {"user": user}
        assert faro.apply(stop, "clicks.csv", by="user", where="user=u3", debug=True) is None
        """,
        stdin=subprocess.PIPE,
    )
    done = faro.wait_for_exit(script, stdin=b"p user * 2\ncontinue\n")
    assert '-> return {"user": user}' in done.stderr and "'u3u3'" in done.stderr
    assert done.stdout == b"user\nu3\n"


def test_another_version_of_python_is_rejected(faro, python, clicks):
    faro.write(
        "old/sitecustomize.py",
        textwrap.dedent("""
        import collections, sys
        sys.version_info = collections.namedtuple("V", "major minor micro")(3, 99, 0)
    """),
    )
    other = faro.write("python", f'#!/bin/sh\nPYTHONPATH={faro / "old"} exec {sys.executable} "$@"')
    other.chmod(0o755)
    error = python.run_failing(
        SPEND, f'faro.apply(spend, "clicks.csv", {BY_USER}, interpreter="{other}")'
    )
    assert re.search(rf"from Python 3\.{sys.version_info.minor}, but \S+ is Python 3\.99", error)
    assert "Traceback" not in error and "faro_function" not in error


def test_a_python_without_cloudpickle_says_so(faro, python, clicks):
    faro.wait_for_exit(faro.spawn(sys.executable, "-m", "venv", "--without-pip", "bare"))
    bare = faro / "bare/bin/python"
    error = python.run_failing(
        SPEND, f'faro.apply(spend, "clicks.csv", {BY_USER}, interpreter="{bare}")'
    )
    assert f"needs cloudpickle, which {bare} lacks; install it on every worker" in error

    python.interpreter = bare
    error = python.run_failing(SPEND, f'faro.apply(spend, "clicks.csv", {BY_USER})')
    assert f"sending a function needs cloudpickle, which {bare} lacks" in error
    faro.write("job.py", SPEND)
    python.run(f'faro.apply("job.py:spend", "clicks.csv", {BY_USER})')
    assert read_rows(faro / "out.csv") == compute_spending(clicks)


@pytest.mark.parametrize("source", ["./checkout/python", "git+{}#subdirectory=python"])
def test_pip_installs_it(faro, python, clicks, source):
    """With pip, setuptools and cloudpickle from Debian, the environment needs no index."""
    del faro.env["PYTHONPATH"]
    left_out = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
    shutil.copytree(ROOT / "python", faro / "checkout/python", ignore=left_out)
    script = f"""
        git -C checkout init
        git -C checkout add .
        git -C checkout -c user.name=test -c user.email=test@localhost commit -m test
        {sys.executable} -m venv --without-pip --system-site-packages env
        env/bin/python -m pip --isolated install --no-index --no-build-isolation --no-cache-dir \\
          --ignore-installed --no-deps '{source.format((faro / "checkout").as_uri())}'
        rm -rf checkout
    """
    faro.wait_for_exit(faro.spawn("bash", "-euc", script))
    python.interpreter = faro / "env/bin/python"
    done = python.run(
        SPEND,
        f"""
        import importlib.metadata
        assert Path(faro.__file__).is_relative_to(sys.prefix)
        assert Path(faro.__file__).with_name("py.typed").exists()
        faro.apply(spend, "clicks.csv", {BY_USER})
        print("faro", importlib.metadata.version("faro"))
        """,
    )
    assert read_rows(faro / "out.csv") == compute_spending(clicks)
    assert done.stdout == faro.run("--version").stdout
