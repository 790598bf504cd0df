"""A small job of each kind, with its input and a check against the expected output.

Each function writes the input, and returns the job. All have several splits and write to `out`."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tests.harness.pairs import Pairs

SHAPE = "--output", "out", "--split-size", 2000, "--reducers", 3


@dataclass
class Sample:
    name: str
    arguments: tuple
    check: Callable[[], None]


def split_lines(parts):
    return b"".join(parts).decode().splitlines()


def make_sort_sample(faro, rejects=False):
    rng = random.Random(1)
    rows = [(rng.randrange(100), f'"row\n{number}"') for number in range(600)]
    records = [f"{key},{text}\n" for key, text in rows]
    bad = ["none,first\n", "none,last\n"] if rejects else []
    faro.write("in", "key,text\n" + "".join([*bad[:1], *records, *bad[1:]]))
    ordered = "".join(f"{key},{text}\n" for key, text in sorted(rows, key=lambda row: row[0]))

    def check_output():
        assert (faro / "out").read_text() == "key,text\n" + ordered
        if rejects:
            assert (faro / "bad").read_text() == "".join(bad)

    options = ("--rejects", "bad") if rejects else ()
    return Sample("sort", ("in", "--key", "key:number", *SHAPE, *options), check_output)


def make_rejects_sample(faro):
    return make_sort_sample(faro, rejects=True)


def write_words(faro):
    """Returns the lines of their count, in order."""
    rng = random.Random(2)
    words = [f"w{rng.randrange(200):03}" for _ in range(2000)]
    faro.write("in", "".join(f"{word}\n" for word in words))
    return [f"{word}\t{count}" for word, count in sorted(Counter(words).items())]


def make_word_count_sample(faro):
    counts = write_words(faro)

    def check_output():
        assert sorted(split_lines(faro.read_parts())) == counts

    return Sample("word-count", ("in", *SHAPE), check_output)


def make_streaming_sample(faro):
    counts = write_words(faro)
    faro.write("count.sh", """#!/bin/sh\nuniq -c | awk '{ print $2 "\\t" $1 }'\n""").chmod(0o755)

    def check_output():
        assert len(faro.read_parts()) == 3
        assert sorted(split_lines(faro.read_parts())) == counts

    shape = "-D", "mapreduce.job.maps=4", "-D", "mapreduce.job.reduces=3"
    programs = "-mapper", "cat", "-reducer", "count.sh", "-file", "count.sh"
    return Sample("streaming", (*shape, "-input", "in", "-output", "out", *programs), check_output)


def make_secondary_sort_sample(faro):
    pairs = Pairs(600)
    faro.write("in", pairs.text)

    def check_output():
        assert faro.read_parts() == pairs.get_expected_parts(3)

    return Sample("secondary-sort", ("in", *SHAPE), check_output)


def make_join_sample(faro):
    orders = [(number % 50, number, f"item {number}") for number in range(500)]
    faro.write("users", "".join(f"{user},name {user}\n" for user in range(40)))
    faro.write("orders", "".join(f"{user},{amount},{item}\n" for user, amount, item in orders))
    ordered = sorted(orders, key=lambda order: (order[0], -order[1]))
    joined = [f"{user}\tname {user}\t{item}\t{n}" for user, n, item in ordered if user < 40]

    def check_output():
        assert (
            sorted(split_lines(faro.read_parts()), key=lambda line: int(line.split()[0])) == joined
        )

    return Sample(
        "join", ("--input", "users=users", "--input", "orders=orders", *SHAPE), check_output
    )


def make_probe_sample(faro):
    rows = [(f"n{score % 30:02}", score) for score in range(600)]
    faro.write("in", "".join(f"{name},{score},x\n" for name, score in rows))
    expected = []
    for group in sorted({name for name, _ in rows}):
        expected += [f"{name},{score},x" for name, score in reversed(rows) if name == group]
        expected.append(f"end of,{group}")

    def get_group(line):
        return line.removeprefix("end of,").split(",")[0]

    def check_output():
        assert sorted(split_lines(faro.read_parts()), key=get_group) == expected

    return Sample("probe", ("in", *SHAPE), check_output)
