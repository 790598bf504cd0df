"""The apply workload as a function for `faro apply`."""

from collections.abc import Iterable


def compute_moving_average(user: str, rows: Iterable[dict[str, float]]) -> dict[str, str | float]:
    average = 0.0
    for row in rows:
        average = 0.9 * average + 0.1 * row["amount"]
    return {"user_id": user, "average": average}
