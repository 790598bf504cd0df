"""Converts keywords to command-line arguments. The command validates their values."""

from __future__ import annotations

import difflib
import io
import numbers
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from ._errors import UsageError

_FLAGS = {
    "backslashes",
    "check",
    "count",
    "debug",
    "decimal_comma",
    "extra_fields",
    "file_per_group",
    "insecure",
    "merge_in_place",
    "overwrite",
    "pandas",
    "quiet",
    "quoted_newlines",
    "unique",
}
_REPEATED = {
    "by",
    "comment",
    "first",
    "key",
    "last",
    "max",
    "mean",
    "min",
    "null",
    "on",
    "order",
    "sum",
    "time_format",
    "where",
}
# The arguments for each value of an enumerated keyword.
_CHOICES: dict[str, dict[object, list[str]]] = {
    "header": {True: ["--header"], False: ["--no-header"]},
    "quotes": {True: [], False: ["--no-quotes"]},
    "row_names": {True: ["--row-names=yes"], False: ["--row-names=no"]},
    "how": {
        "inner": [],
        "left": ["--left"],
        "full": ["--full"],
        "semi": ["--semi"],
        "anti": ["--anti"],
    },
}
_TYPE_NAMES: dict[object, str] = {
    str: "text",
    int: "int",
    float: "float",
    bool: "bool",
    Decimal: "number",
    datetime: "time",
}


def check_keywords(function: str, keywords: Collection[str], known: Collection[str]) -> None:
    for keyword in keywords:
        if keyword in known:
            continue
        similar = difflib.get_close_matches(keyword, known, n=1)
        hint = f"; did you mean {similar[0]!r}?" if similar else ""
        raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}{hint}")


def build_option_arguments(keywords: Mapping[str, object]) -> list[str]:
    """Preserves the order of `keywords`, which determines the column order of `group`."""
    arguments = []
    for keyword, value in keywords.items():
        if value is not None:
            arguments += _format_option(keyword, value)
    return arguments


def get_input_paths(keyword: str, value: object) -> list[str]:
    paths = [_format_value(keyword, item) for item in _to_list(value)]
    if not paths:  # The command would wait for stdin.
        raise UsageError(f"{keyword} is empty: name a file, directory or glob")
    return paths


def _format_option(keyword: str, value: object) -> list[str]:
    option = "--" + keyword.replace("_", "-")
    if keyword in _FLAGS:
        return _get_choice_arguments(keyword, value, {True: [option], False: []})
    if keyword in _CHOICES:
        return _get_choice_arguments(keyword, value, _CHOICES[keyword])

    if keyword in _REPEATED:
        texts = [_format_value(keyword, item) for item in _to_list(value)]
    elif keyword == "columns":
        texts = [_format_column_list(value)]
    elif keyword == "files":
        option = "--file"
        texts = [_format_value(keyword, item) for item in _to_list(value)]
    elif keyword == "params":
        option = "--param"
        texts = [f"{name}={text}" for name, text in _get_mapping_items(keyword, value)]
    elif keyword == "types":
        option = "--type"
        texts = [
            f"{column}:{_get_type_name(kind)}"
            for column, kind in _get_mapping_items(keyword, value)
        ]
    elif keyword == "time_format_of":
        texts = [
            f"{column}={_format_value(keyword, item)}"
            for column, formats in _get_mapping_items(keyword, value)
            for item in _to_list(formats)
        ]
    else:
        texts = [_format_value(keyword, value)]

    arguments = []
    for text in texts:
        # In `--name=value`, the value is never parsed as an option. But an empty `--name=` would
        # consume the next argument.
        arguments += [f"{option}={text}"] if text else [option, ""]
    return arguments


def _get_choice_arguments(
    keyword: str, value: object, choices: Mapping[object, list[str]]
) -> list[str]:
    for choice, arguments in choices.items():
        if value == choice:
            return arguments
    raise UsageError(f"{keyword} is one of {', '.join(map(repr, choices))}, not {value!r}")


def _to_list(value: object) -> list[object]:
    """Wraps a set or an open file like a scalar, so that `_format_value` rejects it."""
    if isinstance(value, (Sequence, Iterator)) and not isinstance(value, (str, bytes, io.IOBase)):
        return list(value)
    return [value]


def _get_mapping_items(keyword: str, value: object) -> list[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        raise TypeError(f"{keyword} takes a dict, not {type(value).__name__}")
    return [(_format_value(keyword, name), item) for name, item in value.items()]


def _format_column_list(value: object) -> str:
    if isinstance(value, str):
        return value
    names = [_format_value("columns", item) for item in _to_list(value)]
    for name in names:
        if "," in name:
            raise UsageError(f"columns: {name!r} has a comma, so give that column's position")
    return ",".join(names)


def _get_type_name(kind: object) -> str:
    if isinstance(kind, str):
        return kind
    if kind not in _TYPE_NAMES:
        raise UsageError(
            f"types: {kind!r} is not a type's name, or str, int, float, bool, Decimal or datetime"
        )
    return _TYPE_NAMES[kind]


def _format_value(keyword: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        path = os.fsdecode(value)
        return "./-" if path == "-" else path  # Not stdin or stdout.
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, (numbers.Real, Decimal)) and not isinstance(value, bool):
        return f"{Decimal(str(value)):f}"  # With no exponent.
    raise TypeError(f"{keyword} cannot take a value of type {type(value).__name__}")
