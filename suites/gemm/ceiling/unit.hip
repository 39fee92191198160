// Keeps the matrix unit busy with operands that stay in registers.
#include "units.h"

// Enough sums to go on with while the last instruction on each is under way.
constexpr int CHAINS = 4;

template <class Unit>
__global__ void __launch_bounds__(128) repeat(const T* ones, float* counts, int terms) {
    const int lane = threadIdx.x % WAVE;
    const auto b = Unit::load_b(ones, Unit::K, lane);
    // Each chain has an operand of its own, or the compiler would see that one chain does for all.
    decltype(Unit::load_a(ones, 0, 0)) a[CHAINS];
    typename Unit::Sums sums[CHAINS] = {};
#pragma unroll
    for (int i = 0; i < CHAINS; ++i) a[i] = Unit::load_a(ones + i * FRAGMENT * Unit::K, Unit::K, lane);

#pragma unroll 4
    for (int round = 0; round < terms / (CHAINS * SUMS_PER_LANE * Unit::K); ++round)
#pragma unroll
        for (int i = 0; i < CHAINS; ++i) Unit::multiply(a[i], b, sums[i]);

    float count = 0;
#pragma unroll
    for (int i = 0; i < CHAINS * SUMS_PER_LANE; ++i) count += sums[i / SUMS_PER_LANE][i % SUMS_PER_LANE];
    counts[blockIdx.x * blockDim.x + threadIdx.x] = count;
}
