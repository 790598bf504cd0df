"""Sort, group, join and apply functions to tables far larger than memory.

    faro.apply(spend, "clicks/*.csv.gz", by="user", order="ts:time", output="spend.parquet")

Each function runs the `faro` command of the same name, and waits for it. `Options` lists the
keywords that all of them take.
"""

from ._commands import apply, group, join, sort
from ._errors import Error, UsageError
from ._options import GroupOptions, Options
from ._result import Result

__all__ = [
    "Error",
    "GroupOptions",
    "Options",
    "Result",
    "UsageError",
    "apply",
    "group",
    "join",
    "sort",
]
