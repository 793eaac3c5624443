#!/usr/bin/env bash
# --output-dir gives each sampled binary the profile that it gets alone, and names the rest.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"

mkdir second
build_subject app -g
build_subject second/app -g -O1 -no-pie
build_subject libwork.so -g -shared -fPIC -fpseudo-probe-for-profiling
build_subject bare.so -shared -fPIC
build_subject rebuilt -g -Os
build_subject idle.so -g -shared -fPIC -O1

python3 - <<'END'
from pathlib import Path
from perf_data import Recording, Sample
from simulate import Binary

places = {"app": (1, 1 << 40), "libwork.so": (1, 2 << 40), "bare.so": (1, 3 << 40),
          "second/app": (2, 0), "rebuilt": (3, 1 << 40), "idle.so": (1, 4 << 40)}
binaries = {name: Binary(name) for name in places}
for stacks in False, True:
    made = Recording(stacks=stacks)
    made.map(1, 5 << 40, 4096, 0, "/nowhere/gone\x1b[2J.so")
    made.map(1, 6 << 40, 4096, 0, "//anon")
    for start in 5 << 40, 6 << 40:
        made.sample(1, Sample(start, [(start + 9, start)]))
    for name, (pid, distance) in places.items():
        binary = binaries[name]
        binary.map_into(made, pid, distance)
        made.list_build_id(binary.path, b"earlier!" if name == "rebuilt" else binary.build_id)
        for sample in binary.samples(300) if name != "idle.so" else []:
            made.sample(pid, sample.moved(distance))
    # One sample with branches in both the program and its library.
    inner, outer = (binaries[name].samples(1)[0].moved(places[name][1])
                    for name in ("libwork.so", "app"))
    made.sample(1, Sample(inner.ip, inner.branches + outer.branches, inner.callers))
    Path("stacks.data" if stacks else "flat.data").write_bytes(made.as_file())
END

for kind in flat stacks; do
  expect_status 0 sprof generate $kind.data --output-dir=$kind/new
  expect_equal "$(cd $kind/new && echo *)" 'app-2.afdo app.afdo libwork.so.afdo'
  expect_contains stderr 'bare.so: has no debug information'
  expect_contains stderr 'rebuilt: is not the build that was recorded'
  expect_contains stderr '.so: cannot open'
  expect_contains stderr '//anon: is code that comes from no file'
  expect_lacks stderr $'\e'
  expect_lacks stderr idle.so
  for pair in app:app second/app:app-2 libwork.so:libwork.so; do
    expect_status 0 sprof generate $kind.data --binary="${pair%:*}" -o alone.afdo
    cmp alone.afdo "$kind/new/${pair#*:}.afdo"
  done
done

expect_status 1 sprof generate flat.data --pid=3 --output-dir=none
expect_contains stderr 'no binary that was sampled can have a profile'
[[ ! -e none ]] || fail "a folder was made for nothing"
simulate app 10 >script
expect_error 'name one with --binary' sprof generate script --output-dir=none
