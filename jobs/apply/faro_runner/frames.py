"""--pandas: a group as a DataFrame, and a DataFrame as rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas

from faro_runner.errors import Mistake
from faro_runner.function import GroupFunction, Row
from faro_runner.results import EmptyFrame

# By default pandas 3 stores text in Arrow, which rejects the surrogate escapes of non-UTF-8 bytes.
pandas.set_option("mode.string_storage", "python")


def over_frames(
    function: Callable[..., Any], takes_key: bool, empty_dtypes: dict[str, str]
) -> GroupFunction:
    """`empty_dtypes` is for the columns of which a group has no value to tell their type by."""

    def over_rows(key: Any, rows: Iterable[Row]) -> Any:
        records = list(rows)
        frame = pandas.DataFrame(records)
        for name, dtype in empty_dtypes.items():
            if all(record[name] is None for record in records):
                frame[name] = frame[name].astype(dtype)
        _keep_long_integers(frame, records)
        result = function(key, frame) if takes_key else function(frame)
        if isinstance(result, pandas.DataFrame):
            return _rows_of(result)
        if isinstance(result, pandas.Series):
            raise Mistake(
                "the function returned a Series; give its to_dict() for one row, or its to_frame() "
                "for one column"
            )
        return result

    return over_rows


def _keep_long_integers(frame: pandas.DataFrame, records: list[Row]) -> None:
    """pandas makes floats of integers that have gaps, which would round a long id."""
    for name in records[0]:
        cells = [record[name] for record in records]
        if None in cells and any(type(cell) is int and abs(cell) > 2**53 for cell in cells):
            frame[name] = pandas.Series(cells, dtype=object)


def _column_name(label: Any) -> str:
    if isinstance(label, tuple):  # As after agg({"amount": ["sum", "max"]}).
        return "_".join(str(level) for level in label if level != "")
    return str(label)


def _move_index_to_columns(frame: pandas.DataFrame) -> pandas.DataFrame:
    """Index levels are data, except unnamed row numbers and levels that repeat their column."""
    frame = frame.set_axis([_column_name(label) for label in frame.columns], axis="columns")
    column_count = 0
    for level, label in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if label is not None:
            name = _column_name(label)
        elif labels.empty or labels.inferred_type == "integer":
            continue
        else:
            name = "index" if frame.index.nlevels == 1 else f"level_{level}"
        if name not in frame.columns:
            frame.insert(column_count, name, labels)
            column_count += 1
        elif not labels.astype(object).equals(pandas.Index(frame[[name]].iloc[:, 0], dtype=object)):
            raise Mistake(
                f"the function's DataFrame has an index and a column named {name!r}, with "
                "different values; rename the index with rename_axis(), or drop it with "
                "reset_index(drop=True)"
            )
    return frame


def _rows_of(frame: pandas.DataFrame) -> Iterator[Row] | EmptyFrame:
    frame = _move_index_to_columns(frame)
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise Mistake(f"the function's DataFrame has two columns of one name, among {names[:20]}")
    if len(frame) == 0:
        return EmptyFrame(names)
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return (dict(zip(names, row)) for row in values)
