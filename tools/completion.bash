# shellcheck shell=bash
# Bash completion for sprof and sprof-dump. The words come from the program's own flag tables.

_sprof() {
  local program=("${COMP_WORDS[0]/#\~/$HOME}") word=${COMP_WORDS[COMP_CWORD]} words
  local before=${COMP_WORDS[COMP_CWORD - 1]}
  # Bash makes the '=' of "--flag=value" a word of its own.
  [[ $word == = ]] && word=''
  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $1 != *-dump ]] && ((COMP_CWORD > 1)) && program+=("${COMP_WORDS[1]}")

  words=$("${program[@]}" --help=words 2>/dev/null)
  if [[ $word == -* ]]; then
    words=$(grep -o '^[^=]*=\?' <<<"$words")
  elif [[ $1 == *-dump ]] || ((COMP_CWORD > 1)); then
    # A flag's choices, or else nothing, which leaves the word to be completed as a file.
    words=$(before=$before awk -F= '$1 == ENVIRON["before"] { print $2 }' <<<"$words" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _sprof sprof sprof-dump
