// Runs the waves of one block, in an order that the seed picks anew after each barrier.
#pragma once

#include "wave.h"

namespace wavecheck::sim {

// SplitMix64.
class Random {
    uint64_t state;

public:
    explicit Random(uint64_t seed = 0) : state(seed) {}

    uint64_t below(uint64_t limit) {
        uint64_t z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return (z ^ z >> 31) % limit;
    }
};

inline Random random_order;

inline uint32_t block_threads() { return launch.block[0] * launch.block[1] * launch.block[2]; }

inline void start_block(Block& block, uint64_t linear) {
    const uint32_t threads = block_threads();
    block.linear = linear;
    block.number = published.size();
    published.push_back({linear, 0, 0});
    block.barrier = block.landed = tick();
    block.acquired = 0;
    block.last_barrier.depth = 0;

    if (block.lanes.size() < threads) block.lanes.resize(threads);
    Index index{0, 0, 0};
    for (uint32_t thread = 0; thread < threads; ++thread) {
        Lane& lane = block.lanes[thread];
        lane.stack = nullptr, lane.loop = nullptr, lane.suspect.region = nullptr;
        lane.snapshot.address = nullptr, lane.snapshot.swapped = false;
        lane.index = index, lane.thread = thread;
        lane.traced = lane.looped = lane.just_fenced = false;
        lane.polls = 0, lane.last_polled = 0, lane.waited = 0;
        lane.latest = 0, lane.place().depth = 0;
        if (++index.x < launch.block[0]) continue;
        index.x = 0;
        if (++index.y == launch.block[1]) index.y = 0, ++index.z;
    }
    block.waves.clear();
    for (uint32_t thread = 0; thread < threads; thread += launch.wave) {
        const uint32_t lanes = threads - thread < launch.wave ? threads - thread : launch.wave;
        Wave wave{};
        wave.lanes = &block.lanes[thread];
        wave.number = thread >> wave_shift;
        wave.live = wave.ready = ~Mask{0} >> (64 - lanes);
        block.waves.push_back(wave);
    }
    for (Region* region : memory.shared) region->poison();
}

// Whether a lane that has exited got past `barrier` without stopping at it, rather than returning before it.
inline bool went_around(Lane& lane, const Place& barrier) {
    // Every return passes through the kernel's last basic block, so that one proves nothing.
    const Place& furthest = lane.traced ? lane.previous_place() : lane.place();
    // It may also have left a loop from further down the turn in which it last met the others.
    const bool same_turn = !lane.looped && compare(running.block->last_barrier, barrier) >= 0;
    return !same_turn && compare(furthest, barrier) > 0;
}

[[noreturn]] inline void divergent_barrier(Lane& waiter, Lane& other, const char* deed) {
    if (other.wait != Wait::Step) report->there = other.place();
    fail(waiter, "divergent barrier",
         text("waits at a __syncthreads() that %s %s; every thread that has not returned must reach the same one",
              who(other.thread).chars, deed));
}

// Lets the block through the barrier at which all its live lanes wait. Returns false if none is left.
inline bool pass_barrier(Block& block) {
    Lane* leader = nullptr;
    Votes votes{0, 0};
    for (Wave& wave : block.waves) {
        each(wave.live, [&](int index) {
            Lane& lane = wave.lanes[index];
            if (!leader) leader = &lane;
            const bool raw = lane.wait == Wait::RawBarrier && leader->wait == Wait::RawBarrier;
            Lane& peer = raw ? wave.lanes[first(wave.live)] : *leader;
            if (compare(lane.place(), peer.place()) != 0) divergent_barrier(peer, lane, "passes over for another");
            votes.yes += lane.value, ++votes.voters;
        });
    }
    if (!leader) return false;

    for (Wave& wave : block.waves) {
        if (wave.left && !launch.lockstep) stop(Outcome::NeedsLockstep);
        each(wave.left, [&](int index) {
            Lane& lane = wave.lanes[index];
            lane.wait = Wait::Step;
            if (leader->wait == Wait::Barrier && went_around(lane, leader->place()))
                divergent_barrier(*leader, lane, "never reaches, though it runs the code beyond");
        });
    }
    block.barrier = tick();
    if (leader->wait == Wait::RawBarrier) land_at_raw_barrier(block, block_threads());
    else block.landed = now;
    if (launch.lockstep) block.last_barrier = leader->place();
    for (Wave& wave : block.waves) {
        each(wave.live, [&](int index) {
            wave.lanes[index].result = Word(votes.voters) << 32 | votes.yes;
            wave.lanes[index].looped = false;
        });
        wave.ready = wave.live;
        wave.at_barrier = wave.left = 0;
    }
    return true;
}

// Runs `block` to its end, unless it keeps spinning, as one that waits for another block does. With `may_hold` it
// also stops where a wave is held at a store to global memory.
inline Pause run_block(Block& block, bool may_hold) {
    constexpr int MAX_WAVES = 32, PATIENCE = 4;
    running.block = &block;
    blockIdx = unflatten(block.linear, launch.grid);
    for (int spins = 0; spins < PATIENCE;) {
        Wave* turns[MAX_WAVES];
        const size_t count = block.waves.size();
        for (size_t i = 0; i < count; ++i) {
            turns[i] = &block.waves[i];
            std::swap(turns[i], turns[random_order.below(i + 1)]);
        }
        bool spinning = false, held = false, held_for_blocks = false;
        for (size_t i = 0; i < count; ++i) {
            Wave& wave = *turns[launch.backwards ? count - 1 - i : i];
            const Pause pause = run_wave(wave);
            spinning |= pause == Pause::Spinning;
            held |= pause == Pause::Held;
            held_for_blocks |= pause == Pause::Held && wave.overwrites_global;
        }
        if (held_for_blocks && may_hold) return Pause::Held;
        if (spinning) ++spins;
        else if (!held && !pass_barrier(block)) return Pause::Arrived;
    }
    return Pause::Spinning;
}

}  // namespace wavecheck::sim

wavecheck::sim::Votes wavecheck_barrier(bool vote, bool raw) {
    using namespace wavecheck::sim;
    Lane& lane = *running.lane;
    settle();
    locate(CALLER);
    lane.value = vote;
    wait(raw ? Wait::RawBarrier : Wait::Barrier);
    return {int(lane.result), int(lane.result >> 32)};
}
