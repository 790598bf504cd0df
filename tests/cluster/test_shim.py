"""The stand-ins for Hadoop's commands, under the scripts and programs that call them."""

import collections
import re

import pytest

from tests.harness.sandbox import BUILD
from tests.harness.streaming import build_streaming_command, use_shim

JAR = "hadoop", "jar", "/opt/hadoop-streaming-3.4.1.jar"
TUTORIAL = """
hdfs dfs -test -d work/out && hdfs dfs -rm -r work/out
hdfs dfs -mkdir -p work/in
hadoop fs -put -f books/*.txt work/in
hadoop jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-*.jar -D mapreduce.job.reduces=2 \\
    -input work/in -output work/out -mapper 'sh words.sh' -reducer 'uniq -c'
hadoop fs -getmerge work/out counts.txt
"""


@pytest.fixture(autouse=True)
def shim(faro):
    use_shim(faro)


def run_command(faro, *arguments, status=0):
    return faro.wait_for_exit(faro.spawn(*arguments), status)


def add_real_hadoop(faro, file_system):
    """A mock that prints its arguments, and its core-site.xml."""
    faro.write("real/bin/hadoop", '#!/bin/sh\necho "real $*"').chmod(0o755)
    faro.env["PATH"] += f":{faro / 'real/bin'}"
    write_core_site(faro, "real/etc/hadoop", file_system)


def write_core_site(faro, directory, file_system):
    setting = "<property><name>fs.default.name</name><value>{}</value></property>"
    text = f"{setting.format(file_system)}<!-- {setting.format('hdfs://old')} -->"
    faro.write(f"{directory}/core-site.xml", f"<configuration>{text}</configuration>")


@pytest.mark.parametrize("start", [JAR, ("mapred", "streaming")])
def test_streaming_jobs_run_on_faro(faro, start):
    faro.write("in", "b\na\n")
    run_command(faro, *start, *build_streaming_command()[1:])
    assert faro.read_parts() == [b"a\t\nb\t\n"]


def test_tutorial_runs_twice_with_only_an_installed_shim(faro):
    run_command(faro, "cmake", "--install", BUILD, "--prefix", faro.root / "a prefix")
    faro.env["PATH"] = f"{faro.root}/a prefix/share/faro/shim:/usr/bin:/bin"
    faro.write("words.sh", r"tr ' ' '\n'")
    faro.write("books/one.txt", "to be or not to be\n")
    for second in "that is\n", "to sleep\n":
        faro.write("books/two.txt", second)
        run_command(faro, "bash", "-ec", TUTORIAL)
        rows = map(str.split, (faro / "counts.txt").read_text().splitlines())
        expected = collections.Counter(f"to be or not to be {second}".split())
        assert {word: int(count) for count, word in rows} == expected


def test_other_commands_go_to_a_real_hadoop(faro):
    assert "no real Hadoop" in run_command(faro, "hdfs", "dfsadmin", status=127).stderr
    faro.write("real/bin/hadoop", '#!/bin/sh\necho "real $*"').chmod(0o755)
    faro.env["HADOOP_HOME"] = str(faro / "real")
    assert run_command(faro, "hadoop", "fs", "-ls").stdout == b"real fs -ls\n"
    assert run_command(faro, "hadoop", "version").stdout == b"real version\n"
    # It must not use the local disk while `hadoop fs` uses another.
    assert "no real Hadoop" in run_command(faro, "hdfs", "dfs", "-ls", status=127).stderr


def test_paths_that_a_real_hadoop_takes_elsewhere_are_rejected(faro):
    add_real_hadoop(faro, "hdfs://namenode:9000")
    faro.write("in", "a\n")
    source, output = f"file://{faro / 'in'}", f"file:{faro / 'out'}"
    for paths, rejected in (
        ([f"{source},in", "-output", output], "in"),
        ([source, "-output", "out"], "out"),
    ):
        message = run_command(faro, *JAR, "-input", *paths, "-mapper", "cat", status=1).stderr
        assert f" {rejected} has no scheme" in message
        assert "hdfs://namenode:9000" in message and "real/etc/hadoop/core-site.xml" in message
    run_command(faro, *JAR, "-input", source, "-output", output, "-mapper", "cat")
    assert faro.read_parts() == [b"a\t\n"]


