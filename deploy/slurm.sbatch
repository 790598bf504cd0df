#!/usr/bin/env bash
#SBATCH --job-name=faro
#SBATCH --exclusive
#SBATCH --no-kill
#
# Runs a command with a Faro cluster on the allocation's nodes, and ends with it:
#   sbatch --nodes 4 slurm.sbatch faro run secondary-sort pairs.txt --output sorted
# faro must be on PATH on every node, and the working directory shared between them.
# $FARO_WORKER_OPTIONS is added to each worker's command line.
set -euo pipefail
(($# > 0)) || { echo "Usage: sbatch [OPTION...] slurm.sbatch COMMAND..." >&2 && exit 2; }

secrets=$(mktemp -d "$PWD/.faro-slurm-XXXXXX")
state=$(mktemp -d)
servers=()
stop_servers() {
  # SIGTERM would make srun kill the workers before they have removed their files.
  ((${#servers[@]} < 2)) || scancel --signal=INT "$SLURM_JOB_ID.0" || true
  ((${#servers[@]} < 1)) || kill -INT "${servers[0]}" || true
  wait
  rm -rf "$secrets" "$state"
}
trap stop_servers EXIT
trap 'exit 143' TERM

# start_servers COUNT COMMAND...: runs COMMAND, and returns once COUNT servers have printed their address.
start_servers() {
  local ready=$state/ready-${#servers[@]} count=$1
  mkfifo "$ready"
  "${@:2}" >"$ready" &
  servers+=($!)
  exec {lines}<"$ready"
  for (( ; count > 0; count--)); do
    read -r -t 120 -u "$lines" address || { echo "$2 failed to start" >&2 && exit 1; }
  done
}

faro credentials "$secrets" 2>/dev/null
export FARO_TOKEN_FILE=$secrets/token
start_servers 1 faro coordinator --listen 0.0.0.0:0 --state "$state/coordinator" --log-level warn
# Other nodes may be unable to resolve a node's name or its host name.
# shellcheck disable=SC2016 # Each node expands this for itself.
own_address='$(sinfo --noheader --nodes="$SLURMD_NODENAME" --format=%o | head -n 1)'
FARO_COORDINATOR=$(sh -c "echo $own_address"):${address##*:}
export FARO_COORDINATOR
# After `sbatch --export=NONE`, or a list, srun would not pass these variables on.
export SLURM_EXPORT_ENV=ALL
# The other workers must outlive a node or a worker that fails, whatever the site's defaults.
start_servers "$SLURM_JOB_NUM_NODES" srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --whole \
  --overlap --cpu-bind=none --no-kill --kill-on-bad-exit=0 --wait=0 \
  sh -c "exec faro worker --listen 0.0.0.0:0 --advertise $own_address \
  --slots \$SLURM_CPUS_ON_NODE --log-level warn \${FARO_WORKER_OPTIONS:-}"

"$@"
