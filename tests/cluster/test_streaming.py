"""What Hadoop Streaming does with records, beyond the conformance cases."""

import bz2
import functools
import random
import re
import zlib
from decimal import Decimal

import pytest

from tests.harness.streaming import (
    BY_FIELDS,
    LIB,
    build_script_command,
    build_streaming_command,
    run_streaming_job,
)

MAP_ONLY = "-numReduceTasks", "0"


def compute_signed_hash(data, start):
    units = (byte - 256 * (byte > 127) for byte in data)
    return functools.reduce(lambda h, unit: (31 * h + unit) % 2**32, units, start) % 2**31


@pytest.mark.parametrize("seed", range(8))
def test_random_key_specs_match_a_reference(faro, seed):
    rng = random.Random(seed)
    words = ["a", "ab", "b", "é", "\x01", "a\x00", "Z z"]
    numbers = ["0", "-0", "1.5", "1.50", "2", "2.0", "-3", "-3.25", ".5", "10", "9" * 30]
    rows = [[rng.choice(words), rng.choice(numbers), rng.choice(words), str(i)] for i in range(400)]
    specs = [(field, rng.random() < 0.5) for field in rng.sample([0, 1, 2], rng.randint(1, 3))]
    order = " ".join(f"-k{f + 1},{f + 1}{'n' * (f == 1)}{'r' * down}" for f, down in specs)
    properties = [
        "stream.map.output.field.separator=;",
        "map.output.key.field.separator=;",
        "stream.num.map.output.key.fields=3",
        BY_FIELDS,
        f"mapred.text.key.comparator.options={order}",
        "mapred.text.key.partitioner.options=-k3,3 -k1,1",
        "mapred.reduce.tasks=3",
    ]
    options = (
        "-partitioner",
        f"{LIB}.KeyFieldBasedPartitioner",
        "--split-size",
        999,
        "--memory",
        "16K",
    )
    parts = run_streaming_job(
        faro, "".join(";".join(r) + "\n" for r in rows), *options, properties=properties
    )

    for field, down in reversed(specs):
        rows.sort(key=lambda r, f=field: Decimal(r[f]) if f == 1 else r[f].encode(), reverse=down)
    expected = [b""] * 3
    for row in rows:
        part = compute_signed_hash((row[2] + row[0]).encode(), 0) % 3
        expected[part] += f"{';'.join(row[:3])}\t{row[3]}\n".encode()
    assert parts == expected


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ("-n", ["-2", "+7", "0", "abc", "bbc", "1e3", "3,000", "5", "5kg", "5lb", "007", "7"]),
        ("-nr", ["10", "9", "-1"]),
        ("-k2,2 -k1,1", ["z", "b..x", "a.a"]),
        ("-k2,2r", ["a.b", "b.a", "z"]),
        ("-k 1.2,1.4", ["za.a", "ya.b", "xb"]),
        ("-r -k1,1n -k2", ["1.b", "1.a", "2.c"]),
    ],
)
def test_comparator_quirks(faro, options, keys):
    properties = [
        BY_FIELDS,
        f"mapreduce.partition.keycomparator.options={options}",
        "mapreduce.map.output.key.field.separator=.",
    ]
    [part] = run_streaming_job(faro, "\n".join(reversed(keys)), properties=properties)
    assert part.decode().split() == keys


