"""Collects the rows that the function gives, and sends them in batches."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from operator import itemgetter
from types import GeneratorType
from typing import Any, NamedTuple

from faro_runner import channel, values
from faro_runner.errors import Mistake

_BATCH_BYTES = 64 * 1024
_LONGEST_MESSAGE = 1024 * 1024  # Unless it is of one row.
_MOST_VALUES = 2048


class EmptyFrame(NamedTuple):
    """A group's result that has no rows, but has columns."""

    columns: list[str]


class Results:
    def __init__(self, task: channel.Channel) -> None:
        self._task = task
        self._columns: list[str] = []
        self._values_of: Callable[[Any], tuple[Any, ...]] = _no_columns
        self._values: list[Any] = []  # Of whole rows, one after another.
        self._batch_values = 1  # It grows while batches stay small in bytes.
        self._limit = 1  # That many, or 0 to send them with the next row.
        self._group_start = 0  # In `_values`.
        self._has_sent_partial = False
        self._has_sent_final = False
        self._has_sent_empty_frame = False

    def add_group(self, result: Any) -> None:
        """Takes what the function returned, which may be a generator that has yet to run."""
        if type(result) is dict:
            result = (result,)
        elif type(result) is GeneratorType:
            result = _yielded_and_returned(result)
        elif result is None:
            return
        elif type(result) is EmptyFrame:
            self._add_empty_frame(result)
            return
        elif type(result) is not list:
            result = _as_rows(result)

        kept = self._values
        for row in result:
            try:
                # A Counter or a defaultdict would make up the values that it lacks.
                cells = self._values_of(row if type(row) is dict else {})
                hash(cells)  # It fails for what can change.
                is_plain = len(row) == len(cells)
            except (KeyError, TypeError):
                is_plain = False
            kept += cells if is_plain else self._checked_values_of(row)
            if len(kept) >= self._limit:
                self._send_partial()

        if self._has_sent_partial:
            self._send(channel.FINAL_VALUES, len(kept))
            self._has_sent_partial = False
        self._group_start = len(kept)

    def drop_group(self) -> None:
        """Forgets the rows of a group that has failed."""
        del self._values[self._group_start :]
        self._has_sent_partial = False
        if self._columns and not self._values and not self._has_sent_final:
            self._set_columns([])

    def flush(self) -> None:
        """Sends the rows of the groups that are done."""
        if self._group_start > 0:
            self._send(channel.FINAL_VALUES, self._group_start)

    def send_soon(self) -> None:
        """More rows have come, which may be far longer than those that set the batch's size."""
        self._limit = 0

    def values_waiting(self) -> int:
        return len(self._values)

    def _add_empty_frame(self, frame: EmptyFrame) -> None:
        if frame.columns and not self._has_sent_empty_frame:
            self._task.send(channel.EMPTY_FRAME_COLUMNS, values.dump(frame.columns, ["names"]))
            self._has_sent_empty_frame = True

    def _send_partial(self) -> None:
        self.flush()
        if len(self._values) >= self._limit:
            self._send(channel.PARTIAL_VALUES, len(self._values))
            self._has_sent_partial = True

    def _send(self, kind: bytes, count: int) -> None:
        pickle = values.dump(self._values[:count], self._columns)
        if len(pickle) <= _LONGEST_MESSAGE or count == len(self._columns):
            self._task.send(kind, pickle)
        else:
            self._send_each_row(kind, count)
        del self._values[:count]
        self._group_start = 0
        self._has_sent_final |= kind == channel.FINAL_VALUES
        if count > 0:
            fitting = count * _BATCH_BYTES // len(pickle)
            self._batch_values = max(1, min(fitting, 2 * self._batch_values, _MOST_VALUES))
        self._limit = self._batch_values

    def _send_each_row(self, kind: bytes, count: int) -> None:
        width = len(self._columns)
        for start in range(0, count, width):
            self._task.send(kind, values.dump(self._values[start : start + width], self._columns))

    def _checked_values_of(self, row: Any) -> list[Any]:
        """For the first row, and one that is faulty, is no plain dict, or has lists or dicts."""
        if not isinstance(row, Mapping):
            raise Mistake(f"the function gave {reprlib.repr(row)} as a row, which must be a dict")
        if not self._columns:
            if not row or not all(isinstance(name, str) for name in row):
                raise Mistake(f"the row {reprlib.repr(row)} needs columns, with str as their names")
            self._set_columns(list(row))
        for name in self._columns:
            if name not in row:
                raise Mistake(f"a row lacks the column {name!r} of earlier ones; give None for it")
        if len(row) > len(self._columns):
            name = next(name for name in row if name not in self._columns)
            raise Mistake(f"a row has the column {name!r}, which earlier ones lack")
        return [values.freeze(row[name], name) for name in self._columns]

    def _set_columns(self, names: list[str]) -> None:
        self._columns = names
        self._task.send(channel.COLUMNS, values.dump(list(names), ["names"]))
        if len(names) > 1:
            self._values_of = itemgetter(*names)
        elif names:
            self._values_of = lambda row: (row[names[0]],)
        else:
            self._values_of = _no_columns


def _no_columns(row: Any) -> tuple[Any, ...]:
    raise KeyError


def _yielded_and_returned(generator: Generator[Any, None, Any]) -> Iterator[Any]:
    returned = yield from generator
    if returned is not None:
        yield from _as_rows(returned)


def _as_rows(result: Any) -> Iterable[Any]:
    if isinstance(result, Mapping):
        return (result,)
    if type(result).__name__ == "DataFrame":
        raise Mistake("the function returned a DataFrame, which needs --pandas")
    if isinstance(result, (str, bytes)) or not isinstance(result, Iterable):
        raise Mistake(
            f"the function returned {reprlib.repr(result)}; it must yield dicts, or return a "
            "dict, a list of them or None"
        )
    return result
