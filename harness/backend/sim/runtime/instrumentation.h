// Checks every load and store. Kernels are built as for a sanitizer, and call these instead of its library.
#pragma once

#include "wave.h"

namespace wavecheck::sim {

inline bool is_private(uintptr_t address) { return address - running.stack < STACK_BYTES; }

inline bool is_unchecked(uintptr_t address, size_t size) {
    auto within = [&](const void* begin, size_t bytes) {
        const size_t offset = address - reinterpret_cast<uintptr_t>(begin);
        return offset < bytes && size <= bytes - offset;
    };
    for (const Span& span : launch.unchecked)
        if (within(reinterpret_cast<const void*>(span.begin), span.size)) return true;
    for (const Index* index : {&threadIdx, &blockIdx, &blockDim, &gridDim})
        if (within(index, sizeof *index)) return true;
    return within(&wavecheck_lane, sizeof wavecheck_lane);
}

// Judges an access that no region holds.
NOINLINE void stray(uintptr_t address, size_t size, bool writes, const char* verb, const Frame* hook) {
    if (!running.lane || size == 0 || is_unchecked(address, size)) return;
    const Region* region = memory.nearest(address);
    if (region && overlooks(launch.ignored.out_of_bounds)) {
        if (!writes || memory.can_spare(address, size)) return;
        stop(Outcome::Error, "%s writes %s, and the simulator has no memory there", who(running.lane->thread).chars,
             region->describe(address).chars);
    }
    locate(hook);
    if (!region)
        fail(*running.lane, "out of bounds",
             text("%s %zu bytes at %s, far from every buffer and variable", verb, size, address < 4096 ? "a null pointer" : "an address"),
             Outcome::Crash);
    // A wide access that starts inside is named by its first byte outside.
    const uintptr_t outside = region->holds(address, 1) ? region->begin + region->size : address;
    const size_t unit = region->element ? region->element : 1;
    fail(*running.lane, "out of bounds",
         text("%s %s, which has %zu", verb, region->describe(outside).chars, region->size / unit));
}

// Whether an access to a sparse buffer leaves its pieces. The harness neither poisons nor checks the memory between
// them. So a store there is judged here, and a load is given the poison that ends the piece before.
NOINLINE bool between_pieces(const Region& region, uintptr_t address, size_t size, bool writes, const char* verb,
                             const Frame* hook) {
    bool outside = false;
    for (size_t at = address - region.begin, end = at + size; at < end;) {
        const Piece& piece = region.piece_at(at);
        const size_t piece_end = piece.offset + piece.size;
        if (at < piece_end) {
            at = piece_end;
            continue;
        }
        if (writes && !overlooks(launch.ignored.out_of_bounds)) {
            locate(hook);
            fail(*running.lane, "out of bounds",
                 text("%s %s, in the gaps that its strides leave", verb, region.describe(region.begin + at).chars));
        }
        region.bytes()[at] = region.bytes()[piece_end - region.element + at % region.element];
        outside = true, ++at;
    }
    return outside;
}

NOINLINE void misaligned(const Region& region, uintptr_t address, size_t size, const char* verb,
                                                 const Frame* hook) {
    locate(hook);
    fail(*running.lane, "misaligned access",
         text("%s %zu bytes at %s, through a type that needs more alignment than that address has", verb, size,
              region.describe(address).chars));
}

// A flag's reader may now rely on what its writer did before. A flag in shared memory says nothing of other blocks.
inline void acquire(bool shared) {
    running.wave->acquired = tick();
    if (!shared) running.block->acquired = now;
}

inline void release(bool shared) {
    running.wave->released = now;
    if (!shared) published[running.block->number].signalled = now;
    tick();
}

inline void watch_read(Region& region, uintptr_t address, size_t size, uint16_t flags, const Frame* hook) {
    settle(false);
    if (launch.lockstep) {
        step_to_read(address, size, hook);
        if (region.is_shared()) issue_shared(size);
        recent_reads.add(address);
    }
    check_read(region, address, size, flags, hook);
    if (flags) acquire(region.is_shared()), poll(address);
}

inline void watch_write(Region& region, uintptr_t address, size_t size, uint16_t flags, const Frame* hook) {
    settle();
    // A plain store straight after a fence is how a lock is often given back.
    if (running.lane->just_fenced) flags = Touch::VOLATILE, running.lane->just_fenced = false;
    if (flags) announce_overwrite(region, address, size);
    if (launch.lockstep) {
        step(hook);
        if (region.is_shared()) issue_shared(size);
        check_update(region, address, size, flags);
    }
    check_write(region, address, size, flags);
    if (flags) release(region.is_shared());
}

template <bool WRITE>
NOINLINE void check(uintptr_t address, size_t size, size_t alignment, uint16_t flags, const Frame* hook) {
    Region* region = running.lane ? memory.find(address, size) : nullptr;
    const char* verb = WRITE ? "writes" : "reads";
    if (!region) return stray(address, size, WRITE, verb, hook);
    if (address & (alignment - 1)) misaligned(*region, address, size, verb, hook);
    if (region->piece_count && between_pieces(*region, address, size, WRITE, verb, hook)) return;
    if (region->watched && size > 0) (WRITE ? watch_write : watch_read)(*region, address, size, flags, hook);
}

// Most accesses are to the lane's own stack or to an input, and end here.
template <bool WRITE>
__attribute__((always_inline)) inline void access(const void* pointer, size_t size, size_t alignment, uint16_t flags,
                                                  const Frame* hook) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (is_private(address) || (!WRITE && address % alignment == 0 && memory.is_input(address, size))) return;
    check<WRITE>(address, size, alignment, flags, hook);
}

}  // namespace wavecheck::sim

