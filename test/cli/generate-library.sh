#!/usr/bin/env bash
# Makes the binaries and recordings that generate/library.c needs, and runs it.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require "$build/test/generate_library" zstd

build_subject lines -g -fdebug-info-for-profiling
build_subject probes -g -fpseudo-probe-for-profiling
for binary in lines probes; do
  simulate $binary 30 >$binary.flat
  simulate $binary 30 --stacks >$binary.stacks
done
sprof generate -q --binary=lines lines.stacks --skip-symbolization -o lines.counts
python3 - <<'END'
from pathlib import Path
from perf_data import Recording
from simulate import Binary

binary = Binary("lines")
for name in "branches", "timer":
    made = Recording(branches=name == "branches")
    binary.map_into(made, 1)
    made.fork(2, 1)
    for sample in binary.samples(30):
        made.sample(2, sample)
    made.compress()
    Path(f"{name}.data").write_bytes(made.as_pipe())
END
"$build/test/generate_library"
