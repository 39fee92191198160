// Atomics and fences. Only one lane runs at a time, so what is left to do is to check and to order.
#pragma once

#include "formats.h"
#include "instrumentation.h"

namespace wavecheck::sim {

inline void fence(bool beyond_block, bool covers_shared = true) {
    if (beyond_block) published[running.block->number].fenced = now;
    running.wave->released = now;
    if (covers_shared) await_shared(0);
    else tick();
}

template <class T>
Word combine_floats(Atomic operation, Word old_bits, Word value_bits) {
    const T old = item<T>(&old_bits, 0), value = item<T>(&value_bits, 0);
    const T result = operation == Atomic::Add        ? old + value
                     : operation == Atomic::Subtract ? old - value
                     : old != old || (operation == Atomic::Min ? value < old : value > old) ? value : old;
    set_item(&old_bits, 0, result);
    return old_bits;
}

// Values travel in the low bytes of a word.
inline Word combine(Atomic operation, Format format, Word old, Word value) {
    if (operation == Atomic::Exchange || operation == Atomic::CompareExchange) return value;
    if (format == Format::F32) return combine_floats<float>(operation, old, value);
    if (format == Format::F64) return combine_floats<double>(operation, old, value);
    const Word sign = Word{is_signed(format)} << (bits_of(format) - 1);
    switch (operation) {
        case Atomic::Add: return old + value;
        case Atomic::Subtract: return old - value;
        case Atomic::And: return old & value;
        case Atomic::Or: return old | value;
        case Atomic::Xor: return old ^ value;
        case Atomic::Nand: return ~(old & value);
        case Atomic::Min: return (value ^ sign) < (old ^ sign) ? value : old;
        case Atomic::Max: return (value ^ sign) > (old ^ sign) ? value : old;
        case Atomic::Increment: return old >= value ? 0 : old + 1;
        default: return old == 0 || old > value ? value : old - 1;
    }
}

NOINLINE Word atomic(const volatile void* pointer, Atomic operation, Format format, Word value, Word expected, int order,
                     const Frame* hook) {
    constexpr const char* VERB = "makes an atomic access to";
    void* target = const_cast<void*>(pointer);
    const size_t address = reinterpret_cast<uintptr_t>(target), size = bits_of(format) / 8;
    Region* region = is_private(address) ? nullptr : memory.find(address, size);
    const bool may_write = operation != Atomic::Load, shared = region && region->is_shared();
    if (!region && !is_private(address)) stray(address, size, may_write, VERB, hook);
    if (region && address % size) misaligned(*region, address, size, VERB, hook);
    if (region && region->piece_count && between_pieces(*region, address, size, may_write, VERB, hook)) region = nullptr;
    const bool watched = region && region->watched;
    settle();
    // An exchange that would change nothing, as on a lock that is taken, is not made to wait until it does.
    if (watched && operation == Atomic::Exchange && memcmp(target, &value, size) != 0) announce_overwrite(*region, address, size);
    step(hook);
    // An exchange over what the wave has read was held at that step.
    const bool exchanges = operation == Atomic::Exchange && !(launch.lockstep && recent_reads.has(address));
    if (watched && (exchanges || operation == Atomic::CompareExchange)) give_way(!shared);
    if (order >= __ATOMIC_RELEASE && may_write) fence(true);
    if (shared && launch.lockstep) issue_shared(size);

    Word old = 0;
    memcpy(&old, target, size);
    const bool writes = may_write && (operation != Atomic::CompareExchange || old == expected);
    const Word updated = writes ? combine(operation, format, old, value) : old;
    if (watched) {
        // `atomicAdd(p, 0)` is a common way to load.
        const bool loads = !may_write || (value == 0 && (operation == Atomic::Add || operation == Atomic::Or));
        if (operation != Atomic::Exchange) check_read(*region, address, size, Touch::ATOMIC | (loads ? 0 : Touch::UPDATES), hook);
        if (launch.lockstep) loads ? recent_reads.add(address) : check_update(*region, address, size, Touch::ATOMIC);
        if (writes) check_write(*region, address, size, Touch::ATOMIC);
    }
    if (writes) memcpy(target, &updated, size), release(shared);
    settle();
    acquire(shared);
    running.lane->just_fenced = false;
    if (updated == old && operation != Atomic::Min && operation != Atomic::Max) poll(address);
    return old;
}

}  // namespace wavecheck::sim

