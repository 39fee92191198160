// Ends a launch early. Lanes are dropped where they stand, so nothing on a stack may own memory.
#pragma once

#include <csetjmp>
#include <cstdarg>
#include <cstdio>

#include "state.h"

namespace wavecheck::sim {

inline jmp_buf launch_exit;

struct Text {
    char chars[256];
};

__attribute__((format(printf, 1, 2))) inline Text text(const char* format, ...) {
    Text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.chars, sizeof result.chars, format, arguments);
    va_end(arguments);
    return result;
}

// Leaves out the axes that the launch does not use.
inline Text coordinates(uint64_t linear, const uint32_t (&extent)[3]) {
    const Index at = unflatten(linear, extent);
    if (extent[2] > 1) return text("(%u, %u, %u)", at.x, at.y, at.z);
    return extent[1] > 1 ? text("(%u, %u)", at.x, at.y) : text("%u", at.x);
}

inline Text who(uint32_t thread, uint64_t block = running.block->linear) {
    return text("thread %s of block %s", coordinates(thread, launch.block).chars, coordinates(block, launch.grid).chars);
}

[[noreturn]] inline void stop(Outcome outcome) {
    report->outcome = outcome;
    longjmp(launch_exit, 1);
}

// A bug is only believed from a run in lockstep: without it, a lane may have seen stale data.
[[noreturn]] __attribute__((cold, format(printf, 2, 3))) inline void stop(Outcome outcome, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->message, sizeof report->message, format, arguments);
    va_end(arguments);
    stop(outcome != Outcome::Error && !launch.lockstep ? Outcome::NeedsLockstep : outcome);
}

[[noreturn]] __attribute__((cold)) inline void fail(Lane& lane, const char* kind, const Text& deed, Outcome outcome = Outcome::Fail) {
    report->here = lane.place();
    report->block = running.block->linear;
    stop(outcome, "%s: %s %s", kind, who(lane.thread).chars, deed.chars);
}

// Whether to pass over a bug whose diagnosis may be turned off. A quick run never does: it may not be that bug.
inline bool overlooks(bool ignored) { return ignored && launch.lockstep; }

inline Time tick() {
    if (++now == 0) stop(Outcome::Error, "the launch is too long to simulate; use a smaller case");
    return now;
}

}  // namespace wavecheck::sim
