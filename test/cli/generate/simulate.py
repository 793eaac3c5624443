"""simulate.py BINARY COUNT [--stacks]: prints samples of an imagined run, as `perf script` would.

The run follows the binary's x86-64 or AArch64 code and decides its branches by seeded dice, so it
is the same on every machine and needs neither hardware nor permissions.
"""

import random
import re
import subprocess
import sys
from collections import deque
from pathlib import Path

from perf_data import Sample, mapping_text

KINDS = {
    "call": r"callq?|bl|blr",
    "return": r"ret(?:q|a[ab])?",
    "jump": r"jmpq?|br?",
    "choice": r"j\w+|b\.\w+|[ct]bn?z",
    "trap": r"ud2|int3|hlt|brk|udf",
}
STARTUP = r"^_start$|_tm_clones$|^__do_global|^frame_dummy$|^call_weak_fn$"
OUTSIDE = 0x7E0000000000


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Binary:
    def __init__(self, path):
        self.path = str(Path(path).absolute())
        headers = output("llvm-readelf-22", "-lnW", path)
        found = re.search(r"Build ID: (\w+)", headers)
        self.build_id = bytes.fromhex(found[1]) if found else b""
        load = re.search(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R[W ]E", headers)
        offset, start, size = (int(number, 16) for number in load.groups())
        self.offset, self.start = offset & ~4095, start & ~4095
        self.size = (start + size - self.start + 4095) & ~4095
        self.functions, self.code = [], {}
        self.disassemble()

    def disassemble(self):
        """`code` has, by address: the kind, the direct target, the next address, the function."""
        kind_of = re.compile("|".join(f"(?P<{name}>{words})" for name, words in KINDS.items()))
        line = re.compile(r"(?m)^\w+ <(.*)>:|^ *(\w+):\s+(?:notrack\s+)?(\S+)(?:.*\s0x(\w+) <)?")
        text = output("llvm-objdump-22", "-dj.text", "--no-show-raw-insn", self.path)
        last = None
        for name, address, mnemonic, target in line.findall(re.sub(r"(?m)\s# .*", "", text)):
            if name:
                function = []
                self.functions += [] if re.search(STARTUP, name) else [function]
                continue
            at, kind = int(address, 16), kind_of.fullmatch(mnemonic)
            if last:
                last[2] = at
            function.append(at)
            last = [kind and kind.lastgroup, target and int(target, 16), None, function]
            self.code[at] = last

    def run(self, dice):
        """Yields each taken branch and the return addresses after it, or None for a fresh start."""
        bias, callees = {}, {}
        while True:
            at, callers = dice.choice(self.functions)[0], [OUTSIDE]
            yield None
            yield OUTSIDE - 5, at, callers
            for _ in range(2000):
                if at not in self.code or self.code[at][0] == "trap" or len(callers) > 24:
                    break
                kind, target, following, function = self.code[at]
                if kind == "choice" and at not in bias:
                    bias[at] = dice.choice([0.05, 0.3, 0.5, 0.9])
                if not kind or (kind == "choice" and dice.random() > bias[at]):
                    at = following
                    continue
                if kind == "return":
                    target = callers.pop()
                elif not target:
                    if at not in callees:
                        starts = [dice.choice(self.functions)[0] for _ in range(3)]
                        callees[at] = starts if kind == "call" else function[::3] + starts[:1]
                    target = dice.choice(callees[at])
                if kind == "call":
                    callers.append(following or OUTSIDE)
                if target not in self.code and callers:
                    yield at, OUTSIDE + 16, callers
                    at, target = OUTSIDE + 32, callers.pop()
                yield at, target, callers
                at = target

    def samples(self, count, seed=1, depth=16):
        dice, branches, found = random.Random(seed), deque(maxlen=depth), []
        for step in self.run(dice):
            if not step:
                branches.clear()
                continue
            source, target, callers = step
            branches.appendleft((source, target))
            if len(branches) > 1 and dice.random() < 0.2:
                ip = target
                while ip in self.code and not self.code[ip][0] and dice.random() < 0.7:
                    ip = self.code[ip][2] or ip
                found.append(Sample(ip, list(branches), callers[::-1]))
                if len(found) == count:
                    return found

    def map_into(self, recording, pid, distance=0, **more):
        more.setdefault("path", self.path)
        recording.map(pid, self.start + distance, self.size, self.offset, **more)

    def script(self, samples, stacks=False):
        mapping = mapping_text(1, self.start, self.size, self.offset, self.path)
        return mapping + "".join(sample.text(stacks) for sample in samples)


if __name__ == "__main__":
    binary = Binary(sys.argv[1])
    sys.stdout.write(binary.script(binary.samples(int(sys.argv[2])), "--stacks" in sys.argv))
