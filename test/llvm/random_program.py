"""Writes whole.c, a random program, and part.c, some of its functions after edits and renames.

With "c++" after the seed they are whole.cc and part.cc, in which signatures change instead of names
and functions of different namespaces share a base name.
"""

import random
import sys

chance = random.Random(int(sys.argv[1]))
names = [f"{chance.choice('abxy')}{'handler' * (i < 3)}{i}" for i in range(chance.randint(6, 16))]
is_cxx = sys.argv[2:] == ["c++"]
ending = "cc" if is_cxx else "c"
cycles = chance.choice([0, 0, 0.15])


def statement(index):
    callees = names if chance.random() < cycles else names[:index]
    if index > 2 and chance.random() < 0.15:
        return "if (x & 8) x += table[x & 3](x);"
    callee = chance.choice([*callees[-4:], "external"])
    return chance.choice([f"if (x > {index}) x += {callee}(x);", f"x ^= {callee}(x + {index});"])


bodies = [[statement(i) for _ in range(chance.randint(1, 5))] for i in range(len(names))]


bases = {name: chance.choice([name, name, name, "work", "step"]) for name in names if is_cxx}


def write_cxx(file, chosen, attributes, changed):
    file.write("extern int (*table[])(int);\nint external(int);\n")
    for i, name in enumerate(names):
        added = ", long = 0" * (name in changed)
        file.write(f"namespace space{i} {{ int {bases[name]}(int{added}); }}\n")
    file.writelines(f"#define {name} space{i}::{bases[name]}\n" for i, name in enumerate(names))
    for i in chosen:
        head = f"int {names[i]}(int x{', long' * (names[i] in changed)})"
        lines = [f"{chance.choice(attributes)} {head} {{", *bodies[i]]
        file.write("\n".join([*lines, "return x;", "}", ""]))


def write(path, chosen, attributes, renames):
    with open(f"{path}.{ending}", "w") as file:
        if is_cxx:
            return write_cxx(file, chosen, attributes, renames)
        file.writelines(f"#define {name} new_{name}\n" for name in renames)
        file.write("extern int (*table[])(int);\n")
        file.writelines(f"int {name}(int);\n" for name in [*names, "external"])
        for i in chosen:
            lines = [f"{chance.choice(attributes)} int {names[i]}(int x) {{", *bodies[i]]
            file.write("\n".join([*lines, "return x;", "}", ""]))


write("whole", range(len(names)), ["", "__attribute__((noinline))"], [])
for body in chance.sample(bodies, 2):
    body.insert(0, chance.choice(["", "if (x == 5) x = external(x);"]))
# Half of the parts are the top of the call graph, which nothing outside calls.
count = chance.randint(2, len(names) - 1)
part = chance.choice([chance.sample(range(len(names)), count), range(len(names))[-count:]])
write("part", part, [""], [names[i] for i in part if chance.random() < (0.5 if is_cxx else 0.25)])
