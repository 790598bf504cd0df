"""Random tables that pyarrow and DuckDB write, and checks of Faro's output against both.

Only the oracles' Python can import this."""

import json
import math
import random
import shutil
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

WORDS = ["", " ", "a", "b", "ab", "é", "日本", 'say "x"', "two\nlines", "\0", "long é" * 40]
REALS = [0.0, -0.0, 1.5, -2.25, 1024.0, math.inf, -math.inf, math.nan]


def make_integer_generator(bits, is_signed):
    minimum = -(2 ** (bits - 1)) if is_signed else 0
    maximum = minimum + 2**bits - 1
    return lambda rng: rng.choice(
        [minimum, maximum, rng.randint(minimum, maximum), rng.randint(0, 9)]
    )


def make_decimal_generator(digits, scale):
    def generate_decimal(rng):
        maximum = 10 ** rng.randint(1, digits) - 1
        return Decimal(f"{rng.randint(-maximum, maximum)}e-{scale}")

    return generate_decimal


def make_timestamp_generator(zone):
    start = datetime(1970, 1, 1, tzinfo=zone)
    return lambda rng: start + timedelta(milliseconds=rng.randint(-(10**12), 10**12))


def generate_time_of_day(rng):
    return time(rng.randrange(24), rng.randrange(60), 7, 1000 * rng.randrange(1000))


# Maps each type to a function that generates a random value.
FLAT = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    **{
        pa.type_for_alias(f"int{bits}"): make_integer_generator(bits, True)
        for bits in (8, 16, 32, 64)
    },
    **{
        pa.type_for_alias(f"uint{bits}"): make_integer_generator(bits, False)
        for bits in (8, 32, 64)
    },
    pa.float32(): lambda rng: rng.choice(REALS),
    pa.float64(): lambda rng: rng.choice([rng.choice(REALS[:2]), rng.uniform(-1e9, 1e9)]),
    **{
        pa.decimal128(*shape): make_decimal_generator(*shape)
        for shape in [(5, 2), (18, 0), (38, 20)]
    },
    pa.string(): lambda rng: rng.choice(WORDS) + rng.choice(["", str(rng.random())]),
    pa.binary(): lambda rng: rng.choice(WORDS).encode(),
    pa.date32(): lambda rng: date(1970, 1, 1) + timedelta(days=rng.randint(-99_999, 99_999)),
    pa.time64("us"): generate_time_of_day,
    pa.timestamp("ms"): make_timestamp_generator(None),
    pa.timestamp("us", "UTC"): make_timestamp_generator(UTC),
    pa.timestamp("ns"): make_timestamp_generator(None),
}
# DuckDB does not write these.
ONLY_ARROW = {
    pa.decimal256(60, 10): make_decimal_generator(60, 10),
    pa.binary(3): lambda rng: bytes(rng.choices(b"abc", k=3)),
    pa.time32("ms"): generate_time_of_day,
    pa.large_string(): FLAT[pa.string()],
    pa.timestamp("us", "Asia/Tokyo"): make_timestamp_generator(UTC),
}


def generate_field(rng, name, flat, depth):
    kind = rng.choice(["flat", "flat", "list", "struct", "map"]) if depth else "flat"
    if kind == "list":
        type = pa.list_(generate_field(rng, "element", flat, depth - 1))
    elif kind == "struct":
        names = ["x", "y", "z"][: rng.randint(1, 3)]
        type = pa.struct([generate_field(rng, name, flat, depth - 1) for name in names])
    elif kind == "map":
        type = pa.map_(pa.string(), generate_field(rng, "value", flat, depth - 1).type)
    else:
        type = rng.choice(flat)
    return pa.field(name, type, nullable=rng.random() < 0.75)


def generate_value(rng, field):
    type = field.type
    if field.nullable and rng.random() < 0.2:
        return None
    if pa.types.is_map(type):
        keys = rng.sample(WORDS, rng.randint(0, 3))
        return [(key, generate_value(rng, type.item_field)) for key in keys]
    if pa.types.is_list(type):
        return [generate_value(rng, type.value_field) for _ in range(rng.choice([0, 1, 2, 5]))]
    if pa.types.is_struct(type):
        return {member.name: generate_value(rng, member) for member in type}
    return (FLAT.get(type) or ONLY_ARROW[type])(rng)


