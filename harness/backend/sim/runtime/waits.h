// Which of a wave's stores to shared memory have landed. A raw barrier does not wait for the others.
#pragma once

#include <algorithm>
#include <iterator>

#include "stop.h"

namespace wavecheck::sim {

// Counts an access to shared memory by the running lanes. A GPU's compiler may split a wide one, so each word counts.
NOINLINE void issue_shared(size_t size) {
    Wave& wave = *running.wave;
    if (wave.has_issued) return;
    wave.has_issued = true;
    const Time time = tick();
    for (size_t done = 0; done < size; done += 4) wave.issue_times[wave.issued++ % std::size(wave.issue_times)] = time;
}

// Waits for all of the wave's accesses to shared memory but the last `outstanding`. They land in order.
// A quick run does not count accesses, so there only a wait for all of them has an effect.
inline void await_shared(unsigned outstanding) {
    Wave& wave = *running.wave;
    if (outstanding == 0) (launch.lockstep ? wave.waited : running.lane->waited) = tick();
    else if (outstanding <= wave.issued)
        wave.waited = std::max(wave.waited, wave.issue_times[(wave.issued - outstanding) % std::size(wave.issue_times)]);
}

// Notes what has landed as the block passes a raw barrier. A wave that has ended has waited for everything.
inline void land_at_raw_barrier(Block& block, uint32_t threads) {
    Time earliest = now;
    for (uint32_t thread = 0; thread < threads; ++thread) {
        Lane& lane = block.lanes[thread];
        const Wave& wave = block.waves[thread >> wave_shift];
        lane.landed = wave.live ? std::max(lane.waited, wave.waited) : now;
        earliest = std::min(earliest, lane.landed);
    }
    block.landed = std::max(block.landed, earliest);
}

}  // namespace wavecheck::sim
