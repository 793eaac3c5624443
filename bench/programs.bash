# Real programs from Debian's source packages, with an input to train on and another to measure on.
# The caller sets $work, under which everything is kept between runs, and defines die.
#
#   source=$(program_source lua trixie)             # or bookworm, for an older release
#   program_build lua "$source" out/lua -O2         # with $CC and $CXX, or else clang 22
#   program_run lua train out/lua sprof record --   # or measure; the rest is a wrapper
#   program_instructions lua out/lua                # on the input to measure on

program_inputs=$(realpath "$(dirname "${BASH_SOURCE[0]}")/programs")
declare -A program_packages=([lua]=lua5.4 [pugixml]=pugixml [opus]=opus)
declare -A program_rounds=([lua]=12 [pugixml]=12 [opus]=36) # of training

# debian_apt SUITE ARGUMENT...: apt-get on that suite's sources, from the mirror that the machine
# uses, with lists of its own.
debian_apt() {
  local state=${work:?}/programs/apt/$1 mirror
  local options=(-qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
  if [[ ! -e $state/ready ]]; then
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || die "apt knows no Debian mirror; run apt-get update"
    mkdir -p "$state/lists/partial"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
      >"$state/sources.list"
    apt-get "${options[@]}" update --error-on=any && touch "$state/ready"
  fi
  apt-get "${options[@]}" "${@:2}"
}

# program_source NAME SUITE: prints the folder of the unpacked source.
program_source() {
  local folder=${work:?}/programs/source/$1-$2 download
  if [[ ! -d $folder ]]; then
    mkdir -p "${folder%/*}"
    download=$(mktemp -d "$folder.XXXXXX")
    (cd "$download" && debian_apt "$2" source --only-source --download-only "${program_packages[$1]}" &&
      dpkg-source --no-check --skip-patches -x ./*.dsc tree) >"$download/log" 2>&1 ||
      die "cannot fetch $1 of $2: $(cat "$download/log")"
    mv -T "$download/tree" "$folder"
    rm -rf "$download"
  fi
  echo "$folder"
}

# program_files NAME SOURCE: prints the files to compile. program_flags prints what they need.
program_files() {
  case $1 in
  lua) printf '%s\n' "$2"/src/*.c | grep -v '/luac\.c$' ;;
  pugixml) printf '%s\n' "$2/src/pugixml.cpp" "$program_inputs/queries.cpp" ;;
  opus)
    printf '%s\n' "$2"/{celt,silk,silk/float,src}/*.c "$program_inputs/codec.c" |
      grep -vE '(_demo|_compare|/opus_multistream.*|/opus_projection.*)\.c$'
    ;;
  esac
}

program_flags() {
  case $1 in
  lua) printf '%s\n' -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' ;;
  pugixml) printf '%s\n' "-I$2/src" -DNDEBUG ;;
  opus) printf '%s\n' "-I$2"/{include,celt,silk,silk/float} -D{OPUS_BUILD,VAR_ARRAYS,HAVE_LRINTF} ;;
  esac
}

# program_build NAME SOURCE OUTPUT FLAG...: the flags are for compiling and for linking.
program_build() {
  local files flags compiler=${CC:-clang-22}
  [[ $1 == pugixml ]] && compiler=${CXX:-clang++-22}
  mapfile -t files < <(program_files "$1" "$2")
  mapfile -t flags < <(program_flags "$1" "$2")
  mkdir -p "$(dirname "$3")"
  "$compiler" -w "${flags[@]}" "${@:4}" "${files[@]}" -lm -o "$3"
}

# program_run NAME train|measure BINARY [WRAPPER...]: prints a checksum of the work. The two inputs
# differ in seed, size and mix. Training takes a few seconds, and the other a fraction of one.
program_run() {
  local arguments=(2 1)
  [[ $2 == train ]] && arguments=(1 "${program_rounds[$1]}")
  [[ $1 == lua ]] && arguments=("$program_inputs/tasks.lua" "${arguments[@]}")
  "${@:4}" "$3" "${arguments[@]}"
}

# program_instructions NAME BINARY: prints how many it executes, and keeps that beside the binary.
program_instructions() {
  if [[ ! $2.instructions -nt $2 ]]; then
    program_run "$1" measure "$2" valgrind --tool=cachegrind --cache-sim=no \
      --cachegrind-out-file="$2.counts" --log-file="$2.log" >"$2.checksum" ||
      die "$2 failed under valgrind; see $2.log"
    sed -n 's/^summary: //p' "$2.counts" >"$2.instructions"
  fi
  cat "$2.instructions"
}

# Valgrind 3.19 cannot read clang's DWARF 5.
program_plain_flags=(-O2 -gdwarf-4 -gline-tables-only -fdebug-info-for-profiling)

# program_plain NAME SUITE: prints the path of the ordinary optimized build.
program_plain() {
  local binary=${work:?}/programs/$1-$2/plain/$1 source
  if [[ ! -e $binary ]]; then
    source=$(program_source "$1" "$2") || return
    program_build "$1" "$source" "$binary" "${program_plain_flags[@]}" || return
  fi
  echo "$binary"
}

# program_instrumented NAME SUITE: prints the path of a build optimized with exact counts.
program_instrumented() {
  local folder=${work:?}/programs/$1-$2/instrumented source
  if [[ ! -e $folder/$1 ]]; then
    source=$(program_source "$1" "$2") &&
      program_build "$1" "$source" "$folder/counting" -O2 -fprofile-generate &&
      program_run "$1" train "$folder/counting" env LLVM_PROFILE_FILE="$folder/raw" >/dev/null &&
      llvm-profdata-22 merge "$folder/raw" -o "$folder/profdata" &&
      program_build "$1" "$source" "$folder/$1" -O2 -fprofile-use="$folder/profdata" || return
  fi
  echo "$folder/$1"
}
