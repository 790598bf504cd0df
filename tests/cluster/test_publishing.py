"""What is published stays so, and nothing else is replaced."""

import os
import shutil
import signal
import stat

import pytest

from tests.harness.sandbox import FAULTY, wait_until

ROWS, SORTED, REJECTED = b"k\n3\nx\n1\n2\n", b"k\n1\n2\n3\n", b"x\n"
SORT_ROWS = "sort", "rows.csv", "--key", "k:number", "--rejects", "bad.csv"


def block_publishing(faro, step):
    return faro.add_hook("publish", when=lambda blocked: blocked.detail == step, limit=1)


def read_contents(path):
    if path.is_dir():
        return {child.name: child.read_bytes() for child in path.iterdir()}
    return path.read_bytes() if path.exists() else None


@pytest.mark.parametrize("form", [(), ("--reducers", 3), ("--parts", 3)])
@pytest.mark.parametrize("concurrent_change", ["moved away", "replaced"])
def test_restart_does_not_publish_again(faro, cluster, form, concurrent_change):
    def build_sort_command(text):
        faro.write("rows.csv", text)
        return "sort", "rows.csv", "--key", "k", "--output", "out", "--overwrite", *form

    faro.run(*build_sort_command("k\nold 1\nold 2\nold 3\n"))
    cluster.start()
    moved = block_publishing(faro, "moved")
    job = cluster.submit(*build_sort_command("k\nnew 1\nnew 2\nnew 3\n"))
    moved.next()
    cluster.coordinator.kill()
    moved.close()

    if concurrent_change == "moved away":
        (faro / "out").rename(faro / "kept")
    else:
        del faro.env["FARO_COORDINATOR"]
        faro.run(*build_sort_command("k\nnewest\n"))
    before = read_contents(faro / "out")
    cluster.start_coordinator()
    cluster.wait(job)
    assert read_contents(faro / "out") == before


@pytest.mark.parametrize("name", ["bad.csv", "out.csv"])
def test_file_that_appears_after_submission_is_retained(faro, name):
    faro.write("rows.csv", ROWS)
    sealed = block_publishing(faro, "sealed")
    run = faro.start(*SORT_ROWS, "--output", "out.csv")
    sealed.next()
    faro.write(name, "precious")
    sealed.close()
    assert f"{name} exists" in faro.wait_for_exit(run, 1).stderr
    assert read_contents(faro.directory) == {"rows.csv": ROWS, name: b"precious"}


@pytest.mark.parametrize("second", [("--output", "other.csv"), ("--output", "bad.csv")])
def test_two_jobs_cannot_share_a_rejects_file(faro, cluster, second):
    faro.write("rows.csv", ROWS)
    cluster.start(workers=0)
    first = cluster.submit(*SORT_ROWS, "--output", "out.csv")
    job = SORT_ROWS if "other.csv" in second else SORT_ROWS[:4]
    assert f"{first} is writing" in faro.run("submit", *job, *second, status=1).stderr
    cluster.add_worker()
    cluster.wait(first)
    assert read_contents(faro / "bad.csv") == REJECTED


@pytest.mark.parametrize("outcome", ["restart", "failure"])
def test_both_outputs_are_published_or_neither(faro, cluster, outcome):
    faro.write("rows.csv", ROWS)
    cluster.start()
    between = block_publishing(faro, "side")
    if outcome == "restart":
        job = cluster.submit(*SORT_ROWS, "--output", "out.csv")
        between.next()
        cluster.coordinator.kill()
        cluster.start_coordinator()
        cluster.wait(job)
        assert read_contents(faro.directory) == {
            "rows.csv": ROWS,
            "out.csv": SORTED,
            "bad.csv": REJECTED,
        }
    else:
        faro.write("bad.csv", "earlier")
        job = cluster.submit(*SORT_ROWS, "--output", "out.csv", "--overwrite")
        between.next().drop()
        cluster.wait(job, status=1)
        assert read_contents(faro.directory) == {"rows.csv": ROWS, "bad.csv": b"earlier"}


def test_standalone_job_keeps_a_directory_that_appears(faro, pairs):
    run = faro.spawn(FAULTY, "in", "--output", "out", "--in-map", "wait-for-out")
    wait_until(lambda: list(faro.directory.glob(".faro-*")))
    (faro / "out").mkdir()
    assert "exists" in faro.wait_for_exit(run, 1).stderr
    assert read_contents(faro / "out") == {}


@pytest.mark.parametrize("source", ["d", "d/*.csv"])
def test_output_that_a_directory_or_glob_picks_up_is_rejected(faro, source):
    faro.write("d/a.csv", "k\nb\na\n")
    sort = "sort", source, "--key", "k", "--output", "d/all.csv", "--overwrite"
    faro.run(*sort)
    assert "its own earlier result" in faro.run_failing(*sort)


