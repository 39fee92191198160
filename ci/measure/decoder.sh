#!/bin/bash
# Compares the emulator's decoder with LLVM's disassembler on libraries, bundles or code objects.
# Usage: ci/measure/decoder.sh OBJDUMP OBJECTS FILE..., such as `llvm-objdump-22 50 librocsparse.so.0`.
# It takes the first OBJECTS code objects for the five targets from each file. The 16-bit register halves that
# newer compilers emit for gfx11 need LLVM 22.
set -euo pipefail
WAVECHECK_DECODE_FILES=$(realpath "${@:3}")
export WAVECHECK_DECODE_OBJDUMP=$1 WAVECHECK_DECODE_OBJECTS=$2 WAVECHECK_DECODE_FILES
cd "$(dirname "$0")/../.."
cargo test --lib any_library_is_decoded_as_llvm_does -- --ignored --nocapture
