"""Runs the faro command until it exits, or until Ctrl-C has cancelled its job."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _options
from ._errors import Error, UsageError
from ._relay import Relay
from ._result import Result

_USAGE_STATUS = 2


def run_command(
    program: _options.Path | None, command: str, command_arguments: list[str]
) -> Result:
    with tempfile.TemporaryDirectory(prefix="faro-report-") as directory:
        report_path = Path(directory, "report.json")
        arguments = [_find_program(program), command, f"--report={report_path}", *command_arguments]
        with Relay(report_path) as relay:
            status = _run_relayed(arguments, relay)
            report = _read_report(report_path)
            if status == 0 and report is not None:
                return Result.from_report(report)
            message = relay.take_error(report["error"] if report else None)
    error_type = UsageError if status == _USAGE_STATUS else Error
    raise error_type(message or f"faro {command} {_describe_exit_status(status)}", report)


def run_on_terminal(
    program: _options.Path | None, command: str, command_arguments: list[str]
) -> None:
    """Runs a --debug command, which needs this process's terminal and writes no report."""
    process = _start_process([_find_program(program), command, *command_arguments])
    while process.returncode is None:
        # The terminal also sends SIGINT to the command, whose debugger may continue.
        with contextlib.suppress(KeyboardInterrupt):
            process.wait()
    if process.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if process.returncode != 0:
        error_type = UsageError if process.returncode == _USAGE_STATUS else Error
        raise error_type(
            f"faro {command} {_describe_exit_status(process.returncode)}; its message is above"
        )


def _find_program(program: _options.Path | None) -> str:
    explicit_program = program or os.environ.get("FARO")
    path = shutil.which(os.fspath(explicit_program or "faro"))
    if path is not None:
        return path
    if explicit_program:
        raise Error(
            f"{'program' if program else '$FARO'} names {explicit_program}, which is not a program"
        )
    raise Error(
        "the faro command is not on PATH; install Faro, which this package only calls, or give "
        "the command's path as $FARO or program="
    )


def _start_process(arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
    for stream in sys.stdout, sys.stderr:  # Buffered output must precede the command's.
        if stream is not None:
            stream.flush()
    try:
        return subprocess.Popen(arguments, **options)
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise UsageError(
                "the arguments are too long for a command line; name a directory or a glob "
                "instead of many files"
            ) from None
        raise Error(f"cannot run {arguments[0]}: {error.strerror}") from None


def _run_relayed(arguments: list[str], relay: Relay) -> int:
    # SIGINT may be sent to this process or to its process group, and a second signal would
    # terminate the command before it has cleaned up. In its own session, the command receives only
    # the signals that this process forwards.
    with relay.open_streams() as (stdout, stderr):
        process = _start_process(arguments, stdout=stdout, stderr=stderr, start_new_session=True)
    try:
        with _terminate_if_orphaned(process):
            relay.copy_output()
            return process.wait()
    except BaseException:
        _cancel_job(process, relay)
        raise


def _cancel_job(process: subprocess.Popen[bytes], relay: Relay) -> None:
    """Sends SIGTERM and waits for the command to clean up. A second interrupt kills it."""
    process.terminate()
    try:
        relay.cancel()
        relay.copy_output()
        process.wait()
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def _terminate_if_orphaned(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Cancels the job if this process is killed, as a notebook's kernel is for a restart."""
    script = f"read -r line || kill -TERM {process.pid}"
    watchdog = _start_process(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, start_new_session=True
    )
    try:
        yield
    finally:
        watchdog.communicate(b"\n")


def _read_report(path: Path) -> dict[str, Any] | None:
    try:
        report: dict[str, Any] = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # No job was started, or the command was killed.
        return None
    return report


def _describe_exit_status(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return "wrote no report" if status == 0 else f"failed with status {status}"
