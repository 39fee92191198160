// The NVIDIA instructions that have no C++ spelling. All need sm_80, and FP8 needs sm_89.
#pragma once

#include "../chunk.h"

namespace ptx {

// d[0..4] += a b for a 16 x 8 result, where a row of `a` and a column of `b` are 32 bytes of T.
template <class T, class Sum>
__device__ void mma(Sum* d, const Chunk& a, uint32_t b0, uint32_t b1);

// A macro, because the text of an `asm` statement has to be a literal.
#define DEFINE_MMA(T, Sum, SUM_REGISTER, OPCODE)                                                      \
    template <>                                                                                       \
    __device__ inline void mma<T, Sum>(Sum * d, const Chunk& a, uint32_t b0, uint32_t b1) {           \
        asm volatile(OPCODE " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"        \
                     : SUM_REGISTER(d[0]), SUM_REGISTER(d[1]), SUM_REGISTER(d[2]), SUM_REGISTER(d[3]) \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));                 \
    }
DEFINE_MMA(__half, float, "+f", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
DEFINE_MMA(wavecheck::bf16, float, "+f", "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
DEFINE_MMA(wavecheck::f8e4m3, float, "+f", "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32")
DEFINE_MMA(int8_t, int32_t, "+r", "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32")
#undef DEFINE_MMA

// d[0..4] += a b for a 16 x 8 result, 4 deep. Before sm_90 that takes an instruction for each half.
__device__ inline void mma_f64(double* d, const Elements<double>& a, double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
        : "d"(a[0]), "d"(a[1]), "d"(b));
#else
#pragma unroll
    for (int half = 0; half < 2; ++half)
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(d[2 * half]), "+d"(d[2 * half + 1])
                     : "d"(a[half]), "d"(b));
#endif
}

// Good to two units in the last place. Subnormal results are flushed to zero.
__device__ inline float exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ inline uint32_t shared_address(const void* pointer) {
    return uint32_t(__cvta_generic_to_shared(pointer));
}

__device__ inline void store_shared(uint32_t to, const Chunk& chunk) {
    *static_cast<Chunk*>(__cvta_shared_to_generic(to)) = chunk;
}

// Loads four 8 x 8 matrices of 16-bit elements, one to a register. Lane l names row l % 8 of
// matrix l / 8, and receives elements 2 (l % 4) and the next of row l / 4 of each.
__device__ inline Chunk load_matrices(uint32_t row) {
    Chunk r;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(row)
                 : "memory");
    return r;
}

// The same, with each matrix transposed.
__device__ inline Chunk load_matrices_transposed(uint32_t row) {
    Chunk r;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(row)
                 : "memory");
    return r;
}

// Starts a copy from memory to shared memory that passes through no register.
__device__ inline void copy_async(uint32_t to, const void* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

// The same, but it reads only the first `bytes` of the chunk, and stores zeros for the rest.
__device__ inline void copy_async(uint32_t to, const void* from, int bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}

// Makes one group of the copies that this thread has started since the last call.
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all but this thread's newest PENDING groups.
template <int PENDING>
__device__ inline void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

}  // namespace ptx