def test_plain_paths_are_rejected_if_an_include_may_name_the_file_system(faro):
    add_real_hadoop(faro, "file:///")
    include = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="site.xml"/>'
    faro.write("real/etc/hadoop/core-site.xml", f"<configuration>{include}</configuration>")
    faro.write("in", "a\n")
    assert (
        "included file" in run_command(faro, *JAR, *build_streaming_command()[1:], status=1).stderr
    )


@pytest.mark.parametrize("variant", ["--config", "HADOOP_CONF_DIR", "-fs", "no real Hadoop"])
def test_plain_paths_are_taken_if_both_file_systems_are_local(faro, variant):
    add_real_hadoop(faro, "hdfs://namenode:9000")
    write_core_site(faro, "local", "file:///")
    faro.write("in", "a\n")
    if variant == "HADOOP_CONF_DIR":
        faro.env[variant] = "local"
    if variant == "no real Hadoop":
        (faro / "real/bin/hadoop").unlink()
        faro.env["HADOOP_CONF_DIR"] = "real/etc/hadoop"
    before = ["--config", "local"] if variant == "--config" else []
    generic = ["-fs", "file:///"] if variant == "-fs" else []
    run_command(faro, "hadoop", *before, *JAR[1:], *build_streaming_command(generic=generic)[1:])
    assert faro.read_parts() == [b"a\t\n"]


def parse_log4j_messages(log):
    """As for mrjob, a line without log4j's prefix belongs to the message before it."""
    prefix = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} INFO [\w.]+: "
    return [message.rstrip("\n") for message in re.split(prefix, log, flags=re.MULTILINE)[1:]]


def test_calls_like_those_of_mrjob(faro):
    def run_fs_command(*arguments, status=0):
        return run_command(faro, "hadoop", "fs", *arguments, status=status)

    assert run_command(faro, "hadoop", "version").stdout.startswith(b"Hadoop 3.4.1\n")
    tmp = f"file://{faro / 'tmp'}"
    faro.write("job.sh", "echo reporter:counter:words,seen,7 >&2; echo $mapreduce_job_id")
    faro.write("in", "a\n")
    run_fs_command("-mkdir", "-p", f"{tmp}/files/wd")
    run_fs_command("-put", "job.sh", f"{tmp}/files/wd/job.sh")
    run_fs_command("-put", "in", f"{tmp}/files/in")
    assert re.fullmatch(
        r"ls: .*No such file.*\n", run_fs_command("-ls", f"{tmp}/output", status=1).stderr
    )

    files = "-files", f"{tmp}/files/wd/job.sh#step.sh"
    paths = "-input", f"{tmp}/files/in", "-output", f"{tmp}/output"
    log = run_command(faro, *JAR, *files, *paths, "-mapper", "/bin/sh -ex step.sh").stderr
    messages = parse_log4j_messages(log)
    [job] = re.fullmatch(r"Running job: (job_\d+_\d{4})", messages[0]).groups()
    [counters] = [text for text in messages if re.match(r"Counters: \d+\n", text)]
    assert "\n\twords\n\t\tseen=7\n" in counters
    assert all(line.startswith("\t") for line in counters.splitlines()[1:])

    listed = [
        row.split()[-1] for row in run_fs_command("-ls", "-R", f"{tmp}/output").stdout.splitlines()
    ]
    assert listed == [f"{tmp}/output/{name}".encode() for name in ("_SUCCESS", "part-00000")]
    assert run_fs_command("-cat", f"{tmp}/output/part-00000").stdout.decode() == f"{job}\t\n"
    run_fs_command("-rm", "-R", "-f", "-skipTrash", tmp)
    assert not (faro / "tmp").exists()
