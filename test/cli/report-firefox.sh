#!/usr/bin/env bash
# The page of sprof report, as a reader uses it in Firefox. The checks are in report/.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require python3 firefox-esr clang++-22 libsampleprof-debuginfo.so

BROWSER=firefox python3 -B -m unittest discover -s "$root/test/cli/report"
