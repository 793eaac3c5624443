"""Writes recordings as perf does: perf.data in each of its forms, and the text of `perf script`."""

import struct
import subprocess
from dataclasses import dataclass, field

IP, TID, TIME, CALLCHAIN, PERIOD, BRANCH_STACK = 1, 2, 4, 32, 256, 2048
USER_CONTEXT = 2**64 - 512
FINISHED_ROUND = struct.pack("<IHH", 68, 0, 8)


@dataclass
class Sample:
    ip: int
    branches: list = field(default_factory=list)  # (source, target), newest first
    callers: list = field(default_factory=list)  # return addresses, innermost first

    def moved(self, distance):
        branches = [(source + distance, target + distance) for source, target in self.branches]
        return Sample(self.ip + distance, branches, [at + distance for at in self.callers])

    def text(self, stacks=False):
        words = "".join(f" {source:#x}/{target:#x}/P/-/-/0 " for source, target in self.branches)
        if stacks:
            return "".join(f"\t{at:16x}\n" for at in [self.ip, *self.callers]) + f"{words}\n\n"
        return f"{self.ip:16x}{words}\n"


def mapping_text(pid, start, size, offset, path):
    place = f"[{start:#x}({size:#x}) @ {offset:#x} 08:01 1 1]"
    return f"PERF_RECORD_MMAP2 {pid}/{pid}: {place}: r-xp {path}\n"


def record(kind, body, flags=2):
    return struct.pack("<IHH", kind, flags, 8 + len(body)) + body


def padded(text):
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


class Recording:
    """Each record is a moment later than the one before, wherever it is moved to in `records`."""

    def __init__(self, branches=True, stacks=False):
        self.branches, self.stacks = branches, stacks
        self.records, self.build_ids, self.time = [], [], 0

    def tick(self):
        self.time += 1000
        return self.time

    def add(self, kind, pid, body, flags=2):
        self.records.append(record(kind, body + struct.pack("<iiQ", pid, pid, self.tick()), flags))

    def map(self, pid, start, size, offset, path, build_id=b""):
        file = struct.pack("<B3x20sII", len(build_id), build_id, 5, 2) + padded(path)
        body = struct.pack("<iiQQQ", pid, pid, start, size, offset) + file
        self.add(10, pid, body, (1 if pid == -1 else 2) | (0x4000 if build_id else 0))

    def exec(self, pid, name="app"):
        self.add(3, pid, struct.pack("<ii", pid, pid) + padded(name), 0x2002)

    def fork(self, pid, parent):
        self.add(7, pid, struct.pack("<iiiiQ", pid, parent, pid, parent, self.time))

    def lose(self, count):
        self.add(2, 0, struct.pack("<QQ", 1, count))

    def list_build_id(self, path, build_id):
        body = struct.pack("<i20sB3x", -1, build_id, len(build_id)) + padded(path)
        self.build_ids.append(record(67, body, 0x8002))

    def sample(self, pid, sample):
        words = [sample.ip, pid << 32 | pid, self.tick(), 1]
        if self.stacks:
            words += [2 + len(sample.callers), USER_CONTEXT, sample.ip, *sample.callers]
        if self.branches:
            words.append(len(sample.branches))
            words += [word for branch in sample.branches for word in (*branch, 2)]
        self.records.append(record(9, struct.pack(f"<{len(words)}Q", *words)))

    def event(self, size=128, branch_filter=9):
        fields = IP | TID | TIME | PERIOD | CALLCHAIN * self.stacks | BRANCH_STACK * self.branches
        attr = struct.pack("<IIQQQQQ24xQ", 0, size, 0, 1, fields, 0, 1 << 18, branch_filter)
        return attr.ljust(size, b"\0")

    def compress(self, padded_pieces=False):
        """As `perf record -z`: one stream, in pieces that cut through records."""
        data = b"".join(self.records)
        stream = subprocess.run(["zstd", "-1"], input=data, capture_output=True, check=True).stdout
        pieces = [stream[at : at + 1001] for at in range(0, len(stream), 1001)]
        self.records = [
            record(83, struct.pack("<Q", len(piece)) + piece + bytes(-len(piece) % 8), 0)
            if padded_pieces
            else record(81, piece, 0)
            for piece in pieces
        ]

    def as_pipe(self):
        event = record(64, self.event() + struct.pack("<Q", 1), 0)
        return b"".join([b"PERFILE2", struct.pack("<Q", 16), event, *self.records, *self.build_ids])

    def as_file(self, killed=False, **event):
        entry = self.event(**event) + bytes(16)
        data, ids, start = b"".join(self.records), b"".join(self.build_ids), 104 + len(entry)
        places = [104, len(entry), 104, len(entry), start, 0 if killed else len(data)]
        header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", *places, 4 if ids else 0)
        features = struct.pack("<QQ", start + len(data) + 16, len(ids)) + ids
        return header + entry + data + (features if ids and not killed else b"")
