#!/usr/bin/env bash
# add_subdirectory and FetchContent build the library alone, and leave the parent's settings be.
# shellcheck source=test/package/consumer.bash
source "$(dirname "$0")/consumer.bash"
require c++ git

build_consumer subdirectory -DFROM="$root"

# The repository is made afresh, so that it holds the changes not yet committed.
git init --quiet --initial-branch=main repository
cp -r "$root"/{CMakeLists.txt,cmake,include,lib} repository
git -C repository add .
git -C repository -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false \
  commit --quiet --message=test
build_consumer fetch -DFROM="file://$PWD/repository"

expect_equal "$(grep ^CMAKE_BUILD_TYPE: fetch/CMakeCache.txt)" CMAKE_BUILD_TYPE:STRING=
cmake --install fetch --prefix "$PWD/prefix"
[[ ! -e prefix ]] || fail "the parent's install took our files"
