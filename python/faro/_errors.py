from __future__ import annotations

from typing import Any


class Error(Exception):
    """The command failed. `report` is the job's report, or None if no job was started."""

    __module__ = "faro"  # For tracebacks.

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report


class UsageError(Error, ValueError):
    """An argument is invalid, and no job was started."""

    __module__ = "faro"
