#!/usr/bin/env bash
# Looks for false alarms: runs and hunts every bundled variant over many seeds, and prints each result that is no pass.
#
#     ci/measure/right-kernels.sh WAVECHECK DEVICES [SEEDS] [SECONDS_OF_HUNTING] [FLAG...]
#
# Further flags go to both commands. To try other right kernels, name them there, as in `--suites DIR FILTER`.
set -euo pipefail
wavecheck=$1 devices=$2 seeds=${3:-100} seconds=${4:-60}
flags=("${@:5}")
((${#flags[@]})) || flags=(--bundled)
log=$(mktemp)
trap 'rm -f "$log"' EXIT

alarms=0
attempt() {
    "$wavecheck" "$@" --device "$devices" --all-variants "${flags[@]}" >"$log" 2>&1 || { cat "$log"; alarms=$((alarms + 1)); }
}

for seed in $(seq "$seeds"); do
    attempt run --seed "$seed"
done
echo "run, the last of $seeds seeds: $(tail -n 1 "$log")"
attempt hunt --seconds "$seconds"
echo "hunt: $(tail -n 1 "$log")"
echo "$alarms commands raised an alarm"
((alarms == 0))
