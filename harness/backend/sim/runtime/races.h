// Finds accesses that nothing orders, and reads of shared memory that nothing wrote.
//
// A barrier orders a block exactly. Ordering through flags is judged leniently, so that no right
// kernel is accused: an access counts as handed over once its side has signalled anything and the
// other side has then looked at any flag.
#pragma once

#include "region.h"

namespace wavecheck::sim {

enum class Order {
    Ordered,
    // Two lanes of one wave, which only running them in lockstep puts in order.
    Lockstep,
    Race,
};

// How `earlier` stands to what the running lane is about to do.
__attribute__((always_inline)) inline Order order(const Touch& earlier, bool wrote, bool shared) {
    const Block& block = *running.block;
    const Wave& wave = *running.wave;
    if (earlier.time == 0) return Order::Ordered;
    if (earlier.block != block.number) {
        if (shared) return Order::Ordered;
        const Published& other = published[earlier.block];
        const bool needs_fence = wrote && !(earlier.flags & (Touch::ATOMIC | Touch::VOLATILE));
        const bool released = (needs_fence ? other.fenced : other.signalled) >= earlier.time;
        return released && block.acquired > earlier.time ? Order::Ordered : Order::Race;
    }
    if (earlier.time < block.barrier) return Order::Ordered;
    const uint32_t other = earlier.thread >> wave_shift;
    if (other == wave.number) {
        const bool in_step = launch.lockstep || earlier.time < wave.met || earlier.thread == running.lane->thread;
        return in_step ? Order::Ordered : Order::Lockstep;
    }
    return block.waves[other].released >= earlier.time && wave.acquired > earlier.time ? Order::Ordered : Order::Race;
}

// Whether the flags of an unordered write and of another access make the pair harmless.
inline bool excused(Order order, unsigned writer, unsigned other, bool other_writes) {
    constexpr unsigned MARKED = Touch::ATOMIC | Touch::VOLATILE;
    if (order == Order::Lockstep) return writer & other & Touch::ATOMIC;
    // A plain read of a flag or of an atomic's target is how most compare-and-swap loops begin.
    return writer & MARKED && (other & MARKED || !other_writes);
}

[[noreturn]] __attribute__((cold)) inline void race(const Region& region, uintptr_t address, const Touch& ours, bool writes,
                                                    const Touch& other, bool other_wrote) {
    const bool same_block = other.block == ours.block;
    report->here = sites[ours.site];
    report->there = sites[other.site];
    stop(Outcome::Fail, "race on %s memory: %s %s %s, which %s %s %s", region.is_shared() ? "shared" : "global",
         who(ours.thread).chars, writes ? "writes" : "reads", region.describe(address).chars,
         who(other.thread, published[other.block].linear).chars, other_wrote ? "wrote" : "read",
         same_block ? "from another wave with no __syncthreads() in between"
                    : "in the same launch; blocks run in any order, so this needs atomics, or a flag after __threadfence()");
}

// Judges the running lane's suspect store. g++ announces a copy's write and then its read before it
// does either, so a read does not prove that the store has happened.
NOINLINE void judge(Suspect& suspect, bool store_is_done) {
    if (memcmp(reinterpret_cast<void*>(suspect.address), suspect.before.data(), suspect.before.size()) != 0)
        race(*suspect.region, suspect.address, suspect.ours, true, suspect.other, suspect.other_wrote);
    if (store_is_done) suspect.region = nullptr;
}

inline void settle(bool store_is_done = true) {
    if (running.lane->suspect.region) judge(running.lane->suspect, store_is_done);
}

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
        const size_t offset = address - region.begin;
        if (!shadow.cells || ((offset | size) & ((1 << shadow.grain) - 1))) {
            if (!region.used) memory.first_use(region);
            shadow.refine(region.size, offset | size);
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
            if (order(cell->read, false, shared) == Order::Ordered) cell->read = touch;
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
                suspect(*cell, cell->read, false);
            if (after_write != Order::Ordered && !excused(after_write, touch.flags, cell->write.flags, true)) {
                suspect(*cell, cell->write, true);
                ours.flags |= after_write == Order::Race ? Touch::AGREED : Touch::AGREED_IN_WAVE;
            }
            if (cell->write.time >= running.block->barrier) ours.flags |= cell->write.flags & Touch::AGREED;
            cell->write = ours;
        }
    }

private:
    uintptr_t address_of(const Cell& cell) const { return address + ((&cell - begin) << region.shadow.grain); }

    __attribute__((noinline)) void judge_read(const Cell& cell, Order after_write) const {
        const unsigned agreed = after_write == Order::Race ? Touch::AGREED : Touch::AGREED_IN_WAVE;
        if (cell.write.flags & agreed || excused(after_write, cell.write.flags, touch.flags, false)) return;
        race(region, address_of(cell), touch, false, cell.write, true);
    }

    __attribute__((noinline)) void check_unwritten(const Frame* hook) const {
        // g++ has no hook for a store of what a call returns, so the bytes have the last word.
        for (size_t i = 0; i < size; ++i)
            if (reinterpret_cast<const unsigned char*>(address)[i] != POISON) return;
        locate(hook);
        fail(*running.lane, "unwritten shared memory",
             text("reads %s, which no thread of the block has written yet; initialise it, or add the missing __syncthreads()",
                  region.describe(address).chars));
    }

    __attribute__((noinline)) void suspect(const Cell& cell, const Touch& other, bool other_wrote) const {
        Suspect& suspect = running.lane->suspect;
        const auto* from = reinterpret_cast<const char*>(address_of(cell));
        const size_t bytes = size_t{1} << region.shadow.grain;
        if (!suspect.region) {
            suspect.region = &region, suspect.address = address_of(cell);
            suspect.ours = touch, suspect.other = other, suspect.other_wrote = other_wrote;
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
