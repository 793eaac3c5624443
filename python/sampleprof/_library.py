"""The C interface: the structs and prototypes of <sampleprof/sampleprof.h> that are used here."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int32, c_size_t, c_void_p
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from typing import Any

NONE = 0xFFFFFFFF


class CName(ctypes.Structure):
    _fields_ = (("text", POINTER(ctypes.c_char)), ("size", c_size_t), ("guid", u64))


class CLocation(ctypes.Structure):
    _fields_ = (("line", u32), ("discriminator", u32))


class CContextFrame(ctypes.Structure):
    _fields_ = (("name", CName), ("site", CLocation))


class CArray(ctypes.Structure):
    _fields_ = (("items", c_void_p), ("count", c_size_t), ("item_size", c_size_t))


WarningCallback = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p)


class CHost(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("threads", c_size_t),
        ("on_warning", WarningCallback),
        ("on_progress", c_void_p),
        ("context", c_void_p),
    )


# Options carry their size, so each lists only the fields up to the last one that is set.
class COptions(ctypes.Structure):
    _fields_: Sequence[Any] = (("size", c_size_t), ("host", POINTER(CHost)))


class CReadOptions(COptions):
    _fields_ = (("flags", u32), ("discriminator_mask", u32))


class CWriteOptions(COptions):
    _fields_ = (("format", u32), ("flags", u32))


class CMergeOptions(COptions):
    _fields_: Sequence[Any] = (("read", POINTER(CReadOptions)),)


class CSetOptions(CMergeOptions):
    _fields_ = (("flags", u32), ("home", u32))


class CInput(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("profile", c_void_p), ("weight", u64 * 2))


class CModuleFunction(ctypes.Structure):
    _fields_ = (("name", CName), ("arrays", c_void_p * 2), ("counts_policy_and_flags", u32 * 4))


class CModule(ctypes.Structure):
    _fields_ = (("functions", POINTER(CModuleFunction)), ("function_count", u32), ("flags", u32))


class CChange(ctypes.Structure):
    _fields_ = (
        ("total", u64 * 2),
        ("share", c_double * 2),
        ("function", u32 * 2),
        ("kind", u32),
        ("inlined_samples", u64),
    )


_P = _ERROR = c_void_p

# Each function's result, and then its arguments.
_PROTOTYPES: dict[str, tuple[type | None, ...]] = {
    "version": (c_char_p,),
    "error_free": (None, _P),
    "error_code": (c_int32, _P),
    "error_message": (c_char_p, _P),
    "error_path": (c_char_p, _P),
    "error_line": (u64, _P),
    "name_guid": (u64, CName),
    "context_format": (c_size_t, _P, c_size_t, _P, c_size_t),
    "context_parse": (_ERROR, c_char_p, c_size_t, _P, c_size_t, _P),
    "profile_open": (_ERROR, c_char_p, _P, _P, _P),
    "profile_save": (_ERROR, _P, c_char_p, _P),
    "profile_release": (None, _P),
    "profile_flags": (u32, _P),
    "profile_name": (CName, _P, u32),
    "profile_function_count": (u32, _P),
    "profile_function_name": (CName, _P, u32),
    "profile_function_total": (u64, _P, u32),
    "profile_function_head": (u64, _P, u32),
    "profile_context_length": (u32, _P, u32),
    "profile_context_frame": (CContextFrame, _P, u32, u32),
    "profile_find_context": (u32, _P, _P, c_size_t),
    "profile_symbol_count": (u32, _P),
    "profile_symbol": (CName, _P, u32),
    "profile_decode": (_ERROR, _P, u32, _P),
    "profile_replace_functions": (_ERROR, _P, _P, c_size_t, _P, _P, _P),
    "function_new": (_ERROR, _P),
    "function_free": (None, _P),
    "function_records": (CArray, _P, u32),
    "builder_new": (_ERROR, u32, _P),
    "builder_free": (None, _P),
    "builder_begin_function": (None, _P, CName, u64, u64),
    "builder_begin_context": (None, _P, _P, c_size_t, u64, u64),
    "builder_begin_inlinee": (None, _P, CLocation, CName, u64),
    "builder_end": (None, _P),
    "builder_add_line": (None, _P, CLocation, u64),
    "builder_add_target": (None, _P, CLocation, CName, u64),
    "builder_add_vtable": (None, _P, CLocation, CName, u64),
    "builder_set_checksum": (None, _P, u64),
    "builder_set_attributes": (None, _P, u32),
    "builder_finish": (_ERROR, _P, _P, _P),
    "weight_parse": (_ERROR, c_char_p, _P),
    "merge": (_ERROR, _P, c_size_t, _P, _P),
    "set_slice": (_ERROR, _P, c_size_t, _P, _P, c_size_t, u32, _P),
    "diff_new": (_ERROR, _P, _P, _P, _P),
    "diff_free": (None, _P),
    "diff_count": (c_size_t, _P),
    "diff_change": (POINTER(CChange), _P, c_size_t),
    "diff_context_length": (u32, _P, c_size_t),
    "diff_context_frame": (CContextFrame, _P, c_size_t, u32),
}


def _load() -> ctypes.CDLL:
    """The package holds the library that it was built with, or a link to it."""
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libsampleprof.so"))
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(library, "sprof_" + name)
        function.restype, function.argtypes = result, arguments
    return library


lib = _load()
VERSION: str = lib.sprof_version().decode()
