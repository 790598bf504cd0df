"""The types of the keywords. Each is the command's option of that name, with _ for -."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, TypedDict, Union

Path = Union[str, "os.PathLike[str]"]
Paths = Union[Path, Sequence[Path], Iterator[Path]]
Texts = Union[str, Sequence[str]]
Column = Union[str, int]
"""NAME[:TYPE][:desc] as on the command line, or a position from 1."""
Columns = Union[Column, Sequence[Column]]
Format = Literal["csv", "tsv", "jsonl", "parquet", "access-log"]
Size = Union[int, str]
"""Bytes, or text such as "256M"."""
Interval = Union[str, float, timedelta]
"""Text such as "30m" or a timedelta; for a column of numbers, a number."""


class Options(TypedDict, total=False):
    """The keywords of all four functions. None is equivalent to omitting a keyword."""

    # Reading.
    format: Format | None
    delimiter: str | None
    header: bool | None
    quotes: bool | None
    quoted_newlines: bool | None
    extra_fields: bool | None
    suspect_rows: Literal["keep", "skip"] | None
    backslashes: bool | None
    skip_lines: int | None
    comment: Texts | None
    skip_comments: str | None
    row_names: bool | None
    where: Texts | None
    rejects: Path | None
    max_rejects: int | None

    # Types.
    types: Mapping[Any, str | type] | None
    decimal_comma: bool | None
    thousands: str | None
    null: Texts | None
    time_format: Texts | None
    time_format_of: Mapping[Any, Texts] | None

    # Writing.
    output: Path | None
    output_format: Literal["csv", "tsv", "jsonl", "parquet"] | None
    compress: str | None
    parts: int | None
    overwrite: bool | None
    merge_in_place: bool | None
    quiet: bool | None

    # Running.
    program: Path | None
    name: str | None
    priority: int | None
    max_slots: int | None
    local: bool | None
    memory: Size | None
    split_size: Size | None
    max_record: Size | None
    reducers: int | None
    compress_runs: bool | None
    task_timeout: str | float | timedelta | None
    workers: int | None
    slots: int | None
    scratch: Path | Sequence[Path] | None
    task_memory_limit: Size | None
    coordinator: str | None
    token_file: Path | None
    insecure: bool | None


class GroupOptions(Options, total=False):
    """The keywords of `Options`, and the aggregates of `group`."""

    count: bool | None
    sum: Columns | None
    mean: Columns | None
    min: Columns | None
    max: Columns | None
    first: Columns | None
    last: Columns | None
