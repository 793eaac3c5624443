"""Writes whole.c, a random program, and part.c, some of its functions after edits and renames."""

import random
import sys

chance = random.Random(int(sys.argv[1]))
names = [f"{chance.choice('abxy')}{'handler' * (i < 3)}{i}" for i in range(chance.randint(6, 16))]
cycles = chance.choice([0, 0, 0.15])


def statement(index):
    callees = names if chance.random() < cycles else names[:index]
    if index > 2 and chance.random() < 0.15:
        return "if (x & 8) x += table[x & 3](x);"
    callee = chance.choice([*callees[-4:], "external"])
    return chance.choice([f"if (x > {index}) x += {callee}(x);", f"x ^= {callee}(x + {index});"])


bodies = [[statement(i) for _ in range(chance.randint(1, 5))] for i in range(len(names))]


def write(path, chosen, attributes, renames):
    with open(path, "w") as file:
        file.writelines(f"#define {name} new_{name}\n" for name in renames)
        file.write("extern int (*table[])(int);\n")
        file.writelines(f"int {name}(int);\n" for name in [*names, "external"])
        for i in chosen:
            lines = [f"{chance.choice(attributes)} int {names[i]}(int x) {{", *bodies[i]]
            file.write("\n".join([*lines, "return x;", "}", ""]))


write("whole.c", range(len(names)), ["", "__attribute__((noinline))"], [])
for body in chance.sample(bodies, 2):
    body.insert(0, chance.choice(["", "if (x == 5) x = external(x);"]))
# Half of the parts are the top of the call graph, which nothing outside calls.
count = chance.randint(2, len(names) - 1)
part = chance.choice([chance.sample(range(len(names)), count), range(len(names))[-count:]])
write("part.c", part, [""], [names[i] for i in part if chance.random() < 0.25])
