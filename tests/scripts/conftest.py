import shutil
import subprocess

import pytest

from tests.harness.sandbox import ROOT


class Project:
    """A tiny project that is built and checked with Faro's settings."""

    def __init__(self, root):
        self.root = root
        shutil.copy(ROOT / ".clang-tidy", root)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def configure(self, targets):
        start = "cmake_minimum_required(VERSION 4.4)\nproject(tiny CXX)\n"
        self.write({"CMakeLists.txt": f'{start}include("{ROOT}/cmake/targets.cmake")\n{targets}'})
        subprocess.run(["cmake", "-B", "build"], cwd=self.root, check=True)

    def run_linter(self, script, *arguments):
        """The lines that a script prints. It must fail if there are any, and only then."""
        command = ROOT / "scripts" / script, "build", *arguments
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1 if done.stdout else 0, "")
        return done.stdout.replace(f"{self.root}/", "").splitlines()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())
