"""word-count, join and terasort, beside plain references."""

import csv
import gzip
import io
import random
import zlib
from collections import Counter

import pytest

from tests.harness.sandbox import BUILD

SHAPES = pytest.mark.parametrize(
    "options", ["", "--workers 2 --reducers 3 --split-size 7777 --memory 16K"]
)


def parse_rows(parts):
    return [line.split(b"\t") for part in parts for line in part.split(b"\n")[:-1]]


@SHAPES
@pytest.mark.parametrize("vocabulary", [20, 100_000])
def test_word_count(faro, options, vocabulary):
    rng = random.Random(vocabulary)
    words = [b"w\x00\x01\xff%d" % rng.randrange(vocabulary) for _ in range(20_000)]
    faro.write("in", b"".join(word + rng.choice([b" ", b"\t ", b"\n", b"\r\n"]) for word in words))
    faro.run("run", "word-count", "in", "--output", "out", *options.split())
    assert sorted((w, int(n)) for w, n in parse_rows(faro.read_parts())) == sorted(
        Counter(words).items()
    )


JOIN = "run", "join", "--input", "users=users", "--input", "orders=orders", "--output", "out"


def format_csv(records, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(records)
    return text.getvalue()


@SHAPES
@pytest.mark.parametrize("style", ["bare", "spreadsheet"])
def test_join(faro, options, style):
    rng = random.Random(1)
    users = {n: f'Name, "{n}"' for n in range(-5, 200)}
    orders = [(rng.randrange(220), rng.randrange(999) + 0.5, f"a;b,{n}") for n in range(3000)]
    if style == "bare":
        faro.write("users", format_csv(users.items()))
        faro.write("orders", format_csv(orders))
    else:
        faro.write("users", "\ufeffAll users\n\n" + format_csv([("ID", "Name"), *users.items()]))
        reordered = [("item", "Amount", "id"), (), *(order[::-1] for order in orders)]
        faro.write("orders", format_csv(reordered, delimiter=";"))
    faro.run(*JOIN, *options.split())
    expected = [
        [str(field).encode() for field in (n, users[n], item, amount)]
        for n, amount, item in sorted(orders, key=lambda order: (order[0], -order[1]))
        if n in users
    ]
    assert sorted(parse_rows(faro.read_parts()), key=lambda row: int(row[0])) == expected


def test_a_quoted_line_break_is_read_at_every_split_size(faro):
    faro.write("users", '1,"A\n2,B"\n3,C\n')
    faro.write("orders", "1,5,x\n2,6,y\n3,7,z\n")
    faro.run(*JOIN, "--split-size", 1)
    assert faro.read_parts() == [b'1\t"A\n2,B"\tx\t5\n3\tC\tz\t7\n']


@pytest.mark.parametrize("separator", [",", "\t", ".", "-", " "])
def test_join_writes_what_a_csv_reader_reads_back(faro, separator):
    names = ["Name 7, Inc.", "a\tb", "a\nb", "a\rb", '"Al" B', '5" nail', 'a,"b"', "", "plain"]
    users = list(enumerate(names, -3))
    faro.write("users", format_csv([("id", "name"), *users]))
    faro.write("orders", format_csv((n, -1.5, name) for n, name in users))
    faro.run(*JOIN, f"--separator={separator}", "--reducers", 1)
    text = io.StringIO(faro.read_parts()[0].decode(), newline="")
    found = list(csv.reader(text, delimiter=separator, strict=True))
    assert found == [[str(n), name, name, "-1.5"] for n, name in users]


@pytest.mark.parametrize(
    ("users", "expected_error"),
    [
        ("1,A\n\nx,B\n", 'users:3: column "1": "x" is not an integer'),
        ("number,who\n1,A\n", "pass --skip-lines 1"),
        ("id,name\n1\n2,bo\n", 'users:2: column "name": the row ends before it'),
        ('1,A\n2,"B\n', "users:2: a quote opens here and never closes"),
        ("1,A\n1,B\n", "two users have the id 1"),
    ],
)
def test_join_names_bad_input(faro, users, expected_error):
    faro.write("users", users)
    faro.write("orders", "1,5,x\n")
    assert expected_error in faro.run_failing(*JOIN)


def test_join_prints_round_amounts_plainly(faro):
    faro.write("users", "1,Al\n")
    faro.write("orders", "1,100000,car\n1,0.0001,dust\n1,1e300,all\n")
    faro.run(*JOIN)
    assert b"".join(faro.read_parts()).split()[3::4] == [b"1e+300", b"100000", b"0.0001"]


def split_records(data):
    return [data[at : at + 100] for at in range(0, len(data), 100)]


@SHAPES
def test_terasort(faro, cluster, options):
    cluster.start()
    job = cluster.submit("teragen", "--records", 3001, "--output", "made", "--reducers", 4)
    made_checksum = cluster.wait(job)["counters"]["checksum"]
    records = split_records(b"".join(faro.read_parts("made")))
    assert len({record[:10] for record in records}) == 3001
    assert made_checksum == sum(map(zlib.crc32, records))

    faro.run("run", "terasort", "made", "--output", "out", *options.split())
    assert b"".join(faro.read_parts()) == b"".join(sorted(records))
    validation_output = faro.run("run", "teravalidate", "out", *options.split()).stdout
    assert validation_output.decode() == f"records\t3001\nchecksum\t{made_checksum}\n"


@pytest.mark.parametrize("split_size", [100, 150, 1000])
def test_teravalidate_finds_disorder_within_and_between_splits(faro, split_size):
    faro.write("in", b"".join(key * 100 for key in [b"a", b"b", b"\xff", b"c"]))
    message = faro.run_failing("run", "teravalidate", "in", "--split-size", split_size)
    assert "in: record 4: it is out of order" in message


def test_fixed_records_may_be_compressed_but_not_truncated(faro):
    faro.write("in.gz", gzip.compress(b"b" * 100 + b"a" * 100))
    assert faro.run("run", "terasort", "in.gz", "--output", "-").stdout == b"a" * 100 + b"b" * 100
    faro.write("in", b"a" * 250)
    message = faro.run_failing("run", "terasort", "in", "--output", "out")
    assert "in: record 3, the last, has 50 bytes" in message


def run_standalone(faro, job, *arguments, status=0):
    return faro.wait_for_exit(faro.spawn(BUILD / "libexec/faro" / job, *arguments), status)


def test_a_job_runs_standalone(faro, pairs):
    run_standalone(faro, "secondary-sort", "in", "--output", "out", "--reducers", 3)
    assert faro.read_parts() == pairs.get_expected_parts(3)
    assert (
        "exists" in run_standalone(faro, "secondary-sort", "in", "--output", "out", status=1).stderr
    )
    ranges = "--partitioner", "range", "--reducers", 3
    assert [
        run_standalone(faro, "secondary-sort", "in", "--output", "-", *ranges).stdout
    ] == pairs.get_expected_parts()
    assert "--output" in run_standalone(faro, "secondary-sort", "in", status=2).stderr
    assert b"--partitioner" in run_standalone(faro, "secondary-sort", "--help").stdout


def test_a_failed_standalone_job_leaves_nothing(faro):
    faro.write("users", "1,A\n")
    faro.write("orders", "1,5,x\n1,much,y\n")
    assert run_standalone(faro, *JOIN[1:], status=1).stderr.startswith("orders:2: ")
    assert sorted(path.name for path in faro.directory.iterdir()) == ["orders", "users"]
