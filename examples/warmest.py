"""A streaming reducer: each city's lines arrive warmest first, so it keeps the first."""

import sys
from itertools import groupby

rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
for _, readings in groupby(rows, key=lambda row: row[0]):
    print(*next(readings), sep="\t")
