// `name_of<T>()` ends in `= NAME]`.
#pragma once

#if !defined(__CUDACC_VER_MAJOR__) || __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1202

namespace wavecheck {
namespace signature {
template <class T> constexpr const char* name_of() { return __PRETTY_FUNCTION__; }
}  // namespace signature
}  // namespace wavecheck

#else

// Before CUDA 12.2, __PRETTY_FUNCTION__ is no constant. Floating-point types are told by name, so these are listed.
namespace wavecheck::signature {
template <class T> constexpr const char* name_of() { return "= ?]"; }
}

#define WAVECHECK_NAME(T) \
    template <> constexpr const char* wavecheck::signature::name_of<T>() { return "= " #T "]"; }
#define WAVECHECK_NAME_CUDAS(T) \
    struct T;                   \
    WAVECHECK_NAME(T)
#define WAVECHECK_NAME_OURS(T)        \
    namespace wavecheck { struct T; } \
    WAVECHECK_NAME(wavecheck::T)

WAVECHECK_NAME(void)
WAVECHECK_NAME(bool)
WAVECHECK_NAME(float)
WAVECHECK_NAME(double)
WAVECHECK_NAME(dim3)
WAVECHECK_NAME(__half)
WAVECHECK_NAME(__half2)
WAVECHECK_NAME(__half_raw)
WAVECHECK_NAME_CUDAS(__nv_bfloat16)
WAVECHECK_NAME_CUDAS(__nv_bfloat162)
WAVECHECK_NAME_CUDAS(__nv_fp8_e4m3)
WAVECHECK_NAME_CUDAS(__nv_fp8x2_e4m3)
WAVECHECK_NAME_CUDAS(__nv_fp8x4_e4m3)
WAVECHECK_NAME_CUDAS(__nv_fp8_e5m2)
WAVECHECK_NAME_CUDAS(__nv_fp8x2_e5m2)
WAVECHECK_NAME_CUDAS(__nv_fp8x4_e5m2)
WAVECHECK_NAME_OURS(bf16)
WAVECHECK_NAME_OURS(f8e4m3)
WAVECHECK_NAME_OURS(f8e5m2)
WAVECHECK_NAME_OURS(f8e4m3fnuz)
WAVECHECK_NAME_OURS(f8e5m2fnuz)
WAVECHECK_NAME_OURS(e8m0)
WAVECHECK_NAME_OURS(f4e2m1x2)
WAVECHECK_NAME_OURS(i4x2)
WAVECHECK_NAME_OURS(u4x2)

#undef WAVECHECK_NAME_OURS
#undef WAVECHECK_NAME_CUDAS
#undef WAVECHECK_NAME

#endif
