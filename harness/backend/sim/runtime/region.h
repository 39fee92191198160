// The memory that a kernel may touch.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "place.h"

// Larger than the shared memory of any target, with room to overrun it into nothing else.
extern "C" {
__attribute__((visibility("default"), aligned(256))) char wavecheck_dynamic_shared[2 << 20];
}

namespace wavecheck::sim {

// Shared memory starts as this byte: NaN in most floating-point types.
constexpr unsigned char POISON = 0xff;

struct Cell {
    Touch write, read;
};

// The last write and a last read of each `1 << grain` bytes of a region.
struct Shadow {
    struct Free {
        void operator()(Cell* cells) const { free(cells); }
    };

    std::unique_ptr<Cell[], Free> cells;
    int grain = 0;

    // Makes the cells small enough for an access whose offset and size have these bits between them.
    __attribute__((noinline)) void refine(size_t region_size, size_t bits) {
        const int finer = __builtin_ctzll(bits | 8);
        const size_t count = (region_size >> finer) + 1;
        auto* split = static_cast<Cell*>(calloc(count, sizeof(Cell)));
        if (!split) stop(Outcome::Error, "there is not enough memory to watch the buffers; use a smaller case");
        for (size_t i = 0; cells && i < count; ++i) {
            // Cells that were never used stay on pages that take no memory.
            const Cell& whole = cells[i >> (grain - finer)];
            if (whole.write.time || whole.read.time) split[i] = whole;
        }
        cells.reset(split);
        grain = finer;
    }
};

enum class Space { Buffer, Variable, Shared, DynamicShared };

struct Region : Span {
    Space space = Space::Buffer;
    // Whether the launch has touched it, which is what makes a shared variable count as the kernel's.
    bool used = false;
    Shadow shadow;

    Region() : Span{} {}
    Region(const Span& span, Space space) : Span(span), space(space) {}

    bool is_shared() const { return space == Space::Shared || space == Space::DynamicShared; }
    bool holds(uintptr_t address, size_t bytes) const { return address - begin < size && bytes <= begin + size - address; }
    char* bytes() const { return reinterpret_cast<char*>(begin); }
    void poison() const { memset(bytes(), POISON, size); }
    bool ignores_races() const { return is_shared() ? launch.ignored.shared_race : launch.ignored.global_race; }

    // The last piece of a sparse buffer to start at or before `offset`.
    __attribute__((noinline)) const Piece& piece_at(size_t offset) const {
        return std::partition_point(pieces, pieces + piece_count, [&](const Piece& piece) { return piece.offset <= offset; })[-1];
    }

    // Where `offset` would lie without the stretches between the pieces.
    size_t packed(size_t offset) const {
        if (!piece_count) return offset;
        const Piece& piece = piece_at(offset);
        return piece.packed + offset - piece.offset;
    }

    Text title() const {
        if (space == Space::DynamicShared) return text("dynamic shared memory");
        return text("%s `%.120s`", space == Space::Buffer ? "buffer" : is_shared() ? "shared variable" : "variable", name);
    }

    // Such as "element 3 of buffer `x`". The address may lie outside.
    Text describe(uintptr_t address) const {
        const long long offset = address - begin, unit = element;
        if (unit == 0) return text("byte %lld of %s", offset, title().chars);
        return text("element %lld of %s", (offset < 0 ? offset - unit + 1 : offset) / unit, title().chars);
    }
};

class Memory {
    struct Table {
        std::vector<Region> slots;
        size_t count;
        uintptr_t base;
        uint32_t shift;

        // A span that does not have one slot to itself goes to `others`.
        void fill(const Slots& from, Space space, std::vector<Region>& others) {
            base = from.base, shift = from.shift;
            slots.clear();
            for (const Span& span : from.spans) {
                const size_t slot = (span.begin - base) >> shift;
                if (slot >= slots.size()) slots.resize(slot + 1);
                const bool fits = !slots[slot].name && (span.begin + span.size - base) >> shift == slot;
                (fits ? slots[slot] : others.emplace_back()) = Region(span, space);
            }
            count = slots.size();
        }

        Region* find(uintptr_t address) {
            const size_t slot = (address - base) >> shift;
            return slot < count ? &slots[slot] : nullptr;
        }
    };

    Table buffers, statics;
    Region dynamic;
    std::vector<Region> variables;
    size_t shared_bytes;

public:
    // The shared regions that the launch has touched.
    std::vector<Region*> shared;

    void map() {
        variables.clear();
        buffers.fill(launch.buffers, Space::Buffer, variables);
        statics.fill(launch.shared, Space::Shared, variables);
        const auto dynamic_begin = reinterpret_cast<uintptr_t>(wavecheck_dynamic_shared);
        dynamic = Region({"", dynamic_begin, launch.dynamic_shared, 0, true, nullptr, 0}, Space::DynamicShared);
        for (const Span& span : launch.variables) variables.emplace_back(span, Space::Variable);
        shared.clear();
        shared_bytes = launch.dynamic_shared;
        for (const Span& span : launch.shared.spans) Region(span, Space::Shared).poison();
        dynamic.poison();
    }

    void release_shadows() {
        for (Region& region : buffers.slots) region.shadow = {};
    }

    // The region that holds all of these bytes.
    __attribute__((always_inline)) Region* find(uintptr_t address, size_t bytes) {
        Region* region = buffers.find(address);
        if (!region) region = statics.find(address);
        if (region && region->holds(address, bytes)) return region;
        return dynamic.holds(address, bytes) ? &dynamic : find_variable(address, bytes);
    }

    bool is_input(uintptr_t address, size_t bytes) {
        const Region* region = buffers.find(address);
        return region && !region->watched && !region->piece_count && region->holds(address, bytes);
    }

    // Whether a stray store there can harm nothing but the kernel's own data.
    bool can_spare(uintptr_t address, size_t bytes) {
        const uintptr_t last = address + bytes - 1;
        const bool between_shared = statics.find(address) && statics.find(last + (size_t{1} << statics.shift));
        const bool in_dynamic = address >= dynamic.begin && last - dynamic.begin < sizeof wavecheck_dynamic_shared;
        return (buffers.find(address) && buffers.find(last)) || between_shared || in_dynamic;
    }

    // The region that a stray address most likely meant.
    const Region* nearest(uintptr_t address) {
        if (const Region* buffer = buffers.find(address)) return buffer;
        const Region* best = nullptr;
        size_t least = sizeof wavecheck_dynamic_shared / 2;
        auto consider = [&](const Region& region) {
            const uintptr_t end = region.begin + region.size;
            const size_t distance = address < region.begin ? region.begin - address : address < end ? 0 : address - end;
            if (region.name && distance < least) best = &region, least = distance;
        };
        consider(dynamic);
        for (const Region& region : statics.slots) consider(region);
        for (const Region& region : variables) consider(region);
        return best;
    }

    __attribute__((noinline)) void first_use(Region& region) {
        region.used = true;
        if (!region.is_shared()) return;
        shared.push_back(&region);
        if (region.space == Space::Shared) shared_bytes += region.size;
        if (shared_bytes > launch.shared_limit)
            stop(Outcome::Error, "it uses at least %zu bytes of shared memory (%u of them dynamic), and the target has %u for a block",
                 shared_bytes, launch.dynamic_shared, launch.shared_limit);
    }

private:
    __attribute__((noinline)) Region* find_variable(uintptr_t address, size_t bytes) {
        for (Region& region : variables)
            if (region.holds(address, bytes)) return &region;
        return nullptr;
    }
};

inline Memory memory;

}  // namespace wavecheck::sim
