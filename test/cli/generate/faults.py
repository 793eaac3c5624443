"""faults.py BINARY OTHER: writes recordings that are wrong for BINARY. OTHER is another build."""

import struct
import sys
from pathlib import Path

from perf_data import Recording, record
from simulate import Binary

binary, other = Binary(sys.argv[1]), Binary(sys.argv[2])
samples = binary.samples(40)


def write(name, data):
    Path(name).write_bytes(data)


def recording(listed=binary.build_id, **mapping):
    made = Recording()
    binary.map_into(made, 7, **mapping)
    made.list_build_id(binary.path, listed)
    for sample in samples:
        made.sample(7, sample)
    return made


def inserted(data):
    made = recording()
    made.records.insert(3, data)
    return made.as_file()


whole = recording().as_file()
write("good", whole)
write("good-pipe", recording().as_pipe())
write("big-endian", b"2ELIFREP" + whole[8:])
write("calls-only", recording().as_file(branch_filter=1 | 16))
write("zero-size", inserted(struct.pack("<IHH", 9, 2, 0)))
write("many-branches", inserted(record(9, struct.pack("<5Q", 0, 7, 0, 1, 2**61))))
write("short-mapping", inserted(record(10, bytes(32))))
write("bad-zstd", inserted(record(81, b"no zstd.")))
write("elsewhere", recording(path="/bin/unrelated").as_file())
write("listed-build", recording(other.build_id).as_file())
write("listed-build-pipe", recording(other.build_id).as_pipe())
write("mapped-build", recording(build_id=other.build_id).as_file())

made = recording()
del made.records[1:]
write("no-samples", made.as_file())
made.records.append(record(71, struct.pack("<Q32x", 16), 0) + bytes(16))
write("hardware-trace", made.as_file())
