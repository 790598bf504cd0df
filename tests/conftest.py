import os
import signal
import subprocess

import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness.cluster import Cluster  # noqa: E402
from tests.harness.disks import Mounts  # noqa: E402
from tests.harness.pairs import Pairs  # noqa: E402
from tests.harness.s3 import MockS3  # noqa: E402
from tests.harness.sandbox import Sandbox  # noqa: E402
from tests.harness.sort_job import SortJob  # noqa: E402

# A shell ignores SIGINT in its background jobs, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def faro():
    """Fails the test if it leaks a process, a scratch file or a staging directory."""
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.fixture
def cluster(faro):
    """A cluster that is not yet started. Once it is, `faro` submits its jobs there."""
    cluster = Cluster(faro)
    yield cluster
    cluster.close()


@pytest.fixture
def mount(faro):
    """Call it with a directory and mount's arguments.

    List it before `cluster`, so that the cluster is torn down first."""
    mounts = Mounts()
    yield mounts
    mounts.close()


@pytest.fixture
def start_isolated_worker(faro, cluster):
    """Starts a worker in a mount namespace in which `other` replaces the working directory."""
    unshare = "unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    other = faro.root / "other"
    other.mkdir()
    script = f'mount --bind {other} {faro.directory} && cd / && exec "$@"'
    return lambda: cluster.add_worker(prefix=(*unshare, "sh", "-c", script, "sh"))


@pytest.fixture
def mock_s3(faro):
    """An S3 on loopback, which the processes that `faro` starts from now on will use."""
    server = MockS3()
    faro.env |= server.environment
    yield server
    server.close()


@pytest.fixture
def pairs(faro):
    """Random pairs, which are also in the file `in`."""
    pairs = Pairs()
    faro.write("in", pairs.text)
    return pairs


@pytest.fixture
def sort_job(faro, cluster, pairs):
    """A job that sorts `pairs`, for fault injection tests."""
    return SortJob(cluster, pairs)
