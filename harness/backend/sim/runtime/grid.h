// Runs the blocks of a launch one after another, in an order that the seed picks. A block that
// waits for another, or is held, is set aside with its shared memory while others run.
#pragma once

#include <numeric>

#include "block.h"
#include "subnormals.h"

namespace wavecheck::sim {

class Grid {
    // About what a large card holds at once. Blocks that need more than this deadlock on hardware too.
    static constexpr size_t RESIDENT_THREADS = 1 << 16;
    // Holding is only a search for bugs, so its cost is limited. Each block that waits for a held one, as for a lock
    // that it has, is an interruption.
    static constexpr size_t HELD_THREADS = 1 << 12, MOST_INTERRUPTIONS = 16;

    struct SavedRegion {
        std::vector<char> bytes;
        Shadow shadow;
    };

    struct Resident {
        Block block;
        // Parallel to the start of `memory.shared`.
        std::vector<SavedRegion> shared;
    };

    std::unique_ptr<Resident> current;
    using Queue = std::vector<std::unique_ptr<Resident>>;
    Queue spinning, held;
    size_t interruptions;
    std::vector<bool> started;
    uint64_t lowest_unstarted;

public:
    void run() {
        const uint64_t count = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
        spinning.clear(), held.clear();
        interruptions = 0;
        started.assign(count, false);
        lowest_unstarted = 0;

        uint64_t stride = 1 + random_order.below(count), next = random_order.below(count);
        while (std::gcd(stride, count) != 1) ++stride;
        if (launch.backwards) stride = count - stride % count, next = (next + stride) % count;
        if (launch.first_block < count) start(launch.first_block), finish_spinning();
        for (uint64_t i = 0; i < count; ++i, next = (next + stride) % count)
            if (!started[next]) start(next), finish_spinning();
        while (!held.empty()) resume(held, launch.backwards ? held.size() - 1 : 0), finish_spinning();
    }

private:
    // Runs whatever the spinning blocks may be waiting for, until none is left.
    void finish_spinning() {
        while (!spinning.empty()) {
            if (held.empty()) start_more();
            else ++interruptions, resume(held, held.size() - 1);
            for (size_t turns = spinning.size(); turns > 0; --turns) resume(spinning, 0);
        }
    }

    // Hardware starts blocks in order, and kernels that wait for an earlier one rely on it.
    // Doubling the number each round keeps a barrier across the grid from taking quadratic time.
    void start_more() {
        for (size_t more = spinning.size(); more > 0 && spinning.size() * block_threads() < RESIDENT_THREADS; --more) {
            while (lowest_unstarted < started.size() && started[lowest_unstarted]) ++lowest_unstarted;
            if (lowest_unstarted < started.size()) start(lowest_unstarted);
        }
    }

    void start(uint64_t linear) {
        if (!current) current = std::make_unique<Resident>();
        started[linear] = true;
        start_block(current->block, linear);
        run_current();
    }

    void run_current() {
        const bool may_hold = held.size() * block_threads() < HELD_THREADS && interruptions < MOST_INTERRUPTIONS;
        const Pause pause = run_block(current->block, may_hold);
        if (pause == Pause::Arrived) return;
        current->shared.clear();
        for (Region* region : memory.shared)
            current->shared.push_back({{region->bytes(), region->bytes() + region->size}, std::move(region->shadow)});
        (pause == Pause::Held ? held : spinning).push_back(std::move(current));
    }

    void resume(Queue& queue, size_t position) {
        current = std::move(queue[position]);
        queue.erase(queue.begin() + position);
        for (size_t i = 0; i < memory.shared.size(); ++i) {
            Region& region = *memory.shared[i];
            if (i < current->shared.size()) {
                memcpy(region.bytes(), current->shared[i].bytes.data(), region.size);
                region.shadow = std::move(current->shared[i].shadow);
            } else {
                region.poison();
            }
        }
        run_current();
    }
};

inline Grid grid;

}  // namespace wavecheck::sim

void wavecheck_launch(const wavecheck::sim::Launch* requested, wavecheck::sim::Report* result) {
    using namespace wavecheck::sim;
    launch = *requested;
    report = result;
    *report = {};
    report->block = UINT64_MAX;
    now = 0;
    wave_shift = first(launch.wave);
    random_order = Random(launch.seed);
    gridDim = {launch.grid[0], launch.grid[1], launch.grid[2]};
    blockDim = {launch.block[0], launch.block[1], launch.block[2]};
    published.clear();
    sites.clear();
    covered_stores.clear();
    if (launch.lockstep) recent_reads.clear();
    stacks.reclaim_all();
    memory.map();
    const FloatMode mode(launch.flushes_arithmetic);
    if (setjmp(launch_exit) == 0) grid.run();
    memory.release_shadows();
    running = {};
}

void wavecheck_launch_bounds(unsigned threads) {
    using namespace wavecheck::sim;
    const unsigned launched = blockDim.x * blockDim.y * blockDim.z;
    if (launched > threads)
        stop(Outcome::Error, "its block has %u threads, and its __launch_bounds__ allows %u", launched, threads);
}
