#!/usr/bin/env bash
# The assertions of lib.bash can fail, and no failed command goes unnoticed.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

# Each line is the status of a script, and the script.
while read -r status script; do
  printf 'source %q\n%s\n' "$root/test/cli/lib.bash" "$script" >script
  expect_status "$status" bash script </dev/null
done <<'END'
0 expect_same <(echo a) <(echo a)
1 expect_same <(echo a) <(echo b)
1 expect_same <(sprof show absent) <(sprof show absent)
1 expect_same <(sprof show absent | sort) /dev/null; true
1 expect_same <(false; echo a) <(echo a)
1 sprof show absent | expect_same - /dev/null
1 true | cmp - <(sprof show absent)
1 while read -r line; do :; done < <(sprof show absent)
0 expect_contains <(seq 100000) 1
1 expect_contains <(echo a) b
1 expect_contains <(seq 100000 && false) 1
0 expect_lacks <(echo a) b
1 expect_lacks <(echo a) a
1 expect_lacks <(sprof show absent) a
1 expect_lacks absent a
1 expect_equal a b
1 expect_equal "$(sprof show absent)" ''
1 expect_equal "$(sprof show absent | wc -l)" 0
0 expect_equal "$(grep -c a /dev/null || true)" 0
0 expect_equal "$(seq 1000000 | head -n 1)" 1
1 check() { local text=$(sprof show absent); }; check
1 for word in $(sprof show absent); do :; done
1 [[ $(sprof show absent) == '' ]]
0 text=$(sprof show absent) || true
0 if text=$(sprof show absent); then false; fi
1 expect_status 0 cat <(sprof show absent)
1 expect_status 1 true
0 expect_error absent sprof show absent
1 expect_error present sprof show absent
1 echo "$(fail why)"
77 skip why; false
77 require sprof no-such-program; false
0 if have no-such-program; then false; fi
END
expect_contains stderr 'skipped: there is no no-such-program'
