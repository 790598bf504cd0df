"""`faro apply` and the Python package with the newest releases of Python."""

import shutil

import pytest

from tests.harness import oracles
from tests.harness.apply_jobs import run_apply
from tests.harness.sandbox import FARO, ROOT

DEFERRED_ANNOTATIONS = """
import dataclasses
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from collections.abc import Iterable

@dataclasses.dataclass
class Result:
    rate: Iterable[int]
    unit: str

def f(key: str, rows: Iterable[dict], unit: Iterable[str] = "g", *, rate: int = 2):
    return dataclasses.asdict(Result(rate, unit))
"""
LAZY_IMPORTS = """
lazy import rates
lazy from units import get_unit

def f(key, rows, unit):
    return {"rate": rates.RATE, "unit": get_unit(unit)}
"""
EACH_FEATURE = pytest.mark.parametrize(
    ("version", "code"),
    [("3.14", DEFERRED_ANNOTATIONS), ("3.15", DEFERRED_ANNOTATIONS), ("3.15", LAZY_IMPORTS)],
    ids=["3.14-annotations", "3.15-annotations", "3.15-lazy"],
)


@pytest.fixture
def interpreter(faro, version):
    faro.write("in.csv", "k\na\n")
    faro.write("rates.py", "RATE = 2")
    faro.write("units.py", "def get_unit(unit): return unit")
    name = f"python{version}"
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH; ./dev test installs it")


@EACH_FEATURE
def test_a_function_in_a_file(faro, interpreter, code):
    options = "--by=k", "--param=unit=kg", "--interpreter", interpreter
    assert run_apply(faro, code, "in.csv", *options) == "rate,unit\n2,kg\n"


@EACH_FEATURE
def test_a_pickled_function_on_a_cluster(faro, cluster, interpreter, code):
    # cloudpickle is pure Python, and Debian's is too old for these versions.
    source = oracles.run_code(faro, "import cloudpickle; print(cloudpickle.__path__[0])").strip()
    shutil.copytree(source, faro / "site-packages/cloudpickle")
    faro.env |= {"FARO": str(FARO), "PYTHONDONTWRITEBYTECODE": "1"}
    faro.env["PYTHONPATH"] = f"{ROOT / 'python'}:{faro / 'site-packages'}"
    cluster.start()
    call = f"faro.apply(f, 'in.csv', by='k', params={{'unit': 'kg'}}, interpreter={interpreter!r})"
    faro.write("script.py", f"import faro\n{code}\n{call}")
    assert faro.wait_for_exit(faro.spawn(interpreter, "script.py")).stdout == b"rate,unit\n2,kg\n"
