#!/usr/bin/env bash
# Times the emulator's launches with every check on: the two 256^3 products of simulator.sh against the simulator on
# one core, and the bundled one at 1024^3 on one core and on two.
#
#     ci/measure/emulator.sh WAVECHECK ROCM [ROUNDS]
#
# ROCM is an installation with hipRTC. Exits 1 if a goal is missed.
set -euo pipefail
export LC_ALL=C CXX=${CXX:-g++}
here=$(dirname "$0") wavecheck=$1 rocm=$2 rounds=${3:-11}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

median() {
    sort -g | awk '{ all[NR] = $0 } END { print all[int((NR + 1) / 2)] }'
}

run() {
    rm -f "$scratch/log"
    "$wavecheck" run "$@" >"$scratch/out" 2>&1 || { cat "$scratch/out" >&2 && return 1; }
}

# emulated CASE THREADS REPEATS: prints the median milliseconds of a launch, and its instructions.
emulated() {
    RAYON_NUM_THREADS=$2 WAVECHECK_EMULATOR_LOG=$scratch/log \
        run "$1" --suites "$here/emulator" --device emu:gfx90a --rocm "$rocm" --repeat "$3"
    awk '{ print 1000 * $1, $2 }' "$scratch/log" | median
}

# simulated CASE REPEATS: prints the median milliseconds. The log has a time before and a time after each launch.
simulated() {
    STAMPS=$scratch/log run "$1" --suites "$here/simulator" --device sim:gfx90a --repeat "$2"
    awk 'NR % 2 { start = $1; next } { print $1 - start }' "$scratch/log" | median
}

# judge WHAT OTHER GOAL: each line of the log of rounds has our milliseconds, our instructions and the other's
# milliseconds. The round with the median ratio is printed.
judge() {
    awk '{ print $3 / $1, $1, $2, $3 }' "$scratch/rounds" | median | awk -v what="$1" -v other="$2" -v goal="$3" '{
        printf "%s: %.1f ms, %.1f million wave instructions a second; %s %.1f ms; ratio %.2f (goal: %s)\n",
            what, $2, $3 / $2 / 1000, other, $4, $1, goal
        exit $1 < goal
    }'
}

# A shared machine's speed drifts, so the two sides take turns.
status=0
for product in direct bundled; do
    for _ in $(seq "$rounds"); do
        emulated "emulator/$product/*k=256*" 1 3
        simulated "simulator/$product/" 3
    done | paste -d ' ' - - >"$scratch/rounds"
    judge "256^3, $product" simulator 3 || status=1
done
for _ in $(seq "$rounds"); do
    emulated "emulator/bundled/*k=1024*" 2 1
    emulated "emulator/bundled/*k=1024*" 1 1
done | paste -d ' ' - - >"$scratch/rounds"
judge "1024^3, bundled, two cores" "one core" 1.7 || status=1
exit "$status"
