// Chains of dependent instructions, which the compiler has nothing but padding to keep apart.
#define KERNEL(name, T) extern "C" __attribute__((global)) void name(T* all)
#define OWN all[__builtin_amdgcn_workitem_id_x()]
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
using F4 = Vector<float, 4>;
using F16 = Vector<float, 16>;
using D4 = Vector<double, 4>;

KERNEL(transcendental, float) { OWN = __builtin_amdgcn_rcpf(__builtin_amdgcn_sqrtf(OWN) + 1) + 1; }

#if defined(__GFX9__)
KERNEL(neighbours, int) { OWN = __builtin_amdgcn_mov_dpp(OWN ^ 5, 0x111, 15, 15, true); }
KERNEL(chosen_lane, int) { OWN = __builtin_amdgcn_readlane(OWN, __builtin_amdgcn_readfirstlane(OWN)); }
KERNEL(dot, int) { OWN = __builtin_amdgcn_sdot4(OWN, OWN, OWN, false) ^ 5; }
KERNEL(small, F4) { OWN = __builtin_amdgcn_mfma_f32_4x4x1f32(OWN.x + 1, OWN.y, F4{}, 0, 0, 0); }
KERNEL(large, float) { OWN = __builtin_amdgcn_mfma_f32_32x32x2f32(OWN, OWN, F16{}, 0, 0, 0)[3] + 1; }
KERNEL(doubles, D4) { OWN = __builtin_amdgcn_mfma_f64_16x16x4f64(OWN.x, OWN.y, D4{}, 0, 0, 0); }
KERNEL(few_doubles, double) { OWN = __builtin_amdgcn_mfma_f64_4x4x4f64(OWN, OWN, 0, 0, 0, 0) + 1; }
using H4 = Vector<_Float16, 4>;
KERNEL(halves, H4) {
    F4 sum = __builtin_amdgcn_mfma_f32_16x16x16f16(OWN, OWN, F4{}, 0, 0, 0);
    OWN = __builtin_bit_cast(H4, sum.xy);
}
#elif defined(__GFX11__)
using H16 = Vector<_Float16, 16>;
KERNEL(chained, H16) {
    H16 first = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(OWN, OWN, OWN, false);
    OWN = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(first, first, first, false);
}
#elif defined(__GFX12__)
using H8 = Vector<_Float16, 8>;
KERNEL(chained, H8) {
    H8 first = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(OWN, OWN, H8{});
    OWN = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(first, first, H8{});
}
#endif
