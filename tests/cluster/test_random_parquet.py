"""pyarrow and DuckDB write random tables, and read back what `faro sort` makes of them."""

import pytest

from tests.harness import oracles
from tests.harness.sandbox import FARO

SEEDS_AT_ONCE = 10  # Since importing the oracles takes longer than a table.


@pytest.mark.parametrize("first", range(0, 40, SEEDS_AT_ONCE))
def test_random_tables(faro, first):
    code = """
        import sys
        from tests.harness.arrow_tables import check_random_sort
        for seed in sys.argv[2:]:
            print("seed", seed, file=sys.stderr, flush=True)
            check_random_sort(sys.argv[1], int(seed))
        """
    oracles.run_code(faro, code, FARO, *range(first, first + SEEDS_AT_ONCE))
