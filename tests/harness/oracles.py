"""Runs code with pyarrow, DuckDB and pandas, which are in a separate Python environment."""

import json
import os
import textwrap

import pytest

from tests.harness.sandbox import ROOT


def get_python_path():
    """Returns the path of the oracle interpreter. Skips the test if there is none."""
    path = os.environ.get("FARO_ORACLE_PYTHON")
    if not path:
        pytest.skip(
            "FARO_ORACLE_PYTHON names no Python with pyarrow and DuckDB; ./dev test sets it"
        )
    return path


def run_code(faro, code, *arguments):
    """Runs the code in the sandbox's directory, and returns what it prints. It must succeed.

    It finds the arguments in sys.argv, and may import the project's modules."""
    environment = faro.env | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    process = faro.spawn(
        get_python_path(), "-c", textwrap.dedent(code), *arguments, env=environment
    )
    return faro.wait_for_exit(process).stdout.decode()


def run_json(faro, code, *arguments):
    """Like run_code, but parses stdout as JSON."""
    return json.loads(run_code(faro, code, *arguments))
