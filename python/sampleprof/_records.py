"""Functions as immutable values, which owe nothing to the profile that they came from."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ._errors import check
from ._library import lib
from ._values import Handle, c_location, c_name, unsigned
from ._values import Name as Name


class Target(NamedTuple):
    """A function that a line calls."""

    name: Name
    samples: int


class Line(NamedTuple):
    """`offset` counts lines from the function's first, or is the id of a probe."""

    offset: int
    discriminator: int
    samples: int
    targets: tuple[Target, ...] = ()


class Vtable(NamedTuple):
    """How often a call site saw one vtable."""

    offset: int
    discriminator: int
    name: Name
    samples: int


class Inlinee(NamedTuple):
    """A copy of the function `name`, inlined at a line of its caller."""

    offset: int
    discriminator: int
    name: Name
    total: int
    lines: tuple[Line, ...] = ()
    inlinees: tuple[Inlinee, ...] = ()
    vtables: tuple[Vtable, ...] = ()
    checksum: int = 0
    attributes: int = 0


class Function(NamedTuple):
    """The samples of a function or context. `_replace()` makes a changed copy."""

    total: int
    head: int = 0
    lines: tuple[Line, ...] = ()
    inlinees: tuple[Inlinee, ...] = ()
    vtables: tuple[Vtable, ...] = ()
    checksum: int = 0
    attributes: int = 0


# The fields of sprof_frame, sprof_line, sprof_target and sprof_vtable, by SPROF_RECORDS_*.
_FRAMES, _LINES, _TARGETS, _VTABLES = enumerate(("=IIQQIII12xIIII", "=IIQII", "=QI", "=IIQI"))


def _unpack(buffer: Handle, records: tuple[int, str]) -> Iterator[tuple[int, ...]]:
    kind, fields = records
    array = lib.sprof_function_records(buffer, kind)
    data = ctypes.string_at(array.items, array.count * array.item_size)
    return struct.iter_unpack(f"{fields}{array.item_size - struct.calcsize(fields)}x", data)


def decode(profile: Handle, index: int, names: Mapping[int, Name]) -> Function:
    buffer = Handle(lib.sprof_function_free, lib.sprof_function_new)
    check(lib.sprof_profile_decode(profile, index, buffer))
    new: Any = tuple.__new__  # half the cost of a NamedTuple's own constructor
    targets = tuple([new(Target, (names[id], n)) for n, id in _unpack(buffer, _TARGETS)])
    lines = tuple(
        [
            new(Line, (offset, discriminator, n, targets[first : first + count] if count else ()))
            for offset, discriminator, n, first, count in _unpack(buffer, _LINES)
        ]
    )
    vtables = tuple(Vtable(at, d, names[id], n) for at, d, n, id in _unpack(buffer, _VTABLES))

    # Backwards through the preorder, a frame comes after all of its inlinees.
    frames = list(_unpack(buffer, _FRAMES))
    inlinees: list[list[Inlinee] | None] = [None] * len(frames)
    for at, d, total, checksum, id, attributes, parent, line, n, vtable, m in reversed(frames):
        own = inlinees.pop()
        body = (
            lines[line : line + n],
            tuple(own[::-1]) if own else (),
            vtables[vtable : vtable + m] if m else (),
        )
        if not inlinees:
            break
        frame = new(Inlinee, (at, d, names[id], total, *body, checksum, attributes))
        if siblings := inlinees[parent]:
            siblings.append(frame)
        else:
            inlinees[parent] = [frame]
    head = lib.sprof_profile_function_head(profile, index)
    return Function(total, head, *body, checksum, attributes)


def add_body(builder: Handle, function: Function) -> None:
    """Fills the builder's open frame, and ends it. Inlinees may lie too deep for recursion."""
    pending: list[Function | Inlinee | None] = [function]
    while pending:
        frame = pending.pop()
        if frame is None:
            lib.sprof_builder_end(builder)
            continue
        if isinstance(frame, Inlinee):
            site = c_location(frame.offset, frame.discriminator)
            lib.sprof_builder_begin_inlinee(
                builder, site, c_name(frame.name), unsigned(frame.total)
            )
        elif frame is not function:
            raise TypeError(f"{type(frame).__name__} is no Inlinee")
        for line in frame.lines:
            site = c_location(line.offset, line.discriminator)
            lib.sprof_builder_add_line(builder, site, unsigned(line.samples))
            for name, samples in line.targets:
                lib.sprof_builder_add_target(builder, site, c_name(name), unsigned(samples))
        for offset, discriminator, name, samples in frame.vtables:
            site = c_location(offset, discriminator)
            lib.sprof_builder_add_vtable(builder, site, c_name(name), unsigned(samples))
        lib.sprof_builder_set_checksum(builder, unsigned(frame.checksum))
        lib.sprof_builder_set_attributes(builder, unsigned(frame.attributes, 32))
        pending += [None, *frame.inlinees]
