"""Where a result may go, and what it may replace."""

import pytest

SORT = "run", "secondary-sort", "in"


def test_existing_output_needs_overwrite(faro, pairs):
    faro.run(*SORT, "--output", "deep/er/out/", "--reducers", 3)
    assert "--overwrite" in faro.run_failing(*SORT, "--output", "deep/er/out")
    faro.run(*SORT, "--output", "deep/er/out", "--overwrite")
    assert faro.read_parts("deep/er/out") == pairs.get_expected_parts()


def test_failed_job_keeps_the_earlier_result(faro, pairs):
    faro.run(*SORT, "--output", "out")
    faro.write("in", "x\n")
    faro.run_failing(*SORT, "--output", "out", "--overwrite")
    faro.run_failing(*SORT, "--output", "new/parents/out")


@pytest.mark.parametrize("name", ["out", "out/notes.txt", "out/part-r-00000/inner"])
def test_overwrite_preserves_other_files(faro, pairs, name):
    if name != "out":
        faro.write("out/_SUCCESS", "")
    faro.write(name, "precious")
    assert "will not replace" in faro.run_failing(*SORT, "--output", "out", "--overwrite")


def test_overwrite_preserves_the_input(faro, pairs):
    faro.write("out/_SUCCESS", "")
    faro.write("out/part-r-00000", pairs.text)
    (faro / "link").symlink_to("out")
    message = faro.run_failing("run", "secondary-sort", "link", "--output", "out", "--overwrite")
    assert "holds the input" in message


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_stdout_gets_the_parts_in_order(faro, pairs, name):
    done = faro.run(*SORT, "--output", name, "--reducers", 12)
    assert done.stdout == b"".join(pairs.get_expected_parts(12))
    assert "reads 1 file" in done.stderr


def test_full_stdout_is_an_error(faro, pairs):
    with open("/dev/full", "wb") as full:
        assert "No space left" in faro.run_failing(*SORT, "--output", "-", stdout=full)
