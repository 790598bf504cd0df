"""Benchmarks Faro against other engines, and prints a table of the results."""

import argparse
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench import chart, s3
from bench.measure import BUILD, Sample, Workload, measure_workload
from bench.workloads import WORKLOADS

PROGRAMS = ["scheduler", "kernels"]  # Standalone benchmarks that print their own results.

HEADER = """\
| Workload | Baseline | Seconds | CPU seconds | Largest process, MiB | Faro's time / this |
|---|---|--:|--:|--:|--:|"""


def compute_time_ratio(faro_samples: list[Sample], baseline_samples: list[Sample]) -> float:
    return median(
        a.seconds / b.seconds for a, b in zip(faro_samples, baseline_samples, strict=True)
    )


def format_rows(workload: Workload, results: list[list[Sample]]) -> Iterator[str]:
    for baseline, samples in zip(workload.baselines, results, strict=True):
        is_faro = samples is results[0]
        cells = [
            workload.name if is_faro else "",
            baseline.name,
            f"{median(sample.seconds for sample in samples):.2f}",
            f"{median(sample.cpu_seconds for sample in samples):.2f}",
            f"{max(sample.largest_process_mib for sample in samples):.0f}",
            "" if is_faro else f"{compute_time_ratio(results[0], samples):.3f}",
        ]
        yield f"| {' | '.join(cells)} |"


def make_bars(workload: Workload, results: list[list[Sample]]) -> list[chart.Bar]:
    """Returns a bar for the fastest peer; none if there is no peer or only start-up is measured."""
    found = [
        chart.Bar(workload.name, baseline.name, compute_time_ratio(results[0], samples))
        for baseline, samples in zip(workload.baselines, results, strict=True)
        if not baseline.name.startswith("Faro") and workload.name != "sample"
    ]
    return sorted(found, key=lambda bar: bar.ratio)[-1:]


def filter_baselines(workload: Workload, names: list[str]) -> Workload:
    faro_entry, *others = workload.baselines
    return replace(
        workload, baselines=[faro_entry, *(each for each in others if each.name in names)]
    )


def main() -> None:
    workloads = {workload.name: workload for workload in WORKLOADS}
    known = [*workloads, "s3", *PROGRAMS]
    baselines = sorted({each.name for workload in WORKLOADS for each in workload.baselines})
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(known))
    parser.add_argument("--rounds", type=int, default=5, help="after the warm-up (default 5)")
    parser.add_argument(
        "--scale", type=float, default=1, help="of the data, such as 0.01 for a trial"
    )
    parser.add_argument(
        "--folder", dest="directory", type=Path, default=BUILD / "bench-data", help="for the data"
    )
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this SVG file")
    parser.add_argument(
        "--only",
        action="append",
        choices=baselines,
        metavar="NAME",
        help="run Faro and only this baseline; may be repeated. One of: %(choices)s",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no such workload: {', '.join(unknown)}")
    names = options.names or known
    if options.only:
        workloads = {name: filter_baselines(each, options.only) for name, each in workloads.items()}
    options.directory.mkdir(parents=True, exist_ok=True)

    chart_bars = []
    if selected := [workloads[name] for name in names if name in workloads]:
        print(HEADER, flush=True)
    for workload in selected:
        results = measure_workload(
            workload, options.directory.resolve(), options.rounds, options.scale
        )
        print(*format_rows(workload, results), sep="\n", flush=True)
        chart_bars += make_bars(workload, results)
    if options.chart and chart_bars:
        options.chart.write_text(chart.render_svg(chart_bars))
    if "s3" in names:
        s3.report_s3_benchmarks(options.directory.resolve(), options.rounds, options.scale)
    for name in names:
        if name in PROGRAMS:
            subprocess.run([BUILD / "bench" / name], check=True)


main()
