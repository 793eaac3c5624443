"""Operations on several profiles."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from ctypes import byref, pointer, sizeof
from fractions import Fraction
from typing import NamedTuple

from . import _library as c
from ._errors import check, host
from ._library import lib
from ._profile import Profile, handle_of, profile_from, read_options
from ._values import Handle, Name, Path, c_path, key_of


def merge(*inputs: Profile | Path, weights: Iterable[float | Fraction] | None = None) -> Profile:
    """The weighted sum of profiles and files. Files are read a few at a time."""
    items = (c.CInput * len(inputs))()
    handles = []  # the items borrow from them
    factors = [1] * len(inputs) if weights is None else weights
    for item, source, weight in zip(items, inputs, factors, strict=True):
        if isinstance(source, Profile):
            handles.append(handle_of(source))
            item.profile = handles[-1].address
        else:
            item.path = c_path(source)
        check(lib.sprof_weight_parse(str(Fraction(str(weight))).encode(), item.weight))
    with host() as lent:
        read = read_options(lent)
        options = c.CMergeOptions(sizeof(c.CMergeOptions), pointer(lent), pointer(read))
        arguments = items, len(items), byref(options)
        return profile_from(Handle(lib.sprof_profile_release, lib.sprof_merge, *arguments))


class ChangeKind(enum.IntEnum):
    APPEARED = 0
    VANISHED = 1
    HEATED = 2
    COOLED = 3
    OTHER = 4  # the data differs, but the share is the same


class Change(NamedTuple):
    """A function that differs. A share is of all the profile's samples, from 0 to 1."""

    name: Name
    kind: ChangeKind
    old_total: int
    new_total: int
    old_share: float
    new_share: float
    inlined_samples: int  # of one that vanished: in its inlined copies in the new profile


def diff(old: Profile, new: Profile) -> list[Change]:
    """The functions that differ, by how far their share moved, furthest first."""
    sides = handle_of(old), handle_of(new)
    with host() as lent:
        result = Handle(lib.sprof_diff_free, lib.sprof_diff_new, *sides, byref(lent))

    def change(index: int) -> Change:
        found = lib.sprof_diff_change(result, index).contents
        positions = range(lib.sprof_diff_context_length(result, index))
        name = key_of([lib.sprof_diff_context_frame(result, index, i) for i in positions])
        counts = *found.total, *found.share, found.inlined_samples
        return Change(name, ChangeKind(found.kind), *counts)

    return [change(index) for index in range(lib.sprof_diff_count(result))]
