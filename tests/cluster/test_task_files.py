"""A task's side files, working directory and TMPDIR."""

import io
import tarfile
from pathlib import Path

import pytest

from tests.harness.apply_jobs import CLICKS, run_apply, run_failing_apply

MODIFY_SIDE_FILE = "cat >/dev/null; wc -c <{0}; chmod u+w {0}; echo more >>{0}"


def test_a_changed_side_file_reaches_no_later_task_of_apply(faro):
    faro.write("in.csv", "k\n" + "".join(f"{n}\n" for n in range(3000)))
    faro.write("data", "abc")
    command = "echo size; " + MODIFY_SIDE_FILE.format("data")
    options = "--by=k", "--file=data", "--reducers=3", "--slots=1", "--exec", command
    assert faro.run("apply", "in.csv", *options).stdout == b"size\n3\n3\n3\n"
    assert (faro / "data").read_text() == "abc"


@pytest.mark.parametrize(
    ("option", "path"), [(("-files", "data"), "data"), (("-archives", "a.tar#a"), "a/data")]
)
def test_a_changed_side_file_reaches_no_later_task_of_streaming(faro, option, path):
    faro.write("data", "abc")
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(faro / "data", "data")
    faro.write("a.tar", archive.getvalue())
    for index in range(4):
        faro.write(f"in/{index}", "x\n")
    mapper = f"sh -c '{MODIFY_SIDE_FILE.format(path)}'"
    options = "-input", "in", "-output", "out", "-numReduceTasks", 0, "-mapper", mapper
    faro.run("streaming", *option, *options)
    assert b"".join(faro.read_parts()).split() == [b"3"] * 4


@pytest.mark.parametrize("options", [(), ("--debug",)])
def test_a_file_left_in_the_working_directory_fails_apply(faro, options):
    code = """
        import os
        def f(user, rows):
            os.makedirs("plots", exist_ok=True)
            open("plots/summary.txt", "w").close()
    """
    assert 'left the file "plots/summary.txt"' in run_failing_apply(
        faro, code, CLICKS, "--by=user", *options
    )


def test_tmpdir_is_in_scratch_fits_a_socket_and_is_removed(faro):
    code = """
        import multiprocessing, os
        def f(user, rows):
            open(os.environ["TMPDIR"] + "/left", "w").close()
            with multiprocessing.Manager():
                return {"path": os.environ["TMPDIR"]}
    """
    _, path = run_apply(faro, code, CLICKS, "--by=user", "--where=user=al").split()
    assert faro.scratch in Path(path).parents
    assert not Path(path).exists()