@pytest.mark.parametrize(
    ("properties", "text", "expected"),
    [
        (["textinputformat.record.delimiter=|;"], "\ufeffa|b|;|;c", "a|b\t\n\t\nc\t\n"),
        (["textinputformat.record.delimiter=xx"], "axxxxxbxx", "a\t\n\t\nxb\t\n"),
        (["mapred.linerecordreader.maxlength=4"], "ab\nabc\nab\r\nabc", "ab\t\nabc\t\n"),
        (["stream.map.input.ignoreKey=false"], "\ufeffa\r\nb\n", "0\ta\n6\tb\n"),
        (["stream.map.input=keyonlytext"], "ab\nc\n", "0\t\n3\t\n"),
        (["s=::", "mapred.textoutputformat.separator=${s}"], "a\tb\tc\n", "a::b\tc\n"),
        (["stream.map.output.field.separator= "], "a b c\n", "a\tb c\n"),
        ([], b"\xff\xfe\0\n", b"\xff\xfe\0\t\n"),
    ],
)
@pytest.mark.parametrize("split_size", [1, 3, 1000])
def test_reading_and_cutting(faro, properties, text, expected, split_size):
    # One map's part has the input's order; so do all parts, sorted by where their splits start.
    faro.write("in", text)
    mapper = (
        'echo "$map_input_start" >"${mapred_work_output_dir#file:}/$mapred_task_partition"; cat'
    )
    faro.run(
        *build_script_command(
            faro, mapper, *MAP_ONLY, "--split-size", split_size, properties=properties
        )
    )
    parts = sorted(
        enumerate(faro.read_parts()), key=lambda p: int((faro / f"out/{p[0]}").read_text())
    )
    assert b"".join(part for _, part in parts) == (
        expected if isinstance(expected, bytes) else expected.encode()
    )


def test_splits_follow_hadoops_rule(faro):
    faro.write("in/a", "1234\n" * 2)
    faro.write("in/b", "1234\n" * 9)  # 45 bytes: the last 20 are within 10% of 55 / 3.
    mapper = 'echo "${map_input_file##*/} $map_input_start $map_input_length $(wc -l)"'
    faro.run(*build_script_command(faro, mapper, *MAP_ONLY, properties=["mapreduce.job.maps=3"]))
    assert faro.read_parts() == [
        b"b 0 18 4\t\n",
        b"b 18 18 4\t\n",
        b"a 0 10 2\t\n",
        b"b 36 9 1\t\n",
    ]


def test_without_a_mapper_keys_are_offsets(faro):
    assert run_streaming_job(faro, "123456\nbb\nc\n", mapper=None) == [b"0\t123456\n7\tbb\n10\tc\n"]


def test_output_lines_end_at_any_line_terminator(faro):
    assert run_streaming_job(faro, "", *MAP_ONLY, mapper=r"printf a\rb\r\n\nc") == [
        b"a\t\nb\t\n\t\nc\t\n"
    ]


def test_combiner_runs_and_counters_are_logged(faro):
    faro.write("in", "b\na\nb\nb\n")
    mapper = "cat; printf 'reporter:counter:%s\\n' 'My Group,n,5' 'My Group,n,-2' 'bad,1' >&2"
    log = faro.run(
        *build_script_command(faro, mapper, "-combiner", "uniq", "-reducer", "cat")
    ).stderr
    assert faro.read_parts() == [b"a\t\nb\t\n"]
    assert "\tMy Group\n\t\tn=3\n" in log and "neither counter" in log
    for counter in [
        "Map input records=4",
        "Combine input records=4",
        "Combine output records=2",
        "Reduce input groups=2",
        "Reduce output records=2",
        "Bytes Read=8",
    ]:
        assert f"\n\t\t{counter}\n" in log


def test_aggregate_combines_across_maps(faro):
    values = {
        "DoubleValueSum:a": ["0.000244140625"] * 2,
        "doublevaluesum:b": ["1.25e7"],
        "LongValueSum:c": [str(2**63 - 1), "+1"],
        "StringValueMax:d": ["\uff21", "\U0001f600"],
        "UniqValueCount:e": ["x", "y", "x"],
        "ValueHistogram:f": ["x", "y\t2", "y"],
    }
    text = "".join(f"{key}\t{value}\n" for key, each in values.items() for value in each)
    [part] = run_streaming_job(faro, text, "-reducer", "aggregate", "--split-size", 30)
    assert part.decode().splitlines() == [
        "a\t4.8828125E-4",
        f"c\t{-(2**63)}",
        "d\t\uff21",
        "e\t2",
        "f\t2\t1\t3\t3\t2.0\t1.0",
        "b\t1.25E7",
    ]


