"""A TCP relay on loopback whose connections can be cut."""

import socket
import threading
from contextlib import suppress

from devtools.servers.ports import LOOPBACK, free_port


class Relay:
    def __init__(self, target_port):
        self._target, self._open = (LOOPBACK, target_port), set()
        self._listener = socket.create_server((LOOPBACK, free_port()))
        self.address = "{}:{}".format(*self._listener.getsockname())
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._connect, args=(near,), daemon=True).start()

    def _connect(self, near):
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._open.add(near)
            back = threading.Thread(target=self._copy, args=(far, near), daemon=True)
            back.start()
            self._copy(near, far)
            back.join()
        self._open.discard(near)

    @staticmethod
    def _copy(source, destination):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                destination.sendall(data)
        with suppress(OSError):
            destination.shutdown(socket.SHUT_RDWR)

    def cut(self):
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
