"""Python's values as C's and back. ctypes would wrap a number and cut a path without a word."""

from __future__ import annotations

import ctypes
import operator
import os
import weakref
from collections.abc import Callable, Sequence
from typing import NoReturn

from ._errors import check
from ._library import CContextFrame, CLocation, CName, lib

Name = str | int
"""A function's name or calling context; in an MD5 profile, its GUID."""

Path = str | os.PathLike[str]


class Handle:
    """An object of the library, made by `make(*arguments, &out)`, that lives as long as this does.

    Passing the handle itself to a call keeps it alive until the call returns.
    """

    def __init__(
        self, free: Callable[..., None], make: Callable[..., int | None], *arguments: object
    ) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        check(make(*arguments, ctypes.byref(self._as_parameter_)))
        self.address = self._as_parameter_.value
        # Other threads may still be inside the library when the interpreter exits.
        weakref.finalize(self, free, self.address).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("a profile cannot be pickled; save it, or pickle its functions")


def unsigned(value: int, bits: int = 64) -> int:
    if operator.index(value) >> bits:
        raise OverflowError(f"{value} is not between 0 and 2**{bits} - 1")
    return value


def c_location(offset: int, discriminator: int) -> CLocation:
    return CLocation(unsigned(offset, 32), unsigned(discriminator, 32))


def c_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def c_name(name: Name) -> CName:
    """The result owns its text."""
    if not isinstance(name, str):
        return CName(guid=unsigned(name))
    text = name.encode(errors="surrogateescape")
    return CName(ctypes.create_string_buffer(text), len(text))


def name_of(name: CName) -> Name:
    text: bytes | None = name.text[: name.size] if name.text else None
    return int(name.guid) if text is None else text.decode(errors="surrogateescape")


class Context:
    """A key as the frames of a calling context. Without `parse` it is one frame."""

    def __init__(self, key: Name, parse: bool, md5: bool) -> None:
        self._name = name = c_name(key)  # the frames borrow from it
        self.frames = (CContextFrame * 1)(CContextFrame(name))
        if not (parse and name.text):
            return
        text, count = (name.text, name.size), ctypes.c_size_t()
        check(lib.sprof_context_parse(*text, None, 0, ctypes.byref(count)))
        self.frames = (CContextFrame * count.value)()
        check(lib.sprof_context_parse(*text, self.frames, count, ctypes.byref(count)))
        for frame in list(self.frames) if md5 else []:
            # There a context is spelled with GUIDs.
            if (spelled := frame.name.text[: frame.name.size]).isdigit():
                frame.name = c_name(int(spelled))

    def identity(self) -> tuple[tuple[int, bytes], ...]:
        """The same for each spelling of one context."""
        return tuple((lib.sprof_name_guid(f.name), bytes(f.site)) for f in self.frames)


def key_of(frames: Sequence[CContextFrame]) -> Name:
    if len(frames) == 1:
        return name_of(frames[0].name)
    array = (CContextFrame * len(frames))(*frames)
    text = ctypes.create_string_buffer(lib.sprof_context_format(array, len(array), None, 0) + 1)
    lib.sprof_context_format(array, len(array), text, len(text))
    return text.value.decode(errors="surrogateescape")
