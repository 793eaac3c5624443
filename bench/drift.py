"""Writes two versions of a large C program into v1/ and v2/, and a profile of the first.

Usage: drift.py FUNCTIONS. The diff between them has about as many lines as that.
"""

import random
import sys
from pathlib import Path
from typing import TextIO

PER_FILE = 200
chance = random.Random(1)


def statement(index: int) -> tuple[str, str]:
    """A line of code, and the function that it calls, if any."""
    number = chance.randrange(1000)
    if index and chance.random() < 0.25:
        callee = f"function_{chance.randint(index - index % PER_FILE, index)}"
        return f"  x += {callee}(x - {number});\n", callee
    return f"  x = x {chance.choice('+^*|')} {number};\n", ""


def write_function(index: int, old: TextIO, new: TextIO, profile: TextIO) -> None:
    body = [statement(index) for _ in range(chance.randint(4, 20))]
    counts = [chance.randrange(1, 10000) for _ in body]
    profile.write(f"function_{index}:{sum(counts)}:{counts[0]}\n")
    for offset, ((_, callee), count) in enumerate(zip(body, counts, strict=True), 1):
        profile.write(f" {offset}: {count}{f' {callee}:{count}' if callee else ''}\n")
    lines = [line for line, _ in body]
    head, tail = f"int function_{index}(int x) {{\n", "  return x;\n}\n\n"
    old.writelines([head, *lines, tail])
    if chance.random() < 0.07:
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(lines))
            additions: list[list[str]] = [[], ["  // why\n"], [statement(0)[0]]]
            added = chance.choice(additions)
            is_removed = len(lines) > 1 and (not added or chance.random() < 0.3)
            lines[at : at + is_removed] = added
    new.writelines([head, *lines, tail])


def main() -> None:
    count = int(sys.argv[1])
    for folder in ("v1", "v2"):
        Path(folder).mkdir(exist_ok=True)
    with open("old.prof", "w") as profile:
        for first in range(0, count, PER_FILE):
            with open(f"v1/{first}.c", "w") as old, open(f"v2/{first}.c", "w") as new:
                for index in range(first, min(first + PER_FILE, count)):
                    write_function(index, old, new, profile)


main()
