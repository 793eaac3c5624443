"""The library's errors as exceptions, and its warnings as Python's."""

from __future__ import annotations

import enum
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import sizeof
from typing import TypeVar

from ._library import CHost, WarningCallback, lib


class ErrorCode(enum.IntEnum):
    NO_MEMORY = 1
    IO = 2
    UNRECOGNIZED = 3
    MALFORMED = 4
    UNSUPPORTED = 5
    LIMIT = 6
    ARGUMENT = 7
    INCOMPATIBLE = 8
    LOSS = 9
    OVERFLOW = 10
    CONFLICT = 11


class Error(Exception):
    """A failure. Its text names the place and the cause."""

    code: int  # an ErrorCode
    path: str | None
    line: int | None


class ProfileWarning(Error, UserWarning):
    """A loss that did not stop the work, such as data that a format cannot hold."""


_E = TypeVar("_E", bound=Error)


def _convert(kind: type[_E], error: int) -> _E:
    result = kind(lib.sprof_error_message(error).decode(errors="replace"))
    path = lib.sprof_error_path(error)
    result.code = lib.sprof_error_code(error)
    result.path = None if path is None else os.fsdecode(path)
    result.line = lib.sprof_error_line(error) or None
    return result


def check(error: int | None) -> None:
    """Raises and frees what a call returned, unless that is NULL."""
    if error:
        try:
            raise _convert(Error, error)
        finally:
            lib.sprof_error_free(error)


@contextmanager
def host() -> Iterator[CHost]:
    """A host with all cores. Warnings wait for the end, as no exception can pass through C."""
    collected: list[ProfileWarning] = []

    def collect(_context: int | None, warning: int) -> bool:
        collected.append(_convert(ProfileWarning, warning))
        return True

    yield CHost(sizeof(CHost), os.cpu_count() or 1, WarningCallback(collect))
    for warning in collected:
        warnings.warn(warning, stacklevel=4)
