"""Globs, partition directories and table formats in the local file tree."""

import os

import pytest

from tests.harness import streaming
from tests.harness.listings import GLOB_CASES, TABLE_MARKERS, TABLE_PATTERNS, TREE

# These two capabilities let root read a directory of mode 0.
UNPRIVILEGED = (
    ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.geteuid() == 0 else ()
)


@pytest.mark.parametrize(("pattern", "expected"), GLOB_CASES)
def test_glob_selects_files_and_partitions(faro, pattern, expected):
    for name, content in TREE.items():
        faro.write(name, content)
    assert faro.run("sort", pattern, "--key", "n").stdout.decode().split() == expected.split()


@pytest.mark.parametrize("pattern", ["logs/*/*.csv", "logs/*/events.csv", "logs/**/*.csv"])
def test_glob_fails_on_unreadable_directory(faro, pattern):
    for day in "01", "02":
        faro.write(f"logs/{day}/events.csv", "k\na\n")
    (faro / "logs/02").chmod(0)
    try:
        result = faro.run("group", pattern, "--count", prefix=UNPRIVILEGED, status=1)
    finally:
        (faro / "logs/02").chmod(0o700)
    assert "logs/02" in result.stderr and "Permission denied" in result.stderr


def test_file_with_content_and_size_zero_is_rejected(faro):
    error = faro.run_failing("run", "word-count", "/proc/version", "--output", "-")
    assert "/proc/version: the file system reports a size of 0" in error


def test_underscore_partition_is_hidden_only_from_hadoop(faro):
    faro.write("in/a", "visible\n")
    faro.write("in/_day=1/a", "hidden\n")
    assert "in/_day=1: is a directory" in faro.run_failing(
        "run", "word-count", "in", "--output", "-"
    )
    assert streaming.run_streaming_job(faro, None) == [b"visible\t\n"]


@pytest.mark.parametrize(("format_name", "marker"), TABLE_MARKERS)
def test_table_formats_are_rejected(faro, format_name, marker):
    faro.write(f"t/{marker}", "{}\n")
    data_files = [f"t/data/{name}.parquet" for name in ("new", "old")]
    for name in data_files:
        faro.write(name, "row\n")
    word_count = "run", "word-count", "--output", "-"
    for pattern in TABLE_PATTERNS:
        assert format_name in faro.run_failing(*word_count, pattern)
    assert format_name in faro.run_failing(*word_count, *data_files)
    assert format_name in faro.run_failing("group", "t", "--count")
    assert format_name in faro.run_failing(*streaming.build_streaming_command(source="t"), status=5)

    assert faro.run(*word_count, data_files[0]).stdout == b"row\t1\n"
    assert faro.run(*word_count, f"t/{os.path.dirname(marker)}/*").stdout == b"{}\t1\n"


def test_ordinary_metadata_directory_is_not_a_table(faro):
    faro.write("t/metadata/sales.metadata.json", "{}\n")
    faro.write("t/data/a", "row\n")
    assert faro.run("run", "word-count", "t/data", "--output", "-").stdout == b"row\t1\n"
