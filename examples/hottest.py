#!/usr/bin/env python3
"""Prints a profile's ten hottest functions.

usage: PYTHONPATH=build/python examples/hottest.py PROFILE
"""

import itertools
import sys

import sampleprof


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        for name, function in itertools.islice(sampleprof.open(sys.argv[1]).items(), 10):
            print(f"{function.total:12} {ascii(name)[1:-1] if isinstance(name, str) else name}")
    except sampleprof.Error as error:
        sys.exit(f"hottest.py: {error}")


if __name__ == "__main__":
    main()
