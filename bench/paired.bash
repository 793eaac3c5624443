# Times on a machine that is not quiet: commands take turns, and each run is compared with its
# neighbour.

# paired_times TURNS COMMAND...: a line for each turn, with the microseconds of each command. The
# one to go first changes with the turn. A command is a line of shell.
paired_times() {
  local commands=("${@:2}") times turn step i start
  for ((turn = 0; turn < $1; turn++)); do
    times=()
    for step in "${!commands[@]}"; do
      i=$(((turn + step) % ${#commands[@]}))
      start=${EPOCHREALTIME//[!0-9]/}
      eval "${commands[i]}" >/dev/null || return
      times[i]=$((${EPOCHREALTIME//[!0-9]/} - start))
    done
    echo "${times[*]}"
  done
}

# quartiles FORMAT: prints the median of the numbers that it reads, then the middle half of them.
quartiles() {
  LC_ALL=C sort -g | LC_ALL=C awk -v format="$1" '{ values[NR] = $1 } END {
    printf format " (" format " to " format ")\n", values[int(NR / 2) + 1], values[int(NR / 4) + 1],
      values[NR - int(NR / 4)] }'
}

# paired_ratio TIMES A B: the time of command A over that of command B, counted from 1.
paired_ratio() {
  LC_ALL=C awk -v a="$2" -v b="$3" '{ print $a / $b }' "$1" | quartiles %.3f
}