@pytest.mark.parametrize("line", ["nocolon\t1", "Mean:a\t1", "LongValueSum:a\t1.5"])
def test_aggregate_names_what_it_cannot_combine(faro, line):
    faro.write("in", line)
    assert line.split("\t")[0] in faro.run_failing(
        *build_streaming_command("-reducer", "aggregate")
    )


@pytest.mark.parametrize(
    ("codec", "name", "decompress"),
    [("", "deflate", zlib.decompress), ("BZip2Codec", "bz2", bz2.decompress)],
)
def test_compressed_output_can_be_read_again(faro, codec, name, decompress):
    properties = ["mapred.output.compress=true"]
    properties += [f"mapred.output.compression.codec=org.apache.hadoop.io.compress.{codec}"] * bool(
        codec
    )
    run_streaming_job(faro, "a\tb\n", properties=properties)
    assert decompress((faro / f"out/part-00000.{name}").read_bytes()) == b"a\tb\n"
    (faro / "out").rename(faro / "first")
    assert run_streaming_job(faro, None, source="first") == [b"a\tb\n"]


def test_output_without_parts_or_marker(faro):
    faro.write("in", "a\n")
    properties = ["mapreduce.fileoutputcommitter.marksuccessfuljobs=false"]
    faro.run(
        *build_streaming_command("-outputformat", f"{LIB}.NullOutputFormat", properties=properties)
    )
    assert not list((faro / "out").iterdir())
    assert "exists" in faro.run_failing(*build_streaming_command(), status=5)


def test_input_listing(faro):
    for name in "in/a", "in/sub/b", "in/_c":
        faro.write(name, name[-1] + "\n")
    (faro / "empty").mkdir()
    for missing in "in/_c", "in/z*":
        assert missing in faro.run_failing(*build_streaming_command(source=missing), status=5)
    skip = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true"
    assert run_streaming_job(faro, None, source=f"empty,file:{faro / 'in'}", properties=[skip]) == [
        b"a\t\n"
    ]


def test_properties_from_a_file_and_the_environment(faro):
    pairs = {"mapred.job.name": "from file", "x.y": "${mapred.job.name}!", "z": "old"}
    xml = "".join(
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in pairs.items()
    )
    faro.write("conf.xml", f"<configuration>{xml}</configuration>")
    faro.write("in", "")
    options = *MAP_ONLY, "-cmdenv", "A=1 B=2"
    faro.run(
        *build_streaming_command(*options, generic=["-conf", "conf.xml", "-Dz=new"], mapper="env")
    )
    text = faro.read_parts()[0].decode()
    for variable in "mapreduce_job_name=from file", "x_y=from file!", "z=new", "A=1", "B=2":
        assert f"\n{variable}\t\n" in "\n" + text
    assert re.search(r"mapred_task_id=attempt_\w+_0001_m_000000_0\t", text)
    assert f"map_input_file=file:{faro / 'in'}\t" in text
    assert "mapred_job_name" not in text and "FARO_JOB" not in text


