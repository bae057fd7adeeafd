"""Loopback ports that a server can keep across restarts."""

import os
import random
import socket

LOOPBACK = "127.0.0.1"
# Below the range from which Linux gives ports to outgoing connections, which could take one while its server is down.
PORTS = range(15000, 32000)
# The variable that tells a run of the tests which of two it is. Each keeps to its own ports.
HALF = "WEIR_TEST_HALF"

_random = random.SystemRandom()
_given_out: set[int] = set()


def free_port() -> int:
    while True:
        port = _random.choice(PORTS[int(os.environ.get(HALF) or 0) :: 2])
        if port not in _given_out and _can_bind(port):
            _given_out.add(port)
            return port


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


def _can_bind(port: int) -> bool:
    with socket.socket() as server:
        try:
            server.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
