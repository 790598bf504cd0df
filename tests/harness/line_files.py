"""For the tests of formats that have a record on each line."""

import csv
import gzip
import io

BYTE_ORDER_MARK = "\ufeff"


def write_irregular_lines(faro, rng, name, lines):
    """Writes `lines` with a random BOM, title lines, blank lines, terminator and compression.

    Returns the arguments that read the file in random splits, the prefix of a sort's output, and
    the lines with their terminators."""
    line_terminator = rng.choice(["\n", "\r\n"])
    byte_order_mark = rng.choice(["", "", BYTE_ORDER_MARK])
    titles = rng.choice([0, 0, 2])
    before = ["", "", "", "", line_terminator, " \t" + line_terminator, BYTE_ORDER_MARK]
    text = byte_order_mark + ("a title" + line_terminator) * titles + lines[0] + line_terminator
    text += "".join(rng.choice(before) + line + line_terminator for line in lines[1:])
    content = rng.choice(
        [text, text + line_terminator, text.removesuffix(line_terminator)]
    ).encode()
    if rng.random() < 0.15:
        name, content = name + ".gz", gzip.compress(content)
    faro.write(name, content)

    split_size = 1 + len(content) // rng.randint(1, 12)
    options = "--split-size", split_size, "--reducers", rng.randint(1, 3), "--skip-lines", titles
    return (name, *options), byte_order_mark, [line + line_terminator for line in lines]


def parse_csv_rows(output):
    return list(csv.reader(io.StringIO(output.decode(), newline="")))
