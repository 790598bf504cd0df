"""Compressed data is decompressed or rejected, and an output's extension is never false."""

import struct
import zlib

import pytest

COUNT = "run", "word-count", "--output", "-"
TEXT = b"".join(b"user%d\n" % (index * 7919 % 1009) for index in range(2000))


def make_bgzf_block(data):
    compressor = zlib.compressobj(wbits=-15)
    body = compressor.compress(data) + compressor.flush()
    header = bytes.fromhex("1f8b08040000000000ff060042430200") + struct.pack("<H", len(body) + 25)
    return header + body + struct.pack("<II", zlib.crc32(data), len(data))


@pytest.mark.parametrize("name", ["in.bgz", "in.gz"])
def test_bgzf_needs_its_end_of_file_block(faro, name):
    block, end_of_file = make_bgzf_block(b"a\n"), make_bgzf_block(b"")
    faro.write(name, (block + end_of_file) * 2)
    assert faro.run(*COUNT, name).stdout == b"a\t2\n"
    for truncated in block, block + end_of_file + block, block + bytes(512):
        faro.write(name, truncated)
        assert "lacks BGZF's end-of-file block" in faro.run_failing(*COUNT, name)


def test_long_zstd_window_names_a_remedy(faro):
    frame_header = bytes.fromhex("28b52ffd00") + bytes([(31 - 10) << 3])
    faro.write("in.zst", frame_header + (2 << 3 | 1).to_bytes(3, "little") + b"a\n")
    error = faro.run_failing(*COUNT, "in.zst")
    assert "zstdcat --long=31" in error and "corrupt" not in error


@pytest.mark.parametrize("level", [0, 1, 3, 9])
@pytest.mark.parametrize("text", [b"a\n", TEXT], ids=["short", "long"])
def test_every_zlib_header_is_recognized(faro, level, text):
    faro.write("in", zlib.compress(text, level))
    assert "in:1: the file is zlib data" in faro.run_failing(*COUNT, "in")


def test_zstd_skippable_frame_is_recognized(faro):
    faro.write("in", struct.pack("<II", 0x184D2A5E, 0))
    assert "in:1: the file is zstd data" in faro.run_failing(*COUNT, "in")


@pytest.mark.parametrize("extension", ["snappy", "lz4", "br"])
def test_codec_without_magic_number_is_recognized_by_extension(faro, extension):
    name = f"in.csv.{extension}"
    faro.write(name, struct.pack(">II", 4, 6) + b"\x04\x0ck\na\n")
    for command in (*COUNT, name), ("sort", name, "--key", "k"):
        assert f"compressed as .{extension}" in faro.run_failing(*command)


@pytest.mark.parametrize(
    ("name", "word"),
    [("in", b"x^2"), ("in", b"x\x01y"), ("example.com.br", "ã".encode() * 200)],
    ids=["zlib_header", "control_delimiter", "extension"],
)
def test_text_that_resembles_compressed_data_is_read(faro, name, word):
    faro.write(name, word + b"\n")
    assert faro.run(*COUNT, name).stdout == word + b"\t1\n"


@pytest.mark.parametrize("extension", ["br", "snappy", "lzo", "lzma", "lz", "Z", "bzip2", "tgz"])
def test_output_with_unsupported_compression_is_rejected(faro, extension):
    faro.write("in", "k\na\n")
    error = faro.run_failing(
        "sort", "in", "--key", "k", "--output", f"out.csv.{extension}", status=2
    )
    assert f"not as .{extension.lower()}" in error