def test_output_among_several_inputs_needs_merge_in_place(faro):
    faro.write("a.csv", "k\nb\n")
    faro.write("all.csv", "k\nc\na\n")
    output = "--key", "k", "--output", "all.csv"
    faro.run("sort", "all.csv", *output, "--overwrite")
    assert "--merge-in-place" in faro.run_failing(
        "sort", "a.csv", "all.csv", *output, "--overwrite"
    )
    faro.run("sort", "a.csv", "all.csv", *output, "--merge-in-place")
    assert read_contents(faro / "all.csv") == b"k\na\nb\nc\n"
    faro.run("sort", "*.csv", *output, "--merge-in-place")
    assert read_contents(faro / "all.csv") == b"k\na\nb\nb\nc\n"


def test_one_side_of_a_join_may_be_replaced(faro):
    faro.write("left.csv", "k\na\n")
    faro.write("right.csv", "k,v\na,1\n")
    faro.run("join", "left.csv", "right.csv", "--on", "k", "--output", "left.csv", "--overwrite")
    assert read_contents(faro / "left.csv") == b"k,v\na,1\n"


def test_overwrite_preserves_a_file_that_only_starts_like_a_part(faro, pairs):
    job = "run", "secondary-sort", "in", "--output", "out", "--overwrite"
    faro.run(*job, "--compress", "gz")
    faro.run(*job)
    faro.write("out/part-00001.notes.txt", "precious")
    assert "part-00001.notes.txt" in faro.run_failing(*job)


@pytest.mark.parametrize(
    ("form", "modes"),
    [
        (("--parts", 1), {"out": 0o700, "out/part-r-00000": 0o640}),
        ((), {"out": 0o600, "bad.csv": 0o600}),
    ],
)
def test_overwrite_keeps_permissions(faro, form, modes):
    faro.write("rows.csv", ROWS)
    job = *SORT_ROWS, "--output", "out", "--overwrite", *form
    faro.run(*job)
    for name, mode in modes.items():
        (faro / name).chmod(mode)
    faro.run(*job)
    assert {name: stat.S_IMODE((faro / name).stat().st_mode) for name in modes} == modes


@pytest.mark.parametrize("where", ["locally", "on a cluster"])
def test_interruption_that_comes_too_late_says_so(faro, cluster, pairs, where):
    if where == "on a cluster":
        cluster.start()
    moved = block_publishing(faro, "moved")
    run = faro.start("run", "secondary-sort", "in", "--output", "out", "--quiet")
    moved.next()
    run.send_signal(signal.SIGINT)
    messages = run.stderr.readline().decode()
    moved.close()
    messages += faro.wait_for_exit(run, -signal.SIGINT).stderr
    assert "it has succeeded" in messages and "cancel" not in messages
    assert faro.read_parts() == pairs.get_expected_parts()


def test_stdout_gets_parts_of_six_digits_after_those_of_five(faro, cluster, sort_job, pairs):
    cluster.start()
    job = sort_job.submit(output="-", reducers=3)
    wait_until(lambda: cluster.get_status(job)["ended"])
    spool = cluster.state / "outputs" / job
    for number, larger in enumerate([10_001, 99_999, 100_000]):
        shutil.move(spool / f"part-r-{number:05}", spool / f"part-r-{larger}")
    assert faro.run("wait", job).stdout == b"".join(pairs.get_expected_parts(3))


def test_copied_staging_directory_is_not_treated_as_a_publication(faro, cluster, sort_job):
    cluster.start()
    sealed = block_publishing(faro, "sealed")
    staging = faro / f".faro-{sort_job.submit()}"
    sealed.next()
    cluster.coordinator.kill()
    sealed.close()
    shutil.copytree(staging.rename(faro / "original"), staging)
    cluster.start_coordinator()
    assert "cannot tell whether" in sort_job.wait_for_failure()
    assert (staging / "result/part-r-00000").exists()
    shutil.rmtree(staging)


def test_local_run_keeps_what_a_killed_coordinator_had_replaced(faro):
    faro.write("rows.csv", ROWS)
    moved = block_publishing(faro, "moved")
    run = faro.start("sort", "rows.csv", "--key", "k", "--output", "rows.csv", "--overwrite")
    os.kill(moved.next().pid, signal.SIGKILL)
    messages = faro.wait_for_exit(run, 1).stderr
    [staging] = faro.directory.glob(".faro-*")
    assert f"is kept in {staging}" in messages
    assert read_contents(staging / "result") == ROWS
    shutil.rmtree(staging)


def test_outputs_that_conflict_are_rejected_at_once(faro):
    faro.write("rows.csv", ROWS)
    assert "must differ" in faro.run_failing(*SORT_ROWS, "--report", "bad.csv", status=2)
    assert "must be apart" in faro.run_failing(*SORT_ROWS, "--output", "bad.csv/out")
