#!/usr/bin/env bash
# Runs prmend with the arguments that the action's inputs give.
set -euo pipefail

arguments=("$ACTION_COMMAND")
if [[ $ACTION_MERGE == [Tt][Rr][Uu][Ee] ]]; then arguments+=(--merge); fi
while read -r line; do
    line=${line%$'\r'}
    if [[ -n $line ]]; then arguments+=("$line"); fi
done <<<"$ACTION_ARGUMENTS"
if [[ -n $ACTION_PULL_REQUEST ]]; then arguments+=(-- "$ACTION_PULL_REQUEST"); fi

code=0
"$ACTION_PROGRAM" "${arguments[@]}" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
# A review's job shows among the head's checks, where a failure would block the merge after all is settled.
if [[ $ACTION_COMMAND == event && $code == 1 ]]; then exit 0; fi
exit "$code"
