"""Jobs of several steps: their results, what they show, and what faults cost them."""

import json
import random
import re
from collections import Counter

import pytest

from tests.harness import graphs
from tests.harness.s3 import BUCKET
from tests.harness.sandbox import BUILD, SANITIZED, wait_until

STEPS_PROBE = BUILD / "tests/steps_probe"
MOVE, WRITE = 3, 4  # The probe's steps, after its two maps and its loop.
PARTS = 2


def make_approx(expected):
    return pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("until_delta", [None, 0.5])
def test_page_rank_equals_the_reference_in_any_shape(faro, until_delta):
    edges = graphs.generate_edges(4000, seed=1)
    faro.write("edges", "# FROM TO\n\n" + graphs.format_edges(edges))
    ranks, rounds = graphs.compute_page_rank(edges, 7 if until_delta is None else 40, until_delta)
    job = "run", "page-rank", "edges", "--output", "-", "--report", "report", "--rounds"
    job += (7,) if until_delta is None else (40, "--until", until_delta)

    plain = faro.run(*job).stdout
    assert graphs.parse_scores([plain]) == make_approx(ranks)
    stages = json.loads((faro / "report").read_text())["stages"]
    assert [stage["rounds"] for stage in stages if stage["name"] == "sum"] == [rounds]
    assert 5 < rounds < 40

    shape = "--workers", 3, "--reducers", 3, "--split-size", "9K", "--memory", "32K"
    assert graphs.parse_scores([faro.run(*job, *shape).stdout]) == make_approx(ranks)


@pytest.mark.parametrize("shape", [(), ("--reducers", 3, "--split-size", "5K", "--memory", "32K")])
def test_tf_idf_equals_the_reference(faro, shape):
    documents = graphs.generate_documents(9, seed=2)
    for name, text in documents.items():
        faro.write(name, text)
    faro.run("run", "tf-idf", "docs", "--output", "out", *shape)
    assert graphs.parse_scores(faro.read_parts()) == make_approx(graphs.compute_tf_idf(documents))


def test_tf_idf_counts_a_file_once_however_often_it_is_named(faro):
    documents = {"a": "the cat the", "b": "the dog", "c": ""}
    for name, text in documents.items():
        faro.write(name, text)
    faro.run("run", "tf-idf", "a", "a", "b", "c", "--output", "out")
    assert graphs.parse_scores(faro.read_parts()) == make_approx(graphs.compute_tf_idf(documents))


@pytest.mark.parametrize("separator", ["\t", ",", ", ", " , "])
def test_page_rank_takes_other_separators(faro, separator):
    edges = [("a", "New York"), ("New York", "b"), ("b", "a"), ("a", "b")]
    faro.write("edges", "".join(separator.join(edge) + "\r\n" for edge in edges))
    job = "run", "page-rank", "edges", "--rounds", 2, "--output", "-"
    assert graphs.parse_scores([faro.run(*job).stdout]) == make_approx(
        graphs.compute_page_rank(edges, 2)[0]
    )
    faro.write("edges", "a b\na b 0.5\n")
    assert "an edge is two names" in faro.run_failing(*job)


def test_a_loop_that_does_not_converge_fails(faro):
    edges = graphs.generate_edges(100, seed=1)
    faro.write("edges", graphs.format_edges(edges))
    ranks, rounds = graphs.compute_page_rank(edges, 40, 0.5)
    job = "run", "page-rank", "edges", "--until", 0.5, "--output", "-", "--rounds"
    assert f"still false after {rounds - 1} rounds" in faro.run_failing(*job, rounds - 1)
    assert graphs.parse_scores([faro.run(*job, rounds).stdout]) == make_approx(ranks)


@pytest.mark.parametrize(
    ("header", "edges", "options"),
    [
        ("Source,Target\n", "a,b\nb,a\n", ()),
        ("citing cited\n", "1 2\n2 1\n", ()),
        ("citing cited\n", "1 2\n2 1\n", ("--split-size", 4)),
    ],
)
def test_page_rank_takes_no_header_for_an_edge(faro, header, edges, options):
    faro.write("edges", header + edges)
    job = "run", "page-rank", "edges", "--rounds", 1, "--output", "-", *options
    assert "--skip-lines 1" in faro.run_failing(*job)
    assert faro.run(*job, "--skip-lines", 1).stdout.split()[1::2] == [b"1", b"1"]


