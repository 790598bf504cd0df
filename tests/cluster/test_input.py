"""What counts as input, and how bad input is rejected."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from tests.harness import streaming
from tests.harness.sandbox import FAULTY, PROBE

SORT = "run", "secondary-sort", "--output", "out"
COUNT = "run", "word-count", "--output", "-"


def compress_zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


archives = pytest.mark.parametrize(
    ("extension", "compress"),
    [
        (".gz", gzip.compress),
        (".bz2", bz2.compress),
        (".zst", compress_zstd),
        (".xz", lzma.compress),
    ],
)


@archives
def test_reads_every_member_of_an_archive(faro, pairs, extension, compress):
    faro.write(
        "in" + extension, compress(pairs.text[:999]) + compress(b"") + compress(pairs.text[999:])
    )
    faro.run(*SORT, "in" + extension, "--split-size", 100)
    assert faro.read_parts() == pairs.get_expected_parts()


@archives
@pytest.mark.parametrize("corruption", ["flip", "cut", "second header", "trailing text", "empty"])
def test_corrupt_archive_is_named(faro, pairs, extension, compress, corruption):
    whole = compress(pairs.text)
    middle = len(whole) // 2
    corrupt = {
        "flip": whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1 :],
        "cut": whole[:-1],
        "second header": whole + b"?" + whole[1:],
        "trailing text": whole + b"1 2\n",
        "empty": b"",
    }[corruption]
    faro.write("in" + extension, corrupt)
    message = faro.run_failing(*SORT, "in" + extension)
    assert f"in{extension}:" in message and "corrupt" in message


@pytest.mark.parametrize(
    ("extension", "compress"),
    [
        (".bgz", gzip.compress),
        (".gzip", gzip.compress),
        (".zstd", compress_zstd),
        (".XZ", lzma.compress),
    ],
)
def test_reads_the_other_extensions(faro, extension, compress):
    faro.write("in" + extension, compress(b"b a b\n"))
    assert faro.run(*COUNT, "in" + extension).stdout == b"a\t1\nb\t2\n"


@pytest.mark.parametrize(
    ("extension", "compress"), [(".gz", gzip.compress), (".bz2", bz2.compress)]
)
@pytest.mark.parametrize("zeros", [1, 300_000])
def test_zeros_may_only_end_an_archive(faro, extension, compress, zeros):
    padded = compress(b"a\n") + compress(b"a\n") + bytes(zeros)
    faro.write("in" + extension, padded)
    assert faro.run(*COUNT, "in" + extension).stdout == b"a\t2\n"
    for more in b"?", compress(b"b\n"):
        faro.write("in" + extension, padded + more)
        assert "corrupt" in faro.run_failing(*COUNT, "in" + extension)


def test_memory_for_xz_is_bounded(faro):
    def make_xz_with_dictionary(code):
        """Rewrites the one block's header, which is cheaper than compressing with such a size."""
        data = bytearray(lzma.compress(b"a\n"))
        data[16] = code
        data[20:24] = zlib.crc32(data[12:20]).to_bytes(4, "little")
        return data

    faro.write("in.xz", make_xz_with_dictionary(28))  # 64 MiB, as from xz -9.
    assert faro.run(*COUNT, "in.xz").stdout == b"a\t1\n"
    faro.write("in.xz", make_xz_with_dictionary(36))  # 1 GiB.
    assert "in.xz:1: the xz data needs more than 128 MiB" in faro.run_failing(*COUNT, "in.xz")


def make_zip(data):
    archive_buffer = io.BytesIO()
    with zipfile.ZipFile(archive_buffer, "w") as archive:
        archive.writestr("member", data)
    return archive_buffer.getvalue()


def make_tar(data, style=tarfile.GNU_FORMAT):
    archive_buffer = io.BytesIO()
    member = tarfile.TarInfo("member")
    member.size = len(data)
    with tarfile.open(fileobj=archive_buffer, mode="w", format=style) as archive:
        archive.addfile(member, io.BytesIO(data))
    return archive_buffer.getvalue()


def build_text_job_command(kind, source):
    return {
        "lines": ("run", "word-count", source, "--output", "out"),
        "table": ("sort", source, "--key", 1, "--no-header", "--output", "out"),
        "streaming": streaming.build_streaming_command(source=source),
        "delimited": streaming.build_streaming_command(
            source=source, properties=["textinputformat.record.delimiter=;"]
        ),
    }[kind]


text_jobs = pytest.mark.parametrize("kind", ["lines", "table", "streaming", "delimited"])


@pytest.mark.parametrize(
    ("compress", "description"),
    [
        (gzip.compress, "gzip data"),
        (compress_zstd, "zstd data"),
        (lzma.compress, "xz data"),
        (lambda data: lzma.compress(data, lzma.FORMAT_ALONE), "lzma data"),
        (bz2.compress, "bzip2 data"),
        (lambda _: bz2.compress(b""), "bzip2 data"),
        (zlib.compress, "zlib data"),
        (make_zip, "a zip archive"),
        (make_tar, "a tar archive"),
        (lambda data: make_tar(data, tarfile.PAX_FORMAT), "a tar archive"),
    ],
)
def test_compressed_data_is_known_by_its_start(faro, compress, description):
    faro.write("in", compress(b"k\na\n"))
    assert f"in:1: the file is {description}" in faro.run_failing(
        *COUNT, "in", "--split-size", 2000
    )


