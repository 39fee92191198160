// Operations in which the active lanes of a wave exchange values.
#pragma once

#include "wave.h"

namespace wavecheck::sim {

// Waits for the other active lanes, then has `resolve` called once for them all.
inline Word meet(void (*resolve)(Wave&, Mask), Word value, int source, const Frame* hook) {
    Lane& lane = *running.lane;
    settle();
    locate(hook);
    lane.resolve = resolve, lane.value = value, lane.source = source;
    wait(Wait::Collective);
    return lane.result;
}

// Each lane's `result` already holds what it gets if its source is not active.
inline void pull(Wave& wave, Mask group) {
    each(group, [&](int index) {
        Lane& lane = wave.lanes[index];
        if (lane.source >= 0 && group & bit(lane.source)) lane.result = wave.lanes[lane.source].value;
    });
}

inline void broadcast(Wave& wave, Mask group, Word value) {
    each(group, [&](int index) { wave.lanes[index].result = value; });
}

[[noreturn]] inline void beyond_the_wave(Lane& lane, const char* deed, int number) {
    fail(lane, "hard-coded wave size",
         text("%s %d, but a wave of this target has %u lanes; use warpSize", deed, number, launch.wave));
}

// HIP takes a source lane modulo the wave, and `lane + 1` or a thread's index rely on that. One
// and the same upper lane throughout the block's first wave can only have been meant for wave64.
inline void pull_by_index(Wave& wave, Mask group) {
    Lane& leader = wave.lanes[first(group)];
    const int asked = *static_cast<const int*>(leader.operands);
    bool hard_coded = wave.number == 0 && asked >= int(launch.wave) && asked < 64 && group != bit(first(group));
    if (hard_coded) each(group, [&](int index) { hard_coded &= *static_cast<const int*>(wave.lanes[index].operands) == asked; });
    if (hard_coded) beyond_the_wave(leader, "shuffles from lane", asked);
    pull(wave, group);
}

inline int shuffle_source(Shuffle kind, int self, int operand, int width) {
    const int base = self & ~(width - 1);
    switch (kind) {
        case Shuffle::Index: return base + (operand & (width - 1));
        case Shuffle::Up: return self - operand < base ? self : self - operand;
        case Shuffle::Down: return self - base + operand >= width ? self : self + operand;
        default: return (self ^ operand) >= base + width ? self : self ^ operand;
    }
}

}  // namespace wavecheck::sim

using wavecheck::sim::Word;

Word wavecheck_shuffle(Word value, wavecheck::sim::Shuffle kind, int operand, int width) {
    using namespace wavecheck::sim;
    Lane& lane = *running.lane;
    const int wave = launch.wave;
    const bool too_far = kind != Shuffle::Index && operand >= wave;
    if (too_far || width > wave || width < 1 || width & (width - 1)) {
        locate(CALLER);
        if (width > wave) beyond_the_wave(lane, "shuffles with a width of", width);
        if (too_far) beyond_the_wave(lane, "shuffles over a distance of", operand);
        fail(lane, "bad shuffle", text("shuffles with a width of %d, which is no power of two", width));
    }
    // The hardware's permute gives 0 for a lane that is not active.
    lane.result = 0;
    lane.operands = &operand;
    const int source = shuffle_source(kind, wavecheck_lane, operand, width) & (wave - 1);
    return meet(kind == Shuffle::Index && width == wave ? pull_by_index : pull, value, source, CALLER);
}

Word wavecheck_pull(Word value, int source, Word otherwise) {
    using namespace wavecheck::sim;
    running.lane->result = otherwise;
    return meet(pull, value, source < 0 ? source : source & (launch.wave - 1), CALLER);
}

Word wavecheck_push(Word value, int destination) {
    using namespace wavecheck::sim;
    auto push = [](Wave& wave, Mask group) {
        broadcast(wave, group, 0);
        each(group, [&](int index) {
            const Lane& lane = wave.lanes[index];
            if (group & bit(lane.source)) wave.lanes[lane.source].result = lane.value;
        });
    };
    return meet(push, value, destination & (launch.wave - 1), CALLER);
}

Word wavecheck_read_lane(Word value, int source) {
    using namespace wavecheck::sim;
    auto read = [](Wave& wave, Mask group) {
        // The lane number goes in a scalar register, which the first active lane fills.
        Lane& leader = wave.lanes[first(group)];
        if (unsigned(leader.source) >= launch.wave) beyond_the_wave(leader, "reads lane", leader.source);
        if (!(group & bit(leader.source)))
            fail(leader, "inactive lane", text("reads lane %d, which has exited or is in another branch", leader.source));
        broadcast(wave, group, wave.lanes[leader.source].value);
    };
    return meet(read, value, source, CALLER);
}

Word wavecheck_read_first_lane(Word value) {
    using namespace wavecheck::sim;
    auto read = [](Wave& wave, Mask group) {
        const Word chosen = wave.lanes[first(group)].value;
        if (!launch.lockstep)
            each(group, [&](int index) {
                if (wave.lanes[index].value != chosen) stop(Outcome::NeedsLockstep);
            });
        broadcast(wave, group, chosen);
    };
    return meet(read, value, 0, CALLER);
}

Word wavecheck_ballot(bool vote) {
    using namespace wavecheck::sim;
    // The answer shows which lanes are active, and a quick run cannot tell turns of a loop apart.
    if (!launch.lockstep) stop(Outcome::NeedsLockstep);
    auto count = [](Wave& wave, Mask group) {
        Mask votes = 0;
        each(group, [&](int index) { votes |= wave.lanes[index].value << index; });
        broadcast(wave, group, votes);
    };
    return meet(count, vote, 0, CALLER);
}

void wavecheck_check_mask(Word mask) {
    using namespace wavecheck::sim;
    auto check = [](Wave& wave, Mask group) {
        while (group) {
            Lane& leader = wave.lanes[first(group)];
            Mask peers = 0;
            each(group, [&](int index) { peers |= Mask{wave.lanes[index].value == leader.value} << index; });
            if (const Mask absent = leader.value & ~peers)
                fail(leader, "bad mask",
                     text("gives a _sync function a mask with lane %d, which does not make that call with that mask; HIP traps on this",
                          first(absent)));
            group &= ~peers;
        }
    };
    meet(check, mask, 0, CALLER);
}

void wavecheck_wave_barrier() {
    using namespace wavecheck::sim;
    meet([](Wave&, Mask) {}, 0, 0, CALLER);
}
