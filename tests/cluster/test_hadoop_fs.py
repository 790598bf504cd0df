"""`hadoop fs` with no real Hadoop. The listings and statuses are those of Hadoop 3.4.2's."""

import bz2
import gzip
import os
import shlex
import subprocess

import pytest

from tests.harness.streaming import build_streaming_command, use_shim

FILES = {
    "d/.h": "h\n",
    "d/_SUCCESS": "",
    "d/a": "aa\n",
    "d/b": "bbbb\n",
    "d/sub/s": "s\n",
    "f": "f\n",
}
TIMESTAMP = 1709528767  # 2024-03-04 05:06:07 UTC


@pytest.fixture
def fs(faro):
    """Runs a file command in a directory that holds FILES, which `-put` has written."""
    use_shim(faro)
    faro.env["TZ"] = "UTC"
    for name, text in FILES.items():
        source = faro.write(f"../sources/{name}", text)
        source.chmod(0o644)
        os.utime(source, (TIMESTAMP, TIMESTAMP))

    def run_fs_command(line, status=0, stdin=b""):
        process = faro.spawn("hadoop", "fs", *shlex.split(line), stdin=subprocess.PIPE)
        return faro.wait_for_exit(process, status, stdin)

    run_fs_command("-put -p ../sources/d ../sources/f .")
    return run_fs_command


def read_tree(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_text() for path in files}


def get_trash_directory(faro):
    return faro.root / "home/.Trash/Current" / faro.directory.relative_to("/")


def test_listing(faro, fs):
    (faro / "d/sub/s").write_bytes(bytes(123456))
    os.utime(faro / "d/sub/s", (TIMESTAMP, TIMESTAMP))
    start = f"-rw-r--r--   1 {(faro / 'f').owner()} {(faro / 'f').group()}"
    done = fs("-ls -h d/sub nope f", status=1)
    assert done.stdout.decode().splitlines() == [
        "Found 1 items",
        f"{start}    120.6 K 2024-03-04 05:06 d/sub/s",
        f"{start}          2 2024-03-04 05:06 f",
    ]
    assert done.stderr == "ls: `nope': No such file or directory\n"


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("-ls -C -R ./d/", "d/.h\nd/_SUCCESS\nd/a\nd/b\nd/sub\nd/sub/s\n"),
        ("-ls -C -d d/*", "d/.h\nd/_SUCCESS\nd/a\nd/b\nd/sub\n"),
        ("-ls -C d/{b,{a,b},sub/?}", "d/a\nd/b\nd/sub/s\n"),
        ("-ls -C */[^a] d/../f", "d/b\nf\n"),
        ("-du -s d f", "12  12  d\n2   2   f\n"),
        ("-du d/sub", "2  2  d/sub/s\n"),
        ("-stat f", "2024-03-04 05:06:07\n"),
        ("-stat '%n %b %F %a %Y %%' d/a", f"a 3 regular file 644 {TIMESTAMP}000 %\n"),
        ("-D a=b -fs file:/// -cat d/[ab] f", "aa\nbbbb\nf\n"),
        ("-getmerge -nl -skip-empty-file d /dev/fd/1", "h\n\naa\n\nbbbb\n\n"),
    ],
)
def test_what_is_printed(fs, line, printed):
    assert fs(line).stdout.decode() == printed


def test_test(fs):
    for line in "-e f", "-d d", "-f d/?", "-z d/_SUCCESS", "-s f":
        assert not fs(f"-test {line}").stderr
    for line in "-e nope", "-d f", "-f d/*", "-z f", "-s d/_SUCCESS":
        assert not fs(f"-test {line}", status=1).stderr


