// Runs the blocks of a launch one after another, in an order that the seed picks. A block that
// waits for another is set aside, with its shared memory, while others run.
#pragma once

#include <numeric>

#include "block.h"

namespace wavecheck::sim {

class Grid {
    // About what a large card holds at once. Blocks that need more than this deadlock on hardware too.
    static constexpr size_t RESIDENT_THREADS = 1 << 16;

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
    std::vector<std::unique_ptr<Resident>> set_aside;
    std::vector<bool> started;
    uint64_t lowest_unstarted;

public:
    void run() {
        const uint64_t count = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
        set_aside.clear();
        started.assign(count, false);
        lowest_unstarted = 0;

        uint64_t stride = 1 + random_order.below(count), next = random_order.below(count);
        while (std::gcd(stride, count) != 1) ++stride;
        if (launch.first_block < count) run_with_those_it_awaits(launch.first_block);
        for (uint64_t i = 0; i < count; ++i, next = (next + stride) % count)
            if (!started[next]) run_with_those_it_awaits(next);
    }

private:
    void run_with_those_it_awaits(uint64_t linear) {
        const size_t threads = launch.block[0] * launch.block[1] * launch.block[2];
        start(linear);
        while (!set_aside.empty()) {
            // Hardware starts blocks in order, and kernels that wait for an earlier one rely on it.
            // Doubling the number each round keeps a barrier across the grid from taking quadratic time.
            for (size_t more = set_aside.size(); more > 0 && set_aside.size() * threads < RESIDENT_THREADS; --more) {
                while (lowest_unstarted < started.size() && started[lowest_unstarted]) ++lowest_unstarted;
                if (lowest_unstarted < started.size()) start(lowest_unstarted);
            }
            for (size_t turns = set_aside.size(); turns > 0; --turns) resume();
        }
    }

    void start(uint64_t linear) {
        if (!current) current = std::make_unique<Resident>();
        started[linear] = true;
        start_block(current->block, linear);
        if (!run_block(current->block)) suspend();
    }

    void suspend() {
        current->shared.clear();
        for (Region* region : memory.shared)
            current->shared.push_back({{region->bytes(), region->bytes() + region->size}, std::move(region->shadow)});
        set_aside.push_back(std::move(current));
    }

    void resume() {
        current = std::move(set_aside.front());
        set_aside.erase(set_aside.begin());
        for (size_t i = 0; i < memory.shared.size(); ++i) {
            Region& region = *memory.shared[i];
            if (i < current->shared.size()) {
                memcpy(region.bytes(), current->shared[i].bytes.data(), region.size);
                region.shadow = std::move(current->shared[i].shadow);
            } else {
                region.poison();
            }
        }
        if (!run_block(current->block)) suspend();
    }
};

inline Grid grid;

}  // namespace wavecheck::sim

void wavecheck_launch(const wavecheck::sim::Launch* requested, wavecheck::sim::Report* result) {
    using namespace wavecheck::sim;
    launch = *requested;
    report = result;
    *report = {};
    now = 0;
    wave_shift = first(launch.wave);
    random_order = Random(launch.seed);
    gridDim = {launch.grid[0], launch.grid[1], launch.grid[2]};
    blockDim = {launch.block[0], launch.block[1], launch.block[2]};
    published.clear();
    sites.clear();
    stacks.reclaim_all();
    memory.map();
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
