"""An isolated directory and environment for the processes of one test."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.harness.hooks import Hook

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FARO_BUILD", ROOT / "build"))
FARO = BUILD / "bin/faro"
FAULTY = BUILD / "tests/faulty"
PROBE = BUILD / "tests/probe"
SANITIZED = "FARO_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
TIME_LIMIT = 240 if SANITIZED else 60


def wait_until(condition, description="a condition"):
    """Polls `condition` until it returns a truthy value, and returns that value."""
    deadline = time.monotonic() + TIME_LIMIT
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(0.01)
    return value


class Sandbox:
    def __init__(self):
        # The path is short, because Unix socket paths are limited in length.
        self.root = Path(tempfile.mkdtemp(prefix="faro-")).resolve()
        self.directory, self.scratch, self.hook_directory, self.reports = (
            self.root / name for name in ("work", "scratch", "hooks", "reports")
        )
        for directory in self.directory, self.scratch, self.hook_directory, self.reports:
            directory.mkdir()
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("FARO", "AWS"))
        } | {
            "XDG_CONFIG_HOME": str(self.root / "config"),
            "XDG_STATE_HOME": str(self.root / "state"),
            "AWS_CONFIG_FILE": str(self.root / "aws-config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(self.root / "aws-credentials"),
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:1",
            "TMPDIR": str(self.scratch),
            "FARO_TEST_HOOKS": str(self.hook_directory),
        }
        # A sanitizer report must fail the test even if a retry hides the process's crash.
        for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS":
            self.env[name] = f"{self.env.get(name, '')} log_path={self.reports}/report"
        self.program = FARO  # The executable that `start` runs.
        self.time_limit = TIME_LIMIT  # The timeout of `wait_for_exit`, in seconds.
        self.children = []
        self.hooks = []

    def __truediv__(self, name):
        return self.directory / name

    def write(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read_parts(self, name="out"):
        """The contents of a result's parts, in order."""
        assert (self / name / "_SUCCESS").exists()
        return [part.read_bytes() for part in sorted((self / name).glob("part-*"))]

    def add_hook(self, name, **options):
        self.hooks.append(Hook(self.hook_directory / name, TIME_LIMIT, **options))
        return self.hooks[-1]

    def spawn(self, *command, **options):
        defaults = {
            "cwd": self.directory,
            "env": self.env,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        self.children.append(
            subprocess.Popen([str(argument) for argument in command], **defaults | options)
        )
        return self.children[-1]

    def start(self, *arguments, prefix=(), **options):
        return self.spawn(*prefix, self.program, *arguments, **options)

    def wait_for_exit(self, process, status=0, stdin=None):
        """Waits for a process, and checks its exit status unless that is None."""
        out, err = process.communicate(stdin, timeout=self.time_limit)
        err = (err or b"").decode(errors="replace")
        assert status in (None, process.returncode), f"exit {process.returncode}: {err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run(self, *arguments, status=0, stdin=None, **options):
        if stdin is not None:
            options["stdin"] = subprocess.PIPE
        return self.wait_for_exit(self.start(*arguments, **options), status, stdin)

    def run_failing(self, *arguments, status=1, **options):
        """Runs a command that must fail and change no file. Returns its message."""
        before = self.snapshot_files()
        result = self.run(*arguments, status=status, **options)
        assert not result.stdout
        assert self.snapshot_files() == before
        return result.stderr

    def snapshot_files(self):
        return {p: p.is_file() and p.stat().st_mtime_ns for p in self.directory.rglob("*")}

    def list_processes(self, argument=None):
        """All live descendants, orphans included: they are known by their environment.

        With an `argument`, only those that have it in their command line."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                ours = process.environ().get("FARO_TEST_HOOKS") == str(self.hook_directory)
                if ours and argument in (None, *process.cmdline()):
                    found.append(process)
        return found

    def find_leaks(self):
        return [*self.list_processes(), *self.scratch.iterdir(), *self.directory.rglob(".faro-*")]

    def release_hooks(self):
        for hook in self.hooks:
            hook.close()

    def close(self):
        """Removes all processes and files, and fails if Faro leaked any."""
        self.release_hooks()
        leaked = self.find_leaks()
        reports = [report.read_text() for report in self.reports.iterdir()]
        for process in self.list_processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for child in self.children:
            with child:
                child.kill()
        shutil.rmtree(self.root, ignore_errors=True)
        assert not reports, "\n".join(reports)
        assert not leaked, f"leaked: {leaked}"
