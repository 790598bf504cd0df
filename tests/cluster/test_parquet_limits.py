"""Parquet files that are rejected, and those that must be read within the memory budget."""

import gzip
import random

import pytest

from tests.harness.memory import measure_peak_rss_mib
from tests.harness.parquet_files import run_oracle
from tests.harness.sandbox import SANITIZED

SORT = "sort", "in.parquet", "--key", "k", "--output", "out.parquet"
MIB = 1 << 20


@pytest.fixture
def valid_file(faro):
    """The bytes of a small file, which Faro has written."""
    faro.write("in.csv", "k,v\n" + "".join(f"{n % 7},value {n}\n" for n in range(100)))
    faro.run("sort", "in.csv", "--key", "k:int", "--output", "in.parquet")
    return (faro / "in.parquet").read_bytes()


def flip_bit(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


def make_file_with_footer(footer):
    return b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1"


CORRUPTIONS = {
    "is empty": lambda content: b"",
    "is not Parquet": lambda content: b"k,v\n1,2\n3,4\n5,6\n",
    "is truncated": lambda content: content[:-1],
    "is encrypted": lambda content: b"PARE" + content[4:-4] + b"PARE",
    "does not fit in the file size": lambda content: content[:-8] + b"\xff\xff\xff\x7fPAR1",
    "invalid offset": lambda content: content[:4] + content[200:],
    "checksum": lambda content: flip_bit(content, content.index(b"value ")),
    "lacks the schema": lambda content: make_file_with_footer(b"\x00"),
    # A list of two billion elements, and structs without end.
    "more than 1000000 row groups": lambda content: make_file_with_footer(
        b"\x29\xfc\xff\xff\xff\xff\x07"
    ),
    "footer cannot be read": lambda content: make_file_with_footer(b"\x1c" * 100_000),
}


@pytest.mark.parametrize("cause", CORRUPTIONS)
def test_corrupt_file(faro, valid_file, cause):
    faro.write("in.parquet", CORRUPTIONS[cause](valid_file))
    error = faro.run_failing(*SORT)
    assert cause in error and error.count("in.parquet") == 1


def test_file_that_is_compressed_whole(faro, valid_file):
    faro.write("in.parquet.gz", gzip.compress(valid_file))
    assert "decompress it" in faro.run_failing("sort", "in.parquet.gz", "--key", "k")


def test_footer_past_the_limit(faro):
    with (faro / "in.parquet").open("wb") as file:
        file.seek(300 * MIB)
        file.write((257 * MIB).to_bytes(4, "little") + b"PAR1")
    assert "larger than 256 MiB" in faro.run_failing(*SORT)


def test_unknown_column(faro, valid_file):
    error = faro.run_failing("sort", "in.parquet", "--key", "w")
    assert 'in.parquet: there is no column "w"; the file has "k", "v"' in error


def test_any_flipped_bit_ends_cleanly(faro, valid_file):
    for offset in random.Random(0).sample(range(len(valid_file)), 25):
        faro.write("in.parquet", flip_bit(valid_file, offset))
        done = faro.run("sort", "in.parquet", "--key", 1, status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "in.parquet: " in done.stderr)
        assert "signal" not in done.stderr


@pytest.mark.parametrize("is_footer_plain", [False, True])
def test_encrypted_file(faro, is_footer_plain):
    run_oracle(
        faro,
        f"""
        import base64, pyarrow.parquet.encryption as pe
        class Keys(pe.KmsClient):
            def wrap_key(self, key, name): return base64.b64encode(key)
        how = pe.EncryptionConfiguration(
            footer_key="f", column_keys={{"c": ["k"]}}, plaintext_footer={is_footer_plain})
        factory = pe.CryptoFactory(lambda config: Keys())
        properties = factory.file_encryption_properties(pe.KmsConnectionConfig(), how)
        pq.write_table(pa.table({{"k": [1]}}), "in.parquet", encryption_properties=properties)
        """,
    )
    assert "in.parquet: the file is encrypted" in faro.run_failing(*SORT)


def test_nesting(faro):
    code = """
        for depth in 100, 101:
            column = pa.array([7])
            for _ in range(depth - 1):
                column = pa.StructArray.from_arrays([column], ["a"])
            table = pa.table({"k": [1], "a": column})
            pq.write_table(table, f"{depth}.parquet", store_schema=False)
        """
    run_oracle(faro, code)
    faro.run("sort", "100.parquet", "--key", "k", "--output", "out.parquet")
    line = faro.run("sort", "out.parquet", "--key", "k", "--output-format", "jsonl").stdout
    assert line == b'{"k":1,"a":' + b'{"a":' * 99 + b"7" + b"}" * 100 + b"\n"
    assert "nested more than 100 deep" in faro.run_failing("sort", "101.parquet", "--key", "k")


def test_small_file_with_a_huge_row(faro):
    code = """
        zeros = pa.ListArray.from_arrays([0, 5_000_000], pa.repeat(0, 5_000_000))
        pq.write_table(pa.table({"k": [1], "v": zeros}), "in.parquet")
        """
    run_oracle(faro, code)
    assert "in.parquet: row 1: a row is larger than 1.0 MiB" in faro.run_failing(
        *SORT, "--max-record", "1M"
    )


# Each is one row group of more than 100 MB.
LARGE_TABLES = {
    "long": "SELECT hash(range) AS k, sha256(k::text) AS v, [k, k] AS l FROM range(1200000)",
    "wide": "SELECT hash(range) AS k, {} FROM range(14000)".format(
        ", ".join(f"xor(k, {n}) AS c{n}" for n in range(1000))
    ),
    "large values": "SELECT hash(range) AS k, repeat(md5(k::text), 250000) AS v FROM range(16)",
}


@pytest.mark.skipif(SANITIZED, reason="the sanitizers take memory of their own")
@pytest.mark.parametrize("shape", LARGE_TABLES)
def test_row_group_larger_than_the_memory(faro, shape):
    code = """
        table = duckdb.sql(sys.argv[1]).to_arrow_table()
        pages = {"data_page_size": 2**20 if table.num_columns < 9 else 2**13, "write_batch_size": 1}
        pq.write_table(table, "in.parquet", len(table), use_dictionary=False, **pages)
        assert pq.read_metadata("in.parquet").row_group(0).total_byte_size > 10**8
        """
    run_oracle(faro, code, LARGE_TABLES[shape])
    assert measure_peak_rss_mib(faro, *SORT, "--memory", "64M") < 64 + 32
    run_oracle(
        faro, "assert pq.read_table('out.parquet') == pq.read_table('in.parquet').sort_by('k')"
    )
