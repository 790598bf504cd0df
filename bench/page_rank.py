"""Ten rounds of page-rank: as one job of steps, as a job for each round, and on Spark."""

import shlex
from pathlib import Path

from bench.baselines import TWO_WORKERS, make_faro_baseline, make_java_baseline
from bench.measure import BUILD, Baseline, Data, Workload
from bench.sql import run_sql

ROUNDS = 10  # Must match SparkPageRank.java.


class RanksCheck:
    """Compares the ranks with DuckDB's, with a tolerance for the order of summation."""

    def verify(self, directory: Path, baseline: str, keeps_order: bool) -> None:
        one_round = """
            CREATE OR REPLACE TABLE ranks AS
            SELECT node, 0.15 + 0.85 * coalesce(received, 0) AS rank FROM ranks LEFT JOIN (
                SELECT target AS node, sum(rank / edges_out) AS received
                FROM edges JOIN ranks ON source = ranks.node GROUP BY target
            ) USING (node);
        """
        script = f"""
            CREATE TABLE edges AS SELECT *, count(*) OVER (PARTITION BY source) AS edges_out
            FROM read_csv(
                'in', delim=' ', header=false, columns={{source: bigint, target: bigint}});
            CREATE TABLE ranks AS SELECT node, 1::double AS rank
            FROM (SELECT source AS node FROM edges UNION SELECT target FROM edges);
            {one_round * ROUNDS}
            CREATE TABLE written AS FROM read_csv(
                'out/part-*', delim='\t', header=false, columns={{node: bigint, rank: double}});
            SELECT (SELECT count(*) FROM ranks), (SELECT count(*) FROM written),
                count(DISTINCT node)
            FROM ranks JOIN written USING (node) WHERE abs(written.rank / ranks.rank - 1) < 1e-9;
        """
        nodes, written, matching = map(int, run_sql(script, directory).split("|"))
        if not nodes == written == matching:
            raise SystemExit(
                f"{baseline} is wrong: {matching} of {written} ranks, of {nodes}, agree"
            )


def make_separate_jobs_baseline() -> Baseline:
    """Runs one job that builds the adjacency lists, and then one job per round."""
    run = f"faro run {shlex.quote(str(BUILD / 'bench/page_rank_round'))} {TWO_WORKERS}"
    commands = [f"{run} in --start --output round-0"]
    for done in range(1, ROUNDS):
        commands.append(f"{run} round-{done - 1} --output round-{done} && rm -r round-{done - 1}")
    commands.append(f"{run} round-{ROUNDS - 1} --last --output out")
    return Baseline("Faro as separate jobs", " && ".join(commands))


PAGE_RANK = Workload(
    "page-rank",
    Data("edges", 10_000_000),
    [
        make_faro_baseline(f"run page-rank in --rounds {ROUNDS} --output out"),
        make_separate_jobs_baseline(),
        make_java_baseline("Spark", "SparkPageRank"),
    ],
    RanksCheck(),
    max_rounds=3,
)
