"""A group's rows, as the function gets them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from operator import length_hint

from faro_runner import channel
from faro_runner.errors import Mistake
from faro_runner.function import Row


class RowStream:
    """Rows that can be read once. A loop gets the list's own iterator, which is fastest."""

    __slots__ = ("_batch", "_has_looped", "_in_batch", "_rows")

    def __init__(self, batch: list[Row]) -> None:
        self._batch = batch
        self._rows = self._in_batch = iter(batch)
        self._has_looped = False

    def __iter__(self) -> Iterator[Row]:
        if self._has_looped and self.rows_taken() > 0:
            raise Mistake(
                "the function reads its rows twice, but they are a stream. For a group that fits "
                "in memory, start with rows = list(rows); or to go on where a loop has stopped, "
                "with rows = iter(rows)"
            )
        self._has_looped = True
        return self._rows

    def __next__(self) -> Row:
        return next(self._rows)

    def column_names(self) -> list[str]:
        return [str(name) for name in self._batch[0]] if self._batch else []

    def rows_taken(self) -> int:
        """From the current batch."""
        return len(self._batch) - length_hint(self._in_batch)


class OpenRowStream(RowStream):
    """A group that goes on in further batches."""

    __slots__ = ("_is_closed", "_on_batch", "_task")

    def __init__(
        self, batch: list[Row], task: channel.Channel, on_batch: Callable[[], None]
    ) -> None:
        super().__init__(batch)
        self._task = task
        self._on_batch = on_batch
        self._is_closed = False
        self._rows = chain.from_iterable(self._batches())

    def close(self) -> None:
        self._is_closed = True

    def _batches(self) -> Iterator[Iterator[Row]]:
        yield self._in_batch
        while self._read_batch():
            yield self._in_batch

    def _read_batch(self) -> bool:
        """Returns False at the group's end."""
        with self._task.lock:  # So that no other group starts between the check and the question.
            if self._is_closed:
                raise Mistake("the function reads the rows of an earlier group")
            batch = self._task.ask(channel.MORE_ROWS)
            if batch is None:
                return False
            self._batch = batch
            self._in_batch = iter(batch)
            self._task.position[0] = self._task.position[1] = 0
        self._on_batch()
        return True
