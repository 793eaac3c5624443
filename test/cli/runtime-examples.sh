#!/usr/bin/env bash
# The examples of sets, synthesis and the collector do what their comments say.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

sprof convert "$root/examples/shop.prof" --extbinary -o shop.afdo
"$build/examples/profile_set" 3,shop.afdo "0.5,$root/examples/shop.prof" >homes
expect_same homes - <<'END'
checkout:
  cart_total, 215775 samples, at home in cart
  main, 337400 samples, at home in checkout
cart:
  cart_add, 33810 samples, at home in cart
  cart_total, 215775 samples, at home in cart
in no module:
  grow_items
  price_plain
  price_with_discount
  serve_request
END

"$build/examples/synthesize" 1 >targets
! grep -vE '^synthetic target [A-Za-z]+_area: [0-9]+ of [0-9]+ calls$' targets ||
  fail "a line is not a synthetic target"
expect_contains targets "_area"

"$build/examples/interpreter" interpreter.afdo >first
expect_contains first "hottest: op_multiply, 400000 calls"
require clang-22
clang-22 -O2 -gline-tables-only -fprofile-sample-use=interpreter.afdo -Rpass=pgo-icall-prom \
  -I"$root/include" -c "$root/examples/interpreter.c" 2>remarks
expect_contains remarks "Promote indirect call to op_multiply with count 400000 out of 700001"
