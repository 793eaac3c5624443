"""Writes files that are past a limit, lie about their size, or are costly, for limits.sh."""

import random
import struct
import sys
import zlib
from pathlib import Path

COMPRESSED = 1
CONTEXTS = 1 << 33
HUGE = 2**31 - 1
MILLION = 1_000_000


def uleb(*values):
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def extbinary(flags=None, **parts):
    """One function, f, unless parts replace the sections of that name."""
    usual = {"summary": (1, bytes(6)), "names": (2, b"\1f\0"), "contexts": (6, b"\0"),
             "offsets": (4, b"\1\0\0"), "bodies": (32, bytes(5)), "metadata": (5, b"")}
    table, content = b"", b""
    for name, (kind, data) in usual.items():
        data = parts.get(name, data)
        offset = 18 + 32 * len(usual) + len(content)
        table += struct.pack("<4Q", kind, (flags or {}).get(name, 0), offset, len(data))
        content += data
    return uleb(0x5350524F46343204, 103) + struct.pack("<Q", len(usual)) + table + content


def deflated(size, stream):
    return extbinary({"bodies": COMPRESSED}, bodies=uleb(size, len(stream)) + stream)


def nested(depth):
    return extbinary(bodies=bytes(3) + b"\0\1\1\0\0\0" * depth + bytes(2))


def nested_text(depth):
    return b"f:1:1\n" + b"".join(b" " * (i + 1) + b"1: f:1\n" for i in range(depth))


def context(length):
    return extbinary({"summary": CONTEXTS}, contexts=uleb(1, length) + bytes(3 * length))


def context_text(length):
    return b"[" + b"f:1 @ " * (length - 1) + b"f]:1:1\n"


def gcov(*words):
    return b"adcg*704" + struct.pack(f"<{len(words) + 1}I", 0, *words)


def refused():
    gcov_names = (0xAA000000, 0, 1, 1, ord("f"), 0xAC000000, 0)
    empty = zlib.compress(b"")
    return {
        "limit-depth": nested(1001),
        "limit-depth-far": nested(MILLION),
        "limit-depth-text": nested_text(1001),
        "limit-depth-metadata": extbinary({"metadata": 1 << 32},
                                          metadata=bytes(2) + b"\1\1\0\0\0" * MILLION + b"\0"),
        "limit-depth-gcov": gcov(*gcov_names, 1, 0, 0, *(0, 0, 1, 0) * 100_000, 0, 0, 0),
        "limit-context": context(65537),
        "limit-context-text": context_text(65537),
        "limit-name": extbinary(names=b"\1" + b"f" * (2**24 + 1) + b"\0"),
        "limit-name-text": b"f" * (2**24 + 1) + b":1:1\n",
        "limit-inflated": deflated(2**40, empty),
        "forged-inflated": deflated(2**33, empty),
        "forged-sections": uleb(0x5350524F46343204, 103) + struct.pack("<Q", 2**40),
        "forged-cutoffs": extbinary(summary=bytes(5) + uleb(HUGE)),
        "forged-names": extbinary(names=uleb(HUGE) + b"f\0"),
        "forged-guids": extbinary({"names": 3 << 32}, names=uleb(HUGE) + bytes(8)),
        "forged-contexts": extbinary({"summary": CONTEXTS}, contexts=uleb(HUGE)),
        "forged-frames": extbinary({"summary": CONTEXTS}, contexts=uleb(1, HUGE)),
        "forged-offsets": extbinary(offsets=uleb(HUGE, 0, 0)),
        "forged-lines": extbinary(bodies=uleb(0, 0, 0, HUGE, 0)),
        "forged-targets": extbinary(bodies=uleb(0, 0, 0, 1, 1, 0, 1, HUGE, 0)),
        "forged-inlinees": extbinary(bodies=uleb(0, 0, 0, 0, HUGE)),
        "forged-raw": uleb(0x5350524F463432FF, 103) + bytes(6) + uleb(HUGE),
        "forged-gcov-names": gcov(0xAA000000, 0, HUGE),
        "forged-gcov-functions": gcov(*gcov_names, HUGE),
    }


def accepted():
    return {
        "depth": nested(1000),
        "depth-text": nested_text(1000),
        "context": context(65536),
        "context-text": context_text(65536),
        "name-text": b"f" * 2**24 + b":1:1\n",
    }


def costly(count):
    """Each has `count` records of one kind in one place, unsorted."""
    order = list(range(count))
    random.Random(1).shuffle(order)
    binary = b"".join(uleb(i % 65536, i >> 16, 1, 0) for i in order)
    return {
        "lines": b"f:1:1\n" + b"".join(b" %d.%d: 1\n" % (i % 65536, i >> 16) for i in order),
        "lines-binary": extbinary(bodies=uleb(0, 0, 1, count) + binary + b"\0"),
        "targets": b"f:1:1\n 1: 1" + b"".join(b" t%d:%d" % (i, i % 7) for i in order) + b"\n",
        "repeats": b"f:1:1\n" + b"".join(b" 1: 1 t%d:1\n" % i for i in order),
        "inlinees": b"f:1:1\n" + b"".join(b" 1: t%d:1\n" % i for i in order),
        "functions": b"".join(b"f:1:1\n %d.%d: 1\n" % (i % 65536, i >> 16) for i in order),
    }


folders = {"refused": refused(), "accepted": accepted(), "costly": costly(int(sys.argv[1]))}
for folder, files in folders.items():
    Path(folder).mkdir()
    for file_name, file_bytes in files.items():
        Path(folder, file_name).write_bytes(file_bytes)
