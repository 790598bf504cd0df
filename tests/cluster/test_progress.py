"""What a waiting client says: progress, the summary and its advice, and suggestions."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import termios
import time

import pytest

from tests.harness.sandbox import FAULTY, PROBE, TIME_LIMIT

SORT = "run", "secondary-sort", "in", "--output"


def read_until(descriptor, pattern):
    text = b""
    while not re.search(pattern, text):
        assert select.select([descriptor], [], [], TIME_LIMIT)[0], text
        more = os.read(descriptor, 65536)
        assert more, text
        text += more
    return text


@pytest.fixture
def terminal(faro):
    """The end that shows what was written, and the one to write to."""
    faro.env["TERM"] = "xterm"
    ends = pty.openpty()
    yield ends
    for end in ends:
        os.close(end)


def start_and_block_map(faro, pairs, *options, **streams):
    blocked = faro.add_hook("map-start", when=lambda blocked: blocked.detail == "3")
    shape = "--split-size", pairs.get_split_size(4), "--reducers", 1
    return blocked, faro.start(*SORT, "-", *shape, *options, **streams)


def test_terminal_shows_live_stages_and_stdout_only_results(faro, pairs, terminal):
    blocked, client = start_and_block_map(faro, pairs, stderr=terminal[1])
    live = (
        rb"map +\[#+ +\] +7\d%  3/4  [\d.]+ KiB of [\d.]+ KiB  [\d.]+ \w+/s  \d+ s left\r\nreduce"
    )
    read_until(terminal[0], live)
    blocked.close()
    assert faro.wait_for_exit(client).stdout == pairs.get_expected_parts()[0]
    assert re.search(rb"\033\[2A\033\[Jjob-\w+ succeeded", read_until(terminal[0], b"retries"))


def test_live_lines_fit_a_narrow_terminal(faro, pairs, terminal):
    fcntl.ioctl(terminal[1], termios.TIOCSWINSZ, struct.pack("4H", 24, 30, 0, 0))
    blocked, client = start_and_block_map(faro, pairs, stderr=terminal[1])
    lines = re.findall(rb"map +\[.*?(?=\r)", read_until(terminal[0], rb"3/4.*\r"))
    assert max(map(len, lines)) == 29
    blocked.close()
    faro.wait_for_exit(client)


def test_without_a_terminal_progress_is_plain_lines(faro, pairs):
    blocked, client = start_and_block_map(faro, pairs)
    terminal_output = read_until(client.stderr.fileno(), rb"\nmap 7\d%  3/4 .* left\n")
    blocked.close()
    assert not re.search("[\r\033]", terminal_output.decode() + faro.wait_for_exit(client).stderr)


def test_quiet_and_quick_sorts_keep_only_their_notes(faro, pairs):
    assert faro.run(*SORT, "out", "--quiet").stderr == ""
    faro.write("in.csv", "Title\nname,n\nb,1\na,2\n")
    sort = "sort", "in.csv", "--key", "name"
    note = "note: left out 1 row above the header\n"
    assert faro.run(*sort, "--quiet").stderr == note

    started = time.monotonic()
    messages = faro.run(*sort).stderr
    assert messages == note or time.monotonic() - started >= 1


def test_a_sort_that_takes_long_has_progress_and_a_summary(faro):
    faro.write("in.csv", "name,n\nb,1\na,2\n")
    blocked = faro.add_hook("map-start")
    client = faro.start("sort", "in.csv", "--key", "name")
    read_until(client.stderr.fileno(), b"map 0%")
    blocked.close()
    assert re.search(r"output +2 records, 15 B", faro.wait_for_exit(client).stderr)


def test_summary_and_report_agree_with_the_job(faro):
    faro.write("in", "a,1,x\nb,2,y\na,4,z\n")
    summary = faro.run("run", PROBE, "in", "--output", "out", "--report", "r.json").stderr
    size = sum(map(len, faro.read_parts()))
    lines = "input +3 records, 18 B", f"output +5 records, {size} B", "map +[\\d.]+ s, 1 task"
    for line in (*lines, "spills +1", "retries +0", "score_total +7"):
        assert re.search(f"^  {line}$", summary, re.MULTILINE), summary
    report = json.loads((faro / "r.json").read_text())
    assert (report["report_version"], report["state"], report["advice"]) == (1, "succeeded", [])
    assert (report["output_bytes"], report["counters"]["score_total"]) == (size, 7)
    assert [stage["name"] for stage in report["stages"]] == ["map", "reduce"]


def test_summary_counts_retries_and_a_local_run_shows_what_tasks_printed(faro, pairs):
    job = "run", FAULTY, "in", "--output", "out", "--in-reduce", "cry \033[31mred"
    messages = faro.run(*job, "--once", faro.root / "once").stderr
    assert re.search(r"retries +1 \(1 after a failure\)", messages)
    assert "\\x1b[31mred" in messages and "\033" not in messages


def test_report_records_failure_and_replaces_only_a_report(faro, cluster, sort_job):
    cluster.start(workers=1)
    job = sort_job.submit("--in-map", "throw", job=FAULTY)
    for _ in range(2):
        faro.run("wait", job, "--report", "r.json", status=1)
        assert "on purpose" in json.loads((faro / "r.json").read_text())["error"]
    assert "is not a report" in faro.run_failing(*SORT, "out", "--report", "in")
    assert "absent/r.json" in faro.run_failing(*SORT, "out", "--report", "absent/r.json")
    assert "must differ" in faro.run_failing(*SORT, "out", "--report", "out", status=2)
    assert "on purpose" in faro.run_failing("wait", job, "--report", "/dev/full")
    faro.run("run", "word-count", "absent", "--output", "out", "--report", "r.json", status=1)
    assert (faro / "r.json").read_text() == ""


def test_report_keeps_its_mode_and_survives_a_usage_error(faro):
    faro.write("in", "one two\n")
    report = faro.write("r.json", "")
    report.chmod(0o600)
    for input_name, status in ("in", 0), ("absent", 1), ("in", 0):
        faro.run("run", "word-count", input_name, "--output=-", "--report=r.json", status=status)
        assert report.stat().st_mode & 0o777 == 0o600
    faro.run_failing("run", "word-count", "in", "--output=-", "--report=r.json", "--typo", status=2)
    assert json.loads(report.read_text())["state"] == "succeeded"
    faro.run("apply", "in", "--by=1", "--python=absent.py:f", "--report=r.json", status=1)
    assert report.read_text() == ""


def test_earlier_report_may_be_the_input(faro):
    faro.write("in", "one two\n")
    faro.run("run", "word-count", "in", "--output", "-", "--report", "r.json")
    earlier = (faro / "r.json").read_text()
    faro.run_failing("run", "word-count", "./r.json", "--report", "r.json", status=2)
    assert (faro / "r.json").read_text() == earlier
    faro.run("run", "word-count", "./r.json", "--output", "-", "--report", "r.json")
    assert json.loads((faro / "r.json").read_text())["input_bytes"] == len(earlier)
    faro.run("run", "word-count", "r.json.old", "--output", "-", "--report", "r.json", status=1)
    assert (faro / "r.json").read_text() == ""


def get_advice(faro, *command):
    return re.findall("^advice: (.*)", faro.run(*command, "--output", "out").stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("job", "key"),
    [
        (["run", "secondary-sort", "in", "--reducers", 4], "-77"),
        (["streaming", "-input", "in", "-mapper", "cat", "-reducer", "cat"], "-77"),
    ],
)
def test_skewed_job_names_its_hot_key(faro, job, key):
    faro.write("in", "".join(f"{n if n % 4 == 0 else -77}\t{n}\n" for n in range(20_000)))
    [advice] = get_advice(faro, *job)
    assert f'hot key "{key}" has 75.0% of the records (15,000)' in advice


@pytest.mark.parametrize(
    ("step", "options", "expected"),
    [(1, [], []), (4, [], ["uneven"]), (1, ["--memory", "16K"], ["more --memory"])],
)
def test_only_an_even_job_with_enough_memory_gets_no_advice(faro, step, options, expected):
    faro.write("in", "".join(f"{n % 1000 * step} {n}\n" for n in range(40_000)))
    advice = get_advice(faro, "run", "secondary-sort", "in", "--reducers", 4, *options)
    assert len(advice) == len(expected) and all(map(str.__contains__, advice, expected)), advice


def test_every_command_has_an_example(faro):
    commands = re.findall(r"^  ([a-z]+)  ", faro.run("--help").stdout.decode(), re.MULTILINE)
    assert {"run", "sort", "worker", "new"} < set(commands)
    for command in commands:
        assert f"Example:\n  faro {command}" in faro.run(command, "--help").stdout.decode()


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        ("srot in", "did you mean sort?"),
        ("word-count in", "faro run word-count"),
        ("run wordcount in", "did you mean word-count?"),
        ("run word-count in --ouptut out", "did you mean --output?"),
        ("sort in --kye=1", "did you mean --key?"),
        ("worker --cordinator x:1", "did you mean --coordinator?"),
        ("jobs --jsno", "did you mean --json?"),
        ("streaming -maper cat", "did you mean -mapper?"),
        ("streaming -mapper cat --quite", '"--quite" (did you mean --quiet?)'),
    ],
)
def test_a_typo_gets_a_suggestion(faro, arguments, suggestion):
    assert suggestion in faro.run_failing(
        *arguments.split(), status=1 if "streaming" in arguments else 2
    )
