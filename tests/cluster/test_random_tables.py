"""Seeded random tables through `faro sort`, against an order worked out from their values."""

import random
import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from itertools import groupby

import pytest


def generate_text(rng):
    atoms = ["a", "B", "\0", "\1", "é", ",", ";", '"', "\n", "\r\n", " ", "a" * 9]
    value = "".join(rng.choices(atoms, k=rng.randrange(4)))
    return value, value.encode()


def generate_nocase(rng):
    value = "".join(rng.choices(["a", "A", "ß", "SS", "É", "e\u0301", "ﬁ", "FI"], k=2))
    return value, unicodedata.normalize("NFKC", value.casefold()).encode()


def generate_natural(rng):
    value = "".join(rng.choices(["x", "-", "0", "2", "10", "9" * 30], k=rng.randrange(4)))
    runs = re.findall(r"\d+|\D", value)
    return value, [("0", int(run)) if run.isdigit() else (run, 0) for run in runs]


def generate_number(rng):
    digits = rng.choice(["0", "1", "1.0", "01", ".5", "5.", "10", "9" * 25, "9" * 24 + "8"])
    value = rng.choice(["", "-", "+"]) + digits + rng.choice(["", "", "e1", "E-2", "e300"])
    value = rng.choice([value] * 8 + ["", "inf", "-inf"])
    return value, Decimal(value) if value else None


def generate_time(rng):
    timestamp = datetime(1969, 12, 31, tzinfo=UTC) + rng.randrange(4) * rng.choice(
        [timedelta(milliseconds=1), timedelta(hours=13), timedelta(days=20_000)]
    )
    local = timestamp.astimezone(timezone(timedelta(minutes=rng.choice([0, 330, -480]))))
    return rng.choice([(local.isoformat(rng.choice("T ")), timestamp)] * 9 + [("", None)])


def get_type_name(generator):
    return generator.__name__.removeprefix("generate_")


def format_field(rng, value, delimiter):
    """A field as some program might write it."""
    is_plain = not re.search(f'^[ "]| $|[\r\n{delimiter}]', value)
    field = value if is_plain and rng.random() < 0.7 else '"' + value.replace('"', '""') + '"'
    return rng.choice(["{}", "{}", " {} "]).format(field)


def sort_rows(rows, descending):
    for key in reversed(range(len(descending))):
        full = [row for row in rows if row[key] is not None]
        empty = [row for row in rows if row[key] is None]
        rows = sorted(full, key=lambda row, k=key: row[k], reverse=descending[key]) + empty
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_sort_equals_reference(faro, seed):
    rng = random.Random(seed)
    types = rng.sample(
        [generate_text, generate_nocase, generate_natural, generate_number, generate_time],
        rng.randint(1, 3),
    )
    descending = [rng.random() < 0.4 for _ in types]
    delimiter, line_terminator = rng.choice(",;\t"), rng.choice(["\n", "\r\n", "\r"])
    header = (
        delimiter.join(["id", *(get_type_name(kind) for kind in types), "rest"]) + line_terminator
    )
    rows = []  # Each is its keys and then its line.
    for serial in range(3 + seed // 2 if seed < 24 else 3000):
        values, keys = zip(*(kind(rng) for kind in types), strict=True)
        fields = (
            format_field(rng, value, delimiter)
            for value in (str(serial), *values, generate_text(rng)[0])
        )
        rows.append((*keys, delimiter.join(fields) + line_terminator))
    content = header + "".join(row[-1] for row in rows)
    faro.write("in.csv", content if seed % 2 else content.removesuffix(line_terminator))

    options = rng.choice(
        ["", "", "--top 2 --group-by 1", "--unique", "--ties last", "--unique --ties last"]
    )
    rows = sort_rows(rows[::-1] if "last" in options else rows, descending)
    if "--unique" in options:
        rows = [next(same) for _, same in groupby(rows, lambda row: row[:-1])]
    if "--top" in options:
        rows = [row for _, group in groupby(rows, lambda row: row[0]) for row in list(group)[:2]]

    keys = [
        f"--key={get_type_name(kind)}:{get_type_name(kind)}:{'desc' if down else 'asc'}"
        for kind, down in zip(types, descending, strict=True)
    ]
    done = faro.run(
        *("sort", "in.csv", *keys, *options.split(), "--reducers", rng.randint(1, 4)),
        *("--split-size", 1 + seed if seed < 24 else 20_000, "--memory", "64K"),
    )
    assert done.stdout.decode() == header + "".join(row[-1] for row in rows)
