import os
from pathlib import Path

import pytest

from tests.harness.sandbox import FARO


class Release:
    """The released build, beside the one under test."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.build = Path(os.environ["FARO_RELEASED_BUILD"]).resolve()

    def get_job_path(self, name):
        return self.build / ("tests" if name == "probe" else "libexec/faro") / name

    def __enter__(self):
        """Within the block, the processes that the sandbox starts are the release's."""
        self.sandbox.program = self.build / "bin/faro"

    def __exit__(self, *exception):
        self.sandbox.program = FARO


@pytest.fixture
def release(faro):
    return Release(faro)
