"""Copies a random program from standard input, with lines put in that make no code.

Some look like the lines around them, so that diff pairs the wrong ones.
"""

import random
import sys

chance = random.Random(int(sys.argv[1]))
lines = sys.stdin.read().splitlines()
statements = [line for line in lines if line.startswith(("if", "x"))]


def anywhere():
    return chance.choice([[""], ["// " + chance.choice(lines)], ["/*", " * Why.", " */"], [""] * 9])


def in_body():
    dead = "if (0) { " + chance.choice(statements) + " }"
    return chance.choice([["(void)0;"], ["{", "}"], [dead]])


def between_functions(number):
    body = chance.choices(statements, k=chance.randint(0, 6))
    return [f"static inline int unused{number}(int x) {{", *body, "return x;", "}"]


is_in_body = has_declarations = False
for line in lines:
    is_head = line.endswith(") {")
    has_declarations |= is_head
    while chance.random() < 0.3:
        added = anywhere()
        if chance.random() < 0.5 and has_declarations:
            added = in_body() if is_in_body else between_functions(chance.getrandbits(48))
        print(*added, sep="\n")
    is_in_body = is_head or (is_in_body and line != "}")
    print(" " * chance.choice([0, 0, 0, 2]) * (is_in_body and not is_head) + line)
