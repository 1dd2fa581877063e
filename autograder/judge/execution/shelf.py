"""What one judge has worked out, for the other judges of its pool.

It is one file without a name, so that it cannot be left behind, and no submission can open it.
Entries are only ever appended. Losing one costs nothing but the time to work it out again.
"""

import contextlib
import fcntl
import os
import struct
import zlib

from autograder.records import digest

HEADER = struct.Struct("!64sII")  # the key's digest, and the content's length and checksum
MAX_SIZE = 2**28


class Shelf:
    def __init__(self, descriptor: int) -> None:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
        self.descriptor = descriptor
        self.places: dict[bytes, tuple[int, int, int]] = {}  # start, length and checksum
        self.seen = 0  # bytes

    def get(self, *key: object) -> bytes | None:
        self._catch_up()
        if (place := self.places.get(digest(*key).encode())) is None:
            return None
        start, length, checksum = place
        content = os.pread(self.descriptor, length, start)
        return content if zlib.crc32(content) == checksum else None

    def put(self, content: bytes, *key: object) -> None:
        header = HEADER.pack(digest(*key).encode(), len(content), zlib.crc32(content))
        if os.fstat(self.descriptor).st_size + len(content) <= MAX_SIZE:
            with contextlib.suppress(OSError):  # such as a full disk
                os.write(self.descriptor, header + content)

    def _catch_up(self) -> None:
        while len(header := os.pread(self.descriptor, HEADER.size, self.seen)) == HEADER.size:
            key, length, checksum = HEADER.unpack(header)
            self.places[key] = self.seen + HEADER.size, length, checksum
            self.seen += HEADER.size + length
