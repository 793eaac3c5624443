# Prints a text profile of n items in an awkward shape, for bench/growth. Runs 1 and 2 differ in
# their counts and in half of their items. Without a shape, it lists the shapes.

function count(i) { return 1 + (i * 7919 + run * 31) % 1000 }
function site(i) { return i % 60000 "." int(i / 60000) }
function repeat(text, times, all) { while (times-- > 0) all = all text; return all }

function item(i, c) {
  if (shape == "functions") printf "f%d:%d:1\n 1: %d\n", i, c, c
  else if (shape == "prefix") printf "%s%d:%d:1\n 1: %d\n", prefix, i, c, c
  else if (shape == "suffixes") printf "f.llvm.%d:%d:1\n 1: %d\n", i, c, c
  else if (shape == "repeats") printf "f0:%d:1\n %s: %d\n", c, site(i), c
  else if (shape == "lines") printf " %s: %d\n", site(i), c
  else if (shape == "targets") printf " f%d:%d", i, c
  else if (shape == "sites") printf " %s: f%d:%d\n  1: %d\n", site(i), i, c, c
  else if (shape == "one-site") printf " 1: f%d:%d\n  1: %d\n", i, c, c
  else if (shape == "one-inlinee") printf "f%d:%d:1\n 1: g:%d\n  %s: %d\n", i, c, c, site(i), c
  else if (shape == "deep") printf "%s%s: f%d:%d\n%s 1: %d\n", indent, site(i), i, c, indent, c
  else if (shape == "callers") printf "[f%d:1 @ g]:%d:1\n %s: %d\n", i, c, site(i), c
  else if (shape == "callees") printf "[g:%s @ f%d]:%d:1\n 1: %d\n", site(i), i, c, c
  else if (shape == "probes") printf "f%d:%d:1\n 1: %d\n !CFGChecksum: %d\n", i, c, c, i + 1
  else exit 1
}

BEGIN {
  if (!shape) {
    print "functions prefix suffixes repeats lines targets sites one-site one-inlinee deep",
      "callers callees probes"
    exit
  }
  prefix = repeat("_ZN4same", 25)
  total = n * 1000
  if (shape ~ /^(lines|targets|sites|one-site|deep)$/) printf "f0:%d:1\n", total
  if (shape == "targets") printf " 1: %d", total
  for (indent = " "; shape == "deep" && length(indent) < 50; indent = indent " ")
    printf "%s1: %s%d:%d\n", indent, substr(prefix, 1, 80), length(indent), total
  # Out of order, so that nothing is sorted already.
  for (k = 0; k < n; k++) {
    i = k * 104729 % n + (run - 1) * n / 2
    item(i, count(i))
  }
  if (shape == "targets") print ""
}