def generate_table(rng, flat):
    """The first two columns have non-nested types."""
    depths = [0, 0, *(rng.randint(0, 3) for _ in range(rng.randint(1, 5)))]
    fields = [generate_field(rng, f"c{i}", flat, depth) for i, depth in enumerate(depths)]
    rows = rng.choice([0, 1, 50, 700, 700, 2000])
    columns = []
    for field in fields:
        values = [generate_value(rng, field) for _ in range(rng.choice([3, 40, 1 + rows]))]
        columns.append(pa.array(rng.choices(values, k=rows), field.type))
    return pa.table(columns, pa.schema(fields, metadata={"origin": "a test"}))


def choose_encodings(rng, table):
    """Returns a random encoding for each leaf column, by path."""
    pq.write_table(table.slice(0, 0), "schema.parquet")
    for_integers = ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
    choices = {
        "BOOLEAN": ["RLE"],
        "INT32": for_integers,
        "INT64": for_integers,
        "BYTE_ARRAY": ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
        "FIXED_LEN_BYTE_ARRAY": ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
    }
    return {
        leaf.path: rng.choice(choices.get(leaf.physical_type, ["BYTE_STREAM_SPLIT"]))
        for leaf in pq.ParquetFile("schema.parquet").schema
    }


def write_with_pyarrow(rng, table, path):
    style = rng.choice(["dictionary", "plain", "encoded"])
    pq.write_table(
        table,
        path,
        row_group_size=rng.choice([37, 500, 10_000]),
        data_page_size=rng.choice([50, 2000, 1 << 20]),
        write_batch_size=rng.choice([7, 1024]),
        dictionary_pagesize_limit=rng.choice([100, 1 << 20]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        compression=rng.choice(["none", "snappy", "gzip", "brotli", "zstd", "lz4"]),
        use_dictionary=style == "dictionary",
        column_encoding=choose_encodings(rng, table) if style == "encoded" else None,
        write_page_checksum=rng.random() < 0.5,
        write_page_index=rng.random() < 0.3,
    )


def write_with_duckdb(rng, table, path, v1_path):
    """Also writes a version 1 copy to `v1_path`: pyarrow rejects some of DuckDB's v2 pages."""
    codec = rng.choice(["uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4"])
    options = f"compression {codec}, parquet_version {rng.choice(['v1', 'v2'])}"
    for target, how in (path, options), (v1_path, "parquet_version v1"):
        duckdb.from_arrow(table).query("given", f"COPY given TO '{target}' ({how})")


def read_with_pyarrow(path):
    return pq.read_table(path, page_checksum_verification=True)


def read_with_duckdb(path):
    return duckdb.read_parquet(str(path)).to_arrow_table()


def compute_sort_indexes(table, keys):
    """`keys` has (name, is_descending, has_nulls_first) for each sort key."""
    indexes = list(range(len(table)))
    for name, is_descending, has_nulls_first in reversed(keys):
        values = table[name].to_pylist()
        nulls = [index for index in indexes if values[index] is None]
        others = [index for index in indexes if values[index] is not None]
        ranks = [(value != value, 0 if value != value else value) for value in values]
        others.sort(key=ranks.__getitem__, reverse=is_descending)
        indexes = nulls + others if has_nulls_first else others + nulls
    return pa.array(indexes, pa.int64())


def assert_same_rows(actual, expected):
    assert actual.schema == expected.schema, f"{actual.schema}\nis not\n{expected.schema}"
    for actual_row, expected_row in zip(actual.to_pylist(), expected.to_pylist(), strict=True):
        assert repr(actual_row) == repr(expected_row), f"{actual_row} is not {expected_row}"


def check_statistics(path, keys):
    file = pq.ParquetFile(path)
    order = tuple(pq.SortingColumn(int(name[1:]), *how) for name, *how in keys)
    for number in range(file.num_row_groups):
        group, rows = file.metadata.row_group(number), file.read_row_group(number)
        assert group.sorting_columns == order
        for leaf in map(group.column, range(group.num_columns)):
            if leaf.path_in_schema not in rows.column_names:
                continue
            column, statistics = rows[leaf.path_in_schema], leaf.statistics
            assert statistics.null_count == column.null_count
            values = column.drop_null().to_pylist()
            if not values or any(value != value for value in values):
                assert not statistics.has_min_max
            elif isinstance(values[0], str | bytes) and max(map(len, values)) > 100:
                assert statistics.min <= min(values) and statistics.max >= max(values)
            else:
                assert (statistics.min, statistics.max) == (min(values), max(values)), leaf


def matches_json(text, value, type):
    """Returns whether `text`, parsed JSON with numbers left as strings, represents `value`."""
    if isinstance(value, float) and math.isinf(value) and text is not None:
        return float(text) == value
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return text is None
    if pa.types.is_map(type):
        return list(text) == [key for key, _ in value] and all(
            matches_json(text[key], item, type.item_type) for key, item in value
        )
    if pa.types.is_list(type):
        return all(matches_json(*pair, type.value_type) for pair in zip(text, value, strict=True))
    if pa.types.is_struct(type):
        return list(text) == list(value) and all(
            matches_json(text[member.name], value[member.name], member.type) for member in type
        )
    for kind in datetime, date, time:
        if isinstance(value, kind):
            return kind.fromisoformat(text) == value
    if isinstance(value, bytes):
        return text.encode() == value
    return value.__class__(text) == value


def check_random_sort(faro, seed):
    rng = random.Random(seed)
    is_written_by_duckdb = rng.random() < 0.33
    table = generate_table(rng, [*FLAT, *(() if is_written_by_duckdb else ONLY_ARROW)])
    for directory in "in", "twins":
        shutil.rmtree(directory, ignore_errors=True)
        Path(directory).mkdir()
    split_index = rng.randint(0, len(table))
    for number, part in enumerate(
        rng.choice([[table], [table[:split_index], table[split_index:]]])
    ):
        if is_written_by_duckdb:
            write_with_duckdb(rng, part, f"in/{number}.parquet", f"twins/{number}.parquet")
        else:
            write_with_pyarrow(rng, part, f"in/{number}.parquet")

    keys = [(name, rng.random() < 0.3, rng.random() < 0.3) for name in ("c0", "c1")]
    keys = rng.sample(keys, rng.randint(1, 2))
    size = sum(path.stat().st_size for path in Path("in").iterdir())
    command = [faro, "sort", "in", "--split-size", str(1 + size // rng.randint(1, 5))]
    for name, is_descending, has_nulls_first in keys:
        command += "--key", name + ":desc" * is_descending + ":empty-first" * has_nulls_first

    reducers = str(rng.randint(1, 3))
    output, shape = rng.choice([("out.parquet", "--reducers")] * 2 + [("parts", "--parts")])
    subprocess.run([*command, shape, reducers, "--output", output, "--overwrite"], check=True)
    input_table = read_with_pyarrow("twins" if is_written_by_duckdb else "in")
    order = compute_sort_indexes(input_table, keys)
    assert_same_rows(read_with_pyarrow(output), input_table.take(order))
    assert read_with_pyarrow(output).schema.metadata == input_table.schema.metadata
    # DuckDB cannot read every pyarrow encoding, so the expected rows use plain encoding.
    pq.write_table(input_table.take(order), "expected.parquet", use_dictionary=False)
    assert_same_rows(read_with_duckdb(output), read_with_duckdb("expected.parquet"))
    for path in sorted(Path(output).glob("*.parquet")) if output == "parts" else [output]:
        check_statistics(path, keys)

    # JSON has no NaN or infinity.
    command += "--null=nan", "--null=inf", "--null=-inf", "--output-format", "jsonl"
    for index, column in enumerate(input_table.columns):
        if pa.types.is_floating(column.type):
            finite = pc.if_else(pc.is_finite(column), column, None)
            input_table = input_table.set_column(index, input_table.column_names[index], finite)
    lines = subprocess.check_output(command).splitlines()
    for line, row in zip(
        lines, input_table.take(compute_sort_indexes(input_table, keys)).to_pylist(), strict=True
    ):
        parsed = json.loads(line, parse_float=str, parse_int=str)
        assert matches_json(parsed, row, pa.struct(input_table.schema)), f"{line} is not {row}"
