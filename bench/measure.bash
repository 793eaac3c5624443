# Timing, comparing and printing for bench/run. A measurement is "SECONDS KILOBYTES".

# time_process COMMAND...: a run that takes long enough is its own measure.
time_process() {
  rm -f "$scratch/out"
  local start=${EPOCHREALTIME/./}
  /usr/bin/time -f %M -o "$scratch/memory" "$@" >/dev/null || die "failed: ${*:1:6}"
  local micros=$((${EPOCHREALTIME/./} - start)) seconds
  local count=$((micros > 20000 ? 1000000 / micros : 50))
  if ((micros > 3000000 && runs == 1)); then
    seconds=${micros}e-6
  else
    # Removing the last output is no part of the job.
    hyperfine -N --style=none --runs=$((count + runs + 3)) --export-csv="$scratch/times" \
      --prepare="rm -f ${scratch@Q}/out" --command-name=job "${*@Q}" >/dev/null 2>&1
    seconds=$(tail -n 1 "$scratch/times" | cut -d, -f4)
  fi
  echo "$seconds $(<"$scratch/memory")"
}

time_copy() {
  time_process sh -c "cat \"\$@\" >\"\$0\"" "$scratch/out" "$@"
}

# time_harness PROGRAM PROFILE SYMBOLS: leaves what it found in $scratch/out.
time_harness() {
  local i count=$((runs > 21 ? runs : 21))
  /usr/bin/time -f %M -o "$scratch/memory" "$@" | cut -d' ' -f2- >"$scratch/out"
  for ((i = 0; i < count; i++)); do "$@"; done | sort -n >"$scratch/times"
  echo "$(sed -n "$((count / 2 + 1))s/ .*//p" "$scratch/times") $(<"$scratch/memory")"
}

print_header() {
  echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores;" \
    "$("$sprof" --version); $("$llvm" --version | grep -o 'LLVM version.*');" \
    "$functions functions"
  echo
  printf '| %-50s | %10s | %10s | %7s | %8s | %10s | %10s | %8s | %-10s |\n' \
    Job LLVM sampleprof Faster 'LLVM RSS' 'Our RSS' Floor 'Of floor' Output
  printf '|%52s|%11s:|%11s:|%8s:|%9s:|%11s:|%11s:|%9s:|%12s|\n' '' '' '' '' '' '' '' '' '' | tr ' ' -
}

# LLVM writes function metadata in the order of a hash table, which is not imitated. Such outputs
# must have one size, and LLVM must print the same text for both.
same_text() {
  [[ $(stat -c %s "$scratch/ours") == $(stat -c %s "$scratch/theirs") ]] &&
    "$llvm" merge --sample --text "$scratch/ours" -o "$scratch/out" &&
    "$llvm" merge --sample --text "$scratch/theirs" | cmp -s - "$scratch/out"
}

# print_row LABEL THEIRS OURS FLOOR: also compares $scratch/ours with $scratch/theirs.
print_row() {
  local verdict
  if [[ $ours_only ]]; then
    verdict=-
  elif cmp -s "$scratch/ours" "$scratch/theirs"; then
    verdict="same ${compared-bytes}"
  elif [[ ${has_metadata-} ]] && same_text; then
    verdict='same text'
  else
    verdict=DIFFERS
    touch "$scratch/differed"
  fi
  label=$1 awk -v verdict="$verdict" '
    function span(s) { return !s ? "-" : sprintf(s < 1 ? "%.1f ms" : "%.2f s", s < 1 ? s * 1000 : s) }
    function size(kb) { return kb ? sprintf("%.0f MB", kb * 1024 / 1e6) : "-" }
    function ratio(a, b) { return a && b ? sprintf("%.1fx", a / b) : "-" }
    { printf "| %-50s | %10s | %10s | %7s | %8s | %10s | %10s | %8s | %-10s |\n", ENVIRON["label"],
        span($1), span($3), ratio($1, $3), size($2), size($4), span($5), ratio($3, $5), verdict }
  ' <<<"$2 $3 $4"
}

# compare LABEL FLOOR ARGUMENT...: runs both tools with arguments that write $scratch/out.
compare() {
  local ours theirs='0 0'
  ours=$(time_process "$sprof" "${@:3}")
  mv "$scratch/out" "$scratch/ours"
  if [[ ! $ours_only ]]; then
    theirs=$(time_process "$llvm" "${@:3}")
    mv "$scratch/out" "$scratch/theirs"
  fi
  print_row "$1" "$theirs" "$ours" "$2"
}

need_llvm_harness() {
  local source=$root/bench/load_llvm.cc flags
  [[ $ours_only || load_llvm -nt $source ]] && return
  read -ra flags < <(llvm-config-22 --cxxflags --ldflags --libs | xargs)
  c++ -O2 -w "$source" "${flags[@]}" -o load_llvm
}

# module ROW LABEL RUN OUR_FORM THEIR_FORM: both sides must find the same functions and samples.
module() {
  local symbols=$3.module profile=$3.$4 label="load a module: $2" ours theirs='0 0' floor
  need "$symbols" "$profile" "$3.$5"
  need_llvm_harness
  [[ $prepare ]] && return
  local slice=("$sprof" slice "$profile" --symbols="$symbols" -o "$scratch/out")
  "${slice[@]}"
  mv "$scratch/out" "$scratch/slice"
  floor=$(time_process cp "$scratch/slice" "$scratch/out")
  if [[ $1 == slice* ]]; then
    label="sprof slice: $2"
    ours=$(time_process "${slice[@]}")
    "$build/bench/load" "$scratch/out" "$symbols" | cut -d' ' -f2- >"$scratch/ours"
  else
    ours=$(time_harness "$build/bench/load" "$profile" "$symbols")
    mv "$scratch/out" "$scratch/ours"
  fi
  if [[ ! $ours_only ]]; then
    theirs=$(time_harness ./load_llvm "$3.$5" "$symbols")
    mv "$scratch/out" "$scratch/theirs"
  fi
  compared=sums print_row "$label" "$theirs" "$ours" "$floor"
}
