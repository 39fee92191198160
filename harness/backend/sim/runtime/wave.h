// Runs the lanes of one wave, each as a fiber.
//
// A quick run lets each lane go as far as it can alone, and gives up at the first sign that this
// could differ from hardware. A run in lockstep stops the lanes at every access that another could
// see and at every turn of a loop.
#pragma once

#include "updates.h"
#include "waits.h"

namespace wavecheck::sim {

inline void lane_main();

inline void put_back_snapshot(Lane& lane) {
    if (!lane.snapshot.swapped) return;
    lane.snapshot.swap();
    lane.snapshot.address = nullptr;
}

inline Lane& enter_next_lane() {
    Wave& wave = *running.wave;
    wavecheck_lane = first(wave.ready);
    wave.ready &= wave.ready - 1;
    Lane& lane = wave.lanes[wavecheck_lane];
    running.lane = &lane;
    threadIdx = lane.index;
    return lane;
}

// Passes control straight to the next ready lane, or to the scheduler after the last.
NOINLINE void hand_over(Context& from) {
    if (!running.wave->ready) return from.switch_to(scheduler);
    Lane& lane = enter_next_lane();
    if (!lane.stack) {
        lane.stack = stacks.take();
        if (!lane.stack) stop(Outcome::Error, "there is not enough memory for the stacks of its threads");
        lane.context.prepare(lane.stack, STACK_BYTES, lane_main);
    }
    running.stack = reinterpret_cast<uintptr_t>(lane.stack);
    from.switch_to(lane.context);
}

inline void lane_main() {
    for (Lane* lane = running.lane;;) {
        lane->root = __builtin_frame_address(0);
        launch.entry(launch.arguments);
        settle();
        put_back_snapshot(*lane);
        Wave& wave = *running.wave;
        wave.live &= ~bit(wavecheck_lane);
        wave.left |= bit(wavecheck_lane);
        char* stack = lane->stack;
        if (wave.ready && !wave.lanes[first(wave.ready)].stack) {
            // A kernel whose lanes never wait for each other runs on one stack with no switch.
            lane = &enter_next_lane();
            lane->stack = stack;
        } else {
            stacks.give_back(stack);
            hand_over(lane->context);
        }
    }
}

// Stops the running lane until the scheduler lets its group go on.
inline void wait(Wait reason) {
    put_back_snapshot(*running.lane);
    running.lane->wait = reason;
    hand_over(running.lane->context);
}

// In lockstep, waits for the lanes that would make this access together with the running one.
inline void step(const Frame* hook) {
    if (!launch.lockstep) return;
    locate(hook);
    wait(Wait::Step);
}

// g++ copies a struct from memory to memory with no hook between the load and the store. If a lane
// ahead of this one has overwritten the source in that way, this one is shown the old bytes.
NOINLINE void step_to_read(uintptr_t address, size_t size, const Frame* hook) {
    Snapshot& snapshot = running.lane->snapshot;
    put_back_snapshot(*running.lane);
    snapshot.address = reinterpret_cast<char*>(address);
    snapshot.bytes.resize(size);
    step(hook);
    if (memcmp(snapshot.address, snapshot.bytes.data(), size) != 0) snapshot.swap();
    else snapshot.address = nullptr;
}

inline void take_snapshots(Wave& wave, Mask group) {
    each(group, [&](int index) {
        Snapshot& snapshot = wave.lanes[index].snapshot;
        if (snapshot.address) memcpy(snapshot.bytes.data(), snapshot.address, snapshot.bytes.size());
    });
}

// Notes that the running lane looked at `address` and changed nothing, as one that waits for a flag does.
inline void poll(uintptr_t address) {
    constexpr uint32_t PATIENCE = 4096, REPEAT = 256;
    Lane& lane = *running.lane;
    lane.polls += address == lane.last_polled ? REPEAT : 1;
    lane.last_polled = address;
    if (lane.polls < PATIENCE) return;
    if (!launch.lockstep) stop(Outcome::NeedsLockstep);
    lane.polls = 0;
    running.wave->spinning = true;
}

// Lets other waves run before the running lane goes on. Steps that are each atomic can still lose an update between
// them, as a compare-and-swap with no retry does. That shows only as a wrong result, and only if waves interleave.
NOINLINE void give_way(bool to_other_blocks) {
    // Each time can cost a right loop another turn.
    constexpr int MOST_TIMES = 4;
    Wave& wave = *running.wave;
    if (wave.times_given_way == MOST_TIMES) return;
    ++wave.times_given_way;
    wave.gave_way = true, wave.overwrites_global = to_other_blocks;
    wave.ready |= bit(wavecheck_lane);
    running.lane->context.switch_to(scheduler);
}

// Why a wave or a block has stopped running.
enum class Pause {
    // All its lanes have exited or, for a wave, are at a barrier.
    Arrived,
    // It waits for another.
    Spinning,
    // It lets others go first: see updates.h and `give_way`.
    Held,
};

inline Pause run_wave(Wave& wave) {
    running.wave = &wave;
    for (;;) {
        if (wave.ready) hand_over(scheduler);
        if (wave.gave_way) return wave.gave_way = false, Pause::Held;
        const Mask waiting = wave.live & ~wave.at_barrier;
        if (!waiting) return Pause::Arrived;
        if (wave.spinning) return wave.spinning = false, Pause::Spinning;

        const Mask group = earliest(wave, waiting);
        if (group != waiting && !launch.lockstep) stop(Outcome::NeedsLockstep);
        Lane& leader = wave.lanes[first(group)];
        if (leader.wait == Wait::Barrier || leader.wait == Wait::RawBarrier) {
            wave.at_barrier |= group;
            continue;
        }
        if (leader.wait == Wait::Collective) {
            leader.resolve(wave, group);
            wave.met = tick();
        } else if (!leader.loop) {
            wave.site = sites.name(leader.place());
            if (hold(wave, group)) return Pause::Held;
            take_snapshots(wave, group);
            wave.has_issued = false;
        }
        wave.ready = group;
    }
}

}  // namespace wavecheck::sim

// Called at the start of every basic block of the lockstep build.
WAVECHECK_HOOK void __sanitizer_cov_trace_pc() {
    using namespace wavecheck::sim;
    // Constructors of the kernel's variables run when it is loaded.
    if (!running.lane) return;
    Lane& lane = *running.lane;
    settle();
    locate(CALLER);
    lane.traced = true;
    if ((lane.loop = loop_closed_by(lane))) {
        lane.looped = true;
        wait(Wait::Step);
        lane.loop = nullptr;
    }
}
