// Hands each lane's registers to one matrix builtin and stores the result, knowing nothing of layouts.
template <class T, int N>
struct VectorOf {
    typedef T type __attribute__((vector_size(N * sizeof(T))));
};

template <class T, int N>
using V = typename VectorOf<T, N>::type;

#define KERNEL(name, Operand, Sums, ...)                                              \
    __global__ void name(const void* all_a, const void* all_b, void* all_sums) {      \
        const Operand a = static_cast<const Operand*>(all_a)[threadIdx.x];            \
        const Operand b = static_cast<const Operand*>(all_b)[threadIdx.x];            \
        Sums& c = static_cast<Sums*>(all_sums)[threadIdx.x];                          \
        c = __VA_ARGS__;                                                              \
    }
#define MFMA(name, Operand, Sums) KERNEL(name, Operand, Sums, __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0))

using h4 = V<_Float16, 4>;
using h8 = V<_Float16, 8>;
using h16 = V<_Float16, 16>;
using s4 = V<short, 4>;
using s8 = V<short, 8>;
using s16 = V<short, 16>;
using i2 = V<int, 2>;
using i4 = V<int, 4>;
using i8 = V<int, 8>;
using f4 = V<float, 4>;
using f8 = V<float, 8>;
using f16 = V<float, 16>;
using d4 = V<double, 4>;

#if defined(__gfx90a__)
MFMA(f32_16x16x16bf16_1k, s4, f4)
MFMA(f32_16x16x16f16, h4, f4)
MFMA(f32_16x16x4f32, float, f4)
MFMA(f32_32x32x8f16, h4, f16)
MFMA(f64_16x16x4f64, double, d4)
MFMA(i32_16x16x16i8, int, i4)
#elif defined(__gfx942__)
MFMA(f32_16x16x16f16, h4, f4)
MFMA(f32_16x16x32_fp8_fp8, long, f4)
MFMA(f32_16x16x32_fp8_bf8, long, f4)
MFMA(f32_16x16x32_bf8_fp8, long, f4)
MFMA(f32_16x16x32_bf8_bf8, long, f4)
MFMA(i32_16x16x32_i8, long, i4)
#elif defined(__GFX11__)
KERNEL(f32_16x16x16_f16, h16, f8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c))
KERNEL(f32_16x16x16_bf16, s16, f8, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, c))
KERNEL(i32_16x16x16_iu8, i4, i8, __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a, true, b, c, false))
KERNEL(i32_16x16x16_u8_i8, i4, i8, __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(false, a, true, b, c, false))
#else
KERNEL(f32_16x16x16_f16, h8, f8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c))
KERNEL(f32_16x16x16_bf16, s8, f8, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c))
KERNEL(f32_16x16x16_fp8_fp8, i2, f8, __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(a, b, c))
KERNEL(f32_16x16x16_fp8_bf8, i2, f8, __builtin_amdgcn_wmma_f32_16x16x16_fp8_bf8_w32_gfx12(a, b, c))
KERNEL(f32_16x16x16_bf8_fp8, i2, f8, __builtin_amdgcn_wmma_f32_16x16x16_bf8_fp8_w32_gfx12(a, b, c))
KERNEL(f32_16x16x16_bf8_bf8, i2, f8, __builtin_amdgcn_wmma_f32_16x16x16_bf8_bf8_w32_gfx12(a, b, c))
KERNEL(i32_16x16x16_iu8, i2, i8, __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a, true, b, c, false))
#endif
