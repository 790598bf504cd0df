"""The public functions: sort, group, join and apply."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from ._arguments import build_option_arguments, check_keywords, get_input_paths
from ._errors import Error, UsageError
from ._options import Column, Columns, Format, GroupOptions, Interval, Options, Path, Paths
from ._process import run_command, run_on_terminal
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def sort(
    inputs: Paths,
    *,
    key: Columns,
    columns: Columns | None = None,
    group_by: int | None = None,
    top: int | None = None,
    unique: bool = False,
    ties: Literal["first", "last"] | None = None,
    file_per_group: bool = False,
    check: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Sorts files, directories or globs by the columns of `key`.

        faro.sort("clicks.csv", key=["user", "ts:time:desc"], top=3, output="latest.csv")

    `top` keeps that many records of each group, which is made by the first `group_by` keys.
    With `check`, nothing is written, and input that is out of order raises `Error`.
    """
    command_options = {
        "key": key,
        "columns": columns,
        "group_by": group_by,
        "top": top,
        "unique": unique,
        "ties": ties,
        "file_per_group": file_per_group,
        "check": check,
    }
    check_keywords("sort", options, [*command_options, *Options.__annotations__])
    return _run_job(
        "sort", {**command_options, **options}, ["--", *get_input_paths("inputs", inputs)]
    )


def group(
    inputs: Paths,
    *,
    by: Columns | None = None,
    order: Columns | None = None,
    session: Interval | None = None,
    **options: Unpack[GroupOptions],
) -> Result:
    """Writes a row of aggregates for each group, or with `session` for each session in a group.

        faro.group("clicks.csv", by=["user", "ts:day"], count=True, sum="amount")

    `count`, `sum`, `mean`, `min`, `max`, `first` and `last` add columns in keyword order.
    """
    command_options = {"by": by, "order": order, "session": session}
    check_keywords("group", options, [*command_options, *GroupOptions.__annotations__])
    return _run_job(
        "group", {**command_options, **options}, ["--", *get_input_paths("inputs", inputs)]
    )


def join(
    left: Paths,
    right: Paths,
    *,
    on: Columns | None = None,
    how: Literal["inner", "left", "full", "semi", "anti"] = "inner",
    asof: Column | None = None,
    tolerance: Interval | None = None,
    columns: Columns | None = None,
    left_format: Format | None = None,
    right_format: Format | None = None,
    **options: Unpack[Options],
) -> Result:
    """Joins two tables on the columns of `on`, each of them COLUMN[=RIGHT_COLUMN][:TYPE].

        faro.join("trades.csv", "prices/", on="symbol", asof="ts:time", how="left")

    With `asof`, a left row gets the last right row of its key at or before it.
    """
    command_options = {
        "on": on,
        "how": how,
        "asof": asof,
        "tolerance": tolerance,
        "columns": columns,
        "left_format": left_format,
        "right_format": right_format,
    }
    check_keywords("join", options, [*command_options, *Options.__annotations__])
    sides = [f"--input=left={path}" for path in get_input_paths("left", left)]
    sides += [f"--input=right={path}" for path in get_input_paths("right", right)]
    return _run_job("join", {**command_options, **options}, sides)


@overload
def apply(
    function: Callable[..., object] | Paths | None = None,
    inputs: Paths | None = None,
    *,
    by: Columns,
    order: Columns | None = None,
    columns: Columns | None = None,
    exec: str | None = None,
    pandas: bool = False,
    params: Mapping[str, object] | None = None,
    files: Paths | None = None,
    interpreter: Path | None = None,
    debug: Literal[False] = False,
    **options: Unpack[Options],
) -> Result: ...


@overload
def apply(
    function: Callable[..., object] | Paths | None = None,
    inputs: Paths | None = None,
    *,
    by: Columns,
    order: Columns | None = None,
    columns: Columns | None = None,
    exec: str | None = None,
    pandas: bool = False,
    params: Mapping[str, object] | None = None,
    files: Paths | None = None,
    interpreter: Path | None = None,
    debug: bool,
    **options: Unpack[Options],
) -> Result | None: ...


def apply(
    function: Callable[..., object] | Paths | None = None,
    inputs: Paths | None = None,
    *,
    by: Columns,
    order: Columns | None = None,
    columns: Columns | None = None,
    exec: str | None = None,
    pandas: bool = False,
    params: Mapping[str, object] | None = None,
    files: Paths | None = None,
    interpreter: Path | None = None,
    debug: bool = False,
    **options: Unpack[Options],
) -> Result | None:
    """Calls `function(key, rows, **params)` for each group, with its rows as dicts and in order.

        faro.apply(spend, "clicks.csv", by="user", order="ts:time", output="spend.parquet")
        faro.apply("spend.py:spend", "clicks.csv", by="user", order="ts:time")
        faro.apply("clicks.csv", by="user", order="ts:time", exec="./sessions")

    The function yields dicts, or returns a dict, a list of them or None. With `pandas`, it gets and
    returns a DataFrame. It runs in other processes, and finds `files` in its working directory.
    With `debug` it runs on the terminal, so that breakpoint() works, and there is no `Result`.
    """
    command_options: dict[str, Any] = {
        "by": by,
        "order": order,
        "columns": columns,
        "exec": exec,
        "pandas": pandas,
        "params": params,
        "files": files,
        "interpreter": interpreter,
        "debug": debug,
    }
    check_keywords("apply", options, [*command_options, *Options.__annotations__])
    keywords = {**command_options, **options}
    positional = [argument for argument in (function, inputs) if argument is not None]
    if len(positional) != (2 if exec is None else 1):
        raise TypeError("apply() takes a function and inputs, or else inputs and exec=")
    paths = ["--", *get_input_paths("inputs", positional[-1])]
    run_job = _debug_job if debug else _run_job
    if exec is not None:
        return run_job("apply", keywords, paths)

    is_local = debug or not (options.get("coordinator") or os.environ.get("FARO_COORDINATOR"))
    uses_this_python = is_local and interpreter is None
    if uses_this_python:
        keywords["interpreter"] = sys.executable
    params = _validate_params(params)
    if isinstance(function, str) and all(isinstance(value, str) for value in params.values()):
        return run_job("apply", {**keywords, "python": function}, paths)
    if not (isinstance(function, str) or callable(function)):
        raise TypeError(f'apply() takes a function or "FILE:FUNCTION" first, not {function!r}')

    from ._serialization import MODULE_NAME, serialize_function  # Imports cloudpickle.

    with tempfile.TemporaryDirectory(prefix="faro-function-") as directory:
        function_arguments = serialize_function(function, params, directory, uses_this_python)
        try:
            return run_job("apply", {**keywords, "params": None}, function_arguments + paths)
        except Error as error:
            error.args = (str(error).replace(os.path.join(directory, MODULE_NAME), "the function"),)
            raise


def _validate_params(params: Mapping[str, object] | None) -> Mapping[str, object]:
    if params is None:
        return {}
    if not isinstance(params, Mapping):
        raise TypeError(f"params takes a dict, not {type(params).__name__}")
    for name in params:
        if not (isinstance(name, str) and name.isidentifier()):
            raise UsageError(f"params: {name!r} cannot be the name of an argument")
    return params


def _run_job(command: str, keywords: dict[str, Any], trailing_arguments: list[str]) -> Result:
    program = keywords.pop("program", None)
    return run_command(program, command, build_option_arguments(keywords) + trailing_arguments)


def _debug_job(command: str, keywords: dict[str, Any], trailing_arguments: list[str]) -> None:
    program = keywords.pop("program", None)
    run_on_terminal(program, command, build_option_arguments(keywords) + trailing_arguments)
