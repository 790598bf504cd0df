# shellcheck shell=bash
# Bash completion. Parses commands, jobs and options from --help, so it covers job-specific options.
_faro() {
  local faro=$1 word=$2 command=${COMP_WORDS[1]} job=() candidates=""
  if [[ $command =~ ^(run|submit)$ && ${COMP_WORDS[2]:-} != -* ]] && ((COMP_CWORD > 2)); then
    job=("${COMP_WORDS[2]}")
  fi
  if ((COMP_CWORD == 1)); then
    candidates=$("$faro" --help | awk '/^Subcommands/ { on = 1 } on && /^  [a-z]/ { print $1 }')
  elif [[ $word == -* ]]; then
    candidates=$("$faro" "$command" "${job[@]}" --help 2>/dev/null | grep -oE '^  (-h,)?--?[A-Za-z-]+' | tr , ' ')
  elif [[ $command =~ ^(run|submit)$ ]] && ((COMP_CWORD == 2)); then
    candidates=$("$faro" run --help | sed -n 's/^Bundled jobs: //p' | tr -d ,)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}
complete -o default -F _faro faro
