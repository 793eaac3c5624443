# Timing, comparing and printing for bench/run. A measurement is "SECONDS KILOBYTES".

median() {
  sort -g | awk '{ values[NR] = $1 } END { print values[int(NR / 2) + 1] }'
}

# time_programs PROGRAM... -- ARGUMENT...: a measurement of each, on one line. They take turns, so
# that a busy spell slows them alike. What program I writes to $scratch/out is kept in out.I.
time_programs() {
  local programs=() memory=() commands=() i start micros
  while [[ $1 != -- ]]; do programs+=("$1") && shift; done
  shift
  for i in "${!programs[@]}"; do
    rm -f "$scratch/out"
    start=${EPOCHREALTIME/./}
    /usr/bin/time -f %M -o "$scratch/memory" "${programs[i]}" "$@" >/dev/null ||
      die "failed: ${programs[i]} ${*:1:5}"
    micros=$((${EPOCHREALTIME/./} - start))
    memory+=("$(<"$scratch/memory")")
    mv "$scratch/out" "$scratch/out.$i"
  done
  # A run that takes long enough is its own measure.
  if ((micros > 3000000 && runs == 1 && ${#programs[@]} == 1)); then
    echo "${micros}e-6 ${memory[0]}"
    return
  fi
  local turns=$(((micros > 20000 ? 1000000 / micros : 50) + runs + 3))
  for (( ; turns; turns--)); do
    for i in "${!programs[@]}"; do commands+=(--command-name="$i" "${programs[i]@Q} ${*@Q}"); done
  done
  # Removing the last output is no part of the job, unless the job is to replace it.
  local reset='rm -f'
  [[ ${replaces-} ]] && reset='touch'
  hyperfine -N --style=none --runs=1 --export-csv="$scratch/times" \
    --prepare="$reset ${scratch@Q}/out" "${commands[@]}" >/dev/null 2>&1 ||
    die "hyperfine failed on ${programs[*]} ${*:1:5}"
  for i in "${!programs[@]}"; do
    echo "$(grep "^$i," "$scratch/times" | cut -d, -f2 | median) ${memory[i]}"
  done | xargs
}

# time_process PROGRAM ARGUMENT...
time_process() {
  time_programs "$1" -- "${@:2}"
}

time_copy() {
  time_process sh -c "cat \"\$@\" >\"\$0\"" "$scratch/out" "$@"
}

# time_harness PROGRAM PROFILE SYMBOLS: leaves what it found in $scratch/out.
time_harness() {
  local i count=$((runs > 21 ? runs : 21))
  /usr/bin/time -f %M -o "$scratch/memory" "$@" | cut -d' ' -f2- >"$scratch/out"
  echo "$(for ((i = 0; i < count; i++)); do "$@"; done | median) $(<"$scratch/memory")"
}

print_header() {
  echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores;" \
    "$("$sprof" --version); $("$llvm" --version | grep -o 'LLVM version.*');" \
    "$functions functions"
  echo
  printf '| %-50s | %10s | %10s | %7s | %8s | %10s | %10s | %8s | %-10s |' \
    Job LLVM sampleprof Faster 'LLVM RSS' 'Our RSS' Floor 'Of floor' Output
  [[ ! $baseline ]] || printf ' %10s | %7s | %8s |' Baseline Gain 'Its RSS'
  printf '\n|%52s|%11s:|%11s:|%8s:|%9s:|%11s:|%11s:|%9s:|%12s|' '' '' '' '' '' '' '' '' '' | tr ' ' -
  [[ ! $baseline ]] || printf '%11s:|%8s:|%9s:|' '' '' '' | tr ' ' -
  echo
}

# LLVM writes function metadata in the order of a hash table, which is not imitated. Such outputs
# must have one size, and LLVM must print the same text for both.
same_text() {
  [[ $(stat -c %s "$scratch/ours") == $(stat -c %s "$scratch/theirs") ]] &&
    "$llvm" merge --sample --text "$scratch/ours" -o "$scratch/out" &&
    "$llvm" merge --sample --text "$scratch/theirs" | cmp -s - "$scratch/out"
}

# print_row LABEL THEIRS FLOOR OURS [BASELINE'S]: also compares $scratch/ours with the files
# "theirs" and "before" beside it.
print_row() {
  local verdict
  if [[ $baseline ]] && ! cmp -s "$scratch/ours" "$scratch/before"; then
    verdict=CHANGED
    touch "$scratch/differed"
  elif [[ $ours_only ]]; then
    verdict=${baseline:+unchanged}
  elif cmp -s "$scratch/ours" "$scratch/theirs"; then
    verdict="same ${compared-bytes}"
  elif [[ ${has_metadata-} ]] && same_text; then
    verdict='same text'
  else
    verdict=DIFFERS
    touch "$scratch/differed"
  fi
  label=$1 awk -v verdict="${verdict:--}" '
    function span(s) { return !s ? "-" : sprintf(s < 1 ? "%.1f ms" : "%.2f s", s < 1 ? s * 1000 : s) }
    function size(kb) { return kb ? sprintf("%.0f MB", kb * 1024 / 1e6) : "-" }
    function ratio(a, b) { return a && b ? sprintf("%.1fx", a / b) : "-" }
    { printf "| %-50s | %10s | %10s | %7s | %8s | %10s | %10s | %8s | %-10s |", ENVIRON["label"],
        span($1), span($5), ratio($1, $5), size($2), size($6), span($3), ratio($5, $3), verdict
      if ($7) printf " %10s | %6.2fx | %8s |", span($7), $7 / $5, size($8)
      print "" }
  ' <<<"${*:2}"
}

# compare LABEL FLOOR ARGUMENT...: runs every tool with arguments that write $scratch/out.
compare() {
  local ours theirs='0 0'
  ours=$(time_programs "$sprof" ${baseline:+"$baseline/bin/sprof"} -- "${@:3}")
  mv "$scratch/out.0" "$scratch/ours"
  [[ ! $baseline ]] || mv "$scratch/out.1" "$scratch/before"
  if [[ ! $ours_only ]]; then
    theirs=$(time_process "$llvm" "${@:3}")
    mv "$scratch/out.0" "$scratch/theirs"
  fi
  print_row "$1" "$theirs" "$2" "$ours"
}

need_llvm_harness() {
  local source=$root/bench/load_llvm.cc flags
  [[ $ours_only || load_llvm -nt $source ]] && return
  read -ra flags < <(llvm-config-22 --cxxflags --ldflags --libs | xargs)
  c++ -O2 -w "$source" "${flags[@]}" -o load_llvm
}

# time_module ROW BUILD PROFILE SYMBOLS: leaves what the module holds in $scratch/out.
time_module() {
  if [[ $1 == *slice* ]]; then
    time_process "$2/bin/sprof" slice "$3" --symbols="$4" -o "$scratch/out"
    "$2/bench/load" "$scratch/out.0" "$4" | cut -d' ' -f2- >"$scratch/out"
  else
    time_harness "$2/bench/load" "$3" "$4"
  fi
}

# module ROW LABEL RUN OUR_FORM THEIR_FORM: all sides must find the same functions and samples.
# The baseline reads an index of its own making.
module() {
  local symbols=$3.module profile=$3.$4 earlier=$3.${4/index/index-baseline}
  local label="load a module: $2" ours='' before='' theirs='0 0' floor
  [[ $1 == *slice* ]] && label="sprof slice: $2"
  need "$symbols" "$profile" "$3.$5" ${baseline:+"$earlier"}
  need_llvm_harness
  [[ $prepare ]] && return
  "$sprof" slice "$profile" --symbols="$symbols" -o "$scratch/slice"
  floor=$(time_process cp "$scratch/slice" "$scratch/out")
  # The builds take five turns, so that a busy spell slows them alike.
  for _ in {1..5}; do
    ours+=$(time_module "$1" "$build" "$profile" "$symbols")$'\n'
    mv "$scratch/out" "$scratch/ours"
    [[ $baseline ]] || continue
    before+=$(time_module "$1" "$baseline" "$earlier" "$symbols")$'\n'
    mv "$scratch/out" "$scratch/before"
  done
  ours=$(printf %s "$ours" | sort -g | sed -n 3p)
  before=$(printf %s "$before" | sort -g | sed -n 3p)
  if [[ ! $ours_only ]]; then
    theirs=$(time_harness ./load_llvm "$3.$5" "$symbols")
    mv "$scratch/out" "$scratch/theirs"
  fi
  compared=sums print_row "$label" "$theirs" "$floor" "$ours" "$before"
}
