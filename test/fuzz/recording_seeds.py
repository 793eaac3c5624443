"""recording_seeds.py BINARY: writes a short recording of it in each form."""

import sys
from pathlib import Path

from perf_data import FINISHED_ROUND, Recording
from simulate import Binary

binary = Binary(sys.argv[1])
samples = binary.samples(60, depth=6)[::10]
DISTANCE = 0x55AA00000000


def write(name, data):
    Path(f"{Path(binary.path).name}-{name}").write_bytes(data)


kinds = {"flat": {}, "stacks": {"stacks": True}, "timer": {"branches": False}}
for name, kind in kinds.items():
    made = Recording(**kind)
    made.exec(1)
    binary.map_into(made, 1, DISTANCE, build_id=binary.build_id)
    made.list_build_id(binary.path, binary.build_id)
    made.fork(2, 1)
    made.lose(3)
    for number, sample in enumerate(samples):
        made.sample(1 + number % 2, sample.moved(DISTANCE))
        made.records.append(FINISHED_ROUND)
    write(f"{name}.data", made.as_file())
    write(f"{name}.pipe", made.as_pipe())
    write(f"{name}.killed", made.as_file(killed=True))
    made.compress(padded_pieces=name == "stacks")
    write(f"{name}.compressed", made.as_file())

write("flat.script", binary.script(samples).replace("\n", "\n2\n", 1).encode())
write("stacks.script", binary.script(samples, stacks=True).encode())
write("timer.script", "".join(f"{sample.ip:16x}\n" for sample in samples).encode())

(last, newer), (source, first) = ((a - binary.start, b - binary.start)
                                  for a, b in samples[-1].branches[:2])
counts = f"1\n{first:x}-{last:x}:5\n2\n{source:x}->{first:x}:5\n{last:x}->{newer:x}:5\n"
write("flat.counts", counts.encode())
for name, context in ("calls", "main:1 @ dispatch:3.1 @ leaf"), ("addresses", f"{source:#x}"):
    indented = "".join(f"  {line}\n" for line in counts.splitlines())
    write(f"{name}.counts", f"[{context}]\n{indented}".encode())
