// The C library functions that a kernel may call and that need the runtime. The linker's `--wrap` leads here.
#pragma once

#include "instrumentation.h"

namespace wavecheck::sim {

// Held back until the run is known to count, since a quick run may be repeated in lockstep.
inline char output[64 << 10];
inline size_t output_length;

NOINLINE void* copy(void* to, const void* from, size_t size, const Frame* hook) {
    access<false>(from, size, 1, 0, hook);
    // In lockstep every lane reads before any writes.
    char held[256];
    if (launch.lockstep && size <= sizeof held) from = memcpy(held, from, size);
    access<true>(to, size, 1, 0, hook);
    return memmove(to, from, size);
}

inline void* fill(void* to, int byte, size_t size, const Frame* hook) {
    access<true>(to, size, 1, 0, hook);
    return memset(to, byte, size);
}

[[noreturn]] inline void kernel_gives_up(const char* kind, const Text& deed, const Frame* hook) {
    locate(hook);
    fail(*running.lane, kind, deed, Outcome::Crash);
}

}  // namespace wavecheck::sim

#define WAVECHECK_MEMORY_FUNCTIONS(prefix)                                                                                \
    WAVECHECK_HOOK void* prefix##memcpy(void* to, const void* from, size_t n) { return wavecheck::sim::copy(to, from, n, CALLER); }  \
    WAVECHECK_HOOK void* prefix##memmove(void* to, const void* from, size_t n) { return wavecheck::sim::copy(to, from, n, CALLER); } \
    WAVECHECK_HOOK void* prefix##memset(void* to, int byte, size_t n) { return wavecheck::sim::fill(to, byte, n, CALLER); }

WAVECHECK_MEMORY_FUNCTIONS(__wrap_)
WAVECHECK_MEMORY_FUNCTIONS(__tsan_)
WAVECHECK_MEMORY_FUNCTIONS(__asan_)

WAVECHECK_HOOK int __wrap_printf(const char* format, ...) {
    using namespace wavecheck::sim;
    const size_t room = sizeof output - output_length;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(output + output_length, room, format, arguments);
    va_end(arguments);
    if (length > 0) output_length += size_t(length) < room ? length : room - 1;
    return length;
}

const char* wavecheck_take_output() {
    using namespace wavecheck::sim;
    output[output_length] = 0;
    output_length = 0;
    return output;
}

WAVECHECK_HOOK void __wrap___assert_fail(const char* condition, const char*, unsigned, const char*) {
    using namespace wavecheck::sim;
    kernel_gives_up("assertion failed", text("finds `%.200s` false", condition), CALLER);
}

WAVECHECK_HOOK void __wrap_abort() { wavecheck::sim::kernel_gives_up("trap", wavecheck::sim::text("calls abort()"), CALLER); }

void wavecheck_trap() { wavecheck::sim::kernel_gives_up("trap", wavecheck::sim::text("executes a trap"), CALLER); }

void wavecheck_fail(const char* kind, const char* deed) {
    using namespace wavecheck::sim;
    locate(CALLER);
    fail(*running.lane, kind, text("%s", deed));
}

void wavecheck_unsupported(const char* what) {
    wavecheck::sim::stop(wavecheck::sim::Outcome::Error, "the simulator does not implement %s", what);
}
