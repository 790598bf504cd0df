"""--task-memory-limit bounds all of a task's processes together."""

import os
import sys

import pytest

from tests.harness.apply_jobs import run_failing_apply
from tests.harness.sandbox import SANITIZED, wait_until
from tests.harness.streaming import build_streaming_command

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer takes memory of its own")

LIMIT = "--task-memory-limit", "64M"
# Root without any capability has no more rights in /proc than another user.
UNPRIVILEGED = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()

# Each child stays below the limit. One leaves the process group, and the other loses its parent.
TWO_ALLOCATING_PROCESSES = """
import os, signal
def hog():
    held = b"x" * (35 << 20)
    signal.pause()
if os.fork() == 0:
    os.setsid()
    hog()
if os.fork() == 0:
    if os.fork() == 0:
        hog()
    os._exit(0)
signal.pause()
"""

# Far more than the limit, if reserved space or each copy of a shared page counted.
SHARING = """
import mmap, os, signal, sys
reserved = mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE)
shared = b"x" * (24 << 20)
children = [os.fork() or signal.pause() for _ in range(3)]
open(sys.argv[1] + "/ready", "w").close()
open(sys.argv[1] + "/go").close()
for child in children:
    os.kill(child, signal.SIGKILL)
print(sys.stdin.read(), end="")
"""


def build_python_mapper_command(faro, code, *arguments):
    faro.write("in", "a\t1\n")
    faro.write("map.py", code)
    mapper = " ".join(map(str, [sys.executable, "map.py", *arguments]))
    return build_streaming_command("-file", "map.py", mapper=mapper)


def test_processes_count_together_and_the_worker_continues(faro, cluster, pairs):
    cluster.start(workers=0).add_worker(*LIMIT, prefix=UNPRIVILEGED)
    error = faro.run_failing(
        *build_python_mapper_command(faro, TWO_ALLOCATING_PROCESSES), status=None
    )
    assert "over the --task-memory-limit of 64.0 MiB" in error and '"python' in error
    assert "the job's --memory is 32.0 MiB" in error
    wait_until(lambda: not faro.list_processes("map.py"), "the task's processes to end")

    faro.write("in", pairs.text)
    sort = "run", "secondary-sort", "in", "--output", "out", "--reducers", 2
    assert "--task-memory-limit does not apply" in faro.run(*sort, *LIMIT).stderr
    assert faro.read_parts() == pairs.get_expected_parts(2)


def test_shared_pages_count_once_and_reserved_space_not_at_all(faro):
    os.mkfifo(faro / "go")
    run = faro.start(
        *build_python_mapper_command(faro, SHARING, faro.directory), *LIMIT, prefix=UNPRIVILEGED
    )
    wait_until((faro / "ready").exists)
    samples = faro.add_hook("memory-sampled", limit=0)
    wait_until(lambda: len(samples.passed) >= 3, "three samples")
    assert len(faro.list_processes("map.py")) >= 4
    (faro / "go").write_text("")
    assert "task-memory-limit" not in faro.wait_for_exit(run).stderr
    assert faro.read_parts() == [b"a\t1\n"]


def test_local_run_limits_a_python_function(faro):
    faro.write("in.csv", "user\nal\n")
    allocating_code = """
        import signal
        def f(user, rows):
            held = b"x" * (70 << 20)
            signal.pause()
    """
    assert "over the --task-memory-limit" in run_failing_apply(
        faro, allocating_code, "in.csv", "--by", "user", *LIMIT
    )


@pytest.mark.parametrize(
    ("size", "expected_error"), [("512", "less than 64M"), ("lots", "not a size")]
)
def test_bad_limit_is_rejected(faro, size, expected_error):
    error = faro.run_failing("sort", "in", "--task-memory-limit", size, status=2)
    assert "--task-memory-limit" in error and expected_error in error
