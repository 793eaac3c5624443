#!/usr/bin/env python3
"""Times a walk over every record of a profile: through the package, and by parsing its text.

usage: PYTHONPATH=build/python bench/python.py PROFILE...
"""

import gc
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sampleprof


def through_package(path: str) -> int:
    samples = 0
    for function in sampleprof.open(path).values():
        frames: list[sampleprof.Function | sampleprof.Inlinee] = [function]
        for frame in frames:
            frames += frame.inlinees
            for line in frame.lines:
                samples += line.samples
    return samples


def from_text(path: str) -> int:
    """The least that a script does for the same records: plain tuples, and no checks."""
    samples = 0
    open_frames: list[Any] = []
    with open(path, errors="surrogateescape") as file:
        for text in file:
            record = text.lstrip(" ")
            del open_frames[len(text) - len(record) :]
            if not open_frames:
                name, total, head = record.rsplit(":", 2)
                open_frames.append((name, int(total), int(head), [], []))
            elif record[0] != "!":
                place, first, *rest = record.split()
                offset, _, discriminator = place[:-1].partition(".")
                site = int(offset), int(discriminator or 0)
                if first.isdigit():
                    count = int(first)
                    targets = [(n, int(c)) for n, _, c in (t.rpartition(":") for t in rest)]
                    open_frames[-1][3].append((site, count, targets))
                    samples += count
                else:
                    name, _, total = first.rpartition(":")
                    open_frames.append((name, int(total), site, [], []))
                    open_frames[-2][4].append(open_frames[-1])
    return samples


def best_of_three(walk: Callable[[str], int], path: str) -> tuple[float, int]:
    times = []
    for _ in range(3):
        gc.collect()
        start = time.perf_counter()
        samples = walk(path)
        times.append(time.perf_counter() - start)
    return min(times), samples


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| Profile | Parsing text | Package | Faster |\n|---|--:|--:|--:|")
    for path in sys.argv[1:]:
        with tempfile.NamedTemporaryFile() as text:
            sampleprof.open(path).save(text.name, sampleprof.Format.TEXT)
            theirs, expected = best_of_three(from_text, text.name)
        ours, samples = best_of_three(through_package, path)
        if samples != expected:
            sys.exit(f"{path}: the two walks disagree")
        print(f"| {Path(path).name} | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
