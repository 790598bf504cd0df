"""Input for secondary-sort, and its expected output computed in memory."""

import random
from itertools import groupby


class Pairs:
    def __init__(self, count=2000, seed=0, firsts=50):
        rng = random.Random(seed)
        self.pairs = [
            (rng.randint(-firsts, firsts), rng.randint(-(2**31), 2**31 - 1)) for _ in range(count)
        ]
        self.text = "".join(f"{first} {second}\n" for first, second in self.pairs).encode()

    def get_split_size(self, maps):
        return -(-len(self.text) // maps)

    def get_expected_parts(self, reducers=1):
        parts = [[] for _ in range(reducers)]
        for first, group in groupby(sorted(self.pairs), lambda pair: pair[0]):
            parts[abs(first) % reducers] += ["-" * 48 + "\n", *(f"{a}\t{b}\n" for a, b in group)]
        return ["".join(part).encode() for part in parts]