@pytest.mark.parametrize(
    ("options", "properties", "named"),
    [
        (["-D", "a=b"], [], "must come before"),
        (["-reducer", "cat", "-n"], [], "-n"),
        (["-reducer", "wc", "x"], [], "quote a command"),
        (["-io", "typedbytes"], [], "typedbytes"),
        (["-inputreader", "x"], [], "-inputreader"),
        (["-reducer", "com.example.Sum"], [], "com.example.Sum"),
        (["-partitioner", "KeyFieldBasedPartitioner"], [], "KeyFieldBasedPartitioner"),
        (["-inputformat", "SequenceFileInputFormat"], [], "SequenceFileInputFormat"),
        (["-input", "hdfs://namenode/x"], [], "hdfs"),
        (["-file", "absent.py"], [], "absent.py"),
        (["-file", "in#../x"], [], '".."'),
        (["-numReduceTasks", "two"], [], "two"),
        ([], [BY_FIELDS, "mapred.text.key.comparator.options=-k1,1f"], "-k1,1f"),
        ([], ["mapred.output.compress=true", "mapred.output.compression.codec=a.Snappy"], "Snappy"),
        ([], ["mapred.map.task.debug.script=x"], "debug.script"),
    ],
)
def test_errors_and_rare_features_are_rejected_by_name(faro, options, properties, named):
    faro.write("in", "a\n")
    message = faro.run_failing(*build_streaming_command(*options, properties=properties))
    assert named in message and "reads 1 file" not in message


ORDER = "mapred.text.key.comparator.options="
PARTITION = "mapred.text.key.partitioner.options="
TWO_FIELDS = "stream.num.map.output.key.fields=2"
TWO_REDUCERS = "mapred.reduce.tasks=2"
FIELD_PARTITIONER = "-partitioner", f"{LIB}.KeyFieldBasedPartitioner"


@pytest.mark.parametrize(
    ("options", "properties", "remedy"),
    [
        ([], [BY_FIELDS, ORDER + "-rn"], "-nr"),
        ([], [BY_FIELDS, ORDER + "-n -k"], "-kFIELD"),
        ([], [ORDER + "-r"], "KeyFieldBasedComparator"),
        ([], [ORDER + "-k1,1", TWO_FIELDS], "KeyFieldBasedComparator"),
        ([], [BY_FIELDS, ORDER + "-k1,1 -k2,2n"], TWO_FIELDS),
        ([], [BY_FIELDS, ORDER + "-k1,2"], TWO_FIELDS),
        (
            [],
            [BY_FIELDS, ORDER + "-k2,2n", TWO_FIELDS, "stream.map.output.field.separator=,"],
            "mapreduce.map.output.key.field.separator",
        ),
        ([], ["num.key.fields.for.partition=1", TWO_FIELDS, TWO_REDUCERS], "-partitioner"),
        (FIELD_PARTITIONER, [PARTITION + "-k2,2", TWO_REDUCERS], TWO_FIELDS),
        (FIELD_PARTITIONER, [PARTITION + "-t, -k1,1", TWO_REDUCERS], "-t,"),
        ([], ["mapreduce.job.partitioner.class=a.Custom", TWO_REDUCERS], "-partitioner"),
        ([], ["mapred.output.format.class=a.SequenceFileOutputFormat"], "-outputformat"),
        ([], [f"mapred.input.format.class={LIB}.NLineInputFormat"], "-inputformat"),
        ([], ["mapred.line.input.format.linespermap=2"], "NLineInputFormat"),
        (
            ["-inputformat", "KeyValueTextInputFormat"],
            ["key.value.separator.in.input.line=::"],
            "one byte",
        ),
        ([], ["mapred.reducer.class=a.Sum"], "-reducer"),
        ([], ["mapreduce.output.basename=x"], "part-NNNNN"),
        ([], ["stream.map.output.field.separator="], "is empty"),
        ([], [r"textinputformat.record.delimiter=\n\n"], "escape sequence"),
        ([], ["mapred.output.compress=yes"], "true nor false"),
        ([], ["mapred.output.compress"], "NAME=VALUE"),
        (["-io", "json"], [], "text or keyonlytext"),
        (["-io", "keyonlytext"], [], "stream.map.output=keyonlytext"),
        (["-reducer", "cat"], ["stream.map.output=keyonlytext"], "stream.reduce.input=keyonlytext"),
        (["-reducer", "aggregate", "-combiner", "uniq"], [], "remove -combiner"),
        (["-mapper", "rev"], [], "given twice"),
        (["-cmdenv", "A"], [], "NAME=VALUE"),
        (["-cmdenv", "A=1 word B=2"], [], "repeat -cmdenv"),
    ],
)
def test_setting_that_hadoop_ignores_is_rejected(faro, options, properties, remedy):
    faro.write("in", "b\na\n")
    assert remedy in faro.run_failing(*build_streaming_command(*options, properties=properties))


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ([ORDER + "-k1,1"], [b"a\t\nb\t\n"]),
        ([PARTITION + "-k1,1", TWO_FIELDS], [b"a\t\nb\t\n"]),
        ([PARTITION + "-k1,1", TWO_REDUCERS], [b"a\t\n", b"b\t\n"]),
        (["mapred.input.format.class=org.apache.hadoop.mapred.TextInputFormat"], [b"a\t\nb\t\n"]),
        (["mapreduce.job.queuename=", ORDER], [b"a\t\nb\t\n"]),
    ],
)
def test_setting_that_cannot_change_the_result_is_accepted(faro, properties, expected):
    assert run_streaming_job(faro, "b\na\n", "-mapper", "cat", properties=properties) == expected


