"""Random tables in each format, and DuckDB's results for queries on them."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from tests.harness import oracles

FORMATS = ["csv", "jsonl", "parquet"]

# Columns that an access log has use its names. `id` is the row's index in its table.
TYPES = {
    "id": "BIGINT",
    "user": "VARCHAR",
    "status": "BIGINT",
    "time": "TIMESTAMPTZ",
    "path": "VARCHAR",
    "bytes": "BIGINT",
    "amount": "DECIMAL(18, 3)",
}
USERS = ["al", "Al", "bo", "é", "10", "9", "a,b", "a" * 40, "a" * 40 + "b"]
PATHS = ["/", "/cart", "/q?a,b", "/é", "/" + "x" * 200]
SPECIAL_STRINGS = ['say "hi"', "two\nlines", " padded ", "\1"]
START = datetime(2024, 2, 29, 23, 50, tzinfo=UTC)

ORACLE_SCRIPT = """
    import duckdb, json, sys

    duckdb.sql("SET threads=1; SET TimeZone='UTC'")
    for statement in sys.argv[1:]:
        result = duckdb.sql(statement)
    rows = result.select("COLUMNS(*)::VARCHAR").fetchall()
    json.dump([result.columns, [str(each) for each in result.types], rows], sys.stdout)
"""


def generate_rows(rng, is_log):
    """With empty values and ties, and often with one user who has half the rows."""
    count = rng.choice([1, 8, 60, 400, 400])
    users = USERS + [f"u{n}" for n in range(rng.choice([0, count]))]
    users += ["hot"] * rng.choice([0, len(users)])
    special_strings = [] if is_log else SPECIAL_STRINGS
    seconds = rng.choice([20, 1200, 100_000])
    rows = []
    for serial in range(count):
        time = START + timedelta(seconds=rng.randrange(seconds))
        if not is_log and rng.random() < 0.2:
            time += timedelta(milliseconds=500)
        row = {
            "user": rng.choice(users + special_strings),
            "status": rng.choice([9, 10, 200, 404]),
            "time": time.astimezone(timezone(timedelta(minutes=rng.choice([0, 0, 330, -480])))),
            "path": rng.choice(PATHS + special_strings),
            "bytes": rng.randrange(10 ** rng.choice([1, 3, 15])),
            "amount": Decimal(rng.randint(-9999, 9999)).scaleb(-rng.randrange(4)),
        }
        for name in row:
            if serial > 0 and rng.random() < 0.1 and not (is_log and name in ("time", "path")):
                row[name] = None
        rows.append({"id": serial} | row)
    return rows


def format_value(value):
    return value.isoformat() if isinstance(value, datetime) else str(value)


def format_csv(rows):
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(TYPES)
    writer.writerows(["" if v is None else format_value(v) for v in row.values()] for row in rows)
    return text.getvalue()


def format_json_line(row, writes_nulls=True):
    def format_member(name, value):
        is_string = isinstance(value, str | datetime)
        text = json.dumps(format_value(value)) if is_string else str(value)
        return f'"{name}":{"null" if value is None else text}'

    members = [format_member(*each) for each in row.items() if writes_nulls or each[1] is not None]
    return "{" + ",".join(members) + "}\n"


def format_log_line(row):
    user, status, size = ("-" if row[n] is None else row[n] for n in ("user", "status", "bytes"))
    time = row["time"].strftime("%d/%b/%Y:%H:%M:%S %z")
    return f'192.0.2.1 - {user} [{time}] "GET {row["path"]} HTTP/1.1" {status} {size}\n'


class Table:
    """Saved as files in the directory `name`. DuckDB knows it by that name too."""

    def __init__(self, faro, rng, name, form):
        self.name, self.form = name, form
        rows = generate_rows(rng, form == "access-log")
        if form == "csv":  # Its empty text is text, and sorts first.
            rows = [row | {"user": row["user"] or "", "path": row["path"] or ""} for row in rows]
        text = "".join(map(format_json_line, rows))
        self.size = len(text)
        faro.write(f"{name}.json", text)
        self.statements = [f"CREATE TABLE {name} AS FROM read_json('{name}.json', columns={TYPES})"]

        (faro / name).mkdir()
        split_index = rng.randrange(len(rows))
        for start, end in (0, split_index), (split_index, len(rows)):
            self.save(faro, rng, f"{name}/{start}-{end:04}.{form}", rows[start:end], start)

    def save(self, faro, rng, path, rows, start):
        if self.form == "csv":
            faro.write(path, format_csv(rows))
        elif self.form == "jsonl":
            faro.write(path, "".join(format_json_line(row, rng.random() < 0.5) for row in rows))
        elif self.form == "access-log":
            faro.write(path, "".join(map(format_log_line, rows)))
        else:  # The oracle writes the file before it runs the query.
            query = f"FROM {self.name} ORDER BY id LIMIT {len(rows)} OFFSET {start}"
            self.statements.append(f"COPY ({query}) TO '{path}' (FORMAT parquet)")


def generate_task_options(rng, *tables):
    """Options that must not change the result."""
    return (
        *("--split-size", 1 + max(table.size for table in tables) // rng.randint(1, 9)),
        *("--workers", rng.randint(1, 3)),
        *("--memory", rng.choice(["16K", "64K", "64M"])),
    )


def parse_value(text, sql_type):
    """Treats empty text as null, as CSV does."""
    if text is None or text == "":
        return None
    if sql_type.startswith("TIMESTAMP"):
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC)
    if sql_type == "DOUBLE":
        return float(text)
    return text if sql_type == "VARCHAR" else Decimal(text)


class OracleResult:
    """DuckDB's result for a query on `tables`."""

    def __init__(self, faro, query, *tables):
        self.faro = faro
        statements = [statement for table in tables for statement in table.statements]
        self.names, self.types, rows = oracles.run_json(faro, ORACLE_SCRIPT, *statements, query)
        self.rows = [self.parse_row(row) for row in rows]

    def parse_row(self, row):
        return [parse_value(*each) for each in zip(row, self.types, strict=True)]

    def read(self, path):
        if path.suffix == ".parquet":
            names, _, rows = oracles.run_json(self.faro, ORACLE_SCRIPT, f"FROM '{path}'")
            return names, rows
        text = path.read_bytes().decode()
        if path.suffix == ".csv":
            names, *rows = csv.reader(io.StringIO(text, newline=""))
            return names, rows
        records = [json.loads(line, parse_int=str, parse_float=str) for line in text.splitlines()]
        assert all(record.keys() <= set(self.names) for record in records)
        return self.names, [[record.get(name) for name in self.names] for record in records]

    def check(self, output):
        """The file has the same columns, and the same rows in the same order."""
        names, rows = self.read(self.faro / output)
        assert names == self.names
        assert len(rows) == len(self.rows)
        for row, expected in zip(rows, self.rows, strict=True):
            # DuckDB rounds a mean more than once.
            assert self.parse_row(row) == [
                pytest.approx(value, rel=1e-14) if isinstance(value, float) else value
                for value in expected
            ]
