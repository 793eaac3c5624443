#!/usr/bin/env bash
# sprof bisect: the command, its statuses and the state file. bisect_test.c covers the search.
# shellcheck disable=SC2016 # the commands under test expand their own variables
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

for i in {1..32}; do printf 'f%d:%d:0\n 1: %d\n' "$i" "$i" "$i"; done >good
for i in {1..32}; do printf 'f%d:%d:1\n 1: %d\n' "$i" "${i}00" "${i}00"; done >bad

# judge --use=PROFILE NAME...: fails if all the functions have their bad data. It logs each
# summary's total, and in run $STOP_AT does $STOP.
cat >judge <<'END'
#!/usr/bin/env bash
profile=${1#--use=}
echo building
sprof show --detailed-summary "$profile" | grep '^Total count' >>totals
[[ $(wc -l <totals) != "${STOP_AT-}" ]] || eval "$STOP"
cd /
for name in "${@:2}"; do
  sprof convert "$profile" --text -o - | grep -q "^$name:.*:1$" || exit 0
done
exit 127
END
chmod +x judge

expect_status 0 sprof bisect good bad -o smallest -- ./judge '--use={}' f7
expect_same stdout - <<'END'
This function's bad data makes the command fail (8 runs):
  changed   7 -> 700  f7
END
expect_contains stderr "run 3 of about 9: 16 of 32 functions"
expect_equal "$(sed 2d totals | sort -u)" "Total count: 528"
expect_status 1 sprof diff good smallest
expect_contains stdout "1 heated, 31 identical"
expect_equal "$(echo sprof-bisect*)" 'sprof-bisect*'

expect_status 0 sprof bisect good bad --text -- ./judge {} f3 f30
expect_contains stdout "fail together"
expect_equal "$(grep -o 'f[0-9]*$' stdout | sort | xargs)" "f3 f30"

sprof convert bad --extbinary --use-md5 -o bad.md5
expect_status 0 sprof bisect --strict good bad.md5 -- sh -c 'sprof diff --function=f9 good "$0"' {}
expect_contains stdout "900  f9"
expect_status 1 sprof bisect good bad --gcc --gcov-version=2 -- sh -c 'head -c 8 "$0" >start' {}
expect_same start <(printf 'adcg\2\0\0\0')

summary_is_good=(sh -c 'sprof show --detailed-summary "$0" | grep -q "^Total count: 528$"' {})
expect_status 0 sprof bisect good bad -- "${summary_is_good[@]}"
expect_contains stdout "The summary alone"

# However it is stopped, only the run that was cut short is repeated.
for stop in '1 exit 128' '1 kill -TERM $$' '137 kill -KILL $PPID; exit'; do
  rm totals
  STOP_AT=5 STOP=${stop#* } expect_status "${stop%% *}" sprof bisect good bad -- ./judge {} f7
  expect_status 0 sprof bisect good bad -- ./judge {} f7
  expect_contains stderr "resuming from"
  expect_contains stdout "700  f7"
  expect_equal "$(wc -l <totals)" 9
done

rm totals
STOP_AT=3 STOP='exit 125' expect_status 0 sprof bisect good bad --state=kept -- ./judge {} f7
expect_contains kept skip
expect_contains stdout "700  f7"
expect_status 0 sprof bisect good bad --state=kept -- ./judge {} f7
expect_lacks stderr building
expect_error "another command" sprof bisect good bad --state=kept -- ./judge {} f8
expect_error "or format" sprof bisect good bad --text --state=kept -- ./judge {} f7
expect_error "not a state file" sprof bisect good bad --state=bad -- ./judge {} f7
echo 'oops' >>kept
expect_error "expected a mix" sprof bisect good bad --state=kept -- ./judge {} f7

rm totals
expect_status 2 sprof bisect good bad -- sh -c 'echo >>totals; n=$(wc -l <totals); exit $((n < 3 ? n - 1 : 125))' {}
expect_contains stdout "Skipped runs"

# No shell and no response file comes between the arguments and the command.
echo expanded >words
expect_status 1 sprof bisect good bad -- echo '$HOME; *' @words {}
expect_contains stderr '$HOME; * @words /'
expect_contains stderr "passes with the bad profile"
expect_status 1 sprof bisect good bad -- false {}
expect_contains stderr "fails with the good profile"
expect_status 1 sprof bisect good bad -- ./absent {}
# Under qemu, posix_spawn() tells of a failed exec only by the status 127.
if [[ -s $build/test/emulator ]]; then
  expect_contains stderr "fails with the good profile"
else
  expect_contains stderr "cannot run './absent'"
fi
expect_error "has no {}" sprof bisect good bad -- true
expect_error "the same data" sprof bisect good good -- true {}
echo '[a:1 @ b]:1:0' >contexts
expect_error "cannot mix" sprof bisect good contexts -- true {}
expect_equal "$(echo sprof-bisect*)" 'sprof-bisect*'
