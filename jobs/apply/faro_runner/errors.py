"""What can go wrong with the user's function, and how it is told."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traceback import TracebackException


class Mistake(Exception):
    """The function breaks a rule of `faro apply`. No group is set aside for that."""


class BadValue(Exception):
    """The function has given a value that no table holds."""


def format_exception(error: BaseException, path: str, users_path: str, columns: list[str]) -> str:
    """The traceback without the runner's frames, and with the paths that the user knows."""
    import traceback  # Only now, since it is slow to load.

    summary = traceback.TracebackException.from_exception(error)
    _hide_own_frames(summary)
    text = "".join(summary.format()).rstrip()
    directory, users_directory = (
        os.path.join(os.path.dirname(each), "") for each in (path, users_path)
    )
    return text.replace(directory, users_directory) + _hint_for(error, columns)


def _hide_own_frames(summary: TracebackException | None) -> None:
    hidden = (os.path.dirname(__file__), "<frozen importlib")
    while summary is not None:
        summary.stack[:] = [each for each in summary.stack if not each.filename.startswith(hidden)]
        summary = summary.__cause__ or summary.__context__


def _hint_for(error: BaseException, columns: list[str]) -> str:
    """For an error that the same code would not raise in the user's own test of it."""
    if isinstance(error, (TypeError, AttributeError)) and "RowStream" in str(error):
        return " (for a group that fits in memory, start with rows = list(rows))"
    if isinstance(error, TypeError) and _mixes_text_and_numbers(str(error)):
        return " (a value from CSV is a str, unless --type COLUMN:float or the like says otherwise)"
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        for name in columns:
            if name != error.args[0] and name.strip().casefold() == error.args[0].casefold():
                return f" (the input spells that column {name!r})"
    if isinstance(error, FileNotFoundError) and not str(error.filename).startswith("/"):
        return " (the function runs in a directory of its own; --file puts a file there)"
    return ""


def _mixes_text_and_numbers(message: str) -> bool:
    return "'str'" in message and ("'int'" in message or "'float'" in message)
