"""The test's end of common/base/hook.h."""

import contextlib
import queue
import socket
import threading
from dataclasses import dataclass


@dataclass
class BlockedThread:
    """A thread that is blocked at a hook."""

    pid: int
    detail: str
    connection: socket.socket

    def release(self):
        self.connection.close()

    def drop(self):
        """Resumes the thread as if its message had been lost."""
        self.connection.sendall(b"x")
        self.release()


class Hook:
    """Blocks up to `limit` threads for which `when(thread)` is true, and lets all others pass."""

    def __init__(self, path, time_limit, when=lambda blocked: True, limit=float("inf")):
        self.path, self.time_limit, self.when, self.limit = path, time_limit, when, limit
        self.passed = []
        self.blocked = []
        self.arrivals = queue.Queue()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen(1024)
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    def _serve(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self.listener.accept()
                pid, _, detail = connection.recv(4096).decode().rstrip("\n").partition(" ")
                blocked = BlockedThread(int(pid or 0), detail, connection)
                if pid and len(self.blocked) < self.limit and self.when(blocked):
                    self.blocked.append(blocked)
                    self.arrivals.put(blocked)
                else:
                    self.passed.append(blocked)
                    blocked.release()

    def next(self):
        return self.arrivals.get(timeout=self.time_limit)

    def close(self):
        """Releases all blocked threads, and blocks no more."""
        if self.thread.is_alive():
            self.path.unlink()
            self.listener.shutdown(socket.SHUT_RDWR)
            self.thread.join()
            self.listener.close()
        for blocked in self.blocked:
            blocked.release()
