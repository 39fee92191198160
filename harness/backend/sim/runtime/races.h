// Finds accesses that nothing orders, and reads of shared memory that nothing wrote.
//
// A barrier orders a block exactly. Ordering through flags is judged leniently, so that no right
// kernel is accused: an access counts as handed over once its side has signalled anything and the
// other side has then looked at any flag.
#pragma once

#include <unordered_map>

#include "region.h"

namespace wavecheck::sim {

enum class Order {
    Ordered,
    // Two lanes of one wave, which only running them in lockstep puts in order.
    Lockstep,
    // A store to shared memory that a raw barrier handed over before it had landed.
    InFlight,
    Race,
};

inline bool handed_over_by_flag(const Touch& earlier) {
    return running.block->waves[earlier.thread >> wave_shift].released >= earlier.time && running.wave->acquired > earlier.time;
}

// How a store to shared memory from before a raw barrier stands to the running lane.
NOINLINE Order order_across_raw_barrier(const Touch& store) {
    const bool landed = store.time < running.block->lanes[store.thread].landed;
    const bool own = uint32_t(store.thread >> wave_shift) == running.wave->number;
    return landed || own || handed_over_by_flag(store) ? Order::Ordered : Order::InFlight;
}

// How `earlier` stands to what the running lane is about to do.
__attribute__((always_inline)) inline Order order(const Touch& earlier, bool wrote, bool shared) {
    const Block& block = *running.block;
    const Wave& wave = *running.wave;
    if (earlier.time == 0) return Order::Ordered;
    if (earlier.block != block.number) {
        if (shared) return Order::Ordered;
        const Published& other = published[earlier.block];
        const bool needs_fence = wrote && !(earlier.flags & Touch::MARKED);
        const bool released = (needs_fence ? other.fenced : other.signalled) >= earlier.time;
        return released && block.acquired > earlier.time ? Order::Ordered : Order::Race;
    }
    if (earlier.time < (wrote && shared ? block.landed : block.barrier)) return Order::Ordered;
    if (wrote && earlier.time < block.barrier) return order_across_raw_barrier(earlier);
    if (uint32_t(earlier.thread >> wave_shift) == wave.number) {
        const bool in_step = launch.lockstep || earlier.time < wave.met || earlier.thread == running.lane->thread;
        return in_step ? Order::Ordered : Order::Lockstep;
    }
    return handed_over_by_flag(earlier) ? Order::Ordered : Order::Race;
}

// Whether the flags of an unordered write and of another access make the pair harmless.
inline bool excused(Order order, unsigned writer, unsigned other, bool other_writes) {
    if (order != Order::Race) return writer & other & Touch::ATOMIC;
    // A plain read of a flag or of an atomic's target is how most compare-and-swap loops begin.
    return writer & Touch::MARKED && (other & Touch::MARKED || !other_writes);
}

// Ends the launch, unless this diagnosis is turned off.
__attribute__((cold)) inline void accuse(Conflict conflict, const Region& region, uintptr_t address, const Touch& ours,
                                         bool writes, const Touch& other, bool other_wrote) {
    const bool is_wait = conflict == Conflict::MissingWait, same_block = other.block == ours.block;
    if (overlooks(is_wait ? launch.ignored.missing_wait : region.ignores_races())) return;
    const char* cause = "in the same launch; blocks run in any order, so this needs atomics, or a flag after __threadfence()";
    if (same_block) cause = "from another wave with no __syncthreads() in between";
    if (is_wait)
        cause = "before an s_barrier, with no fence or wait for the store to land; use __syncthreads(), or put a "
                "workgroup fence or an s_waitcnt for lgkmcnt(0) before the barrier";
    if (conflict == Conflict::LostUpdate)
        cause = "after this wave had read it, so that update is lost; read and write in one atomic, such as "
                "atomicAdd, atomicMax or atomicCAS";
    report->here = sites[ours.site];
    report->there = sites[other.site];
    if (same_block && other.thread >> wave_shift != ours.thread >> wave_shift) report->block = running.block->linear;
    stop(Outcome::Fail, "%s: %s %s %s, which %s %s %s",
         is_wait ? "missing wait" : region.is_shared() ? "race on shared memory" : "race on global memory",
         who(ours.thread).chars, writes ? "writes" : "reads", region.describe(address).chars,
         who(other.thread, published[other.block].linear).chars, other_wrote ? "wrote" : "read", cause);
}

// Judges the running lane's suspect store. g++ announces a copy's write and then its read before it
// does either, so a read does not prove that the store has happened.
NOINLINE void judge(Suspect& suspect, bool store_is_done) {
    if (memcmp(reinterpret_cast<void*>(suspect.address), suspect.before.data(), suspect.before.size()) != 0)
        accuse(suspect.conflict, *suspect.region, suspect.address, suspect.ours, true, suspect.other, suspect.other_wrote);
    if (store_is_done || suspect.ours.flags & Touch::MARKED) suspect.region = nullptr;
}

inline void settle(bool store_is_done = true) {
    if (running.lane->suspect.region) judge(running.lane->suspect, store_is_done);
}

// By address, the last plain store that marked writes have followed. A wave that clears an output and then adds to it
// atomically would otherwise hide its store from the other waves that add.
inline std::unordered_map<uintptr_t, Touch> covered_stores;

// The cells under one access by the running lane.
struct Access {
    Region& region;
    uintptr_t address;
    size_t size;
    Touch touch;
    Cell *begin, *end;

