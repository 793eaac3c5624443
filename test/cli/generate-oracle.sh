#!/usr/bin/env bash
# Every kind of profile, and every flag that shapes one, gives what llvm-profgen gives.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require llvm-profgen-22 llvm-profdata-22

build_subject lines -g -fdebug-info-for-profiling -funique-internal-linkage-names
build_subject probes -g -fpseudo-probe-for-profiling -fuse-ld=lld-22
build_subject fs -gdwarf-4 -no-pie -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
subject_cc=gcc build_subject gcc -g -O3

contexts='--csspgo-preinliner=0 --gen-cs-nested-profile=0'
all="$contexts --csprof-merge-cold-context=0"
chosen=--gen-cs-nested-profile=0

for binary in lines probes fs gcc; do
  simulate $binary 1500 >$binary.flat
  simulate $binary 1500 --stacks >$binary.stacks
  for flags in '' --skip-symbolization; do
    expect_as_llvm --binary=$binary --perfscript=$binary.flat $flags
    expect_as_llvm --binary=$binary --perfscript=$binary.stacks $flags
  done
  # shellcheck disable=SC2086
  expect_as_llvm --binary=$binary --perfscript=$binary.stacks $all
  expect_contains ours ' @ leaf]:'
done

llvm-profgen-22 --binary=probes --show-disassembly-only --show-pseudo-probe -o none >listing
expect_contains listing '@ merged:0'

# each_flag KIND: tries each line of standard input on both kinds of location.
each_flag() {
  local flags binary
  while read -ra flags; do
    for binary in lines probes; do
      expect_as_llvm --binary=$binary --ps="$binary.$1" "${flags[@]}"
    done
  done
}

each_flag flat <<END
--fill-zero-for-all-funcs
--update-total-samples
--trim-cold-profile --profile-summary-cold-count=2000
--trim-cold-profile --profile-summary-cutoff-cold=600000 --profile-summary-cutoff-hot=500000
--use-dwarf-correlation
--load-function-from-symbol=0
--skip-symbolization --use-offset=0
--skip-symbolization --use-first-loadable-segment-as-base
END

each_flag stacks <<END
--ignore-stack-samples
--mark-all-context-preinlined --csspgo-preinliner=0
--csspgo-preinliner=0
--generate-merged-base-profiles
$all --update-total-samples
$all --compress-recursion=0
$all --compress-recursion=1
$all --csprof-max-context-depth=0
$all --csprof-max-context-depth=2
$all --csprof-max-unsymbolized-context-depth=1
$all --infer-missing-frames=0
$all --max-search-depth=0
$all --trim-cold-profile --profile-summary-hot-count=300
$contexts
$contexts --profile-summary-hot-count=300 --csprof-max-cold-context-depth=2
$contexts --profile-summary-cutoff-hot=700000 --trim-cold-profile
$chosen
$chosen --trim-cold-profile --profile-summary-hot-count=3000
$chosen --csprof-merge-cold-context --profile-summary-hot-count=300
$chosen --use-context-cost-for-preinliner=0
$chosen --sample-profile-hot-inline-threshold=2 --sample-profile-cold-inline-threshold=20
$chosen --sample-profile-inline-growth-limit=1 --sample-profile-inline-limit-min=40
$chosen --sample-profile-inline-limit-max=150
END

# LLVM's counts are read as it reads them. It cannot read its own contexts of probes; we can.
for input in lines.flat lines.stacks probes.flat probes.stacks; do
  binary=--binary=${input%.*}
  llvm-profgen-22 "$binary" --ps=$input --skip-symbolization -o counts 2>log
  if [[ $input == probes.stacks ]]; then
    expect_same <(sprof generate -q "$binary" counts --text -o - 2>log) \
      <(sprof generate -q "$binary" $input --text -o - 2>log)
  else
    expect_as_llvm "$binary" --unsymbolized-profile=counts
  fi
done

# The last steps alone, on a profile.
for binary in lines probes; do
  # shellcheck disable=SC2086
  sprof generate -q --binary=$binary $binary.stacks $all -o whole.afdo 2>log
  expect_as_llvm --binary=$binary --llvm-sample-profile=whole.afdo
done

# The binary formats have LLVM's bytes, and so its flags, summary and symbol list.
for binary in fs gcc; do
  for flag in --format={extbinary,binary} --use-md5 --populate-profile-symbol-list; do
    llvm-profgen-22 --binary=$binary --ps=$binary.flat "$flag" -o theirs 2>log
    expect_status 0 sprof generate --binary=$binary --ps=$binary.flat "$flag" -o ours
    cmp ours theirs || fail "$binary $flag"
  done
done
for input in lines.stacks probes.flat probes.stacks; do
  llvm-profgen-22 --binary=${input%.*} --ps=$input -o theirs 2>log
  expect_status 0 sprof generate --binary=${input%.*} --ps=$input -o ours
  for view in --show-sec-info-only --detailed-summary; do
    expect_same <(llvm-profdata-22 show --sample $view ours | sort) \
      <(llvm-profdata-22 show --sample $view theirs | sort)
  done
done
