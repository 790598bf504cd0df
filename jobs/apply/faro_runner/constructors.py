"""What the pickles of pickle_writer.cc call by name, to make a row's values."""

from __future__ import annotations

from datetime import date, datetime, timezone
from decimal import Decimal as decimal
from json import loads as json
from sys import intern

__all__ = ["UTC", "date", "datetime", "decimal", "decode", "integer", "intern", "json"]

UTC = timezone.utc
integer = int


def decode(text: bytes) -> str:
    """Text that is not UTF-8, in a form that gives the same bytes again."""
    return text.decode(errors="surrogateescape")
