// Hopper's `wgmma`: four warps, called a group, multiply operands that lie in shared memory.
#pragma once

#include "../units/fragment.h"
#include "tensor_map.h"

namespace wgmma {

constexpr int GROUP = 4 * WAVE;
// One instruction sums this many rows, over this many bytes of each row of A.
constexpr int ROWS = 64;
constexpr int STEP_BYTES = 32;

// How an instruction finds an operand that starts at `first`, in boxes that lie `box_pitch` bytes apart.
__device__ inline uint64_t operand(const void* first, uint64_t box_pitch = 0) {
    constexpr uint64_t EIGHT_ROWS = 8 * BOX_BYTES, SWIZZLED_OVER_128_BYTES = 1;
    const uint64_t address = ptx::shared_address(first) % (1 << 18);
    return address / 16 | box_pitch / 16 << 16 | EIGHT_ROWS / 16 << 32 | SWIZZLED_OVER_128_BYTES << 62;
}

// `start<ADD>(d, a, b)` begins d += a b, or d = a b, for a result of ROWS x COLUMNS.
template <class T, int COLUMNS>
struct Instruction;

// Macros, because the text of an `asm` statement has to be a literal.
#define FIRST_64                                                                                      \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, " \
    "%21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, " \
    "%40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, " \
    "%59, %60, %61, %62, %63"
#define NEXT_64                                                                                         \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, "   \
    "%83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, " \
    "%102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "  \
    "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define TEXT_128 " {" FIRST_64 "}, %64, %65, %66"
#define TEXT_256 " {" FIRST_64 ", " NEXT_64 "}, %128, %129, %130"
#define BIND_4(R, i) R(d[i]), R(d[i + 1]), R(d[i + 2]), R(d[i + 3])
#define BIND_16(R, i) BIND_4(R, i), BIND_4(R, i + 4), BIND_4(R, i + 8), BIND_4(R, i + 12)
#define BIND_64(R, i) BIND_16(R, i), BIND_16(R, i + 16), BIND_16(R, i + 32), BIND_16(R, i + 48)
#define SUMS_128(R) BIND_64(R, 0)
#define SUMS_256(R) BIND_64(R, 0), BIND_64(R, 64)
#define DEFINE_WIDTH(T, COLUMNS, REGISTER, TYPES, OPTIONS)                                         \
    template <>                                                                                    \
    struct Instruction<T, COLUMNS> {                                                               \
        template <bool ADD>                                                                        \
        __device__ static void start(SumOf<T>* d, uint64_t a, uint64_t b) {                        \
            asm volatile("wgmma.mma_async.sync.aligned.m64n" #COLUMNS TYPES TEXT_##COLUMNS OPTIONS \
                         : SUMS_##COLUMNS(REGISTER)                                                \
                         : "l"(a), "l"(b), "n"(int(ADD)));                                         \
        }                                                                                          \
    };
#define DEFINE_WGMMA(T, ...) DEFINE_WIDTH(T, 128, __VA_ARGS__) DEFINE_WIDTH(T, 256, __VA_ARGS__)

// The options are the signs of A and B, and whether k runs down the rows of each. Only the 16-bit
// instructions can read B that way.
DEFINE_WGMMA(__half, "+f", "k16.f32.f16.f16", ", 1, 1, 0, 1;")
DEFINE_WGMMA(wavecheck::bf16, "+f", "k16.f32.bf16.bf16", ", 1, 1, 0, 1;")
DEFINE_WGMMA(wavecheck::f8e4m3, "+f", "k32.f32.e4m3.e4m3", ", 1, 1;")
DEFINE_WGMMA(int8_t, "+r", "k32.s32.s8.s8", ";")

#undef DEFINE_WGMMA
#undef DEFINE_WIDTH

// Keeps the compiler from moving a use of `sum` past this point. It takes an instruction to be over
// as soon as it has begun.
__device__ inline void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }
__device__ inline void pin(int32_t& sum) { asm volatile("" : "+r"(sum)::"memory"); }

// Calls `start`, which begins instructions on `sums`, and waits for them.
template <class Sum, int N, class Start>
__device__ __forceinline__ void run(Sum (&sums)[N], Start start) {
#pragma unroll
    for (Sum& sum : sums) pin(sum);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    start();
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (Sum& sum : sums) pin(sum);
}

// Where a thread's i-th sum belongs in its group's result.
__device__ inline int row(int i) {
    return threadIdx.x % GROUP / WAVE * 16 + threadIdx.x % WAVE / 4 + i / 2 % 2 * 8;
}
__device__ inline int column(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

}  // namespace wgmma