def test_fields_are_counted_by_a_multibyte_separator(faro):
    properties = [BY_FIELDS, ORDER + "-k3,3", "map.output.key.field.separator=::"]
    [part] = run_streaming_job(faro, "a::a::2x\nb::b::1x\n", properties=properties)
    assert part.split() == [b"b::b::1x", b"a::a::2x"]


def test_combiner_keeps_the_secondary_sort(faro):
    properties = [BY_FIELDS, ORDER + "-k1,1 -k2,2n", TWO_FIELDS]
    options = "-combiner", "cat", "--split-size", 7
    parts = run_streaming_job(faro, "a\t10\tx\na\t9\ty\na\t2\tz\n", *options, properties=properties)
    assert parts == [b"a\t2\tz\na\t9\ty\na\t10\tx\n"]


def test_every_files_option_and_whole_variables_reach_the_command(faro):
    faro.write("one", "1")
    faro.write("two", "2")
    properties = ["mapreduce.map.env.B=x,y", "mapreduce.map.env=C=3,D=4"]
    options = *MAP_ONLY, "-cmdenv", "A=two  words"
    mapper = """sh -c 'echo "$(cat one two) $A $B $C $D"'"""
    generic = "-files", "one", "-files", "two"
    parts = run_streaming_job(
        faro, "", *options, mapper=mapper, generic=generic, properties=properties
    )
    assert parts == [b"12 two  words x,y 3 4\t\n"]


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("stream.num.map.output.key.fields=2", "a\t10\nb\t9\n"),
        ("map.output.key.field.separator=.", "a.10\nb.9\n"),
    ],
)
def test_second_field_of_a_key_that_has_one_causes_no_warning(faro, setting, text):
    faro.write("in", text)
    properties = [BY_FIELDS, "mapred.text.key.comparator.options=-k2,2n", setting]
    assert "warning" not in faro.run(*build_streaming_command(properties=properties)).stderr
    assert faro.read_parts()[0].startswith(b"b")


def test_variables_of_any_name_reach_the_command(faro):
    [part] = run_streaming_job(faro, "a\n", "-cmdenv", "my.var-1=x", *MAP_ONLY, mapper="env")
    assert b"my.var-1=x\t" in part.splitlines()


def test_shipped_files_are_read_only(faro):
    faro.write("db", "x")
    [part] = run_streaming_job(faro, "a\n", "-file", "db", *MAP_ONLY, mapper="stat -c %A db")
    assert part == b"-r-x------\t\n"


def test_skip_lines_needs_lines(faro):
    faro.write("in", "a;b;")
    job = build_streaming_command(
        "--skip-lines", 1, properties=["textinputformat.record.delimiter=;"]
    )
    assert "--skip-lines" in faro.run_failing(*job)
