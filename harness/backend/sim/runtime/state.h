// The lanes, waves and blocks of the launch in progress. The harness runs one launch at a time.
#pragma once

#include <vector>

#include "fiber.h"
#include "interface.h"

// The runtime is compiled on the user's machine, so it is worth keeping small.
#define NOINLINE inline __attribute__((noinline))

struct Index {
    uint32_t x, y, z;
};

// Kernels see these as constants, which each is for the whole life of a lane.
extern "C" {
#pragma GCC visibility push(default)
Index threadIdx, blockIdx, blockDim, gridDim;
uint32_t wavecheck_lane;
#pragma GCC visibility pop
}

namespace wavecheck::sim {

// One bit for each lane of a wave.
using Mask = uint64_t;
// Advances whenever lanes synchronise. Starts at 1 in each launch.
using Time = uint32_t;

inline int first(Mask lanes) { return __builtin_ctzll(lanes); }
inline Mask bit(int lane) { return Mask{1} << lane; }

template <class Visit>
void each(Mask lanes, Visit visit) {
    for (; lanes; lanes &= lanes - 1) visit(first(lanes));
}

struct Region;
struct Wave;

// One access to memory, as race detection remembers it.
struct Touch {
    enum Flag : uint16_t {
        ATOMIC = 1,
        VOLATILE = 2,
        MARKED = ATOMIC | VOLATILE,
        // Another lane of the wave, or another wave, stored the same value just before.
        AGREED_IN_WAVE = 4,
        AGREED = 8,
        // The read that is part of an atomic update.
        UPDATES = 16,
        // A marked write that follows a plain one, which `covered_stores` remembers.
        COVERS = 32,
    };

    Time time;
    // Blocks are numbered in the order in which they start.
    uint32_t block;
    uint16_t thread : 10, flags : 6;
    uint16_t site;
};

// What is wrong with a pair of accesses.
enum class Conflict { Race, MissingWait, LostUpdate };

// A store that is a bug unless it leaves memory as it was. Hooks run before the store, so that shows later.
struct Suspect {
    const Region* region = nullptr;
    uintptr_t address;
    std::vector<char> before;
    Touch ours, other;
    bool other_wrote;
    Conflict conflict;
};

// What a lane is about to overwrite, as it stood when its wave was held.
struct Overwritten {
    const char* address;
    size_t size;
    char bytes[16];
};

// What a lane in lockstep is about to read, as it stood when its group was let go.
struct Snapshot {
    char* address = nullptr;
    std::vector<char> bytes;
    // The old bytes are in memory for now, and the new ones here.
    bool swapped = false;

    void swap() {
        for (size_t i = 0; i < bytes.size(); ++i) std::swap(address[i], bytes[i]);
        swapped = !swapped;
    }
};

enum class Wait { Step, Collective, Barrier, RawBarrier };

struct Lane {
    Context context;
    // Null until the lane starts.
    char* stack;
    // The frame that called the kernel.
    void* root;
    Index index;
    uint16_t thread;

    Wait wait;
    // Gives each lane of `group` its `result`.
    void (*resolve)(Wave& wave, Mask group);
    Word value, result;
    int source;
    const void* operands;

    // The loop whose next turn the lane waits to begin.
    const Loop* loop;
    // Whether the latest place is the start of a basic block, and whether the lane has gone
    // round a loop since the last barrier.
    bool traced, looped;
    bool just_fenced;
    uint32_t polls;
    uintptr_t last_polled;
    // Its stores to shared memory from before these times have landed: by now, and by the last raw barrier.
    Time waited, landed;
    Suspect suspect;
    Overwritten overwritten;
    Snapshot snapshot;

    int latest;
    Place places[2];

    Place& place() { return places[latest]; }
    Place& previous_place() { return places[1 - latest]; }
};

struct Wave {
    Lane* lanes;
    uint32_t number;
    Mask live, ready, at_barrier;
    // Lanes that have exited since the last barrier.
    Mask left;
    bool spinning;
    // When its lanes last met, and when one last wrote or read a flag that another wave could use.
    Time met, released, acquired;
    // Names the place of the lanes that are running.
    uint16_t site;

    // When it issued each of its latest accesses to shared memory, and whether the running lanes' is among them.
    Time issue_times[64];
    uint32_t issued;
    bool has_issued;
    // As for a lane. A quick run keeps this for each lane, and a run in lockstep for the wave.
    Time waited;

    // Lanes that are about to overwrite what the wave has read, and those whose target changed meanwhile.
    Mask overwriting, overtaken;
    bool held, overwrites_global;
    // Where it was last held, and how many times in a row.
    uint16_t held_site, holds;
    // Whether a lane has just given way to other waves, and how often one has.
    bool gave_way;
    uint16_t times_given_way;
};

struct Block {
    uint64_t linear;
    uint32_t number;
    std::vector<Lane> lanes;
    std::vector<Wave> waves;
    Time barrier, acquired;
    // Every store to shared memory from before this time had landed at the last barrier.
    Time landed;
    Place last_barrier;
};

// What other blocks may know of one that has started.
struct Published {
    uint64_t linear;
    Time signalled, fenced;
};

inline Launch launch;
inline Report* report;
inline Time now;
inline int wave_shift;
inline Stacks stacks;
inline std::vector<Published> published;
inline Context scheduler;

inline struct {
    Block* block;
    Wave* wave;
    Lane* lane;
    uintptr_t stack;
} running;

inline Index unflatten(uint64_t linear, const uint32_t (&extent)[3]) {
    return {uint32_t(linear % extent[0]), uint32_t(linear / extent[0] % extent[1]),
            uint32_t(linear / extent[0] / extent[1])};
}

}  // namespace wavecheck::sim