def test_an_empty_input_gives_an_empty_result(faro):
    faro.write("edges", "")
    assert faro.run("run", "page-rank", "edges", "--rounds", 7, "--output", "-").stdout == b""


def test_a_standalone_job_names_its_steps_and_clears_their_runs(faro):
    faro.write("edges", "a b\nb a\nb c\n")
    faro.program = BUILD / "libexec/faro/page-rank"
    done = faro.run("edges", "--rounds", 2, "--reducers", 2, "--output", "out")
    assert done.stderr.splitlines() == [
        "edges: 3 records",
        "links: 2 records",
        "start: 2 records",
        "spread, round 1: 3 records",
        "sum, round 1: 3 records",
        "spread, round 2: 3 records",
        "sum, round 2: 3 records",
        "write: 3 records",
    ]
    ranks, _ = graphs.compute_page_rank([("a", "b"), ("b", "a"), ("b", "c")], 2)
    assert graphs.parse_scores(faro.read_parts()) == make_approx(ranks)


def test_too_many_tasks_are_rejected_at_once(faro):
    faro.write("edges", "a b\n")
    job = "run", "page-rank", "edges", "--output", "out", "--rounds", 1000, "--reducers", 200
    assert "400000 tasks, and the limit is 250000" in faro.run_failing(*job)


def test_help_shows_the_jobs_own_example_and_defaults(faro):
    text = faro.run("run", "page-rank", "--help").stdout.decode()
    assert "faro run page-rank edges.txt --rounds 50" in text
    assert "secondary-sort" not in text
    assert re.search(r"--rounds VALUE .*\(required\)", text)
    text = faro.run("submit", STEPS_PROBE, "--help").stdout.decode()
    assert re.search(r"--rounds VALUE +At most \(default 12\)", text)
    assert "Example" not in text


class Probe:
    """The probe's job, and its expected output."""

    def __init__(self, faro, cluster):
        self.faro, self.cluster = faro, cluster
        rng = random.Random(3)
        self.sides = {
            name: [(rng.randrange(97), rng.randrange(10)) for _ in range(size)]
            for name, size in {"left": 3000, "right": 60}.items()
        }
        for name, records in self.sides.items():
            faro.write(name, "".join(f"{key} {number}\n" for key, number in records))

    def compute_total(self, rounds):
        return sum(number + rounds for _, number in self.sides["left"])

    def submit(self, *options, output="out"):
        shape = "--reducers", PARTS, "--split-size", "8K", "--output", output
        self.job = self.cluster.submit(STEPS_PROBE, "left", "right", *shape, *options)

    def block_at_round(self, step, round_number, limit=PARTS):
        """Returns the blocked tasks, once all have started round `round_number`."""
        start = f"step {step} round {round_number} "
        return self.faro.add_hook(
            "steps-start", when=lambda blocked: blocked.detail.startswith(start), limit=limit
        )

    def get_expected_lines(self, rounds):
        left, right = Counter(), Counter()
        for key, number in self.sides["left"]:
            left[(key + rounds) % 97] += number + rounds
        for key, number in self.sides["right"]:
            right[key] += number
        keys = {*left, *right}
        return sorted(
            f"{key}\t{left[key]}\t{right[key]}\t{self.compute_total(rounds)}" for key in keys
        )

    def check(self, rounds=12):
        status = self.cluster.wait(self.job)
        assert sorted(
            b"".join(self.faro.read_parts()).decode().splitlines()
        ) == self.get_expected_lines(rounds)
        return status


@pytest.fixture
def probe(faro, cluster):
    return Probe(faro, cluster)


def count_started_rounds(hook):
    details = [blocked.detail for blocked in hook.passed + hook.blocked]
    return Counter(int(each.split()[3]) for each in details if each.startswith(f"step {MOVE} "))


def find_checkpoints(directory):
    return list(directory.glob(".faro-*/attempt-*/checkpoint"))


@pytest.mark.parametrize("rounds", [1, 3, 4, 12])
def test_a_loop_ends_when_its_condition_holds(probe, cluster, rounds):
    cluster.start()
    probe.submit("--limit", probe.compute_total(rounds))
    status = probe.check(rounds)
    assert status["totals"] == {"total": probe.compute_total(rounds)}
    assert status["attempts"] == sum(stage["tasks"]["total"] for stage in status["stages"])


