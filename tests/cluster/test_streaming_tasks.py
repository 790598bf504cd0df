"""The commands of a streaming job: their pipes, exits, children and files."""

import io
import tarfile
import zipfile

import pytest

from tests.harness.sandbox import wait_until
from tests.harness.streaming import build_script_command, build_streaming_command, run_streaming_job

MAP_ONLY = "-numReduceTasks", "0"
LARGE = "a\tb\n" * 500_000


def test_command_may_flood_both_outputs_before_it_reads(faro):
    faro.write("in", LARGE)
    flood = "yes 'k\tv' | head -c 10000000"
    faro.run(*build_script_command(faro, f"{flood} >&2; {flood}; cat", *MAP_ONLY))
    assert faro.read_parts() == [b"k\tv\n" * 2_500_000 + LARGE.encode()]


@pytest.mark.parametrize(
    ("mapper", "cause"),
    [
        ("cat; echo last words >&2; exit 3", "status 3"),
        ("cat; echo last words >&2; kill -9 $$", "signal 9"),
        ("echo last words >&2; head -1", "unread"),
        ("echo last words >&2; exec <&-; seq 100000", "unread"),
    ],
)
def test_failure_shows_command_input_status_and_stderr(faro, mapper, cause):
    faro.write("data.txt", LARGE)
    message = faro.run_failing(*build_script_command(faro, mapper, source="data.txt"))
    for text in "map.sh", "data.txt", cause, "last words", "4 times":
        assert text in message


def test_corrupt_input_fails_a_command_that_succeeds(faro):
    faro.write("in.gz", b"")
    assert "truncated" in faro.run_failing(*build_streaming_command(source="in.gz"))


@pytest.mark.parametrize(
    ("text", "properties"),
    [(LARGE[:96_000], []), (LARGE, ["stream.minRecWrittenToEnableSkip_=0"])],
    ids=["small", "allowed"],
)
def test_mapper_may_exit_early(faro, text, properties):
    assert run_streaming_job(faro, text, mapper="head -1", properties=properties) == [b"a\tb\n"]


@pytest.mark.parametrize("launcher", ["sh", "timeout 60 sh"])
@pytest.mark.parametrize("text", ["a\tb\n", LARGE], ids=["small", "large"])
def test_descendant_may_read_and_print_after_the_command_exits(faro, launcher, text):
    faro.write("map.sh", "exec 3<&0; (while kill -0 $$; do sleep 0.01; done; cat <&3) &")
    assert run_streaming_job(faro, text, "-file", "map.sh", mapper=f"{launcher} map.sh") == [
        text.encode()
    ]


def test_silent_descendant_that_keeps_stdout_open_fails_the_job(faro):
    faro.write("in", "a\n")
    properties = ["mapreduce.task.timeout=3000", "mapreduce.map.maxattempts=1"]
    message = faro.run_failing(
        *build_script_command(faro, "sleep 600 & cat", properties=properties)
    )
    assert "still holds its stdin or stdout" in message and "`wait`" in message
    wait_until(lambda: not faro.list_processes("sleep"))


def test_descendant_with_redirected_stdout_is_ended(faro):
    faro.write("in", "a\n")
    faro.run(*build_script_command(faro, "sleep 600 >/dev/null & cat"))
    assert faro.read_parts() == [b"a\t\n"]
    wait_until(lambda: not faro.list_processes("sleep"))


@pytest.mark.parametrize("end", ["cancel", "kill the worker"])
def test_running_command_shows_its_status_and_ends_with_the_attempt(faro, cluster, end):
    cluster.start(workers=1)
    faro.write("in", "a\n")
    mapper = f"""(trap '' TERM; exec sleep 600) & trap 'touch {faro.root}/termed' TERM
        echo reporter:status:halfway >&2; wait; wait"""
    job = cluster.submit(*build_script_command(faro, mapper))
    wait_until(lambda: "halfway" in str(cluster.get_status(job)["task_statuses"]))
    if end == "kill the worker":
        cluster.destroy_worker(cluster.workers[0])
    faro.run("cancel", job)
    wait_until(lambda: not faro.list_processes("sleep") and not faro.list_processes("map.sh"))
    assert (faro.root / "termed").exists() == (end == "cancel")


