"""A profile as a mapping from names to functions."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator, MutableMapping
from ctypes import byref, c_uint32, pointer, sizeof

from . import _library as c
from ._errors import check, host
from ._library import lib
from ._records import Function, add_body, decode
from ._values import Context, Handle, Name, Path, c_name, c_path, key_of, name_of, unsigned


class Flags(enum.IntFlag):
    """The kind of a profile."""

    CONTEXT = 1 << 0
    PROBE = 1 << 1
    PREINLINED = 1 << 2
    FS = 1 << 3
    PARTIAL = 1 << 4
    MD5 = 1 << 5
    UNIQ = 1 << 6
    VTABLES = 1 << 7


class Format(enum.IntEnum):
    EXTBINARY = 0
    TEXT = 1
    BINARY = 2
    GCOV = 3


_WRITE_MD5, _WRITE_COMPRESS, _WRITE_SPLIT, _WRITE_INDEX = 1 << 0, 1 << 1, 1 << 2, 1 << 5
_READ_COPY, _SET_EXACT_SUMMARY, _SLICE_STALE = 1, 1, 1


def read_options(lent: c.CHost) -> c.CReadOptions:
    """Files are copied: a mapped one that is then cut short would end the interpreter."""
    return c.CReadOptions(sizeof(c.CReadOptions), pointer(lent), _READ_COPY)


class Snapshot(dict[int, Name]):
    """A sprof_profile, which never changes, and those of its names that have been converted."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self.flags = Flags(lib.sprof_profile_flags(handle))
        self.has_contexts = Flags.CONTEXT in self.flags
        self.is_md5 = Flags.MD5 in self.flags

    def __missing__(self, id: int) -> Name:
        name = self[id] = name_of(lib.sprof_profile_name(self.handle, id))
        return name

    def key(self, index: int) -> Name:
        if not self.has_contexts:
            return name_of(lib.sprof_profile_function_name(self.handle, index))
        positions = range(lib.sprof_profile_context_length(self.handle, index))
        return key_of([lib.sprof_profile_context_frame(self.handle, index, i) for i in positions])

    def find(self, context: Context) -> int:
        return int(lib.sprof_profile_find_context(self.handle, context.frames, len(context.frames)))


