"""Talks to the task, whose end is python_process.cc.

The task sends a size and a pickle: first the settings, then a batch after READY, and after that
only as an answer. A size of 0 says that there is no more. Python sends a kind, a size and a body.
"""

from __future__ import annotations

import mmap
import os
import pickle
import struct
import threading
from typing import Any

READY = b"r"  # The function is loaded.
NEXT_BATCH = b"n"
MORE_ROWS = b"m"  # Of the open group.
COLUMNS = b"c"  # Their names, or none to take those back.
EMPTY_FRAME_COLUMNS = b"h"  # The names that the result has if it has no rows.
FINAL_VALUES = b"f"  # Of groups that are done, which also settles the partial ones before them.
PARTIAL_VALUES = b"p"  # Of the running group.
EXCEPTION = b"e"  # The function raised one, which voids its partial values. It is answered.
MISTAKE = b"u"  # The function broke a rule in the running group.
BAD_VALUE = b"v"  # It gave a value that no table holds, in some recent group.

SOCKET = 3
POSITION_FILE = 4
STACK_FILE = 5

_SIZE = struct.Struct("<Q")
_LONGEST_TEXT = 6000


class Channel:
    def __init__(self) -> None:
        for descriptor in (SOCKET, POSITION_FILE, STACK_FILE):
            os.set_inheritable(descriptor, False)
        self._input = os.fdopen(SOCKET, "rb")
        self._output = os.fdopen(SOCKET, "wb", closefd=False)
        # The running group's place in its batch, how many rows it has taken from there, and how
        # many values wait to be sent. The task reads them, even after a crash.
        self.position = memoryview(mmap.mmap(POSITION_FILE, 12)).cast("I")
        # Another thread may take the rows, as that of multiprocessing.Pool.imap does.
        self.lock = threading.RLock()

    def receive(self) -> Any:
        """Returns None if there is no more."""
        head = self._input.read(_SIZE.size)
        if not head:  # The task has ended.
            os._exit(1)
        (size,) = _SIZE.unpack(head)
        return pickle.loads(self._input.read(size)) if size else None

    def send(self, kind: bytes, body: bytes = b"") -> None:
        with self.lock:
            self._output.write(kind + _SIZE.pack(len(body)))
            self._output.write(body)
            self._output.flush()

    def ask(self, kind: bytes, body: bytes = b"") -> Any:
        """Sends a message, and returns the answer."""
        with self.lock:
            self.send(kind, body)
            return self.receive()


def text_body(text: str) -> bytes:
    if len(text) > _LONGEST_TEXT:
        half = _LONGEST_TEXT // 2
        text = f"{text[:half]}\n  ...\n{text[-half:]}"
    return text.encode(errors="backslashreplace")