    __attribute__((always_inline)) Access(Region& region, uintptr_t address, size_t size, uint16_t flags)
        : region(region), address(address), size(size),
          touch{now, running.block->number, running.lane->thread, flags, running.wave->site} {
        Shadow& shadow = region.shadow;
        const size_t offset = region.packed(address - region.begin);
        if (!shadow.cells || ((offset | size) & ((1 << shadow.grain) - 1))) {
            if (!region.used) memory.first_use(region);
            shadow.refine(region.packed(region.size), offset | size);
        }
        begin = &shadow.cells[offset >> shadow.grain];
        end = begin + (size >> shadow.grain);
    }

    __attribute__((always_inline)) void read(const Frame* hook) {
        const bool shared = region.is_shared();
        bool written = !shared;
        for (Cell* cell = begin; cell != end; ++cell) {
            written |= cell->write.time != 0 && cell->write.block == touch.block;
            const Order after_write = order(cell->write, true, shared);
            if (after_write != Order::Ordered) judge_read(*cell, after_write);
            // An unordered reader stays on record: whoever writes next races with it or is it.
            // An atomic update need not, since it is on record as a write too.
            if (order(cell->read, false, shared) == Order::Ordered || cell->read.flags & ~touch.flags & Touch::UPDATES)
                cell->read = touch;
        }
        // A partly written struct or vector may be copied whole; its poison then shows if it is used.
        if (!written) check_unwritten(hook);
    }

    __attribute__((always_inline)) void write() {
        const bool shared = region.is_shared();
        for (Cell* cell = begin; cell != end; ++cell) {
            const Order after_write = order(cell->write, true, shared), after_read = order(cell->read, false, shared);
            Touch ours = touch;
            if (after_read != Order::Ordered && !excused(after_read, touch.flags, cell->read.flags, false))
                suspect(Conflict::Race, *cell, cell->read, false);
            if (after_write != Order::Ordered && !excused(after_write, touch.flags, cell->write.flags, true)) {
                suspect(conflict_of(after_write), *cell, cell->write, true);
                ours.flags |= after_write == Order::Lockstep ? Touch::AGREED_IN_WAVE : Touch::AGREED;
            }
            const bool follows_plain = !(cell->write.flags & Touch::MARKED) || cell->write.flags & Touch::COVERS;
            const bool can_race = shared ? cell->write.time >= running.block->landed : cell->write.time != 0;
            if (touch.flags && follows_plain && can_race) cover(*cell), ours.flags |= Touch::COVERS;
            if (cell->write.time >= running.block->barrier) ours.flags |= cell->write.flags & Touch::AGREED;
            cell->write = ours;
        }
    }

    // Whether any lane has read these bytes, other than to update them atomically.
    bool was_read() const {
        const Touch& read = begin->read;
        return read.time && !(read.flags & Touch::UPDATES) && (read.block == touch.block || !region.is_shared());
    }

    void suspect_of_losing_an_update() const {
        for (const Cell* cell = begin; cell != end; ++cell) suspect(Conflict::LostUpdate, *cell, cell->write, true);
    }

private:
    static Conflict conflict_of(Order order) { return order == Order::InFlight ? Conflict::MissingWait : Conflict::Race; }

    uintptr_t address_of(const Cell& cell) const { return address + ((&cell - begin) << region.shadow.grain); }

    __attribute__((noinline)) void judge_read(const Cell& cell, Order after_write) const {
        const unsigned agreed = after_write == Order::Race ? Touch::AGREED : after_write == Order::Lockstep ? Touch::AGREED_IN_WAVE : 0;
        if (cell.write.flags & agreed || excused(after_write, cell.write.flags, touch.flags, false)) return;
        accuse(conflict_of(after_write), region, address_of(cell), touch, false, cell.write, true);
    }

    // Remembers the plain store under this marked write, or judges each new wave's first write against it.
    __attribute__((noinline)) void cover(const Cell& cell) const {
        const bool is_covered = cell.write.flags & Touch::COVERS;
        if (is_covered && cell.write.block == touch.block && cell.write.thread >> wave_shift == touch.thread >> wave_shift) return;
        Touch& store = covered_stores[address_of(cell)];
        if (!is_covered) return void(store = cell.write);
        const Order after_store = order(store, true, region.is_shared());
        if (after_store == Order::Race || after_store == Order::InFlight) suspect(conflict_of(after_store), cell, store, true);
    }

    __attribute__((noinline)) void check_unwritten(const Frame* hook) const {
        // g++ has no hook for a store of what a call returns, so the bytes have the last word.
        for (size_t i = 0; i < size; ++i)
            if (reinterpret_cast<const unsigned char*>(address)[i] != POISON) return;
        if (overlooks(launch.ignored.unwritten)) return;
        locate(hook);
        fail(*running.lane, "unwritten shared memory",
             text("reads %s, which no thread of the block has written yet; initialise it, or add the missing __syncthreads()",
                  region.describe(address).chars));
    }

    __attribute__((noinline)) void suspect(Conflict conflict, const Cell& cell, const Touch& other, bool other_wrote) const {
        Suspect& suspect = running.lane->suspect;
        const auto* from = reinterpret_cast<const char*>(address_of(cell));
        const size_t bytes = size_t{1} << region.shadow.grain;
        if (!suspect.region) {
            suspect.region = &region, suspect.address = address_of(cell);
            suspect.ours = touch, suspect.other = other, suspect.other_wrote = other_wrote;
            suspect.conflict = conflict;
        }
        suspect.before.assign(reinterpret_cast<const char*>(suspect.address), from + bytes);
    }
};

NOINLINE void check_read(Region& region, uintptr_t address, size_t size, uint16_t flags, const Frame* hook) {
    Access(region, address, size, flags).read(hook);
}

NOINLINE void check_write(Region& region, uintptr_t address, size_t size, uint16_t flags) {
    Access(region, address, size, flags).write();
}

}  // namespace wavecheck::sim
