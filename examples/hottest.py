#!/usr/bin/env python3
"""Prints a profile's ten hottest functions, calling libsampleprof through ctypes.

usage: LD_LIBRARY_PATH=build/lib examples/hottest.py PROFILE
"""

import ctypes
import os
import sys
from ctypes import c_char_p, c_size_t, c_uint32, c_uint64, c_void_p


class Name(ctypes.Structure):
    """sprof_name. The text has no NUL after it, and an MD5 profile has only the GUID."""

    _fields_ = (("text", c_void_p), ("size", c_size_t), ("guid", c_uint64))

    def __str__(self) -> str:
        if not self.text:
            return str(self.guid)
        return ctypes.string_at(self.text, self.size).decode(errors="backslashreplace")


def load_library() -> ctypes.CDLL:
    library = ctypes.CDLL("libsampleprof.so.0")

    def declare(name: str, result: type | None, *arguments: type) -> None:
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments

    declare("sprof_error_message", c_char_p, c_void_p)
    declare("sprof_error_free", None, c_void_p)
    declare("sprof_profile_open", c_void_p, c_char_p, c_void_p, c_void_p, c_void_p)
    declare("sprof_profile_release", None, c_void_p)
    declare("sprof_profile_function_count", c_uint32, c_void_p)
    declare("sprof_profile_function_name", Name, c_void_p, c_uint32)
    declare("sprof_profile_function_total", c_uint64, c_void_p, c_uint32)
    return library


def hottest(library: ctypes.CDLL, path: str, limit: int) -> list[tuple[str, int]]:
    """Names and total samples. Raises ValueError if the file cannot be read."""
    profile = c_void_p()
    if error := library.sprof_profile_open(os.fsencode(path), None, None, ctypes.byref(profile)):
        message = library.sprof_error_message(error).decode()
        library.sprof_error_free(error)
        raise ValueError(message)
    try:
        # Functions are numbered hottest first.
        return [
            (
                str(library.sprof_profile_function_name(profile, index)),
                library.sprof_profile_function_total(profile, index),
            )
            for index in range(min(limit, library.sprof_profile_function_count(profile)))
        ]
    finally:
        library.sprof_profile_release(profile)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        for name, total in hottest(load_library(), sys.argv[1], 10):
            print(f"{total:12} {name}")
    except (OSError, ValueError) as error:
        sys.exit(f"hottest.py: {error}")


if __name__ == "__main__":
    main()
