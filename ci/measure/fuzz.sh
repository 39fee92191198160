#!/bin/bash
# Fuzzes each parser and the emulator with libFuzzer, and fails on a crash, a hang or a broken rule.
# Usage: ci/measure/fuzz.sh [SECONDS [OPTION...]]. Each target gets SECONDS, 120 unless given, and the
# options go to `cargo fuzz run`. It needs `cargo install cargo-fuzz`, and clang 19.
# The inputs that it finds are kept in fuzz/corpus, and one that fails in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-120}
(($# == 0)) || shift

# seed TARGET INPUT...: starts a corpus with inputs that are valid, in which backslash escapes stand for bytes.
seed() {
  local folder=fuzz/corpus/$1 count=0 input
  mkdir -p "$folder"
  for input in "${@:2}"; do
    count=$((count + 1))
    printf '%b' "$input" >"$folder/seed-$count"
  done
}

zeros='\0\0\0\0\0\0\0'
seed argument 'in f16 a[m, k] strides [k + 1, 1]' 'inout T y[n]' 'i32 blocks = ceil_div(n, 64)'
seed bundle "__CLANG_OFFLOAD_BUNDLE__\x01$zeros\x58$zeros\x04$zeros\x20${zeros}hipv4-amdgcn-amd-amdhsa--gfx1030code" \
  'CCOB\x01\0\0\0\x20\0\0\0' '!<arch>\n' '\x7fELF\x02\x01\x01'
seed expression 'ceil_div(n, 16) * min(n, -2) % 7' "T == 'f16' && !(alpha >= 1e3)"
seed record "$(<harness/tests/format-1/record.json)"
seed target_id gfx90a:sramecc+:xnack- gfx10-3-generic sm_90

# A small kernel for each family. Changes to its code try the decoder, and changes elsewhere the loader.
mkdir -p fuzz/corpus/code_object
for target in gfx90a gfx942 gfx1030 gfx1101 gfx1201; do
  sed 's/^CASES/begin_case\nend_case/' harness/emulator/tests/instructions/frame.s |
    clang-19 --target=amdgcn-amd-amdhsa -mcpu="$target" -mwavefrontsize64 -x assembler - -o "fuzz/corpus/code_object/seed-$target"
done

# All of it is safe Rust, and without a sanitizer the stable toolchain will do.
for target in $(cargo fuzz list); do
  echo "fuzz: $target" >&2
  cargo fuzz run --sanitizer none --features engine "$@" "$target" -- \
    -max_total_time="$seconds" -timeout=10 -verbosity=0 -print_funcs=0 -print_final_stats=1
done
