"""generate.py HEADER...: prints a program that misuses each function of the headers in each way
that its parameters allow, as table.py describes them."""

import re
import sys
from pathlib import Path

import table

text = re.sub(r"/\*.*?\*/", "", "".join(Path(h).read_text() for h in sys.argv[1:]), flags=re.S)
DECLARATION = re.compile(r"^SPROF_API\s([^;(]*?)(\w+)\(([^;]*)\);", re.M)
INTEGER = re.compile(r"u?int(32|64)_t|int|size_t|double")


def plain(kind):
    return " ".join(re.sub(r"\bconst\b", "", kind).split())


def split(declaration):
    """The type as it is spelled, and the name."""
    kind, name = re.fullmatch(r"\s*(.*?)(\w+)\s*", declaration, re.S).groups()
    return " ".join(kind.split()), name


STRUCTS = {
    name: re.findall(r"(\w+);", body)
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S)
}
FUNCTIONS = {
    name: (plain(result), [split(p) for p in parameters.split(",") if p != "void"])
    for result, name, parameters in DECLARATION.findall(text)
}


def struct_value(name, extra=""):
    size = f".size = sizeof({name})" if STRUCTS[name][0] == "size" else ""
    return f"({name}){{{', '.join(filter(None, [size, table.FIELDS.get(name), extra])) or 0}}}"


def maker_of(kind):
    for function, (_, parameters) in FUNCTIONS.items():
        if (f"{kind} **", "out") in parameters:
            return function
    return None


def value(function, spelled, name):
    """A sound argument. KeyError if the table has none."""
    kind = plain(spelled)
    target = kind.removesuffix(" *")
    for key in (f"{function} {name}", f"{kind} {name}", kind):
        if key in table.VALUES:
            return table.VALUES[key]
    if INTEGER.fullmatch(kind):
        return "0" if name in table.INDEXES | table.CODES | table.FLAGS else table.AMOUNTS[name]
    if spelled == "const char *":
        return table.STRINGS[name]
    if kind == "sprof_host *":
        return "NULL"
    if target in STRUCTS:
        return ("&" if target != kind else "") + struct_value(target)
    if maker := maker_of(target):
        return f"MADE({target}, {call(maker, out='&out')})"
    if kind.endswith("*") and not target.startswith("sprof_") or kind.endswith("**"):
        return f"&({spelled[:-1]}){{0}}"
    raise KeyError(name)


def call(function, **given):
    _, parameters = FUNCTIONS[function]
    arguments = [given.get(name) or value(function, kind, name) for kind, name in parameters]
    return f"{function}({', '.join(arguments)})"


def misuses(function):
    """Yields what is misused, and the statement of checks.h that does it."""
    result, parameters = FUNCTIONS[function]

    def using(name, argument):
        return call(function, **{name: argument})

    def refused(code, name, argument):
        # A call that cannot fail has no way to refuse.
        if result != "sprof_error *":
            return f"(void){using(name, argument)}"
        return f"expect_refusal(SPROF_ERROR_{code}, {call(function)}, {using(name, argument)})"

    for spelled, name in parameters:
        kind = plain(spelled)
        target = kind.removesuffix(" *")
        fields = STRUCTS.get(target, []) if spelled.startswith("const") else []
        is_sized = fields[:1] == ["size"] and target != "sprof_host"
        if INTEGER.fullmatch(kind):
            if name in table.FLAGS:
                yield f"unknown {name}", refused("UNSUPPORTED", name, "UNKNOWN_FLAG")
            elif name in table.CODES or (name in table.INDEXES and result == "void"):
                yield f"unknown {name}", f"SURVIVES({kind}, {using(name, 'number')})"
            elif name in table.INDEXES:
                yield f"{name} out of range", f"IS_HARMLESS({kind}, {using(name, 'number')})"
            elif name not in table.AMOUNTS:
                raise KeyError(name)
        elif spelled == "const char *" and name not in table.STRINGS:
            raise KeyError(name)
        elif spelled == "const char *" and name in table.REQUIRED:
            yield f"NULL {name}", refused("ARGUMENT", name, "NULL")
        elif target == "sprof_host":
            yield "unsized host", f"IS_HEARD_ALIKE({using(name, 'host')})"
        if is_sized and "host" in fields:
            options = "&" + struct_value(target, ".host = host")
            yield f"unsized host in {name}", f"IS_HEARD_ALIKE({using(name, options)})"
        if is_sized or target in table.FLAGGED:
            for field in table.FLAGS.intersection(fields):
                options = "&" + struct_value(target, f".{field} = UNKNOWN_FLAG")
                yield f"unknown {field} in {name}", refused("UNSUPPORTED", name, options)


for header in sys.argv[1:]:
    print(f'#include "{header}"')
print('#include "checks.h"\n\nint main(void) {')
assert len(FUNCTIONS) == len(re.findall(r"^SPROF_API\s", text, re.M))
for function in FUNCTIONS:
    try:
        for what, statement in list(misuses(function)):
            print(f'  CASE("{function}: {what}", {statement});')
    except KeyError as missing:
        print(f'  CASE("{function}", give_up("table.py lacks the parameter {missing}"));')
print("  return failures != 0;\n}")
