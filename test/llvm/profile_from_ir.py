"""Prints a text profile with random counts on the lines or probes of optimized textual IR.

It reads the IR itself, so that the tests do not rest on the code that they check.
"""

import argparse
import random
import re

parser = argparse.ArgumentParser()
parser.add_argument("modules", nargs="+")
parser.add_argument("--contexts", action="store_true")
parser.add_argument("--vtables", action="store_true")
parser.add_argument("--whole-discriminators", action="store_true")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--fillers", type=int, default=20, help="functions of no module")
settings = parser.parse_args()
chance = random.Random(settings.seed)
checksums = {}


class Frame:
    def __init__(self):
        self.lines, self.targets, self.inlinees, self.vtables = {}, {}, {}, {}

    def total(self):
        return sum(self.lines.values()) + sum(each.total() for each in self.inlinees.values())


class Module:
    def __init__(self, path):
        with open(path) as file:
            self.text = file.read()
        self.nodes = dict(re.findall(r"^!(\d+) = (.*)", self.text, re.MULTILINE))
        descriptors = re.findall(r'!\{i64 -?\d+, i64 (\d+), !"(.*)"\}', self.text)
        checksums.update((name, checksum) for checksum, name in descriptors)
        self.has_probes = bool(descriptors)

    def field(self, node, key):
        found = re.search(rf'\b{key}: [!"]?([^,)"]+)', self.nodes[node])
        return found and found[1]

    def place(self, location):
        """The name of a DILocation's function, and its place in that function."""
        scope = self.field(location, "scope")
        discriminator = int(self.field(scope, "discriminator") or 0)
        while "DISubprogram" not in self.nodes[scope]:
            scope = self.field(scope, "scope")
        name = self.field(scope, "linkageName") or self.field(scope, "name")
        if self.has_probes:
            return name, (discriminator >> 3 & 0x1FFF, 0)
        if not settings.whole_discriminators:
            discriminator = 0 if discriminator & 1 else discriminator >> 1 & 31
        line = int(self.field(location, "line")) - int(self.field(scope, "line") or 0)
        return name, (line & 0xFFFF, discriminator)

    def frame(self, top, location):
        outer = self.field(location, "inlinedAt")
        if not outer:
            return top
        key = self.place(outer)[1], self.place(location)[0]
        return self.frame(top, outer).inlinees.setdefault(key, Frame())


def add_instruction(module, top, text, node, indirect_targets):
    call = re.search(r"\b(?:call|invoke) [^@]*?([@%])([\w.]+)\(", text)
    probe = re.search(r"@llvm\.pseudoprobe\(i64 -?\d+, i64 (\d+)", text)
    is_call = call and not call[2].startswith("llvm.")
    if not probe and (module.field(node, "line") == "0" or module.has_probes and not is_call):
        return
    frame = module.frame(top, node)
    place = (int(probe[1]), 0) if probe else module.place(node)[1]
    count = frame.lines.setdefault(place, int(10 ** chance.uniform(1, 5)))
    if is_call and call[1] == "@":
        frame.targets[place] = {call[2]: count}
    elif is_call:
        frame.targets[place] = {name: count >> 2 * i for i, name in enumerate(indirect_targets)}
        frame.vtables[place] = count


def spell(place):
    return f"{place[0]}.{place[1]}" if place[1] else str(place[0])


def print_frame(name, frame, indent):
    for place, count in sorted(frame.lines.items()):
        targets = "".join(f" {to}:{calls}" for to, calls in frame.targets.get(place, {}).items())
        print(f"{indent}{spell(place)}: {count}{targets}")
        if settings.vtables and place in frame.vtables:
            print(f"{indent}{spell(place)}: vtables _ZTV5Shape:{frame.vtables[place]}")
    for (place, callee), inlinee in [] if settings.contexts else sorted(frame.inlinees.items()):
        print(f"{indent}{spell(place)}: {callee}:{inlinee.total()}")
        print_frame(callee, inlinee, indent + " ")
    if checksums:
        print(f"{indent}!CFGChecksum: {checksums.get(name, 1)}")


def print_contexts(callers, name, frame, hops):
    """Prints the frame, its inlinees, and for `hops` more calls the functions that it calls."""
    print(f"[{callers}{name}]:{sum(frame.lines.values())}:{chance.randrange(1, 2000)}")
    print_frame(name, frame, " ")
    for (place, callee), inlinee in frame.inlinees.items():
        print_contexts(f"{callers}{name}:{spell(place)} @ ", callee, inlinee, hops)
    for place, targets in frame.targets.items():
        for callee in targets:
            if hops and callee in functions:
                below = f"{callers}{name}:{spell(place)} @ "
                print_contexts(below, callee, functions[callee], hops - 1)


modules = [Module(path) for path in settings.modules]
bodies = [
    (module, *found)
    for module in modules
    for found in re.findall(r"^define .*?@([\w.]+)\((.*?)^}", module.text, re.MULTILINE | re.DOTALL)
    if "never_sampled" not in found[0]
]
functions = {}
for module, name, body in bodies:
    taken = re.findall(r"@(\w*(?:4areaEi|scan_space|scan_digits|handler)[\w.]*)\(", module.text)
    functions[name] = Frame()
    for text, node in re.findall(r"^  (.*), !dbg !(\d+)", body, re.MULTILINE):
        add_instruction(module, functions[name], text, node, sorted(set(taken)))
for index in range(settings.fillers):
    filler = functions[f"filler{index}"] = Frame()
    filler.lines[1, 0] = int(10 ** chance.uniform(0, 5))

for name, top in functions.items():
    if settings.contexts:
        print_contexts("", name, top, 1)
    else:
        print(f"{name}:{top.total()}:{chance.randrange(1, 2000)}")
        print_frame(name, top, " ")