def test_retries_timeout_and_only_committed_files(faro):
    faro.write("in", "a\n")
    mapper = """try=${mapred_task_id##*_}; echo x >"${mapreduce_task_output_dir#file:}/try-$try"
        case $try in 0) exit 1 ;; 1) exec sleep 600 ;; esac; cat"""
    timeout = "mapreduce.task.timeout=2000"
    message = faro.run_failing(
        *build_script_command(faro, mapper, properties=[timeout, "mapred.map.max.attempts=2"])
    )
    assert "failed 2 times" in message and "no progress" in message
    faro.run(*build_script_command(faro, mapper, properties=[timeout]))
    assert [path.name for path in (faro / "out").glob("try-*")] == ["try-2"]


def test_shipped_directory_and_zip(faro, cluster):
    cluster.start()
    faro.write("lib/pkg/__init__.py", "")
    faro.write("lib/pkg/word.py", "WORD = 'hi'")
    faro.write("lib/main.py", "from pkg.word import WORD; print(WORD, open('z.zip/d/é').read())")
    with zipfile.ZipFile(faro / "z.zip", "w") as archive:
        archive.writestr("d/é", "zipped")
    shipped = "-files", "lib/#code", "-archives", "z.zip"
    parts = run_streaming_job(faro, "", *MAP_ONLY, generic=shipped, mapper="python3 code/main.py")
    assert parts == [b"hi zipped\t\n"]


@pytest.mark.parametrize("variant", ["dots", "absolute", "symlink", "hardlink"])
def test_archive_cannot_extract_outside_its_directory(faro, variant):
    target = faro.write("target", "kept")
    with tarfile.open(faro / "a.tgz", "w:gz") as archive:
        if variant.endswith("link"):
            link = tarfile.TarInfo("link")
            link.type = tarfile.SYMTYPE if variant == "symlink" else tarfile.LNKTYPE
            link.linkname = str(target.parent if variant == "symlink" else target)
            archive.addfile(link)
        names = {
            "dots": "../" * 12 + str(target),
            "absolute": str(target),
            "symlink": "link/target",
        }
        entry = tarfile.TarInfo(names.get(variant, "link"))
        entry.size = 4
        archive.addfile(entry, io.BytesIO(b"lost"))
    faro.write("in", "a\n")
    assert "cannot unpack a.tgz" in faro.run_failing(
        *build_streaming_command(generic=["-archives", "a.tgz"])
    )
    assert target.read_text() == "kept"


@pytest.mark.parametrize(
    "mapper",
    [
        "job/m.sh",
        "first.sh",
        "sh first.sh",
        "bash -euo pipefail ./job/m.sh",
        "env A=1 python3 -u -W ignore m.py",
        "awk -v a=1 -f m.awk",
        "sh ../above.sh",
    ],
)
def test_program_or_script_is_shipped(faro, mapper):
    for name in "job/m.sh", "first.sh", "../above.sh":
        faro.write(name, "tr a b")
    faro.write("m.py", "print(input().replace('a', 'b'))")
    faro.write("m.awk", '{ gsub("a", "b"); print }')
    faro.write("in", "a\n")
    assert "warning" not in faro.run(*build_streaming_command(*MAP_ONLY, mapper=mapper)).stderr
    assert faro.read_parts() == [b"b\t\n"]


@pytest.mark.parametrize(
    ("mapper", "seen"),
    [("sh list.sh secret", b"list.sh\t\n"), ("sh -c ls secret", b""), ("ls -I secret", b"")],
)
def test_no_other_argument_is_shipped(faro, mapper, seen):
    faro.write("list.sh", "ls")
    faro.write("secret", "x")
    faro.write("ls", "a stray file, which must not hide the system's program")
    faro.write("in", "")
    log = faro.run(*build_streaming_command(*MAP_ONLY, mapper=mapper)).stderr
    assert "the file secret, which its tasks will not see" in log
    assert faro.read_parts() == [seen]


@pytest.mark.parametrize(
    ("text", "mapper", "cause"),
    [
        ("#!/usr/bin/env python1.5\n", "m", "specifies python1.5"),
        ("#!/usr/bin/env python3\r\n", "m", "m has Windows line ends"),
        ("cat\r\n", "sh m", "m has Windows line ends"),
        ("", "cat >result", "so > is plain text"),
        ("exit(3)\r\n", "python3 m '|'", None),
    ],
)
def test_failure_names_its_likely_cause(faro, text, mapper, cause):
    faro.write("m", text)
    faro.write("in", "a\n")
    message = faro.run_failing(
        *build_streaming_command(mapper=mapper, properties=["mapreduce.map.maxattempts=1"])
    )
    if cause:
        assert cause in message
    else:
        assert "status 3" in message and "status 3;" not in message
