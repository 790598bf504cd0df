"""The function's values, as the flat pickle that pickle_reader.cc reads.

None, bool, int, float and str are pickled as they are. Any other value becomes bytes: a letter for
its kind, and then its text.
"""

from __future__ import annotations

import io
import json
import math
import pickle
import sys
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any, NamedTuple

from faro_runner.errors import BadValue

_PLAIN = frozenset([type(None), bool, int, float, str])
_MOST_DIGITS = 1000
_DEEPEST = 100


class Frozen(NamedTuple):
    """A value as it was when the function gave it, which may have changed it since."""

    simplified: Any


def freeze(value: Any, column: str) -> Any:
    return value if type(value) in _PLAIN else Frozen(_simplify(value, column))


def dump(values: list[Any], columns: Sequence[str]) -> bytes:
    """Takes whole rows, and changes the list. Raises BadValue."""
    for first, column in enumerate(columns):
        cells = values[first :: len(columns)]
        if not _PLAIN.issuperset(map(type, cells)):
            values[first :: len(columns)] = [_simplify(value, column) for value in cells]
    file = io.BytesIO()
    pickler = pickle.Pickler(file, protocol=3)
    pickler.fast = True  # So that no value refers to an earlier one.
    pickler.dump(values)
    return file.getvalue()


def _simplify(value: Any, column: str) -> Any:
    kind = type(value)
    if kind is Frozen:
        return value.simplified
    if kind is not datetime:
        value = _builtin(value, column)
    if isinstance(value, datetime):
        if value.tzinfo is timezone.utc:
            return b"t" + value.isoformat().encode()
        if value.utcoffset() is None:
            return b"l" + value.isoformat().encode()
        return b"t" + value.astimezone(timezone.utc).isoformat().encode()
    if isinstance(value, date):
        return b"d" + value.isoformat().encode()
    if isinstance(value, Decimal):
        return b"n" + format(value, "f").encode()
    if isinstance(value, bytes):
        return b"b" + value
    if isinstance(value, (list, dict)):
        return b"j" + _json(value, column, 0).encode(errors="backslashreplace")
    return value


def _builtin(value: Any, column: str) -> Any:
    """The same as a plain value, a date, a datetime, a finite Decimal, bytes, a list or a dict."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind.__name__ in ("NAType", "NaTType"):  # What pandas has for no value.
        return None
    if isinstance(value, date):
        return value
    if isinstance(value, Decimal):
        if not value.is_finite():
            return math.nan if value.is_nan() else float(value)
        if abs(value.adjusted()) <= _MOST_DIGITS:
            return value
        raise BadValue(
            f"the result's column {column!r} has a Decimal of over {_MOST_DIGITS} digits"
        )
    if isinstance(value, str):
        return str.__str__(value)  # The str of an Enum would be its name.
    for base in (int, float):
        if isinstance(value, base):
            return base(value)
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, set, frozenset)):
        return list(value)
    if kind.__module__ == "numpy" and hasattr(value, "dtype") and value.dtype.kind in "biufUSOM":
        if value.dtype.kind == "M":  # With nanoseconds, it would become an int.
            value = value.astype("datetime64[us]")
        return _builtin(value.tolist(), column)
    if _is_pandas_array(kind):
        return value.tolist()
    hint = "its total_seconds()" if hasattr(value, "total_seconds") else "its str()"
    raise BadValue(
        f"the result's column {column!r} has a {kind.__name__}, which no table holds; give {hint}"
    )


def _is_pandas_array(kind: type) -> bool:
    """Unlike a Series, these have no labels that a list would lose."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and issubclass(
        kind, (pandas.api.extensions.ExtensionArray, pandas.Index)
    )


def _json(value: Any, column: str, depth: int) -> str:
    if depth > _DEEPEST:
        raise BadValue(f"the result's column {column!r} is nested more than {_DEEPEST} deep")
    value = _builtin(value, column)
    if isinstance(value, list):
        return "[" + ",".join(_json(each, column, depth + 1) for each in value) + "]"
    if isinstance(value, dict):
        members = (f"{_string(str(k))}:{_json(v, column, depth + 1)}" for k, v in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, bytes):
        return _string(value.decode(errors="backslashreplace"))
    if isinstance(value, date):
        return _string(value.isoformat().replace("+00:00", "Z"))
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, float) and math.isnan(value):  # What pandas and NumPy have for no value.
        return "null"
    if isinstance(value, float) and math.isinf(value):
        raise BadValue(
            f"the result's column {column!r} has {value} inside a list or dict, which JSON cannot "
            "represent; give None or its str()"
        )
    return json.dumps(value)


_string = json.JSONEncoder(ensure_ascii=False).encode
