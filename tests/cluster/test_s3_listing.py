"""Globs, partition directories and table formats in S3."""

import pytest

from tests.harness.listings import GLOB_CASES, TABLE_MARKERS, TABLE_PATTERNS, TREE


@pytest.mark.parametrize(("pattern", "expected"), GLOB_CASES)
def test_glob_selects_objects_and_partitions(faro, mock_s3, pattern, expected):
    for name, content in TREE.items():
        mock_s3.put(name, content.encode())
    output = faro.run("sort", f"s3://data/{pattern}", "--key", "n").stdout.decode()
    assert output.split() == expected.split()


@pytest.mark.parametrize(("format_name", "marker"), TABLE_MARKERS)
def test_table_formats_are_rejected(faro, mock_s3, format_name, marker):
    mock_s3.put(f"t/{marker}", b"{}\n")
    mock_s3.put("t/data/old.parquet", b"row\n")
    word_count = "run", "word-count", "--output", "-"
    for pattern in TABLE_PATTERNS:
        assert format_name in faro.run_failing(*word_count, f"s3://data/{pattern}")
    assert faro.run(*word_count, "s3://data/t/data/old.parquet").stdout == b"row\t1\n"
