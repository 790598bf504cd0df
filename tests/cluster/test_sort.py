"""`faro sort`: its outputs, its messages and its limits."""

import gzip
import random
from urllib.parse import unquote

import pytest

from tests.harness.sandbox import FARO

TABLE = "name,n\nb,10\na,9\nc,2\n"
SORTED = "name,n\nc,2\na,9\nb,10\n"
BY_N = "sort", "in.csv", "--key", "n:number"


@pytest.fixture
def table(faro):
    return faro.write("in.csv", TABLE)


def test_stdin_to_a_compressed_file(faro):
    faro.run("sort", "--key", "n:number", "--output", "out.csv.gz", stdin=TABLE.encode())
    assert gzip.decompress((faro / "out.csv.gz").read_bytes()).decode() == SORTED


def test_in_place_needs_overwrite_and_keeps_the_mode(faro, table):
    table.chmod(0o640)
    assert "--overwrite" in faro.run_failing(*BY_N, "--output", "in.csv")
    faro.run(*BY_N, "--output", "in.csv", "--overwrite", "--reducers", 3)
    assert (table.read_text(), table.stat().st_mode & 0o777) == (SORTED, 0o640)


def test_in_place_will_not_lose_a_title(faro):
    faro.write("in.csv", "Sales\n" + TABLE)
    assert "above the header" in faro.run_failing(*BY_N, "--output", "in.csv", "--overwrite")


def test_stdout_onto_the_input_is_rejected(faro, table):
    with table.open("ab") as out:
        assert "redirected onto" in faro.run(*BY_N, stdout=out, status=1).stderr
    assert table.read_text() == TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('name,n\n"a\nb",1\nc,"1,234"\n', ["in.csv:4:", '"n"', "--thousands", "--decimal-comma"]),
        ("name,n\na,n/a\n", ["in.csv:2:", "n/a", "--null", "--rejects"]),
        (TABLE.encode("utf-16"), ["UTF-16"]),
        ('{"n": 1}\n', ["JSON Lines"]),
        ("n,N,n\n1,2,3\n", ["columns 1 and 3"]),
        ("N,\nSpring\n" + TABLE, ["in.csv:1:", '"name,n"', "--skip-lines"]),
    ],
)
def test_a_message_names_the_cause(faro, content, message):
    faro.write("in.csv", content)
    error = faro.run_failing(*BY_N, "--output", "out.csv")
    assert all(text in error for text in message), error


def test_notes_say_what_was_skipped_and_what_looks_numeric(faro):
    faro.write("in.csv", "Sales\n\n" + TABLE + ",\n")
    notes = faro.run("sort", "in.csv", "--key", "n").stderr
    assert all(text in notes for text in ["1 row above", "2 blank rows", "--key n:number"])


@pytest.mark.parametrize(
    ("content", "options", "note"),
    [
        ("u2 GET /a\nu1 GET /z\n", ["--no-header", "--key", 1], "1 field; see --delimiter"),
        (TABLE + TABLE, ["--key", "name"], "left out 1 repeated header"),
    ],
)
def test_a_note_says_how_the_file_was_read(faro, content, options, note):
    faro.write("odd.csv", content)
    assert note in faro.run("sort", "odd.csv", *options).stderr


def test_without_a_header_two_fitting_delimiters_are_not_guessed_between(faro):
    faro.write("in.tsv", "Smith, John\t10\nSmith, Adam\t20\n")
    options = "sort", "in.tsv", "--no-header", "--key", 1, "--unique"
    assert 'either "," or tab' in faro.run_failing(*options)
    assert faro.run(*options, "--delimiter", "tab").stdout == b"Smith, Adam\t20\nSmith, John\t10\n"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--time-format", "%G-W%V-%u"], "weeks"),
        (["--time-format", "%F %H:%M %p"], "%I"),
        (["--output", "out.xz"], ".xz"),
        (["--output", "out.gz", "--compress", "zst"], "name says gz"),
        (["--rejects", "bad.csv.gz"], "plain text"),
    ],
)
def test_options_that_would_mislead_are_rejected(faro, table, options, named):
    assert named in faro.run_failing(*BY_N, *options, status=2)


