#!/usr/bin/env bash
# Runs the sample on a coordinator and two workers, started as they would be on a cluster.
# Usage: demo.sh FARO
set -euo pipefail
faro=$1
directory=$(mktemp -d)
servers=()
stop_servers() {
  ((${#servers[@]} == 0)) || kill -INT "${servers[@]}" 2>/dev/null || true
  wait
  rm -rf "$directory"
}
trap stop_servers EXIT

# Starts a server, and sets $address to the line that the server prints when it is ready.
start_server() {
  local ready=$directory/ready-${#servers[@]}
  mkfifo "$ready"
  "$faro" "$@" --log-level error >"$ready" &
  servers+=($!)
  read -r address <"$ready"
}

echo_and_run() {
  printf '\n$ faro %s\n' "$*"
  "$faro" "$@"
}

export XDG_CONFIG_HOME=$directory # For the cluster's token.
start_server coordinator --listen 127.0.0.1:0 --state "$directory/state"
export FARO_COORDINATOR=$address
start_server worker --slots 1 --scratch "$directory/scratch"
start_server worker --slots 1 --scratch "$directory/scratch"

echo "A coordinator is listening on $FARO_COORDINATOR."
echo_and_run workers
echo_and_run run secondary-sort examples/pairs.txt --split-size 32 --output -