def test_status_shows_steps_and_scratch_contains_only_the_rounds_since_a_checkpoint(
    faro, probe, cluster
):
    cluster.start()
    hook = probe.block_at_round(MOVE, 11)
    probe.submit()
    hook.next(), hook.next()

    text = faro.run("status", probe.job).stdout.decode()
    assert re.search(r"step +move 20/24, round 11 of 12\n", text)
    assert re.search(r"step +write 0/2\n", text)
    assert re.search(rf"total +{probe.compute_total(10)}\n", text)

    def list_retained_runs():
        return [path for worker in cluster.workers for path in worker.scratch.glob("*/*/map-*")]

    # Those of round 10 and of `right`, and the checkpoint of round 9.
    wait_until(lambda: len(list_retained_runs()) == PARTS + 1, "runs to be released")
    wait_until(lambda: len(find_checkpoints(faro.directory)) == PARTS, "checkpoints to be released")
    assert not (faro / "out").exists()
    hook.close()
    probe.check()


def test_losing_every_worker_costs_only_the_rounds_since_the_checkpoint(probe, cluster):
    cluster.start("--reconnect-timeout", 0.1)
    hook = probe.block_at_round(MOVE, 9)
    probe.submit()
    hook.next(), hook.next()
    for worker in list(cluster.workers):
        cluster.destroy_worker(worker)
    cluster.add_worker(slots=2)
    probe.check()
    again = {7: 2 * PARTS, 8: 2 * PARTS, 9: 2 * PARTS}
    assert count_started_rounds(hook) == dict.fromkeys(range(1, 13), PARTS) | again


@pytest.mark.parametrize("blocked_at", [(MOVE, 8), (WRITE, 0)])
def test_a_restarted_coordinator_resumes_the_loop(probe, cluster, blocked_at):
    cluster.start()
    hook = probe.block_at_round(*blocked_at)
    probe.submit("--limit", probe.compute_total(10))
    blocked = hook.next(), hook.next()
    cluster.get_logs(
        probe.job
    )  # Reads the journal, and so waits for the commits that are queued for it.
    cluster.coordinator.kill()
    for task in blocked:
        task.release()
    cluster.start_coordinator()
    probe.check(10)
    started = count_started_rounds(hook)
    assert [started[number] for number in range(1, 7)] == [PARTS] * 6
    assert max(started) == 10


def test_workers_without_the_disk_checkpoint_through_the_coordinator(
    probe, cluster, start_isolated_worker
):
    cluster.start(workers=0)
    start_isolated_worker(), start_isolated_worker()
    probe.submit()
    probe.check()


def test_a_job_that_writes_to_s3_checkpoints_beside_the_journal(mock_s3, probe, cluster):
    cluster.start()
    hook = probe.block_at_round(MOVE, 4)
    probe.submit(output=f"s3://{BUCKET}/out")
    hook.next(), hook.next()
    assert len(find_checkpoints(cluster.state / "outputs")) == PARTS
    hook.close()
    cluster.wait(probe.job)
    objects = mock_s3.get_objects()
    assert sorted(objects) == ["out/_SUCCESS", "out/part-r-00000", "out/part-r-00001"]
    assert sorted(b"".join(objects.values()).decode().splitlines()) == probe.get_expected_lines(12)
    wait_until(lambda: not list((cluster.state / "outputs").iterdir()), "the checkpoints to go")


def test_a_corrupt_checkpoint_fails_the_job_by_name(faro, probe, cluster):
    cluster.start()
    hook = probe.block_at_round(MOVE, 4)
    probe.submit()
    hook.next(), hook.next()
    corrupt = find_checkpoints(faro.directory)[0]
    with corrupt.open("r+b") as file:
        file.seek(40)
        file.write(b"damage")
    hook.close()
    assert str(corrupt) in cluster.wait(probe.job, status=1)["error"]
    assert not (faro / "out").exists()


@pytest.mark.skipif(SANITIZED, reason="the sanitizer reports crashes itself")
def test_a_crash_prints_its_stack(probe, cluster):
    cluster.start()
    probe.submit("--crash-round", 2)
    error = cluster.wait(probe.job, status=1)["error"]
    assert re.match(r"move \d of round 2 failed 4 times.*(SIGSEGV|egmentation)", error)
    assert re.search(r"\n  .*CrashInRound", error)
