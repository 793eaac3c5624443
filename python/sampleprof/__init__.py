"""Read, edit, merge, slice and compare LLVM sample profiles, through libsampleprof.

profile = sampleprof.open("app.afdo")
for name, function in profile.items():
    print(name, function.total)
"""

from ._errors import Error, ErrorCode, ProfileWarning
from ._library import VERSION as __version__
from ._operations import Change, ChangeKind, diff, merge
from ._profile import Flags, Format, Profile, open
from ._records import Function, Inlinee, Line, Name, Target, Vtable

__all__ = [
    "Change",
    "ChangeKind",
    "Error",
    "ErrorCode",
    "Flags",
    "Format",
    "Function",
    "Inlinee",
    "Line",
    "Name",
    "Profile",
    "ProfileWarning",
    "Target",
    "Vtable",
    "__version__",
    "diff",
    "merge",
    "open",
]
