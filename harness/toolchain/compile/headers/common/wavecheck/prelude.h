// Included before every kernel source, so that it sees the same names under every compiler.
// The simulator compiles this once for each program: keep the C++ library out of it.
#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>

// NVRTC lacks the usual builtins, and only newer releases can make these at compile time.
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ >= 13
#define INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define NAN (__builtin_bit_cast(float, 0x7fc00000))
#elif defined(__CUDACC_RTC__)
#define INFINITY (1.0f / 0.0f)
#define NAN (__int_as_float(0x7fc00000))
#endif
#ifndef INFINITY
#define INFINITY (__builtin_huge_valf())
#endif
#ifndef NAN
#define NAN (__builtin_nanf(""))
#endif

#include "signature.h"
#include "types.h"
