"""Runs `faro apply` with a function that a test gives as text."""

import textwrap

from tests.harness.sandbox import ROOT

CLICKS = ROOT / "tests/cases/tables/apply/raises/input/clicks.csv"
MULTI_TASK_OPTIONS = "--workers", 2, "--split-size", 64, "--reducers", 3


def write_function(faro, code):
    """Writes `code`, which must define f, to job.py. Returns the --python option for it."""
    faro.write("job.py", textwrap.dedent(code).lstrip("\n"))
    return "--python", "job.py:f"


def run_apply(faro, code, *arguments):
    """Returns the command's stdout."""
    return faro.run("apply", *arguments, *write_function(faro, code)).stdout.decode()


def run_failing_apply(faro, code, *arguments, status=1):
    """Returns the command's stderr."""
    return faro.run_failing("apply", *arguments, *write_function(faro, code), status=status)