class Profile(MutableMapping[Name, Function]):
    """Functions by name, hottest first. A name and its GUID find the same function.

    In a context-sensitive profile the keys are contexts, such as "main:3 @ parse".
    """

    def __init__(self, flags: Flags | int = 0) -> None:
        """An empty profile of that kind."""
        self._adopt(_finish(_builder(flags)))

    def _adopt(self, handle: Handle) -> Profile:
        self._snapshot = Snapshot(handle)
        # What has been set, or deleted (None), since the snapshot.
        self._edits: dict[object, tuple[Context, Function | None]] = {}
        return self

    def _current(self) -> Snapshot:
        """Applies the edits, all in one pass over the profile."""
        if self._edits:
            old, edits = self._snapshot, list(self._edits.values())
            builder = _builder(old.flags)
            for context, function in edits:
                if function is not None:
                    _add_function(builder, old, context, function)
            found = [i for i in (old.find(context) for context, _ in edits) if i != c.NONE]
            removed = (c_uint32 * len(found))(*found)
            replace = lib.sprof_profile_replace_functions
            with host() as lent:
                arguments = old.handle, removed, len(removed), _finish(builder), byref(lent)
                self._adopt(Handle(lib.sprof_profile_release, replace, *arguments))
        return self._snapshot

    def _context(self, key: Name) -> Context:
        return Context(key, parse=self._snapshot.has_contexts, md5=self._snapshot.is_md5)

    def __getitem__(self, key: Name) -> Function:
        snapshot, context = self._snapshot, self._context(key)
        if self._edits and (edit := self._edits.get(context.identity())):
            if edit[1] is not None:
                return edit[1]
        elif (index := snapshot.find(context)) != c.NONE:
            return decode(snapshot.handle, index, snapshot)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        if not isinstance(key, str | int):
            return False
        context = self._context(key)
        edit = self._edits.get(context.identity())
        return edit[1] is not None if edit else self._snapshot.find(context) != c.NONE

    def __setitem__(self, key: Name, function: Function) -> None:
        # A trial, so that a bad function fails here and does not spoil the other edits.
        context = self._context(key)
        builder = _builder(self._snapshot.flags)
        _add_function(builder, self._snapshot, context, function)
        trial = Snapshot(_finish(builder))
        self._edits[context.identity()] = context, decode(trial.handle, 0, trial)

    def __delitem__(self, key: Name) -> None:
        if key not in self:
            raise KeyError(key)
        context = self._context(key)
        self._edits[context.identity()] = context, None

    def __iter__(self) -> Iterator[Name]:
        """The keys as they are now, so the profile may be edited on the way."""
        snapshot = self._current()
        return map(snapshot.key, range(lib.sprof_profile_function_count(snapshot.handle)))

    def __len__(self) -> int:
        return int(lib.sprof_profile_function_count(self._current().handle))

    def __copy__(self) -> Profile:
        return profile_from(self._current().handle)

    def __deepcopy__(self, _memo: object) -> Profile:
        return self.__copy__()

    def clear(self) -> None:
        for key in self:
            del self[key]

    @property
    def flags(self) -> Flags:
        return self._current().flags

    @property
    def symbols(self) -> tuple[Name, ...]:
        """The symbol list: the functions of the profiled binary, sampled or not."""
        handle = self._snapshot.handle
        indexes = range(lib.sprof_profile_symbol_count(handle))
        return tuple(name_of(lib.sprof_profile_symbol(handle, i)) for i in indexes)

    def totals(self) -> dict[Name, int]:
        """Each function's total, without decoding any."""
        snapshot = self._current()
        indexes = range(lib.sprof_profile_function_count(snapshot.handle))
        return {
            snapshot.key(i): lib.sprof_profile_function_total(snapshot.handle, i) for i in indexes
        }

    def save(
        self,
        path: Path,
        format: Format = Format.EXTBINARY,
        *,
        md5: bool = False,
        compress: bool = False,
        split: bool = False,
        index: bool = False,
    ) -> None:
        """Writes the file whole or not at all. A name that ends in ".zst" is compressed."""
        flags = _WRITE_MD5 * md5 | _WRITE_COMPRESS * compress
        flags |= _WRITE_SPLIT * split | _WRITE_INDEX * index
        handle = self._current().handle
        with host() as lent:
            options = c.CWriteOptions(sizeof(c.CWriteOptions), pointer(lent), Format(format), flags)
            check(lib.sprof_profile_save(handle, c_path(path), byref(options)))

    def slice(self, names: Iterable[Name], *, stale: bool = False) -> Profile:
        """What the compiler needs for a module with these functions, as `sprof slice` gives it."""
        if isinstance(names, str):
            raise TypeError("slice() takes several names, not one string")
        listed = [c.CModuleFunction(c_name(name)) for name in names]
        module = c.CModule((c.CModuleFunction * len(listed))(*listed), len(listed))
        handle = self._current().handle
        whole = c.CInput(profile=handle.address)
        with host() as lent:
            options = c.CSetOptions(sizeof(c.CSetOptions), pointer(lent), None, _SET_EXACT_SUMMARY)
            arguments = byref(whole), 1, byref(options), byref(module), 1, _SLICE_STALE * stale
            return profile_from(Handle(lib.sprof_profile_release, lib.sprof_set_slice, *arguments))


def _builder(flags: int) -> Handle:
    return Handle(lib.sprof_builder_free, lib.sprof_builder_new, unsigned(flags, 32))


def _finish(builder: Handle) -> Handle:
    with host() as lent:
        return Handle(lib.sprof_profile_release, lib.sprof_builder_finish, builder, byref(lent))


def _add_function(builder: Handle, to: Snapshot, context: Context, function: Function) -> None:
    frames, counts = context.frames, (unsigned(function.total), unsigned(function.head))
    if to.has_contexts:
        lib.sprof_builder_begin_context(builder, frames, len(frames), *counts)
    else:
        lib.sprof_builder_begin_function(builder, frames[0].name, *counts)
    add_body(builder, function)


def profile_from(handle: Handle) -> Profile:
    return Profile.__new__(Profile)._adopt(handle)


def handle_of(profile: Profile) -> Handle:
    return profile._current().handle


def open(path: Path) -> Profile:
    """Reads a profile in any format, compressed or not."""
    with host() as lent:
        arguments = c_path(path), byref(read_options(lent)), None
        return profile_from(Handle(lib.sprof_profile_release, lib.sprof_profile_open, *arguments))