wavecheck::sim::Word wavecheck_atomic(const volatile void* address, wavecheck::sim::Atomic operation,
                                      wavecheck::sim::Format format, wavecheck::sim::Word value,
                                      wavecheck::sim::Word expected, int order) {
    return wavecheck::sim::atomic(address, operation, format, value, expected, order, CALLER);
}

// A fence takes effect for the whole wave, so its lanes meet there.
void wavecheck_fence(bool beyond_block, bool covers_shared) {
    using namespace wavecheck::sim;
    settle();
    step(CALLER);
    fence(beyond_block, covers_shared);
    running.lane->just_fenced = true;
}

void wavecheck_await_shared(unsigned outstanding) {
    using namespace wavecheck::sim;
    settle();
    step(CALLER);
    await_shared(outstanding);
}

void wavecheck_sleep() {
    wavecheck::sim::step(CALLER);
    wavecheck::sim::poll(0);
}

// Not a model of time: it only advances, so that a loop which waits on it ends.
wavecheck::sim::Word wavecheck_clock() {
    static wavecheck::sim::Word ticks;
    return ticks += 1000;
}

// What the compilers turn the `__atomic` and `__sync` builtins into.
#define WAVECHECK_PERFORM(bits, operation, value, expected) \
    wavecheck::sim::atomic(address, wavecheck::sim::Atomic::operation, wavecheck::sim::Format::U##bits, value, expected, order, CALLER)

#define WAVECHECK_UPDATE(bits, name, operation)                                                                    \
    WAVECHECK_HOOK uint##bits##_t __tsan_atomic##bits##_##name(void* address, uint##bits##_t value, int order) {   \
        return WAVECHECK_PERFORM(bits, operation, value, 0);                                                       \
    }

#define WAVECHECK_SWAP(bits, name)                                                                                 \
    WAVECHECK_HOOK bool __tsan_atomic##bits##_##name(void* address, uint##bits##_t* expected, uint##bits##_t value, int order) { \
        const uint##bits##_t wanted = *expected;                                                                   \
        return (*expected = WAVECHECK_PERFORM(bits, CompareExchange, value, wanted)) == wanted;                    \
    }

#define WAVECHECK_ATOMICS(bits)                                                                                    \
    WAVECHECK_UPDATE(bits, store, Exchange)                                                                        \
    WAVECHECK_UPDATE(bits, exchange, Exchange)                                                                     \
    WAVECHECK_UPDATE(bits, fetch_add, Add)                                                                         \
    WAVECHECK_UPDATE(bits, fetch_sub, Subtract)                                                                    \
    WAVECHECK_UPDATE(bits, fetch_and, And)                                                                         \
    WAVECHECK_UPDATE(bits, fetch_or, Or)                                                                           \
    WAVECHECK_UPDATE(bits, fetch_xor, Xor)                                                                         \
    WAVECHECK_UPDATE(bits, fetch_nand, Nand)                                                                       \
    WAVECHECK_SWAP(bits, compare_exchange_strong)                                                                  \
    WAVECHECK_SWAP(bits, compare_exchange_weak)                                                                    \
    WAVECHECK_HOOK uint##bits##_t __tsan_atomic##bits##_load(void* address, int order) {                           \
        return WAVECHECK_PERFORM(bits, Load, 0, 0);                                                                \
    }                                                                                                              \
    WAVECHECK_HOOK uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(void* address, uint##bits##_t expected, \
                                                                             uint##bits##_t value, int order) { \
        return WAVECHECK_PERFORM(bits, CompareExchange, value, expected);                                          \
    }

WAVECHECK_ATOMICS(8)
WAVECHECK_ATOMICS(16)
WAVECHECK_ATOMICS(32)
WAVECHECK_ATOMICS(64)

WAVECHECK_HOOK void __tsan_atomic_thread_fence(int) { wavecheck::sim::fence(true); }
WAVECHECK_HOOK void __tsan_atomic_signal_fence(int) {}
