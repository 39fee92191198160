// Keeps Hopper's tensor cores busy with operands that stay in shared memory.
#include "hopper/wgmma.h"

constexpr int COLUMNS = 256;
constexpr int STEPS = 16;  // between two waits

__global__ void __launch_bounds__(wgmma::GROUP) repeat(const T* ones, float* counts, int terms) {
    constexpr int CHUNKS = COLUMNS * BOX_BYTES / sizeof(Chunk);
    __shared__ __align__(1024) Chunk box[CHUNKS];
    const Chunk chunk = *reinterpret_cast<const Chunk*>(ones);
    for (int i = threadIdx.x; i < CHUNKS; i += wgmma::GROUP) box[i] = chunk;
    // The tensor cores see ordinary stores only after this.
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();

    const uint64_t operand = wgmma::operand(box, sizeof(box) / 4);
    SumOf<T> sums[COLUMNS / 2] = {};
    for (int done = 0; done < terms; done += STEPS * COLUMNS / 2 * wgmma::STEP_BYTES / sizeof(T))
        wgmma::run(sums, [&] {
#pragma unroll
            for (int step = 0; step < STEPS; ++step)
                wgmma::Instruction<T, COLUMNS>::start<true>(sums, operand, operand);
        });

    float count = 0;
#pragma unroll
    for (const SumOf<T> sum : sums) count += sum;
    counts[blockIdx.x * blockDim.x + threadIdx.x] = count;
}
