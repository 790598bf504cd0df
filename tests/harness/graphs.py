"""Inputs and reference implementations for page-rank and tf-idf."""

import math
import random
from collections import Counter, defaultdict


def generate_edges(count, seed):
    """With a hub, repeated edges, loops, and nodes that only send or only receive."""
    rng = random.Random(seed)
    nodes = max(3, count // 8)
    edges = [("source", "n0"), ("n0", "sink"), ("n1", "n1"), ("n0", "sink")]
    for _ in range(count):
        target = 0 if rng.random() < 0.2 else rng.randrange(nodes)
        edges.append((f"n{rng.randrange(nodes)}", f"n{target}"))
    return edges


def format_edges(edges):
    return "".join(f"{source} {target}\n" for source, target in edges)


def compute_page_rank(edges, rounds, tolerance=None):
    """Returns the ranks, and how many rounds they took."""
    ranks = {node: 1.0 for edge in edges for node in edge}
    edges_out = Counter(source for source, _ in edges)
    done = 0
    while done < rounds:
        shares = defaultdict(list)
        for source, target in edges:
            shares[target].append(ranks[source] / edges_out[source])
        before, ranks = ranks, {node: 0.15 + 0.85 * math.fsum(shares[node]) for node in ranks}
        done += 1
        if (
            tolerance is not None
            and sum(abs(ranks[node] - before[node]) for node in ranks) < tolerance
        ):
            break
    return ranks, done


def generate_documents(count, seed):
    """Returns texts by file name. One is empty, and one word occurs in all the others."""
    rng = random.Random(seed)
    documents = {"docs/empty.txt": ""}
    for number in range(count):
        lines = [
            " ".join(f"w{int(rng.paretovariate(0.6))}" for _ in range(rng.randrange(12)))
            for _ in range(rng.choice([1, 30, 900]))
        ]
        documents[f"docs/{number} .txt"] = "\n".join([*lines, "the\tend"])
    return documents


def compute_tf_idf(documents):
    counts = {name: Counter(text.split()) for name, text in documents.items()}
    files_with = Counter(word for words in counts.values() for word in words)
    return {
        f"{word}\t{name}": count / words.total() * math.log(len(documents) / files_with[word])
        for name, words in counts.items()
        for word, count in words.items()
    }


def parse_scores(parts):
    """Returns each line's last column as a float, keyed by the preceding columns."""
    rows = [line.rsplit("\t", 1) for part in parts for line in part.decode().splitlines()]
    assert len(dict(rows)) == len(rows), "duplicate key in the output"
    return {key: float(score) for key, score in rows}
