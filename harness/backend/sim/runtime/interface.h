// What the harness passes to the runtime and gets back. interface.rs mirrors this file.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simulator/hooks.h"

namespace wavecheck::sim {

// One of the stretches of a sparse buffer that the harness fills and checks. All three are in bytes.
struct Piece {
    // Where it lies in the buffer, and where it would if the pieces lay end to end.
    size_t offset, packed;
    size_t size;
};

// A buffer or a variable.
struct Span {
    const char* name;
    uintptr_t begin;
    size_t size;
    // Bytes per element, or 0 where that is unknown.
    uint32_t element;
    // Whether to look for races in it.
    bool watched;
    // In order. Only a sparse buffer has any.
    const Piece* pieces;
    size_t piece_count;
};

struct Spans {
    const Span* items;
    size_t count;

    const Span* begin() const { return items; }
    const Span* end() const { return items + count; }
};

// Spans that each lie in a slot of their own, so that a shift finds the one that an address means.
struct Slots {
    Spans spans;
    uintptr_t base;
    uint32_t shift;
};

// The addresses of a loop's code.
struct Loop {
    uintptr_t start, end;
};

// The diagnoses that the variant has turned off.
struct Ignored {
    bool missing_wait, out_of_bounds, shared_race, global_race, unwritten;
};

struct Launch {
    void (*entry)(void* const* arguments);
    void* const* arguments;
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared, shared_limit, wave;
    // Whether subnormals count as zero in the inputs of matrix instructions, and in all arithmetic.
    bool flushes_subnormals, flushes_arithmetic;
    Ignored ignored;
    // Whether the code traces its branches, so that lanes can be kept in lockstep.
    bool lockstep;
    uint64_t seed;
    // Whether to take the order that the seed picks from its end.
    bool backwards;
    // The block to start with, if the grid has it.
    uint64_t first_block;
    Slots buffers, shared;
    // The kernel's `__device__` variables, and what else it may touch: its constants, guards and arguments.
    Spans variables, unchecked;
    // Ordered by start and then by end.
    const Loop* loops;
    size_t loop_count;
};

enum class Outcome : uint32_t {
    Done,
    // Something happened that only a run in lockstep can judge.
    NeedsLockstep,
    Fail,
    // What would be a fault on a GPU.
    Crash,
    Error,
};

// A point in the kernel's code: the return address of each call that leads there, outermost first.
struct Place {
    static constexpr size_t MAX_DEPTH = 32;
    size_t depth;
    uintptr_t calls[MAX_DEPTH];
};

struct Report {
    Outcome outcome;
    // A block that may show the bug by itself, or UINT64_MAX.
    uint64_t block;
    char message[1024];
    // Where it happened, and where the other party to it was.
    Place here, there;
};

}  // namespace wavecheck::sim

WAVECHECK_HOOK void wavecheck_launch(const wavecheck::sim::Launch* launch, wavecheck::sim::Report* report);
// What kernels have printed since the last call; valid until the next launch.
WAVECHECK_HOOK const char* wavecheck_take_output();
