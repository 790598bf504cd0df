"""Writes and reads Parquet files with the oracles."""

import textwrap

from tests.harness import oracles

IMPORTS = """
import json, sys
from datetime import date, datetime, time
from decimal import Decimal
import duckdb, pyarrow as pa, pyarrow.parquet as pq
"""


def run_oracle(faro, code, *arguments):
    """Runs code that may use duckdb, pa, pq and the types of values."""
    return oracles.run_code(faro, IMPORTS + textwrap.dedent(code), *arguments)


def write_parquet(faro, **tables):
    """Writes NAME.parquet for each. A table is the code of a dict of columns."""
    lines = [f"pq.write_table(pa.table({code}), '{name}.parquet')" for name, code in tables.items()]
    run_oracle(faro, "\n".join(lines))


def read_parquet(faro, path):
    """The types and the values of its columns, by name. DuckDB must find as many rows."""
    code = """
        table = pq.read_table(sys.argv[1], page_checksum_verification=True)
        assert len(duckdb.read_parquet(sys.argv[1]).to_arrow_table()) == len(table)
        types = {field.name: str(field.type) for field in table.schema}
        print(json.dumps([types, table.to_pydict()], default=str))
        """
    return oracles.run_json(faro, IMPORTS + textwrap.dedent(code), path)
