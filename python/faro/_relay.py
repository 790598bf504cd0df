"""Forwards the command's output to sys.stdout and sys.stderr, which a notebook may replace."""

from __future__ import annotations

import codecs
import contextlib
import errno
import fcntl
import os
import re
import selectors
import sys
import termios
import tty
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

_CHUNK_BYTES = 1 << 16
_ERROR_START = "faro: "
_ERASE_PROGRESS = re.compile(r"\r\x1b\[\d+A\x1b\[J")


class Relay:
    """Buffers the command's final stderr lines, so that only the exception reports an error.

    Buffering begins at a line that starts with "faro: ", or once the report has been written."""

    def __init__(self, report: Path) -> None:
        self._report = report
        self._selector = selectors.DefaultSelector()
        self._output: int | None = None
        self._partial_line = ""
        self._buffered_lines: list[str] = []
        self._is_cancelled = False

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *exception: object) -> None:
        for descriptor in list(self._selector.get_map().values()):
            self._close_descriptor(descriptor.fd)
        self._selector.close()
        _write_text(sys.stderr, "".join(self._buffered_lines) + self._partial_line)

    @contextlib.contextmanager
    def open_streams(self) -> Iterator[tuple[int | None, int]]:
        """Yields the stdout and stderr descriptors for the command."""
        with contextlib.ExitStack() as command_ends:
            stdout = None
            if sys.stdout is not sys.__stdout__:
                self._output, stdout = os.pipe()
                command_ends.callback(os.close, stdout)
                self._register_descriptor(self._output)
            is_terminal = sys.stderr is not None and sys.stderr is sys.__stderr__ and os.isatty(2)
            messages, stderr = _open_terminal() if is_terminal else os.pipe()
            command_ends.callback(os.close, stderr)
            self._register_descriptor(messages)
            yield stdout, stderr

    def copy_output(self) -> None:
        """Forwards output until the command has closed both stdout and stderr."""
        while self._selector.get_map():
            for ready, _ in self._selector.select():
                chunk = _read_chunk(ready.fd)
                text = ready.data.decode(chunk, final=not chunk)
                if ready.fd == self._output:
                    _write_text(sys.stdout, text)
                else:
                    self._add_messages(text)
                if not chunk:
                    self._close_descriptor(ready.fd)

    def cancel(self) -> None:
        """Stops reading stdout.

        Also stops buffering stderr, since take_error will not be called."""
        self._is_cancelled = True
        _write_text(sys.stderr, "".join(self._buffered_lines))
        self._buffered_lines.clear()
        if self._output is not None:
            self._close_descriptor(self._output)

    def take_error(self, job_error: str | None) -> str:
        """Removes a failed command's error message from the buffer and returns it, or "" if
        none."""
        if job_error:
            del self._buffered_lines[-(job_error.count("\n") + 1) :]
            return job_error
        for index, line in enumerate(self._buffered_lines):
            if line.startswith(_ERROR_START):
                message = "".join(self._buffered_lines[index:])
                del self._buffered_lines[index:]
                return message.removeprefix(_ERROR_START).rstrip()
        return ""

    def _register_descriptor(self, descriptor: int) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="backslashreplace")
        self._selector.register(descriptor, selectors.EVENT_READ, decoder)

    def _close_descriptor(self, descriptor: int) -> None:
        self._selector.unregister(descriptor)
        os.close(descriptor)
        if descriptor == self._output:
            self._output = None

    def _add_messages(self, text: str) -> None:
        *lines, self._partial_line = (self._partial_line + text).split("\n")
        has_ended = self._report.exists()
        output = ""
        for line in lines:
            erasure = _ERASE_PROGRESS.match(line)
            start = erasure.end() if erasure else 0
            is_last = self._buffered_lines or has_ended or line.startswith(_ERROR_START, start)
            if self._is_cancelled or not is_last:
                output += line + "\n"
            elif self._buffered_lines:
                self._buffered_lines[-1] += line[
                    :start
                ]  # The erase sequence counts the lines above.
                self._buffered_lines.append(line[start:] + "\n")
            else:
                output += line[:start]
                self._buffered_lines.append(line[start:] + "\n")
        _write_text(sys.stderr, output)


def _open_terminal() -> tuple[int, int]:
    """Opens a pseudoterminal of stderr's size, so that the command draws its progress bars."""
    master, slave = os.openpty()
    tty.setraw(slave)
    fcntl.ioctl(slave, termios.TIOCSWINSZ, fcntl.ioctl(2, termios.TIOCGWINSZ, bytes(8)))
    return master, slave


def _read_chunk(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, _CHUNK_BYTES)
    except OSError as error:
        if error.errno == errno.EIO:  # A pseudoterminal reports end of file as EIO.
            return b""
        raise


def _write_text(stream: TextIO | None, text: str) -> None:
    if stream is not None and text:
        stream.write(text)
        stream.flush()
