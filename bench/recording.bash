# The flags and setting that the benchmarks of real programs share. The caller defines $purpose.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

die() {
  echo "bench/${0##*/}: $*" >&2
  exit 1
}

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck source=bench/programs.bash
source "$root/bench/programs.bash"
# shellcheck source=bench/paired.bash
source "$root/bench/paired.bash"

usage() {
  cat <<END
Usage: bench/${0##*/} [FLAG...] [PROGRAM...]

${purpose:?}

  --build=DIR  a Release build (build)
  --work=DIR   where sources and builds are kept between runs (bench/work in the build)
  --turns=N    timed runs of each command (15)

Programs: ${!program_packages[*]}
END
}

build=$root/build work='' turns=15 programs=()
for argument; do
  case $argument in
  --build=*) build=$(realpath "${argument#*=}") ;;
  --work=*) work=$(realpath -m "${argument#*=}") ;;
  --turns=*) turns=${argument#*=} ;;
  -h | --help) usage && exit ;;
  *)
    [[ -v program_packages[$argument] ]] || die "unknown program or flag '$argument'; see --help"
    programs+=("$argument")
    ;;
  esac
done
((${#programs[@]})) || programs=(lua pugixml opus)
[[ $turns =~ ^[1-9][0-9]*$ ]] || die "--turns takes a number above 0"

sprof=$build/bin/sprof
for tool in "$sprof" clang-22 llvm-profdata-22 perf valgrind dpkg-source python3; do
  command -v "$tool" >/dev/null || die "$tool is missing; run scripts/packages bench, then build"
done
work=${work:-$build/bench/work}
mkdir -p "$work"
scratch=$(mktemp -d "$work/run.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# quietly COMMAND...: shows its messages only if it fails.
quietly() {
  "$@" >/dev/null 2>messages || die "failed: $*"$'\n'"$(cat messages)"
}

echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores; $("$sprof" --version);" \
  "clang $(clang-22 -dumpversion); medians of $turns turns, with the middle half"
