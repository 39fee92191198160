# Copy to .github/workflows/wavecheck-emulated.yml. It runs a CMake project's own tests on three emulated chips, on a
# hosted runner with no GPU. A pass here is no evidence for a card.
name: wavecheck, emulated

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  emulate:
    strategy:
      fail-fast: false
      matrix:
        target: [gfx90a, gfx1030, gfx1101]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      TARGET: ${{ matrix.target }}
      # Set this repository variable to the git URL of wavecheck.
      WAVECHECK_URL: ${{ vars.WAVECHECK_URL }}
    steps:
      - uses: actions/checkout@v4
      - name: Install HIP and wavecheck
        run: |
          sudo apt-get update
          sudo apt-get install -y cmake hipcc libamdhip64-dev
          cargo install --locked --git "$WAVECHECK_URL" wavecheck
      - name: Build
        run: |
          cmake -B build -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_BUILD_TYPE=RelWithDebInfo \
            -DGPU_TARGETS="$TARGET" -DCMAKE_HIP_ARCHITECTURES="$TARGET"
          cmake --build build --parallel "$(nproc)"
      - name: Test
        # This fails on a failed test, on a finding, and if no kernel ran at all.
        run: |
          wavecheck exec --device "emu:$TARGET" --json findings.json -- \
            ctest --test-dir build --output-on-failure --no-tests=error
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: findings-${{ matrix.target }}
          path: findings.json