def test_text_decompresses(faro, fs):
    faro.write("by-content", gzip.compress(b"one\n"))
    faro.write("by-name.bz2", bz2.compress(b"two\n"))
    assert fs("-text by-* f").stdout == b"one\ntwo\nf\n"
    faro.write("short.gz", gzip.compress(b"one\n")[:-3])
    faro.write("sequence", b"SEQ\x06")
    message = fs("-text short.gz sequence", status=1).stderr
    assert "`short.gz': " in message and "Sequence files" in message


@pytest.mark.parametrize(
    ("line", "added", "gone"),
    [
        ("-put f d/a d/sub", {"d/sub/f": "f\n", "d/sub/a": "aa\n"}, []),
        ("-copyFromLocal -f -t 4 f d/a", {"d/a": "f\n"}, []),
        ("-put -f f f", {}, []),
        ("-put - new", {"new": "piped"}, []),
        ("-get d/[ab]", {"a": "aa\n", "b": "bbbb\n"}, []),
        ("-copyToLocal d/sub new", {"new/s": "s\n"}, []),
        ("-cp d/sub .", {"sub/s": "s\n"}, []),
        ("-mv d/? .", {"a": "aa\n", "b": "bbbb\n"}, ["d/a", "d/b"]),
        ("-getmerge d f new/m", {"new/m": "h\naa\nbbbb\nf\n"}, []),
        ("-getmerge f d/a f", {"f": "f\naa\n"}, []),
        ("-touchz t d/_SUCCESS", {"t": ""}, []),
        ("-rm -f -r -skipTrash nope no* d/s*", {}, ["d/sub/s"]),
        ("-rm -r -skipTrash d/sub/..", {}, [name for name in FILES if name != "f"]),
        ("-rmr d/{a,,.,..}", {}, ["d/a"]),
    ],
)
def test_what_is_changed(faro, fs, line, added, gone):
    fs(line, stdin=b"piped")
    assert read_tree(faro.directory) == {k: v for k, v in (FILES | added).items() if k not in gone}


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("-put f d/a", 1, "put: `d/a': File exists"),
        ("-put f new/", 1, "No such file"),
        ("-put f d/a d/b", 1, "`d/b': Is not a directory"),
        ("-put d d/sub", 1, "is a subdirectory of itself"),
        ("-put -f d f", 1, "File exists"),
        ("-cp f d/?", 1, "Too many matches"),
        ("-mv f d/a", 1, "File exists"),
        ("-mv f .", 1, "File exists"),
        ("-mv f new/f", 1, "No such file"),
        ("-getmerge d nope f", 1, "`nope': No such file"),
        ("-getmerge f d", 1, "Is a directory"),
        ("-touchz f", 1, "Not a zero-length file"),
        ("-mkdir d", 1, "File exists"),
        ("-mkdir x/y", 1, "No such file"),
        ("-cat d", 1, "Is a directory"),
        ("-rm d", 1, "Is a directory"),
        ("-rm no*", 1, "rm: `no*': No such file"),
        ("-rm d/{a", 1, "Illegal file pattern"),
        ("-rm -r -f hdfs://namenode/d", 1, "only local paths"),
        ("-rm -r ../home", 1, "contains the trash"),
        ("-rm -r -skipTrash f ''", 255, "empty"),
        ("-rm -rf d", 255, "Illegal option -rf"),
        ("-fs hdfs://namenode -rm f", 255, "hdfs://namenode"),
        ("-test f", 255, "No test flag"),
        ("-cp f", 255, "Not enough arguments"),
        ("-setrep 1 f", 255, "Unknown command"),
    ],
)
def test_error_changes_nothing(faro, fs, line, status, message):
    assert message in fs(line, status).stderr
    assert read_tree(faro.directory) == FILES


