"""The conformance cases; tests/cases/README.md describes them."""

import gzip
import shutil

import pytest

from tests.harness.sandbox import ROOT

ONE_WORKER_AND_THREE = ["--workers 1", "--workers 3 --split-size 16 --reducers 3"]


def parametrize_cases(*suites):
    root = ROOT / "tests/cases"
    directories = sorted(args.parent for suite in suites for args in root.glob(f"{suite}/*/args"))
    assert directories
    return pytest.mark.parametrize("case", directories, ids=lambda f: f"{f.parent.name}-{f.name}")


def read_lines(path):
    return path.read_bytes().decode().split("\n")[:-1] if path.exists() else []


def read_parts(directory):
    return {
        part.name: gzip.decompress(part.read_bytes()) if part.suffix == ".gz" else part.read_bytes()
        for part in directory.glob("part-*")
    }


def check_case(faro, case, *command):
    shutil.copytree(case, faro.directory, dirs_exist_ok=True)
    if (case / "expected_failure").exists():
        [status] = read_lines(case / "expected_status") or [1]
        message = faro.run_failing(*command, status=int(status))
        assert message.strip()
        for text in read_lines(case / "stderr_has"):
            assert text.lower() in message.lower()
    elif accepted_errors := read_lines(case / "or_stderr_has"):
        done = faro.run(*command, status=None)
        if not any(text.lower() in done.stderr.lower() for text in accepted_errors):
            assert (done.returncode, done.stdout) == (0, (case / "expected_stdout").read_bytes())
    elif (case / "expected_stdout").exists():
        assert faro.run(*command).stdout == (case / "expected_stdout").read_bytes()
    else:
        faro.run(*command)
        assert read_parts(faro / "out") == read_parts(case / "expected")
        assert (faro / "out/_SUCCESS").exists()


@parametrize_cases("secondary-sort")
@pytest.mark.parametrize("options", ["", "--workers 2 --split-size 16"])
def test_secondary_sort(faro, case, options):
    arguments = *options.split(), *read_lines(case / "args")
    check_case(faro, case, "run", "secondary-sort", "input", "--output", "out", *arguments)


@parametrize_cases("sort")
@pytest.mark.parametrize("options", ["", "--workers 2 --split-size 16 --reducers 3"])
def test_sort(faro, case, options):
    check_case(faro, case, "sort", *options.split(), *read_lines(case / "args"))


@parametrize_cases("reported/sort")
@pytest.mark.parametrize("options", ONE_WORKER_AND_THREE)
def test_reported_sort(faro, case, options):
    check_case(faro, case, "sort", *options.split(), *read_lines(case / "args"))


@parametrize_cases("tables/*")
@pytest.mark.parametrize("options", ONE_WORKER_AND_THREE)
def test_tables(faro, case, options):
    check_case(faro, case, case.parent.name, *options.split(), *read_lines(case / "args"))


@parametrize_cases("defaults/apply", "defaults/group", "defaults/join", "defaults/sort")
@pytest.mark.parametrize("options", ["", "--workers 2 --split-size 16"])
def test_defaults(faro, case, options):
    check_case(faro, case, case.parent.name, *options.split(), *read_lines(case / "args"))


@parametrize_cases("**/streaming")
@pytest.mark.parametrize("location", ["locally", "on a cluster"])
def test_streaming(faro, cluster, case, location):
    if location == "on a cluster":
        cluster.start()
    arguments = read_lines(case / "args")
    inputs = [] if "-input" in arguments else ["-input", "input"]
    check_case(faro, case, "streaming", *arguments, *inputs, "-output", "out")
