# Makes the benchmark's inputs on demand, in the current folder, and keeps them for the next time.
#
# A name is [STEM-]RUN.FORM. STEM is the kind, "probe" or "context", or a size, "large" (ten times
# the standard) or "small" (a fiftieth). LLVM writes every FORM that it can, but "own".

# need FILE...
need() {
  local file maker
  for file; do
    # What sprof wrote is made again after each build.
    maker=$sprof
    [[ $file == *.index-baseline.* ]] && maker=$baseline/bin/sprof
    [[ -s $file && ! ($file == *.index* && $maker -nt $file) ]] && continue
    echo "making $PWD/$file" >&2
    make_workload "$file" "partial.$$.$file"
    mv "partial.$$.$file" "$file"
  done
}

# make_workload NAME OUTPUT
make_workload() {
  local base=${1%%.*} form=${1#*.} output=$2 kind=plain size=$functions
  case $base in
  probe-* | context-*) kind=${base%-*} ;;
  large-*) size=$((functions * 10)) ;;
  small-*) size=$((functions / 50 > 400 ? functions / 50 : 400)) ;;
  esac
  local run=${base##*-}
  case $form in
  prof) "$generate" "$kind" "$size" "$run" >"$output" ;;
  module | symbols) "$generate" "$form" "$size" "$run" >"$output" ;;
  afdo) from "$base.prof" "$llvm" ;;
  own.afdo) "$generate" "$kind" "$size" "$run" | "$sprof" merge --extbinary - -o "$output" ;;
  md5.afdo) from "$base.afdo" "$llvm" --use-md5 ;;
  zlib.afdo) from "$base.afdo" "$llvm" --compress-all-sections ;;
  listed.afdo) need "$base.symbols" && from "$base.afdo" "$llvm" --prof-sym-list="$base.symbols" ;;
  index.afdo | index.afdo.zst) from "$base.afdo" "$sprof" --index ;;
  index-baseline.afdo*) from "$base.afdo" "$baseline/bin/sprof" --index ;;
  *) die "no such workload: $1" ;;
  esac
}

# from INPUT TOOL FLAG...: converts INPUT to make_workload's output.
from() {
  need "$1"
  "$2" merge --sample --extbinary "${@:3}" "$1" -o "$output"
}
