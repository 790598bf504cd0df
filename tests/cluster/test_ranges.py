"""Ranges follow from the input's bytes, and never from its splits."""

import pytest

from tests.harness.sandbox import PROBE

NAMES = [f"n{number:05}" for number in range(20_000)]


def generate_table():
    """A sample that starts inside one of the notes takes its lines for rows, and throws."""
    note = '"' + "no,number\n" * 500 + '"'
    rows = (f"{name},1,{note if n % 2000 == 300 else ''}\n" for n, name in enumerate(NAMES))
    return "name,score,note\n" + "".join(rows)


@pytest.mark.parametrize("kind", ["of-table", "of-distinct-lines"])
def test_parts_are_the_same_at_every_split_size(faro, kind):
    faro.write("in", generate_table() if kind == "of-table" else "\n".join(NAMES))
    results = []
    for size in "1M", 50_000, 9999:
        options = "--ranges", kind, "--reducers", 4, "--split-size", size, "--overwrite"
        faro.run("run", PROBE, "in", "--output", "out", *options)
        results.append([part.count(b"end of") for part in faro.read_parts()])
    assert results == [results[0]] * 3
    assert sum(results[0]) == len(NAMES)
    assert min(results[0]) > len(NAMES) / 8