@pytest.mark.parametrize(
    "line",
    [
        "-rm -r -f -skipTrash local",
        "-rm -r local",
        "-rmr file://{}/local",
        "-rm local/*",
        "-mv local moved",
        "-mv local/book d",
        "-put -f f local/book",
        "-put -f - local/book",
        "-cp -f f local/book",
        "-put -f ../sources/local .",
    ],
)
def test_local_original_is_never_changed(faro, fs, line):
    faro.write("local/book", "the only copy")
    faro.write("../sources/local/book", "another")
    fs("-mkdir -p local")
    fs("-put -f local/book local")
    assert "local/book is a local file" in fs(line.format(faro.directory), status=1).stderr
    assert read_tree(faro.directory) == FILES | {"local/book": "the only copy"}


def test_downloaded_added_or_edited_file_is_local(faro, fs):
    fs("-get d/sub downloaded")
    fs("-getmerge d merged")
    faro.write("d/sub/added", "new")
    faro.write("f", "edited")
    expected = read_tree(faro.directory)
    for path in "downloaded", "merged", "d", "f":
        assert "is a local file" in fs(f"-rm -r -skipTrash {path}", status=1).stderr
    assert read_tree(faro.directory) == expected


def test_job_output_and_its_copies_can_be_removed(faro, fs):
    faro.run(*build_streaming_command(source="f"))
    fs("-get out local")
    for line in "-mv out moved", "-touchz moved/_SUCCESS moved/new", "-cp moved copy":
        fs(line)
    fs("-rm -r -skipTrash moved copy")
    fs("-rm -r -skipTrash local", status=1)
    assert read_tree(faro.directory) == FILES | {"local/_SUCCESS": "", "local/part-00000": "f\t\n"}


def test_names_stay_text(faro, fs):
    name = "-a b$(c)%20*:é"
    faro.write(name, "odd")
    fs(f"-put -- '{name}' d/sub")
    assert fs(r"-cat 'd/sub/*\*:?'").stdout == b"odd"


def test_trash_keeps_every_version(faro, fs):
    assert str(get_trash_directory(faro) / "f") in fs("-rm f").stderr
    fs("-put - f", stdin=b"second")
    fs("-rm f")
    fs("-mkdir f")
    fs("-put - f/inner", stdin=b"third")
    fs("-rm f/inner")
    assert sorted(read_tree(get_trash_directory(faro)).values()) == ["f\n", "second", "third"]
    assert (faro.root / "home/.Trash").stat().st_mode & 0o777 == 0o700
    fs("-rm -r ../home/.Trash/Current")
    assert not read_tree(faro.root / "home")


def test_links_lead_to_no_loss(faro, fs):
    (faro / "link").symlink_to(faro / "d")
    (faro / "replaced").symlink_to("d/a")
    for line in "-rm -r link/", "-rm -r -skipTrash link/", "-put -f f replaced":
        assert "is a local file" in fs(line, status=1).stderr
    fs("-get -f f replaced")
    assert read_tree(faro.directory) == FILES | {"replaced": "f\n"}

    (faro / "d/sub/loop").symlink_to("..")
    for line in "-ls -R d", "-du -s d", "-cp d copy":
        assert "`d/sub/loop': Is a link to a directory" in fs(line, status=1).stderr
    os.mkfifo(faro / "pipe")
    assert "File exists" in fs("-put -f f pipe", status=1).stderr


def test_another_file_system_that_fills_up(faro, fs, mount):
    small = mount(faro.root / "home", "-t", "tmpfs", "-o", "size=64k", "tmpfs")
    fs("-rm -r d")
    fs("-mv f ../home")
    assert not list(faro.directory.iterdir())
    assert read_tree(get_trash_directory(faro)) | {"f": (small / "f").read_text()} == FILES
    assert (get_trash_directory(faro) / "d/a").stat().st_mtime == TIMESTAMP

    before = read_tree(small)
    fs("-put - big", stdin=b"x" * 100_000)
    for line in "-rm big", "-mv big ../home", "-put -f big ../home/f", "-getmerge big ../home/f":
        assert "No space left" in fs(line, status=1).stderr
        assert read_tree(small) == before and read_tree(faro.directory) == {"big": "x" * 100_000}
