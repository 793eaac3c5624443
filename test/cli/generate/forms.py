"""forms.py BINARY: writes one run in many forms. Each NAME.same has the counts of plain.script."""

import sys
from pathlib import Path

from perf_data import FINISHED_ROUND, Recording, Sample, record
from simulate import Binary

binary = Binary(sys.argv[1])
samples = binary.samples(900)
FIRST, SECOND, THIRD = 0x55AA00000000, 0x560000003000, 0x7F0000000000


def write(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def add(recording, pid, distance, part=samples):
    for sample in part:
        recording.sample(pid, sample.moved(distance))


def one_process(**kind):
    recording = Recording(**kind)
    binary.map_into(recording, 7, FIRST)
    recording.list_build_id(binary.path, binary.build_id)
    add(recording, 7, FIRST)
    return recording


write("plain.script", binary.script(samples))
write("stacks.script", binary.script(samples, stacks=True))
write("stacks.data", one_process(stacks=True).as_file())
write("file.same", one_process().as_file())
write("pipe.same", one_process().as_pipe())
write("later-perf.same", one_process().as_file(size=144))
write("killed.data", one_process().as_file(killed=True) + record(9, bytes(64))[:30])
for name, padded in [("compressed", False), ("compressed-padded", True)]:
    made = one_process()
    made.compress(padded)
    write(f"{name}.same", made.as_file())
    write(f"{name}-pipe.same", made.as_pipe())

# Three processes at addresses of their own, whose samples take turns.
made = Recording()
for pid, distance in enumerate([FIRST, SECOND, THIRD], 1):
    binary.map_into(made, pid, distance)
for number, sample in enumerate(samples):
    add(made, number % 3 + 1, [FIRST, SECOND, THIRD][number % 3], [sample])
write("processes.same", made.as_file())
write("second-process.script", binary.script(samples[1::3]))

# A child inherits its parent's mappings until it runs another program, and a library can be
# unloaded and loaded elsewhere. What then runs at the old addresses is not the binary.
made = Recording()
binary.map_into(made, 1, FIRST)
made.fork(2, 1)
add(made, 2, FIRST, samples[:300])
made.exec(2)
add(made, 2, FIRST, samples[:10])
add(made, 1, FIRST, samples[300:600])
binary.map_into(made, 1, FIRST, path="/lib/other.so")
binary.map_into(made, 1, SECOND)
add(made, 1, FIRST, samples[:10])
add(made, 1, SECOND, samples[600:])
made.sample(1, Sample(binary.start + SECOND))
made.lose(5)
write("lifetimes.same", made.as_file())

# One processor's samples are written before another's mapping, among records of unknown types.
made = one_process()
made.records = [*made.records[1:500], FINISHED_ROUND, record(200, bytes(24)), made.records[0],
                FINISHED_ROUND, *made.records[500:]]
write("late-mapping.same", made.as_file())

# The build id finds a binary that was renamed.
made = Recording()
binary.map_into(made, 7, FIRST, path="/srv/deployed", build_id=binary.build_id)
add(made, 7, FIRST)
write("renamed.same", made.as_file())

text = binary.script(samples)
write("windows.same", "\ufeff" + text.replace("\n", "\r\n").rstrip())
write("weights.script", binary.script([]) + "".join(f"3\n{sample.text()}" for sample in samples))
write("bare-address-first.same", f"{binary.start:16x}\n{text}")

made = Recording(branches=False)
binary.map_into(made, 7)
add(made, 7, 0, samples * 60)
write("timer.data", made.as_file())
write("timer.script", binary.script([Sample(sample.ip) for sample in samples] * 60))

# Enough for many batches, and for several steps of the reader.
made = one_process()
made.records += made.records[1:] * 59
write("long.data", made.as_file())
write("long-pipe.data", made.as_pipe())
write("long.script", text * 60)
write("long-stacks.script", binary.script(samples, stacks=True) * 60)
