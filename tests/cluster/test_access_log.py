"""Access logs through `faro sort`, against the entries that they were written from."""

import json
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.harness.line_files import parse_csv_rows, write_irregular_lines

COLUMNS = [
    *("host", "ident", "user", "time", "method", "path", "protocol"),
    *("status", "bytes", "referer", "agent"),
]
SORT = "sort", "--format", "access-log"
LINE = '192.0.2.1 - - [27/Oct/2024:02:50:00 +0200] "GET / HTTP/1.1" 200 1 "-" "x y"'


def escape_like_nginx(text):
    return "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\x{byte:02X}"
        for byte in text.encode()
    )


def escape_like_apache(text):
    short = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
    return "".join(short.get(letter) or escape_like_nginx(letter) for letter in text)


def generate_entry(rng):
    """Its values, and its line."""

    def generate_text(*more):
        return "".join(rng.choices(["a", "é", '"', "\\", "x41", "]", "\t", "\n", *more], k=4))

    zone = timezone(timedelta(minutes=rng.choice([0, 60, 120, -210, 345, -720])))
    start = rng.choice([datetime(2024, 2, 28, tzinfo=UTC), datetime(1999, 12, 31, tzinfo=UTC)])
    seconds = rng.randrange(rng.choice([2, 400]) * 86_400)
    time = (start + timedelta(seconds=seconds)).astimezone(zone)
    request = rng.choice(
        [("GET", "/" + generate_text(), "HTTP/1.1")] * 4
        + [
            (None, None, None),
            (None, "\x16\x03" + generate_text(), None),
            ("GET", "/a b", "HTTP/1.0"),
        ]
    )
    is_combined = rng.random() < 0.7
    values = [
        rng.choice(["192.0.2.1", "2001:db8::1", "a.example"]),
        rng.choice([None, "id"]),
        rng.choice([None, "al", "Ann [x] Lee", generate_text()]),
        time.isoformat(),
        *request,
        rng.choice([200, 404, 99, None]),
        rng.choice([0, 9, 10, 2**40, None]),
        *(rng.choice([None, generate_text(" ", " [")]) if is_combined else None for _ in range(2)),
    ]

    escape = rng.choice([escape_like_apache, escape_like_nginx])
    host, ident, user, *_, status, size, referer, agent = (
        "-" if value is None else escape(str(value)) for value in values
    )
    request_line = escape(" ".join(filter(None, request))) or "-"
    line = f'{host} {ident} {user} [{time:%d/%b/%Y:%H:%M:%S %z}] "{request_line}" {status} {size}'
    if is_combined:
        line += f' "{referer}" "{agent}"' + rng.choice(["", ' "198.51.100.7" 0.003'])
    return dict(zip(COLUMNS, values, strict=True)), line


def get_sort_key(entry, column):
    value = entry[column]
    return value is None, datetime.fromisoformat(value) if column == "time" else value


@pytest.mark.parametrize("seed", range(len(COLUMNS)))
def test_sort_and_conversions_equal_reference(faro, seed):
    rng = random.Random(seed)
    entries, lines = zip(*(generate_entry(rng) for _ in range(rng.choice([9, 900]))), strict=True)
    arguments, mark, lines = write_irregular_lines(faro, rng, "access.log", lines)
    column = COLUMNS[seed]
    command = *SORT, *arguments, "--key", rng.choice([column, column.upper(), seed + 1])
    order = sorted(range(len(lines)), key=lambda at: get_sort_key(entries[at], column))

    assert faro.run(*command).stdout.decode() == mark + "".join(lines[at] for at in order)

    output = faro.run(*command, "--output-format", "jsonl").stdout
    assert [json.loads(line) for line in output.splitlines()] == [entries[at] for at in order]

    rows = [["" if value is None else str(value) for value in entries[at].values()] for at in order]
    assert parse_csv_rows(faro.run(*command, "--output-format", "csv").stdout) == [COLUMNS, *rows]


def test_escapes_stay_where_they_are_not_text(faro):
    faro.write("a.log", LINE.replace("GET / HTTP/1.1", "\\x16\\xA8").replace("- - ", '- "" '))
    options = "--key", "time", "--columns", "user,method,path", "--output-format", "jsonl"
    output = faro.run(*SORT, "a.log", *options).stdout
    assert json.loads(output) == {"user": "", "method": None, "path": "\\x16\\xA8"}


BAD_LINES = {
    "a virtual host": ("a.example:80 " + LINE, "more before the time"),
    "a chain of proxies": ("198.51.100.7, 198.51.100.8, " + LINE, "more before the time"),
    "cut, and then the next": (LINE[:22] + LINE, "more before the time"),
    "joined to the next": (LINE + LINE, "referer and agent"),
    "CR alone": (LINE + " 1\r" + LINE, "CR alone"),
    "cut in the agent": (LINE[:-2], "referer and agent"),
    "cut in the request": (LINE[:50], "request"),
    "no user": (LINE.replace("- - ", "- "), "user"),
    "no such day": (LINE.replace("27/Oct", "31/Nov"), "its time"),
    "no such month": (LINE.replace("Oct", "Okt"), "its time"),
    "no offset": (LINE.replace(" +0200", ""), "its time"),
    "no status": (LINE.replace("200 1", "OK 1"), "status"),
    "an error log's": ("2024/10/27 02:50:00 [error] 7#7: open() failed", "no [time]"),
}


@pytest.mark.parametrize("kind", BAD_LINES)
def test_any_other_line_is_a_bad_record(faro, kind):
    line, cause = BAD_LINES[kind]
    faro.write("a.log", f"{LINE}\n{line}\n")
    message = faro.run_failing(*SORT, "a.log", "--key", "host")
    assert "a.log:2" in message
    assert cause in message


def test_bad_lines_can_be_rejected(faro):
    bad = "".join(line + "\n" for line, _ in BAD_LINES.values())
    faro.write("a.log", bad + LINE)
    done = faro.run(*SORT, "a.log", "--key", "host", "--rejects", "bad")
    assert done.stdout.decode() == LINE + "\n"
    assert (faro / "bad").read_bytes().decode() == bad


@pytest.mark.parametrize("column", ["ip", "12"])
def test_an_unknown_column_is_rejected_with_the_known_ones(faro, column):
    faro.write("a.log", LINE)
    assert ", ".join(COLUMNS) in faro.run_failing(*SORT, "a.log", "--key", column)
