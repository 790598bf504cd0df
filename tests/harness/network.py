"""Links on loopback that a test can break."""

import contextlib
import socket
import threading


def reserve_port(host="127.0.0.1", port=0):
    """Returns a bound socket that reserves the port, while a server can still listen on it."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind((host, port))
    return reservation


def get_address(bound):
    return "{}:{}".format(*bound.getsockname())


class Link:
    """Forwards connections to `target`. While `flowing` is clear, bytes wait as in a partition."""

    def __init__(self, target, host="127.0.0.1", port=0):
        name, _, number = target.rpartition(":")
        self.target = name, int(number)
        self.listener = reserve_port(host, port)
        self.listener.listen()
        self.address = get_address(self.listener)
        self.flowing = threading.Event()
        self.flowing.set()
        self.sockets = []
        self.seen = bytearray()
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def _accept_connections(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.create_connection(self.target)
                self.sockets += client, server
                for ends in (client, server), (server, client):
                    threading.Thread(target=self._forward_bytes, args=ends, daemon=True).start()

    def _forward_bytes(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                self.seen += data
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def drop_connections(self):
        """Shuts down the open connections; new connections still succeed."""
        for end in list(self.sockets):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self.sockets.append(self.listener)
        self.drop_connections()
        for end in self.sockets:
            end.close()