def test_rejects_are_written_up_to_the_limit(faro):
    faro.write("in.csv", TABLE + "d,x\nshort\n")
    options = *BY_N, "--rejects", "bad.csv", "--split-size", 8, "--max-rejects"
    assert "--max-rejects" in faro.run_failing(*options, 1)
    assert faro.run(*options, 2).stdout.decode() == SORTED
    assert (faro / "bad.csv").read_text() == "d,x\nshort\n"


@pytest.mark.parametrize("split_size", [3, 1000])
def test_check_finds_disorder_within_and_between_files(faro, table, split_size):
    faro.write("sorted.csv", SORTED)
    options = "--key", "n:number", "--check", "--split-size", split_size
    assert faro.run("sort", "sorted.csv", *options).stdout == b""
    assert "in.csv:3:" in faro.run_failing("sort", "in.csv", *options)
    assert "sorted.csv:2:" in faro.run_failing("sort", "sorted.csv", "sorted.csv", *options)


@pytest.mark.parametrize("shape", ["random", "sorted", "skewed"])
def test_parts_are_ordered_balanced_and_divide_no_group(faro, shape):
    rng = random.Random(1)
    users = [int(5000 * rng.random() ** (3 if shape == "skewed" else 1)) for _ in range(200_000)]
    rows = [f"{user:05},{user % 7}\n" for user in (sorted(users) if shape == "sorted" else users)]
    faro.write("in.csv", "user,n\n" + "".join(rows))
    faro.run("sort", "in.csv", "--key", "user", "--parts", 4, "--output", "out")

    parts = [part.decode().splitlines(keepends=True) for part in faro.read_parts()]
    assert [part.pop(0) for part in parts] == ["user,n\n"] * 4
    assert [row for part in parts for row in part] == sorted(rows)
    assert all(parts[i][-1] != parts[i + 1][0] for i in range(3))
    assert all(40_000 < len(part) < 60_000 for part in parts)


def test_top_discards_before_the_shuffle(faro, cluster):
    faro.write("in.csv", "k,n\n" + "".join(f"{n % 3},{n}\n" for n in range(9000)))
    cluster.start()
    done = faro.run("sort", "in.csv", "--key", "k", "--key", "n:number:desc", "--top", 1)
    assert done.stdout == b"k,n\n0,8997\n1,8998\n2,8999\n"
    assert cluster.run_json("jobs")[0]["counters"]["reduce_input_records"] == 3


def test_a_20_mb_record(faro):
    record = 'a,"' + "x,\n" * 7_000_000 + '"\n'
    faro.write("in.csv", f"k,v\nb,1\n{record}")
    assert faro.run("sort", "in.csv", "--key", "k").stdout.decode() == f"k,v\n{record}b,1\n"


def test_8000_files_in_and_out_with_few_descriptors(faro):
    for n in range(8000):
        faro.write(f"in/{n}.csv", f"k,v\n{n},x\n")
    script = 'ulimit -n 128; exec "$0" sort in --key k --file-per-group --output out'
    faro.wait_for_exit(faro.spawn("sh", "-c", script, FARO))
    files = {file.name: file.read_text() for file in (faro / "out").glob("*.csv")}
    assert files == {f"k={n}.csv": f"k,v\n{n},x\n" for n in range(8000)}


def test_any_group_value_is_a_harmless_name_of_its_own(faro):
    short = ["../x", "", ".", "/", "%2F", "a\nb", "A", "a", "\0"]
    values = [*short, "é" * 3000 + "1", "é" * 3000 + "2"]
    faro.write("in.csv", "k,v\n" + "".join(f'"{value}",1\n' for value in values))
    options = "sort", "in.csv", "--key", "k", "--file-per-group", "--output", "out"
    faro.run(*options)
    faro.run(*options, "--overwrite")

    files = {unquote(file.name): file.read_text() for file in (faro / "out").glob("k=*")}
    assert sorted(files.values()) == sorted(f'k,v\n"{value}",1\n' for value in values)
    assert files.keys() > {f"k={value}.csv" for value in short}
    assert sorted(path.name for path in faro.directory.iterdir()) == ["in.csv", "out"]


def test_too_little_scratch_space_causes_a_warning(faro, cluster):
    with faro.write("in.csv", TABLE).open("ab") as file:
        file.truncate(8 << 40)  # A hole, which takes no space.
    cluster.start(workers=1)
    done = faro.run("submit", *BY_N, "--output", "out.csv")
    faro.run("cancel", done.stdout.decode().strip(), status=None)
    assert "--scratch" in done.stderr
