"""Nothing is published that differs from what its task wrote."""

import os
import shutil

import pytest

ROWS, SORTED = b"k\n3\nx\n1\n2\n", b"k\n1\n2\n3\n"
SORT = "sort", "rows.csv", "--key", "k:number", "--rejects", "bad.csv", "--output", "out"
# The options of each form of output, and a glob for one of its files in the staging directory.
FORMS = {
    "one file": (("--reducers", 1), "part-*"),
    "rejects": (("--reducers", 1), "_side-*"),
    "parts": (("--parts", 1), "part-*"),
    "group files": (("--file-per-group", "--reducers", 1), "k=2.csv"),
}


def zero_first_byte(path):
    """Keeps the size and the mtime."""
    status = path.stat()
    with path.open("r+b") as file:
        file.write(b"\0")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def find_staged_file(faro, pattern):
    return min(faro.directory.glob(f".faro-*/attempt-*/{pattern}"))


@pytest.mark.parametrize("form", FORMS)
def test_file_that_is_corrupt_when_reported_is_written_again(faro, cluster, form):
    options, pattern = FORMS[form]
    faro.write("rows.csv", ROWS)
    cluster.start(workers=1)
    reporting = faro.add_hook("map-done" if form == "rejects" else "reduce-done", limit=1)
    job = cluster.submit(*SORT, *options)
    reporting.next()
    zero_first_byte(find_staged_file(faro, pattern))
    reporting.close()
    assert cluster.wait(job)["failed_attempts"] == 1
    assert "checksum" in cluster.get_logs(job)
    assert (faro / "bad.csv").read_bytes() == b"x\n"
    name, expected = {
        "parts": ("out/part-r-00000", SORTED),
        "group files": ("out/k=2.csv", b"k\n2\n"),
    }.get(form, ("out", SORTED))
    assert (faro / name).read_bytes() == expected


@pytest.mark.parametrize("form", FORMS)
def test_file_that_is_corrupted_later_fails_the_job(faro, cluster, form):
    options, pattern = FORMS[form]
    faro.write("rows.csv", ROWS)
    cluster.start(workers=1)
    publishing = faro.add_hook("publish", limit=1)
    job = cluster.submit(*SORT, *options)
    publishing.next()
    zero_first_byte(find_staged_file(faro, pattern))
    publishing.close()
    assert "checksum" in cluster.wait(job, status=1)["error"]
    assert os.listdir(faro.directory) == ["rows.csv"]


@pytest.mark.parametrize("step", ["gathered", "sealed"])
@pytest.mark.parametrize("option", ["--reducers", "--parts"])
def test_result_that_is_corrupted_before_a_restart_fails_the_job(faro, cluster, step, option):
    faro.write("rows.csv", ROWS)
    cluster.start(workers=1)
    publishing = faro.add_hook("publish", when=lambda blocked: blocked.detail == step, limit=1)
    job = cluster.submit(*SORT, option, 2)
    publishing.next()
    cluster.coordinator.kill()
    publishing.close()
    result = faro / f".faro-{job}/result"
    zero_first_byte(result / "part-r-00000" if result.is_dir() else result)
    cluster.start_coordinator()
    assert "checksum" in cluster.wait(job, status=1)["error"]
    assert os.listdir(faro.directory) == ["rows.csv"]


@pytest.mark.parametrize("fault", ["removed", "zeroed"])
def test_relayed_part_that_loses_data_is_written_again(faro, cluster, start_isolated_worker, fault):
    lines = [b"%099d\n" % (number * 7919 % 40_000) for number in range(40_000)]
    faro.write("in", b"".join(lines))
    cluster.start(workers=0)
    start_isolated_worker()
    writes = faro.add_hook("relay", when=lambda blocked: blocked.detail == "write", limit=2)
    sort = "sort", "in", "--no-header", "--key", 1, "--reducers", 1
    job = cluster.submit(*sort, "--output", "in", "--overwrite")
    writes.next().release()
    writes.next()
    part = find_staged_file(faro, "part-*")
    if fault == "removed":
        shutil.rmtree(part.parent)
    else:
        zero_first_byte(part)
    writes.close()
    assert cluster.wait(job)["failed_attempts"] == 1
    assert (faro / "in").read_bytes() == b"".join(sorted(lines))


def test_corrupt_checkpoint_is_written_again(faro, cluster):
    faro.write("edges", "1 2\n2 3\n3 1\n1 3\n")
    page_rank = "page-rank", "edges", "--rounds", 7, "--reducers", 1, "--output"
    expected = faro.run("run", *page_rank, "-").stdout
    cluster.start(workers=1)
    reporting = faro.add_hook(
        "steps-done", when=lambda blocked: any(faro.directory.glob(".faro-*/*/checkpoint")), limit=1
    )
    job = cluster.submit(*page_rank, "out")
    reporting.next()
    zero_first_byte(find_staged_file(faro, "checkpoint"))
    reporting.close()
    assert cluster.wait(job)["failed_attempts"] == 1
    assert faro.read_parts() == [expected]


@pytest.mark.parametrize(
    ("hook", "detail", "output"), [("publish", "sealed", "in.csv"), ("map-start", "0", "out.csv")]
)
def test_input_replaced_with_equal_size_and_mtime_fails_the_job(faro, hook, detail, output):
    original = faro.write("in.csv", "k\nb\na\n").stat()
    blocked = faro.add_hook(hook, when=lambda blocked: blocked.detail == detail, limit=1)
    client = faro.start("sort", "in.csv", "--key", "k", "--output", output, "--overwrite")
    blocked.next()
    update = faro.write("update.csv", "k\nd\nc\n")
    os.utime(update, ns=(original.st_atime_ns, original.st_mtime_ns))
    update.replace(faro / "in.csv")
    blocked.close()
    assert "in.csv: the file changed" in faro.wait_for_exit(client, 1).stderr
    assert os.listdir(faro.directory) == ["in.csv"]
    assert (faro / "in.csv").read_text() == "k\nd\nc\n"
