# Two releases of each of the programs of programs.bash, and their profiles. After recording.bash.

old_suite=${OLD_SUITE:-bookworm} new_suite=${NEW_SUITE:-trixie}

# Where an estimated trip count lies near one of the optimizer's thresholds, the noise of one
# recording decides whether a hot loop is peeled or vectorized, and can cost half of the gain.
recordings=${RECORDINGS:-10}

# release_profile PROGRAM SUITE: prints the path of a profile of that many runs of the plain build.
release_profile() {
  local profile=${work:?}/stale/$1/$2-$recordings.afdo plain run
  if [[ ! -e $profile ]]; then
    plain=$(program_plain "$1" "$2")
    mkdir -p "${profile%/*}"
    for run in $(seq "$recordings"); do
      quietly program_run "$1" train "$plain" "${sprof:?}" record -o "run$run.data" --
    done
    quietly "$sprof" generate run*.data --binary="$plain" -o "$profile"
    rm run*.data
  fi
  echo "$profile"
}

# prepare_releases PROGRAM: leaves the files old.afdo, changes and refreshed.afdo.
prepare_releases() {
  local old new
  old=$(program_source "$1" "$old_suite")
  new=$(program_source "$1" "$new_suite")
  cp "$(release_profile "$1" "$old_suite")" old.afdo
  diff -ruN "$old" "$new" >changes || (($? == 1))
  quietly "$sprof" refresh old.afdo --binary="$(program_plain "$1" "$old_suite")" --diff=changes \
    --program="$(program_plain "$1" "$new_suite")" -o refreshed.afdo
}
