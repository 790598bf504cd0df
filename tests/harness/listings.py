"""Directory trees and patterns that every file system must list alike."""

TREE = {
    "tree/0.csv": "n\n0\n",
    "tree/a/1.csv": "n\n1\n",
    "tree/a/b/2.csv": "n\n2\n",
    "tree/_temporary/3.csv": "n\n3\n",
    "sales/year=1/_day=x/p.csv": "n\n4\n",
    "sales/year=2/_day=y/p.csv": "n\n5\n",
}

# A pattern, and the lines of its sorted rows.
GLOB_CASES = [
    ("tree/**/*.csv", "n 0 1 2"),
    ("tree/**", "n 0 1 2"),
    ("tree/**/b", "n 2"),
    ("tree/{0,0,x}.csv", "n 0"),
    ("sales", "n,year,_day 4,1,x 5,2,y"),
    ("sales/*", "n,year,_day 4,1,x 5,2,y"),
    ("sales/*/*/*.csv", "n,year,_day 4,1,x 5,2,y"),
    ("sales/**/*.csv", "n,year,_day 4,1,x 5,2,y"),
    ("sales/year=1/*/p.csv", "n,_day 4,x"),
]

# A format's name, and a file that marks its table.
TABLE_MARKERS = [
    ("Delta Lake", "_delta_log/00000000000000000000.json"),
    ("Hudi", ".hoodie/hoodie.properties"),
    ("Iceberg", "metadata/v1.metadata.json"),
    ("Iceberg", "metadata/00001-9c12d441-03fe-4693-9a96-a0705ddf69c1.metadata.json"),
]

# These reach the files in t/data.
TABLE_PATTERNS = ["t", "t/data", "t/*/*.parquet", "t/data/*", "**/*.parquet"]
