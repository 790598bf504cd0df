"""A function for `faro apply`: each user's running total."""

from collections.abc import Iterator
from typing import Any

Rows = Iterator[dict[str, Any]]


def spend(user: str, rows: Rows) -> Rows:  # In order, and streamed, however many there are.
    total = 0.0
    for row in rows:
        total += row["amount"] or 0
        yield {"user": user, "page": row["page"], "spent": total}
