#!/usr/bin/env bash
# Runs a seeded sample of ROCm's own test programs, unchanged, on the virtual card, and prints the manual's table.
#
#     ci/measure/libraries.sh WAVECHECK FOLDER [FLAG...]     # the flags are those of libraries/sample.py
#
# FOLDER gets Debian's packages, which take 15 GB, and the results. A second run goes on where the first stopped.
set -euo pipefail
here=$(dirname "$0")
wavecheck=$(realpath "$1")
folder=$(realpath -m "$2")

# unpack SUITE PACKAGE...: puts the packages, with all that they need, under FOLDER/SUITE/root.
unpack() {
    local place=$folder/$1 package
    [[ ! -f $place/unpacked ]] || return 0
    SUITE=$1 "$here/debian.sh" "$place" install -y --download-only --no-install-recommends "${@:2}"
    for package in "$place"/archives/*.deb; do dpkg -x "$package" "$place/root" && rm "$package"; done
    touch "$place/unpacked"
}

unpack experimental librocrand1-tests librocprim-tests librocblas5-tests librocwmma-tests-validate
unpack sid libggml0 libggml0-backend-hip
exec python3 "$here/libraries/sample.py" "$wavecheck" "$folder" "${@:3}"
