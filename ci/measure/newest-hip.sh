#!/usr/bin/env bash
# Emulates every bundled variant as the hipRTC of Debian's experimental builds it.
#
#     ci/measure/newest-hip.sh WAVECHECK [FLAG...]
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$(dirname "$0")/debian.sh" "$scratch/apt" install -y --download-only --no-install-recommends libamdhip64-dev patchelf
for package in "$scratch"/apt/archives/*.deb; do dpkg -x "$package" "$scratch"; done

# These libraries need the C library that came with them, so a copy of wavecheck is made to start with that one.
libraries=$scratch/usr/lib/x86_64-linux-gnu
loader=$libraries/ld-linux-x86-64.so.2
cp "$1" "$scratch/wavecheck"
"$loader" --library-path "$libraries" "$scratch/usr/bin/patchelf" \
    --set-interpreter "$loader" --force-rpath --set-rpath "$libraries" "$scratch/wavecheck"

run=("$scratch/wavecheck" run --bundled --all-variants --rocm "$scratch/usr" --timeout 900 "${@:2}")
fleet=emu:gfx90a,emu:gfx1030,emu:gfx1101
status=0
"${run[@]}" --device "$fleet,emu:gfx942,emu:gfx1201" || status=1
# Debug code runs up to a hundred times more instructions, so it gets no harsh inputs.
cd "$scratch"
echo "harsh = false" >wavecheck.toml
"${run[@]}" --device "$fleet" --profile debug || status=1
exit "$status"
