#!/usr/bin/env bash
# Emulates code objects that rocWMMA, Triton and Tensile made. It downloads 1.2 GB of packages, and keeps none.
#
#     ci/measure/makers.sh WAVECHECK [TENSILE_KERNELS_FROM_EACH_FILE] [FLAG...]
set -euo pipefail
wavecheck=$1 count=${2:-3}
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m pip install -q --no-deps --no-compile --target "$scratch/python" triton==3.9.0 msgpack zstandard
"$here/debian.sh" "$scratch/apt" download librocblas5 librocwmma-tests-validate
unpack() { dpkg-deb --fsys-tarfile "$scratch/apt/$1"_*.deb | tar -x -C "$scratch" --wildcards "$2"; }
unpack librocblas5 '*_gfx90a.*'
unpack librocwmma-tests-validate '*_ad_hoc-validate'

export PYTHONPATH=$scratch/python TRITON_CACHE_DIR=$scratch/triton TRITON_DEFAULT_FP_FUSION=1
python3 "$here/makers/attention.py" "$scratch/suites/triton" gfx90a gfx1101
python3 "$here/makers/tensile.py" "$scratch/tensile" "$scratch"/usr/lib/*/rocblas/*/library "$count"
cp -r "$here/makers/rocwmma" "$scratch/suites"
for program in "$scratch"/usr/libexec/rocm/librocwmma-tests/gemm_*; do
    code=$scratch/suites/rocwmma/$(basename "$program" _ad_hoc-validate).co
    objcopy -O binary --only-section .hip_fatbin "$program" "$code"
done

status=0
"$wavecheck" run --suites "$scratch/suites" --device emu:gfx90a,emu:gfx1101 "${@:3}" || status=1
"$wavecheck" run --suites "$scratch/tensile" --device emu:gfx90a "${@:3}" || status=1
exit "$status"
