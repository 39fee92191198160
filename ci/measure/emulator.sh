#!/usr/bin/env bash
# Times the emulator's launches with every check on: the two 256^3 products of simulator.sh against the simulator on
# one core, and the bundled one at 1024^3 on one core and on two.
#
#     ci/measure/emulator.sh WAVECHECK ROCM [ROUNDS]
#
# ROCM is an installation with hipRTC. Exits 1 if a goal is missed.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0") wavecheck=$1 rocm=$2 rounds=${3:-11}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# launch CASE THREADS ROUNDS: prints the median milliseconds of a launch, and its instructions.
launch() {
    rm -f "$scratch/log"
    RAYON_NUM_THREADS=$2 WAVECHECK_EMULATOR_LOG=$scratch/log "$wavecheck" run "$1" --suites "$here/emulator" \
        --device emu:gfx90a --rocm "$rocm" --repeat "$3" >"$scratch/out" 2>&1 || { cat "$scratch/out" >&2 && return 1; }
    sort -g "$scratch/log" | awk '{ time[NR] = $1; count = $2 } END { print 1000 * time[int((NR + 1) / 2)], count }'
}

# compare WHAT OTHER OTHER_MILLISECONDS GOAL MILLISECONDS INSTRUCTIONS
compare() {
    awk -v what="$1" -v other="$2" -v theirs="$3" -v goal="$4" -v ours="$5" -v count="$6" 'BEGIN {
        printf "%s: %.1f ms, %.1f million wave instructions a second; %s %.1f ms; ratio %.2f (goal: %s)\n",
            what, ours, count / ours / 1000, other, theirs, theirs / ours, goal
        exit theirs / ours < goal
    }'
}

status=0
WAVECHECK=$wavecheck "$here/simulator.sh" "$rounds" >"$scratch/simulator"
for product in direct bundled; do
    simulated=$(awk -v name="$product:" '$3 == name { print $4 }' "$scratch/simulator")
    read -r time count < <(launch "emulator/$product/*k=256*" 1 "$rounds")
    compare "256^3, $product" simulator "$simulated" 3 "$time" "$count" || status=1
done
read -r alone _ < <(launch "emulator/bundled/*k=1024*" 1 2)
read -r time count < <(launch "emulator/bundled/*k=1024*" 2 2)
compare "1024^3, bundled, two cores" "one core" "$alone" 1.7 "$time" "$count" || status=1
exit "$status"
