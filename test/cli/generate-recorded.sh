#!/usr/bin/env bash
# A real run, taken by `sprof record`, gives llvm-profgen's profiles, flat and with contexts.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require libsampleprof-record.so llvm-profgen-22 perf

sprof record -o probe.data -- true 2>stderr || true
! grep -q 'ptrace is denied' stderr || skip "ptrace is denied"

for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
  build_subject app -g $flag
  expect_status 0 sprof record --branches=32 -o flat.data -- ./app 1000000
  expect_as_llvm --binary=app --perfdata=flat.data
  expect_contains ours 'fibonacci:'

  expect_status 0 sprof record --branches=32 --call-stacks -o stacks.data -- ./app 1000000
  python3 "$helpers/hybrid.py" stacks.data >stacks.script
  expect_as_llvm --binary=app --perfscript=stacks.script --skip-symbolization
  expect_as_llvm --binary=app --perfscript=stacks.script --gen-cs-nested-profile=0 \
    --csspgo-preinliner=0
  expect_status 0 sprof generate --binary=app stacks.data --gen-cs-nested-profile=0 \
    --csspgo-preinliner=0 --text -o direct
  expect_same direct ours
  expect_contains direct ' @ dispatch:'
done
