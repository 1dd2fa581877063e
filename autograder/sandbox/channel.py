"""Framed messages, and file descriptors, over a socket pair."""

import select
import socket
import struct
from collections.abc import Callable, Sequence

from autograder.wire import MAX_MESSAGE, WireError

HEADER = struct.Struct("!8sI")  # a token that the reply repeats, and the length


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self.end = end
        self.watch(None)

    def watch(self, wait: Callable[[int, int], None] | None) -> None:
        """`wait(descriptor, event)` returns once the socket is ready, or raises to give up."""
        self.wait = wait or (lambda descriptor, event: None)
        self.end.setblocking(wait is None)

    def send(self, token: bytes, message: bytes, descriptors: Sequence[int] = ()) -> None:
        rest = memoryview(HEADER.pack(token, len(message)) + message)
        while rest:
            try:
                if descriptors:
                    sent = socket.send_fds(self.end, [rest], descriptors)
                else:
                    sent = self.end.send(rest)
            except BlockingIOError:
                self.wait(self.end.fileno(), select.POLLOUT)
            else:
                rest, descriptors = rest[sent:], ()

    def receive(self, descriptors: list[int] | None = None) -> tuple[bytes, bytes]:
        """Return a token and a message.

        Descriptors are dropped unless there is a list to add them to.
        """
        token, size = HEADER.unpack(self._read(HEADER.size, descriptors))
        if size > MAX_MESSAGE:
            raise WireError("the message is too large")
        return token, self._read(size, None)

    def _read(self, size: int, descriptors: list[int] | None) -> bytes:
        data = bytearray()
        while len(data) < size:
            self.wait(self.end.fileno(), select.POLLIN)
            wanted = min(size - len(data), 2**18)
            if descriptors is None:
                part = self.end.recv(wanted)
            else:
                part, received, _, _ = socket.recv_fds(self.end, wanted, 2)
                descriptors += received
            if not part:
                raise EOFError
            data += part
        return bytes(data)
