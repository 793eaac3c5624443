#!/usr/bin/env bash
# Timer samples become counts of how often code ran, with heads and call targets.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"

# In each of work's calls, the long arm runs 10 times and the short one 90.
cat >app.c <<'END'
volatile int sink;
__attribute__((noinline)) void rare(void) { sink++; sink++; sink++; }
__attribute__((noinline)) void work(void) {
  for (int i = 0; i < 100; i++)
    if (sink % 10 == 0) {
      sink *= 3; sink *= 5; sink *= 7; sink *= 9; sink /= i; sink *= 11; sink *= 13; sink *= 17;
      rare();
      sink = 0;
    } else {
      sink ^= 1;
    }
}
int main(void) { work(); return sink; }
END
clang-22 --target=x86_64-linux-gnu -O1 -g -fdebug-info-for-profiling -nostdlib -static \
  -fuse-ld=lld -Wl,--entry=main app.c -o app

# One sample for each time that an instruction runs in 10 calls, but the division draws 40.
python3 - <<'END'
import re
from pathlib import Path
from perf_data import Recording, Sample
from simulate import Binary, output

binary, made, samples = Binary("app"), Recording(branches=False), []
runs = {2: 100, 3: 10, 4: 1000, 5: 1000, 6: 100, 7: 100, 8: 100, 10: 900}
listing = output("llvm-objdump-22", "-dl", "--no-show-raw-insn", "app")
for number, address, name in re.findall(r"(?m)app\.c:(\d+)$|^ +(\w+):\s+(\w+)", listing):
    if number:
        line = int(number)
    elif not name.startswith(("nop", "int3")):
        samples += [Sample(int(address, 16))] * runs.get(line, 0) * (40 if "div" in name else 1)
binary.map_into(made, 1)
for sample in samples:
    made.sample(1, sample)
Path("timer.data").write_bytes(made.as_file())
Path("timer.script").write_text(binary.script(samples))
END

expect_status 0 sprof generate timer.data --binary=app --text -o profile
expect_contains stderr 'ranch records'
# The greatest count of a line of work, and the head of a function.
count() { sed -n '/^work:/,/^[a-v]/p' profile | awk -v line="$1" \
  '$1 ~ "^" line - 3 "[.:]" && $2 > most { most = $2 } END { print most + 0 }'; }
head_of() { sed -n "s/^$1:.*://p" profile; }
near() { ((3 * $1 >= 2 * $2 && 2 * $1 <= 3 * $2)) || fail "$1 is not near $2: $(cat profile)"; }

near "$(count 10)" $((9 * $(count 6)))
near "$(count 5)" $(($(count 6) + $(count 10)))
near "$(head_of rare)" "$(count 6)"
expect_contains profile " rare:$(count 7)"
(($(head_of work) > 0 && 5 * $(head_of work) < $(count 5))) || fail "work's head: $(cat profile)"

# Text gives the same, and so do the counts when they are read back.
sprof generate timer.script --binary=app --text -o - 2>log | expect_same - profile
sprof generate timer.data --binary=app --skip-symbolization -o counts 2>log
sprof generate counts --binary=app --text -o - 2>log | expect_same - profile
