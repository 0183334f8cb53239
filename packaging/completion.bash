# shellcheck shell=bash
# Bash completion for tallyho. Commands, flags and requests come from the program's own --help.

_tallyho_words() {
    local program=$1 command=$2 current=$3 previous=$4 help value
    help=$("$program" ${command:+"$command"} --help 2>/dev/null) || return
    value=$(awk -v flag="$previous" '$1 == flag && /^  --[a-z-]+ [^ ]/ { print $2 }' <<<"$help")
    if [[ $value =~ ^[a-z]+(\|[a-z]+)+$ ]]; then
        echo "${value//|/ }"
    elif [ -n "$value" ]; then
        return
    elif [[ $current == -* ]]; then
        echo --help
        awk '/^  --/ { print $1 }' <<<"$help"
    elif [[ -z $command || ($command == ctl && $previous != capture) ]]; then
        awk '/^  [a-z]/ { print $1 }' <<<"$help"
    fi
}

_tallyho() {
    local command=
    [ "$COMP_CWORD" = 1 ] || command=${COMP_WORDS[1]}
    mapfile -t COMPREPLY < <(compgen -W "$(_tallyho_words "$1" "$command" "$2" "$3")" -- "$2")
}

# With nothing to offer, bash offers file names.
complete -o default -F _tallyho tallyho tallyho-client
