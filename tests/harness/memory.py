"""Measures a command's largest process."""

import sys

from tests.harness.sandbox import FARO

MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure_peak_rss_mib(faro, *arguments):
    """Returns the peak RSS of the largest process of a local run, which must print nothing."""
    return float(
        faro.wait_for_exit(faro.spawn(sys.executable, "-c", MEASURE, FARO, *arguments)).stdout
    )
