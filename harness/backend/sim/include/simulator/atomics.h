// HIP's atomics, and the compiler builtins under them.
#pragma once

#include "language.h"

#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5

namespace wavecheck::sim {

template <class T>
constexpr Format format_of() {
    constexpr int SIZE = sizeof(T);
    if constexpr (is_one_of<T, float, double>) return SIZE == 4 ? Format::F32 : Format::F64;
    else if constexpr (is_one_of<T, signed char, short, int, long, long long> || (is_one_of<T, char> && char(-1) < 0))
        return SIZE == 1 ? Format::I8 : SIZE == 2 ? Format::I16 : SIZE == 4 ? Format::I32 : Format::I64;
    else return SIZE == 1 ? Format::U8 : SIZE == 2 ? Format::U16 : SIZE == 4 ? Format::U32 : Format::U64;
}

template <class T>
T atomic(const volatile T* address, Atomic operation, Given<T> value, int order = __ATOMIC_RELAXED, Word expected = 0) {
    constexpr Format FORMAT = format_of<T>();
    return from_word<T>(wavecheck_atomic(address, operation, FORMAT, to_word(value), expected, order));
}

template <class T>
bool compare_exchange(volatile T* address, T* expected, Given<T> value, int order = __ATOMIC_RELAXED) {
    const Word wanted = to_word(*expected);
    *expected = atomic(address, Atomic::CompareExchange, value, order, wanted);
    return to_word(*expected) == wanted;
}

// For the types that the runtime has no arithmetic for.
template <class T>
T add_by_exchange(T* address, T value) {
    T old = atomic(address, Atomic::Load, value);
    while (!compare_exchange(address, &old, old + value)) {}
    return old;
}

template <class T> constexpr bool is_atomic_integer = is_integer<T> && sizeof(T) >= 4;
template <class T> constexpr bool is_atomic_number = is_atomic_integer<T> || is_one_of<T, float, double>;

}  // namespace wavecheck::sim

#define WAVECHECK_ATOMIC(name, operation, kind)                                                   \
    template <class T>                                                                            \
    wavecheck::sim::Only<wavecheck::sim::is_atomic_##kind<T>, T> name(T* address, wavecheck::sim::Given<T> value) { \
        return wavecheck::sim::atomic(address, wavecheck::sim::Atomic::operation, value);         \
    }
#define WAVECHECK_ATOMICS(name, operation, kind) WAVECHECK_ATOMIC(name, operation, kind) WAVECHECK_ATOMIC(name##_system, operation, kind)

WAVECHECK_ATOMICS(atomicAdd, Add, number)
WAVECHECK_ATOMICS(atomicSub, Subtract, number)
WAVECHECK_ATOMICS(atomicExch, Exchange, number)
WAVECHECK_ATOMICS(atomicMin, Min, number)
WAVECHECK_ATOMICS(atomicMax, Max, number)
WAVECHECK_ATOMICS(atomicAnd, And, integer)
WAVECHECK_ATOMICS(atomicOr, Or, integer)
WAVECHECK_ATOMICS(atomicXor, Xor, integer)
WAVECHECK_ATOMIC(atomicInc, Increment, integer)
WAVECHECK_ATOMIC(atomicDec, Decrement, integer)
WAVECHECK_ATOMIC(atomicAddNoRet, Add, number)
WAVECHECK_ATOMIC(safeAtomicAdd, Add, number)
WAVECHECK_ATOMIC(safeAtomicMin, Min, number)
WAVECHECK_ATOMIC(safeAtomicMax, Max, number)
WAVECHECK_ATOMIC(unsafeAtomicAdd, Add, number)
WAVECHECK_ATOMIC(unsafeAtomicMin, Min, number)
WAVECHECK_ATOMIC(unsafeAtomicMax, Max, number)
WAVECHECK_ATOMIC(__builtin_amdgcn_global_atomic_fadd_f32, Add, number)
WAVECHECK_ATOMIC(__builtin_amdgcn_global_atomic_fadd_f64, Add, number)
WAVECHECK_ATOMIC(__builtin_amdgcn_flat_atomic_fadd_f32, Add, number)
WAVECHECK_ATOMIC(__builtin_amdgcn_flat_atomic_fadd_f64, Add, number)

#undef WAVECHECK_ATOMICS
#undef WAVECHECK_ATOMIC

template <class T>
T atomicCAS(T* address, wavecheck::sim::Given<T> expected, wavecheck::sim::Given<T> value) {
    wavecheck::sim::compare_exchange(address, &expected, value);
    return expected;
}

template <class T>
T atomicCAS_system(T* address, wavecheck::sim::Given<T> expected, wavecheck::sim::Given<T> value) { return atomicCAS(address, expected, value); }

#define WAVECHECK_SCOPED(operation, address, value, order) \
    ::wavecheck::sim::atomic(address, ::wavecheck::sim::Atomic::operation, value, order)
#define __hip_atomic_load(address, order, scope) WAVECHECK_SCOPED(Load, address, {}, order)
#define __hip_atomic_store(address, value, order, scope) void(WAVECHECK_SCOPED(Exchange, address, value, order))
#define __hip_atomic_exchange(address, value, order, scope) WAVECHECK_SCOPED(Exchange, address, value, order)
#define __hip_atomic_fetch_add(address, value, order, scope) WAVECHECK_SCOPED(Add, address, value, order)
#define __hip_atomic_fetch_sub(address, value, order, scope) WAVECHECK_SCOPED(Subtract, address, value, order)
#define __hip_atomic_fetch_and(address, value, order, scope) WAVECHECK_SCOPED(And, address, value, order)
#define __hip_atomic_fetch_or(address, value, order, scope) WAVECHECK_SCOPED(Or, address, value, order)
#define __hip_atomic_fetch_xor(address, value, order, scope) WAVECHECK_SCOPED(Xor, address, value, order)
#define __hip_atomic_fetch_min(address, value, order, scope) WAVECHECK_SCOPED(Min, address, value, order)
#define __hip_atomic_fetch_max(address, value, order, scope) WAVECHECK_SCOPED(Max, address, value, order)
#define __hip_atomic_compare_exchange_strong(address, expected, value, order, failure, scope) \
    ::wavecheck::sim::compare_exchange(address, expected, value, order)
#define __hip_atomic_compare_exchange_weak __hip_atomic_compare_exchange_strong
