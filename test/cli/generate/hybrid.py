"""hybrid.py RECORDING: prints what `sprof record --call-stacks` wrote as hybrid text.

`perf script` will not do, since some versions print the frames as offsets into their files.
"""

import struct
import sys
from pathlib import Path

from perf_data import Sample, mapping_text

data = Path(sys.argv[1]).read_bytes()
at, size = struct.unpack_from("<QQ", data, 40)
end = at + size
while at < end:
    kind, _, size = struct.unpack_from("<IHH", data, at)
    if kind == 10:
        path = data[at + 72 : data.index(0, at + 72)].decode()
        sys.stdout.write(mapping_text(*struct.unpack_from("<i4xQQQ", data, at + 8), path))
    elif kind == 9:
        depth, *words = struct.unpack_from(f"<{size // 8 - 5}Q", data, at + 40)
        leaf, *callers = (word for word in words[:depth] if word < 2**64 - 4095)
        branches = list(zip(words[depth + 1 :: 3], words[depth + 2 :: 3], strict=True))
        sys.stdout.write(Sample(leaf, branches, callers).text(stacks=True))
    at += size
