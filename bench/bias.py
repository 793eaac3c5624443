"""bias.py BINARY CALLGRIND_OUTPUT < PERF_SCRIPT: prints the overlap of sampled and exact counts.

Each instruction of the binary has a share of all that were executed, and a share of all that were
sampled. The overlap is the sum of the lesser of the two. The binary's addresses must be its file
offsets, as they are in a position-independent one from the GNU linker.
"""

import re
import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from pathlib import Path


def read_exact(binary: str, path: Path) -> Counter[int]:
    counts: Counter[int] = Counter()
    is_ours = follows_call = False
    for line in path.read_text().splitlines():
        if line.startswith("ob="):
            is_ours = line[3:] == binary
        # The line after a call holds the cost of the callee.
        elif line.startswith("0x") and is_ours and not follows_call:
            address, count = line.split()
            counts[int(address, 16)] += int(count)
        follows_call = line.startswith("calls=")
    return counts


def read_ranges(binary: str) -> Counter[tuple[int, int]]:
    """A sample without branches is a range of one instruction."""
    ranges: Counter[tuple[int, int]] = Counter()
    base = 0
    for line in sys.stdin:
        if mapping := re.search(r"\[(\w+)\(\w+\) @ (\w+) .*: r-xp (.*)", line):
            if mapping[3] == binary:
                base = int(mapping[1], 16) - int(mapping[2], 16)
        elif "PERF_RECORD" not in line:
            ip, *words = line.split()
            branches = [[int(part, 16) - base for part in word.split("/")[:2]] for word in words]
            for newer, older in zip(branches, branches[1:], strict=False):
                ranges[older[1], newer[0]] += 1
            if not branches:
                ranges[int(ip, 16) - base, int(ip, 16) - base] += 1
    return ranges


def main(binary: str, exact_path: str) -> None:
    exact = read_exact(binary, Path(exact_path))
    addresses = sorted(exact)
    sampled: Counter[int] = Counter()
    for (first, last), count in read_ranges(binary).items():
        for address in addresses[bisect_left(addresses, first) : bisect_right(addresses, last)]:
            sampled[address] += count
    executed, seen = exact.total(), sampled.total()
    print(f"{sum(min(exact[a] / executed, sampled[a] / seen) for a in sampled):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
