"""Seeded random jobs on real clusters, against expected results computed in memory."""

import random
from itertools import groupby

import pytest

from tests.harness.pairs import Pairs
from tests.harness.sandbox import PROBE

HOOKS = [
    [],
    ["--partition-with"],
    ["--sort-with"],
    ["--partition-with", "--group-with"],
    ["--partition-with", "--group-with", "--sort-with"],
]


def get_initial(row):
    return row[0][0] if row[0] else 0


def compute_expected_part(rows, hooks, top):
    if "--sort-with" in hooks:
        rows = sorted(rows, key=lambda row: (get_initial(row), len(row[0])))
    else:
        rows = sorted(rows, key=lambda row: (row[0], -row[1]))
    text = b""
    for _, group in groupby(rows, get_initial if "--group-with" in hooks else lambda row: row[0]):
        output_rows = list(group)[:top]
        text += (
            b"".join(b"%s,%d,%s\n" % row for row in output_rows)
            + b"end of,%s\n" % output_rows[0][0]
        )
    return text


@pytest.mark.parametrize("seed", range(25))
def test_job_equals_reference(faro, seed):
    rng = random.Random(seed)
    hooks = HOOKS[seed % len(HOOKS)]
    names = [
        bytes(rng.choices(b"ab\0\1", k=rng.randrange(3))) + b"long" * rng.randrange(6)
        for _ in range(rng.choice([1, 5, 200]))
    ]
    rows = [
        (rng.choice(names), rng.choice([-(2**63), -1, 0, 1, 2**63 - 1]), b"row %d" % number)
        for number in range(rng.choice([3, 300, 8000]))
    ]
    lines = [b"%s,%d,%s\n" % row for row in rows]
    cuts = sorted(rng.choices(range(len(rows)), k=rng.randrange(4)))
    for number, (start, end) in enumerate(zip([0, *cuts], [*cuts, len(rows)], strict=True)):
        faro.write(f"in/{number}", b"".join(lines[start:end]))
    reducers, top = rng.randint(1, 5), rng.choice([1, 3, 10**6, 10**6])

    faro.run(
        *("run", PROBE, "in", "--output", "out", "--reducers", reducers, "--top", top, *hooks),
        *("--workers", rng.randint(1, 3), "--slots", rng.randint(1, 2)),
        *("--memory", rng.choice(["16K", "40K", "8M"])),
        *("--split-size", 1 + sum(map(len, lines)) // rng.randint(1, 12)),
    )

    parts = faro.read_parts()
    if "--partition-with" in hooks:
        home = {row[0]: get_initial(row) % reducers for row in rows}
    else:  # Any part will do, if it has all of the name's rows.
        home = {
            line.split(b",")[0]: number
            for number, part in enumerate(parts)
            for line in part.split(b"\n")[:-1]
        }
    assert parts == [
        compute_expected_part([row for row in rows if home[row[0]] == number], hooks, top)
        for number in range(reducers)
    ]


@pytest.mark.parametrize(
    ("maps", "counter"), [(1, "map_merge_passes"), (30, "reduce_merge_passes")]
)
def test_tiny_budget_forces_several_merge_passes(faro, cluster, maps, counter):
    pairs = Pairs(150_000)
    faro.write("in", pairs.text)
    options = "--memory", "16K", "--split-size", pairs.get_split_size(maps)
    status = cluster.start().wait(
        cluster.submit("secondary-sort", "in", "--output", "out", *options)
    )
    assert status["counters"][counter] >= 2
    assert faro.read_parts() == pairs.get_expected_parts()


def test_runs_cross_grpc(faro, cluster, pairs):
    """The reducer's worker finds nothing on disk once the other has sent its runs."""
    cluster.start()
    served = faro.add_hook("serve-chunk", limit=0)
    reducing = faro.add_hook("reduce-start")
    job = cluster.submit(
        "secondary-sort", "in", "--output", "out", "--split-size", pairs.get_split_size(2)
    )
    reducer = reducing.next()
    [source] = [worker for worker in cluster.workers if worker.pid != reducer.pid]
    [output] = source.scratch.glob("*/*/map-*")
    output.unlink()
    reducer.release()

    status = cluster.wait(job)
    assert faro.read_parts() == pairs.get_expected_parts()
    assert {blocked.pid for blocked in served.passed} == {source.pid}
    assert status["attempts"] == 3
    assert 0 < status["counters"]["shuffle_fetched_bytes"] < status["counters"]["map_output_bytes"]


def test_counters_add_up_over_tasks(faro, cluster):
    faro.write("in", "".join(f"name{n % 7},{n},x\n" for n in range(100)))
    job = cluster.start().submit(
        PROBE, "in", "--output", "out", "--split-size", 300, "--reducers", 3
    )
    counters = cluster.wait(job)["counters"]
    assert counters["score_total"] == 4950
    assert counters["map_input_records"] == counters["reduce_input_records"] == 100
    assert counters["reduce_input_groups"] == 7
    assert counters["output_bytes"] == sum(map(len, faro.read_parts()))