@text_jobs
def test_every_text_job_rejects_compressed_data(faro, kind):
    archive_buffer = bz2.compress(b"k\na\n")
    faro.write("in", archive_buffer)
    faro.write("in.gz", gzip.compress(archive_buffer))
    assert "in:1: the file is bzip2 data" in faro.run_failing(*build_text_job_command(kind, "in"))
    assert "stdin:1: the file is bzip2 data" in faro.run_failing(
        *build_text_job_command(kind, "-"), stdin=archive_buffer
    )
    assert "in.gz:1: the file is compressed twice" in faro.run_failing(
        *build_text_job_command(kind, "in.gz")
    )


@text_jobs
@pytest.mark.parametrize("word", [b"BZh91", b"PK"])
def test_text_may_start_like_compressed_data(faro, kind, word):
    faro.write("in", word + b"\n")
    faro.run(*build_text_job_command(kind, "in"))
    assert word in ((faro / "out").read_bytes() if kind == "table" else faro.read_parts()[0])


def test_fixed_width_records_may_start_like_compressed_data(faro):
    record = gzip.compress(b"").ljust(100)
    faro.write("in", record)
    faro.run("run", "terasort", "in", "--output", "out")
    assert b"".join(faro.read_parts()) == record


@pytest.mark.parametrize("extension", ["xz", "bgz", "gzip", "zstd"])
def test_formats_that_are_only_read_are_not_promised(faro, extension):
    faro.write("in", "k\na\n")
    sort = "sort", "in", "--key", "k"
    assert f"not as .{extension}" in faro.run_failing(
        *sort, "--output", f"out.{extension}", status=2
    )
    assert "plain text" in faro.run_failing(*sort, "--rejects", f"bad.{extension}", status=2)
    assert "is not gz, zst or bz2" in faro.run_failing(
        *COUNT, "in", "--compress", extension, status=2
    )


def test_directories_and_globs_skip_hidden_files(faro):
    for name in "d/b", "d/a", "d/_c", "d/.e", "f1", "f2", "g[1]":
        faro.write(name, f"key,0,{name}\n")
    out = faro.run("run", PROBE, "f*", "d", "g[1]", "--output", "-").stdout.decode()
    assert out.replace("key,0,", "").split() == ["f1", "f2", "d/a", "d/b", "g[1]", "end", "of,key"]


def test_small_files_share_a_task(faro, cluster):
    for number in range(300):
        faro.write(f"in/{number}", f"1 {number}")
    status = cluster.start().wait(cluster.submit("secondary-sort", "in", "--output", "out"))
    assert (status["maps"]["total"], status["counters"]["map_input_records"]) == (1, 300)


def test_stdin_and_pipes(faro, pairs):
    [expected] = pairs.get_expected_parts()
    assert (
        faro.run("run", "secondary-sort", "-", "--output", "-", stdin=pairs.text).stdout == expected
    )
    os.mkfifo(faro / "fifo")
    job = faro.start(*SORT, "fifo")
    faro.write("fifo", pairs.text)
    faro.wait_for_exit(job)
    assert faro.read_parts() == [expected]


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf2 1\r\n1 5\r\n",
        b"2,1\n,\n1,5",
        b"2; 1\r\r1 ;5\r",
        b"  +02\t1 extra\n\n1 5\n",
        b'"2","1"\n"",""\n"1","5"\n',
        b"2,1,\n1,5,,\n",
        b"2|1\n1|5\n",
    ],
)
def test_irregularly_saved_files(faro, text):
    faro.write("in", text)
    faro.run(*SORT, "in")
    assert faro.read_parts() == [b"-" * 48 + b"\n1\t5\n" + b"-" * 48 + b"\n2\t1\n"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 x", '"x" is not an integer'),
        ("2147483648 1", "out of range"),
        ("1,2147483648", "out of range"),
        ("1,x", '"x" is not an integer'),
        ("1,234 5", '"234 5" is not an integer'),
        ('"1,234"', "is not an integer"),
        ("1,234,5", "unexpected extra field"),
        ("1 2.5", '"2.5" is not an integer'),
        ("1 \x1b[31m", r"\x1b[31m"),
        ("1 " + "2" * 200, "raise --max-record"),
    ],
)
def test_bad_record_fails_at_once_with_its_line(faro, cluster, line, cause):
    faro.write("in", "1 2\r\n" * 99 + line + "\n3 4\n")
    cluster.start()
    message = faro.run_failing(*SORT, "in", "--split-size", 150, "--max-record", 100)
    assert "\nin:100: " in message and cause in message
    assert cluster.run_json("jobs")[0]["failed_attempts"] == 1


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (b"Report\n\nfirst second\n1 2\n", "--skip-lines"),
        ("1 2\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_error_says_what_would_help(faro, content, hint):
    faro.write("in", content)
    assert hint in faro.run_failing(*SORT, "in")


def test_unreadable_paths_are_named(faro):
    faro.write("tree/branch/leaf", "1 2\n")
    assert "nowhere: No such file" in faro.run_failing(*SORT, "nowhere")
    assert "no*: no file matches" in faro.run_failing(*SORT, "no*")
    assert "'tree/*'" in faro.run_failing(*SORT, "tree")


def test_job_cannot_swallow_an_engine_error(faro):
    faro.write("in.gz", gzip.compress(b"1 2\n")[:-3])
    assert "truncated" in faro.run_failing("run", FAULTY, "in.gz", "--output", "out", "--swallow")


def test_hooks_are_checked(faro):
    faro.write("in", "a,1,x\n")
    run = "run", PROBE, "in", "--output", "out"
    assert "GroupWith needs PartitionWith" in faro.run_failing(*run, "--group-with")
    assert "in:1: the job's partitioner chose partition -1" in faro.run_failing(
        *run, "--partition-with", "--partition-offset", -1
    )
