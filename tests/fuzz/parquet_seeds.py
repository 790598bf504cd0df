"""Fills a directory with small Parquet files, since a fuzzer would hardly find a valid one."""

import os
import random
import sys

from tests.harness import arrow_tables

os.chdir(sys.argv[1])
for seed in range(200):
    rng = random.Random(seed)
    table = arrow_tables.generate_table(rng, [*arrow_tables.FLAT, *arrow_tables.ONLY_ARROW])
    arrow_tables.write_with_pyarrow(rng, table[:45].replace_schema_metadata(), f"seed-{seed}")
