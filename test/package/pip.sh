#!/usr/bin/env bash
# pip installs the Python package from a git URL, and it then needs neither sources nor build tree.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require python3 git
python3 -c 'import ensurepip' || skip "python3 has no venv"

mkdir repository
cp -r "$root"/{CMakeLists.txt,pyproject.toml,cmake,include,lib,python} repository
git -C repository init -q
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm Sources

python3 -m venv environment
CMAKE_BUILD_TYPE=Debug environment/bin/pip install -q --no-index --no-cache-dir \
  "git+file://$PWD/repository"
rm -rf repository
expect_contains <(environment/bin/python -I "$root/examples/hottest.py" "$root/examples/shop.prof") \
  cart_total
expect_equal "$(environment/bin/python -I -c 'import sampleprof; print(sampleprof.__version__)')" \
  "$(environment/bin/pip show sampleprof | sed -n 's/^Version: //p')"
