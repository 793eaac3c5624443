"""layers.py ROOT COMPILE_COMMANDS: prints each use that breaks the layers of docs/architecture.md.

A use is a symbol that one object file needs and another defines. Includes of private headers count
against the floors too, since an inline function leaves no symbol.
"""

import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

FEATURES = "merge edit compare slice match refresh show inspect annotate set synth collect"
CORE = ["base", "format canon", "model", "reader writer", FEATURES]
FLOOR = {f"lib/{name}": floor for floor, names in enumerate(CORE) for name in names.split()}
# Each add-on, and the others whose archives it links, and so may use whole.
ADDONS = {f"lib/{name}": [] for name in ("llvm", "debuginfo", "record", "pprof")}
ADDONS["lib/generate"] = ["lib/debuginfo"]


def part(file):
    return "/".join(file.parts[:2])


def folder(file):
    """The list of commands in main.c stands above the folders that define them."""
    return str(file if file == Path("tools/sprof/main.c") else file.parent)


def objection(user, provider, is_public):
    """Why the part `user` may not use something of the part `provider`, or None."""
    if user == provider:
        return None
    if user in FLOOR:
        if FLOOR.get(provider, len(CORE)) > FLOOR[user]:
            return "is on a higher floor"
        return "is its peer" if {user, provider} == {"lib/reader", "lib/writer"} else None
    if user in ADDONS:
        if provider in ADDONS[user]:
            return None
        if provider not in FLOOR:
            return "is not below it"
        return None if is_public or provider == "lib/base" else "is private"
    return None if is_public or provider == "tools/common" else "is private"


def read_objects(root, commands):
    """Maps each source of the product to its object file."""
    objects = {}
    for entry in json.loads(commands.read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if source.is_relative_to(root / "lib") or source.is_relative_to(root / "tools"):
            output = Path(entry["directory"], words[words.index("-o") + 1])
            objects[str(output)] = source.relative_to(root)
    return objects


def symbol_uses(objects):
    """Yields (user, provider, symbol, is_public)."""
    listing = subprocess.check_output(["readelf", "--wide", "--symbols", *objects], text=True)
    needed, defined, source = [], defaultdict(dict), None
    for words in map(str.split, listing.splitlines()):
        if words[:1] == ["File:"]:
            source = objects[" ".join(words[1:])]
        elif len(words) >= 8 and words[4] == "GLOBAL" and words[-2] == "UND":
            needed.append((source, words[-1]))
        elif len(words) >= 8 and words[4] == "GLOBAL":
            defined[words[-1]][source] = words[5] == "DEFAULT"
    for user, symbol in needed:
        # Two programs may each define a name.
        own = {file: public for file, public in defined[symbol].items() if part(file) == part(user)}
        for provider, is_public in (own or defined[symbol]).items():
            yield user, provider, symbol, is_public


def header_uses(root):
    """Yields the same for includes of the headers under lib/."""
    for file in (f for top in ("lib", "tools") for f in (root / top).rglob("*.[ch]*")):
        for name in re.findall(r'^# *include *["<](.+?)[">]', file.read_text(), re.M):
            for header in {(root / "lib" / name).resolve(), (file.parent / name).resolve()}:
                if header.is_file() and header.is_relative_to(root / "lib"):
                    yield file.relative_to(root), header.relative_to(root), name, False


def cycles(uses, node):
    """Yields a line for each step between nodes that leads back to where it began."""
    steps = defaultdict(lambda: defaultdict(set))
    for user, provider, symbol, _ in uses:
        if node(user) != node(provider):
            steps[node(user)][node(provider)].add(f"{user.name}:{symbol}")
    for start, targets in list(steps.items()):
        for target, reasons in targets.items():
            reached = [target]
            for at in reached:
                reached += [step for step in steps[at] if step not in reached]
            if start in reached:
                yield f"cycle: {start} -> {target} by {' '.join(sorted(reasons)[:8])}"


def faults(root, commands):
    objects = read_objects(root, commands)
    uses = list(symbol_uses(objects))
    for name in {part(source) for source in objects.values()} - FLOOR.keys() - ADDONS.keys():
        if name.startswith("lib/"):
            yield f"{name} has no floor"
    for user, provider, what, is_public in [*uses, *header_uses(root)]:
        if why := objection(part(user), part(provider), is_public):
            yield f"{user}: {what} of {part(provider)} {why}"
    yield from cycles(uses, part)
    yield from cycles(uses, folder)


if __name__ == "__main__":
    for fault in sorted(set(faults(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))):
        print(fault)
