#!/usr/bin/env bash
# Plants 2% more work in one of 30 commits, and checks that `wavecheck bisect` names it. It needs a GPU.
#
#     ci/measure/bisect.sh WAVECHECK PLACE...     # each PLACE is a commit from 1 to 30, or `none`
#
# Commits 14 and 15 do not build. Exits 1 if any answer is wrong.
set -euo pipefail
wavecheck=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# make_history PLACE: commits 0 to 30 in the current folder, each tagged with its number.
make_history() {
    git init --quiet
    mkdir -p suites/planted
    cat >suites/planted/suite.toml <<'END'
[[test]]
name = "chain"
args = ["in f32 x[n]", "out f32 y[n]", "f32 alpha", "u64 n"]
reference = "scale"
cases = [{ n = 256, alpha = 1 }]
bench = [{ n = 16384, alpha = 1 }]

[[test.variant]]
name = "plain"
source = "chain.hip"
kernel = "chain"
grid = ["ceil_div(n, 256)"]
block = [256]
END
    local number rounds factor
    for number in $(seq 0 30); do
        rounds=500 factor=alpha
        if [[ $1 != none ]] && ((number >= $1)); then rounds=510; fi
        if ((number == 14 || number == 15)); then factor=undeclared; fi
        cat >suites/planted/chain.hip <<END
__device__ int commit_$number;
__global__ void chain(const float* x, float* y, float alpha, unsigned long long n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = x[i];
#pragma unroll 1
    for (int round = 0; round < $rounds; round++)
        for (int step = 0; step < 64; step++) value *= $factor;
    y[i] = value;
}
END
        git add suites
        git -c user.name=test -c user.email=test@example.invalid commit --quiet --message "commit $number"
        git tag "c$number"
    done
}

wrong=0
for place in "${@:2}"; do
    mkdir "$folder/$place" && cd "$folder/$place"
    make_history "$place"
    SECONDS=0 status=0
    "$wavecheck" bisect c0 c30 planted/chain/alpha=1,n=16384 --json found.json 2>&1 | tee log || status=$?
    answer=right
    if [[ $place == none ]]; then
        ((status == 3)) && grep -q "at the good end, and .* between .* at the bad one" log || answer=wrong
    else
        ((status == 0)) && grep -q "^  \"commit\": \"$(git rev-parse "c$place")\"" found.json || answer=wrong
    fi
    [[ $answer == right ]] || wrong=1
    echo "planted at $place: $answer, in $SECONDS s"
done
exit "$wrong"
