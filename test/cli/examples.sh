#!/usr/bin/env bash
# The core's C examples do what their comments say.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

sprof convert "$root/examples/shop.prof" --extbinary --use-md5 -o shop.afdo
for profile in "$root/examples/shop.prof" shop.afdo; do
  "$build/examples/load_module" "$profile" price_plain cart_clear grow_items.llvm.7 >found
  expect_same found - <<'END'
price_plain: 18400 samples
  line +1 is hot: 9200
  line +2 is hot: 9200
grow_items.llvm.7: 180 samples
END
done
expect_error "missing.afdo" "$build/examples/load_module" missing.afdo main

"$build/examples/write_profile" made.afdo
sprof convert made.afdo --text -o made.prof
expect_same made.prof - <<'END'
draw_all:2900:10
 2: 1000
 3: 1000 draw_circle:800 draw_square:200
 5: is_visible:900
  1: 900
END
