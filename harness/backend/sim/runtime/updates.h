// Finds lost updates, such as `*p = *p + 1` through a volatile pointer, or a read followed by atomicExch.
//
// Right code makes the same accesses, as when it waits for its turn and passes the turn on. So a wave that is about
// to overwrite what it has read is held, while others run. If one of them changes the value, nothing protected it.
#pragma once

#include "races.h"

namespace wavecheck::sim {

// The addresses that each wave has read and not written since. A new one may push an old one out.
class RecentReads {
    static constexpr int BITS = 14;

    struct Read {
        uintptr_t address;
        uint64_t wave;
    } reads[1 << BITS];

    static uint64_t wave() { return uint64_t{running.block->number} << 8 | running.wave->number; }
    Read& slot(uintptr_t address) { return reads[(address + (wave() << 32)) * 0x9e3779b97f4a7c15 >> (64 - BITS)]; }

public:
    void clear() { memset(reads, 0, sizeof reads); }
    void add(uintptr_t address) { slot(address) = {address, wave()}; }
    bool has(uintptr_t address) { return slot(address).address == address && slot(address).wave == wave(); }

    void remove(uintptr_t address) {
        if (has(address)) slot(address).address = 0;
    }
};

inline RecentReads recent_reads;

// Notes that the running lane's next step is a marked store, which takes no account of what memory holds by then.
NOINLINE void announce_overwrite(Region& region, uintptr_t address, size_t size) {
    if (region.ignores_races()) return;
    if (!launch.lockstep) {
        if (Access(region, address, size, 0).was_read()) stop(Outcome::NeedsLockstep);
    } else if (recent_reads.has(address)) {
        Overwritten& target = running.lane->overwritten;
        target.address = reinterpret_cast<const char*>(address);
        target.size = std::min(size, sizeof target.bytes);
        running.wave->overwriting |= bit(wavecheck_lane);
        running.wave->overwrites_global = !region.is_shared();
    }
}

// Whether to hold `wave` before `group` takes its step. Asked again after the hold, it notes what has changed.
inline bool hold(Wave& wave, Mask group) {
    // A loop is held only in its first turns, so that waves with more turns catch up with the others.
    constexpr int MOST_IN_A_ROW = 4;
    const Mask lanes = group & wave.overwriting;
    if (!lanes) return false;
    if (wave.held_site != wave.site) wave.held_site = wave.site, wave.holds = 0;
    const bool begins = !wave.held && wave.holds < MOST_IN_A_ROW;
    each(lanes, [&](int index) {
        Overwritten& target = wave.lanes[index].overwritten;
        if (begins) memcpy(target.bytes, target.address, target.size);
        else if (wave.held && memcmp(target.bytes, target.address, target.size) != 0) wave.overtaken |= bit(index);
    });
    if (begins) ++wave.holds;
    else wave.overwriting &= ~lanes;
    return wave.held = begins;
}

// In lockstep, comes before each write by the running lane.
inline void check_update(Region& region, uintptr_t address, size_t size, uint16_t flags) {
    recent_reads.remove(address);
    if (!(running.wave->overtaken & bit(wavecheck_lane))) return;
    running.wave->overtaken &= ~bit(wavecheck_lane);
    Access(region, address, size, flags).suspect_of_losing_an_update();
}

}  // namespace wavecheck::sim