#define WAVECHECK_ACCESS(name, write, size, alignment, flags) \
    WAVECHECK_HOOK void name(void* address) { wavecheck::sim::access<write>(address, size, alignment, flags, CALLER); }

// Compilers promise no more than 8 bytes of alignment when they call the aligned hooks. The address
// sanitizer's hooks serve only the sizes that clang's thread sanitizer passes over.
#define WAVECHECK_ACCESSES(size)                                                                              \
    WAVECHECK_ACCESS(__tsan_read##size, false, size, size < 8 ? size : 8, 0)                                  \
    WAVECHECK_ACCESS(__tsan_write##size, true, size, size < 8 ? size : 8, 0)                                  \
    WAVECHECK_ACCESS(__tsan_unaligned_read##size, false, size, 1, 0)                                          \
    WAVECHECK_ACCESS(__tsan_unaligned_write##size, true, size, 1, 0)                                          \
    WAVECHECK_ACCESS(__tsan_volatile_read##size, false, size, 1, wavecheck::sim::Touch::VOLATILE)             \
    WAVECHECK_ACCESS(__tsan_volatile_write##size, true, size, 1, wavecheck::sim::Touch::VOLATILE)             \
    WAVECHECK_ACCESS(__tsan_unaligned_volatile_read##size, false, size, 1, wavecheck::sim::Touch::VOLATILE)   \
    WAVECHECK_ACCESS(__tsan_unaligned_volatile_write##size, true, size, 1, wavecheck::sim::Touch::VOLATILE)   \
    WAVECHECK_HOOK void __asan_load##size##_noabort(void*) {}                                                 \
    WAVECHECK_HOOK void __asan_store##size##_noabort(void*) {}

WAVECHECK_ACCESSES(1)
WAVECHECK_ACCESSES(2)
WAVECHECK_ACCESSES(4)
WAVECHECK_ACCESSES(8)
WAVECHECK_ACCESSES(16)

WAVECHECK_HOOK void __tsan_read_range(void* address, size_t size) { wavecheck::sim::access<false>(address, size, 1, 0, CALLER); }
WAVECHECK_HOOK void __tsan_write_range(void* address, size_t size) { wavecheck::sim::access<true>(address, size, 1, 0, CALLER); }

WAVECHECK_HOOK void __asan_loadN_noabort(void* address, size_t size) {
    if (size > 16 || size & (size - 1)) wavecheck::sim::access<false>(address, size, 1, 0, CALLER);
}

WAVECHECK_HOOK void __asan_storeN_noabort(void* address, size_t size) {
    if (size > 16 || size & (size - 1)) wavecheck::sim::access<true>(address, size, 1, 0, CALLER);
}

WAVECHECK_HOOK void __tsan_init() {}
WAVECHECK_HOOK void __tsan_vptr_read(void*) {}
WAVECHECK_HOOK void __tsan_vptr_update(void*, void*) {}
WAVECHECK_HOOK void __asan_handle_no_return() {}

bool wavecheck_is_shared(const void* address) {
    const wavecheck::sim::Region* region = wavecheck::sim::memory.find(reinterpret_cast<uintptr_t>(address), 1);
    return region && region->is_shared();
}
