// HIP's keywords and built-in variables, and the little of the C library that a kernel has.
#pragma once

#include <wavecheck/indices.h>

#include "hooks.h"

#define __host__
#define __device__
#define __constant__
#define __managed__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
// Another lane may write through its own copy of the pointer while this one waits at a barrier.
#define __restrict__
#define __restrict

#ifdef __clang__
#define __global__
#else
// g++ calls no hook for a struct that a call takes from memory or returns into it.
#define __global__ __attribute__((flatten))
#endif

// `__shared__`, `__launch_bounds__` and the `amdgpu_` attributes are rewritten after preprocessing: see rewrite.rs.
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
// A standard attribute may not follow what `__shared__` becomes, and a GNU one may.
#define alignas(...) __attribute__((aligned(::wavecheck::sim::alignment<__VA_ARGS__>())))

namespace wavecheck::sim {

template <class T> constexpr size_t alignment() { return alignof(T); }
template <size_t BYTES> constexpr size_t alignment() { return BYTES; }

template <bool, class T = void> struct If {};
template <class T> struct If<true, T> { using type = T; };
template <bool CONDITION, class T> using Only = typename If<CONDITION, T>::type;
// Keeps a parameter out of template deduction.
template <class T> using Given = Only<true, T>;

template <class T, class... Others> constexpr bool is_one_of = (__is_same(T, Others) || ...);
template <class T>
constexpr bool is_integer = is_one_of<T, bool, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                                      long, unsigned long, long long, unsigned long long>;
template <class T> constexpr bool is_number = is_integer<T> || is_one_of<T, float, double, _Float16>;

template <class T, int N> struct NativeVector { typedef T type __attribute__((vector_size(N * sizeof(T)))); };
template <class T, int N> using Vector = typename NativeVector<T, N>::type;

template <class To, class From> constexpr To cast(const From& from) { return __builtin_bit_cast(To, from); }

template <size_t BYTES> struct Unsigned;
template <> struct Unsigned<1> { using type = uint8_t; };
template <> struct Unsigned<2> { using type = uint16_t; };
template <> struct Unsigned<4> { using type = uint32_t; };
template <> struct Unsigned<8> { using type = Word; };

template <class T> Word to_word(T value) { return cast<typename Unsigned<sizeof(T)>::type>(value); }
template <class T> T from_word(Word word) { return cast<T>(typename Unsigned<sizeof(T)>::type(word)); }

// Stands for the result of a builtin that the simulator lacks, so that code which never runs it compiles.
struct Anything {
    template <class T> operator T() const { return T{}; }
};

template <class... Arguments> Anything missing(const Arguments&...) { return {}; }

template <class... Rest> void check_launch_bounds(unsigned threads, Rest...) { wavecheck_launch_bounds(threads); }
// A pair of zeros asks for the default.
inline void check_work_group_size(unsigned, unsigned most) { wavecheck_launch_bounds(most ? most : 1024); }

#ifdef __clang__
#define WAVECHECK_UNCHECKED __attribute__((no_sanitize("thread", "kernel-address", "coverage")))
#else
#define WAVECHECK_UNCHECKED __attribute__((no_sanitize_thread, no_sanitize_coverage))
#endif

template <size_t... I> struct Indexes {};

template <class... Parameters, size_t... I>
WAVECHECK_UNCHECKED void call(void (*kernel)(Parameters...), void* const* arguments, Indexes<I...> = {}) {
    if constexpr (sizeof...(I) < sizeof...(Parameters)) {
        call(kernel, arguments, Indexes<I..., sizeof...(I)>{});
    } else {
        // Out of the optimiser's sight, or it could move the kernel's loads here, where none is checked.
        void (*volatile opaque)(Parameters...) = kernel;
        opaque(*static_cast<Parameters*>(arguments[I])...);
    }
}

}  // namespace wavecheck::sim

#define WAVECHECK_ENTRY(index, ...)                                                               \
    WAVECHECK_HOOK WAVECHECK_UNCHECKED void wavecheck_entry_##index(void* const* wavecheck_arguments) { \
        ::wavecheck::sim::call(&__VA_ARGS__, wavecheck_arguments, ::wavecheck::sim::Indexes<>{}); \
    }

struct dim3 {
    uint32_t x, y, z;

    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

extern "C" {
#pragma GCC visibility push(default)
extern const dim3 threadIdx, blockIdx, blockDim, gridDim;
extern const uint32_t wavecheck_lane;
extern char wavecheck_dynamic_shared[];

int printf(const char* format, ...);
void* memcpy(void* to, const void* from, size_t bytes) noexcept;
void* memmove(void* to, const void* from, size_t bytes) noexcept;
void* memset(void* to, int byte, size_t bytes) noexcept;
void abort() noexcept;
void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) noexcept;
#pragma GCC visibility pop

// Shared variables are thread-local, and the harness finds them from where this one lies.
inline thread_local __attribute__((used, aligned(WAVECHECK_SHARED_SLOT))) char wavecheck_shared_anchor;
WAVECHECK_HOOK __attribute__((used)) inline void* wavecheck_find_anchor() { return &wavecheck_shared_anchor; }
}

constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE__;

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

#ifdef NDEBUG
#define assert(...) void(0)
#else
#define assert(...) ((__VA_ARGS__) ? void(0) : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#define __builtin_trap() wavecheck_trap()
inline void __trap() { __builtin_trap(); }
using clock_t = long;
extern "C" inline clock_t clock() noexcept { return wavecheck_clock(); }
inline long long clock64() { return wavecheck_clock(); }
inline long long wall_clock64() { return wavecheck_clock(); }
template <class T> T __ldg(const T* address) { return *address; }

#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) void(*(address) = (value))

#ifndef __clang__
#define __builtin_assume(condition) void(0)

namespace wavecheck::sim {

// g++ would expand its own builtin to moves that call no hook. A copy of a struct calls them.
template <size_t BYTES> struct __attribute__((may_alias)) Bytes { char bytes[BYTES]; };

template <size_t BYTES> bool copy_as(void* to, const void* from, size_t bytes) {
    if (bytes == BYTES) *static_cast<Bytes<BYTES>*>(to) = *static_cast<const Bytes<BYTES>*>(from);
    return bytes == BYTES;
}

inline void* copy(void* to, const void* from, size_t n) {
    const bool done = __builtin_constant_p(n) && (copy_as<2>(to, from, n) || copy_as<4>(to, from, n) || copy_as<8>(to, from, n) ||
                                                 copy_as<16>(to, from, n) || copy_as<32>(to, from, n));
    return done ? to : memcpy(to, from, n);
}

}  // namespace wavecheck::sim

#define __builtin_memcpy ::wavecheck::sim::copy
#define __builtin_memmove ::memmove
#define __builtin_memset ::memset
#endif
