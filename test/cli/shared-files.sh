#!/usr/bin/env bash
# Replacing a file that several people use changes nobody's rights.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require setpriv setfacl getfacl
((EUID == 0)) || skip "only root can act as several users"

owner=61001 member=61002 team=61000
chmod 755 .
cp "$(command -v sprof)" .
sprof convert --text "$root/examples/shop.prof" -o new
chmod 644 new

# prepare FOLDER_MODE FILE_MODE [OLD CONTENT]: folder/file, which are the owner's and the team's.
prepare() {
  rm -rf folder
  install -d -m "$1" -o $owner -g $team folder
  install -m "$2" -o $owner -g $team <(cat "${3:-/dev/null}" && echo old) folder/file
}

as() { setpriv --reuid="$1" --regid="$1" --groups=$team "${@:2}"; }

# replace_as USER NEW_OWNER renamed|overwritten
replace_as() {
  local rights inode how=renamed
  rights=$(getfacl -cn folder/file && stat -c '%g %a' folder/file) inode=$(stat -c %i folder/file)
  as "$1" ./sprof convert --text new -o folder/file
  expect_same folder/file new
  expect_equal "$(getfacl -cn folder/file && stat -c '%g %a' folder/file)" "$rights"
  [[ $(stat -c %i folder/file) != "$inode" ]] || how=overwritten
  expect_equal "$(stat -c %u folder/file) $how $(ls -A folder)" "$2 $3 file"
  as $owner test -r folder/file -a -w folder/file
}

prepare 770 660
replace_as 0 $owner renamed
replace_as $owner $owner renamed
replace_as $member $member renamed

prepare 770 760
replace_as $member $owner overwritten

prepare 770 600
setfacl -m u:$member:rw folder/file
replace_as $owner $owner renamed
replace_as $member $owner overwritten

prepare 770 640
setfacl -m d:u:$member:rw folder
replace_as $owner $owner renamed
expect_error 'cannot replace: Permission denied' as $member ./sprof convert new -o folder/file

for mode in 550 1770; do
  for old in /dev/null new; do
    prepare $mode 660 $old
    replace_as $member $owner overwritten
  done
done

# Even an overwritten file stays whole if the new content does not fit.
prepare 550 660
expect_error 'File too large' as $member prlimit --fsize=200 ./sprof convert --text new -o folder/file
expect_same folder/file <(echo old)
expect_error 'cannot create: Permission denied' as $member ./sprof convert new -o folder/other
