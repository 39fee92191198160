// Where in the kernel a lane is, and which of two lanes a wave would run first.
//
// The lockstep build keeps its code in source order. So the lanes that are furthest behind go first,
// which lets both sides of a branch finish before the code after it, as on hardware. A lane that has
// jumped back counts as being at the end of that loop, where it waits for the rest of the turn.
#pragma once

#include <unordered_map>

#include "stop.h"

namespace wavecheck::sim {

// A frame record: the caller's record, then the return address.
struct Frame {
    const Frame* caller;
    uintptr_t return_address;
};

#define CALLER static_cast<const ::wavecheck::sim::Frame*>(__builtin_frame_address(0))

// Records where the running lane is, given the frame of the hook that it called.
NOINLINE void locate(const Frame* hook) {
    Lane& lane = *running.lane;
    auto in_kernel = [&](const Frame* frame) { return frame->caller > frame && frame->caller < lane.root; };
    size_t depth = 0;
    for (const Frame* frame = hook; in_kernel(frame); frame = frame->caller) ++depth;
    for (; depth > Place::MAX_DEPTH; --depth) hook = hook->caller;
    lane.latest = 1 - lane.latest;
    lane.traced = false;
    Place& place = lane.place();
    place.depth = depth;
    for (; depth > 0; hook = hook->caller) place.calls[--depth] = hook->return_address;
}

// Negative if `a` comes before `b` in the program.
inline int compare(const Place& a, const Place& b, const Loop* a_loop = nullptr, const Loop* b_loop = nullptr) {
    for (size_t i = 0; i < a.depth && i < b.depth; ++i) {
        const uintptr_t left = a_loop && i + 1 == a.depth ? a_loop->end : a.calls[i];
        const uintptr_t right = b_loop && i + 1 == b.depth ? b_loop->end : b.calls[i];
        if (left != right) return left < right ? -1 : 1;
    }
    // Of two loops that end together, the inner one starts later and turns first.
    if (a_loop && b_loop && a_loop != b_loop) return a_loop->start > b_loop->start ? -1 : 1;
    return int(a.depth) - int(b.depth);
}

// The loop that `lane` has just jumped back in, if it has.
inline const Loop* loop_closed_by(Lane& lane) {
    const Place &to = lane.place(), &from = lane.previous_place();
    if (to.depth == 0 || to.depth == Place::MAX_DEPTH || from.depth < to.depth) return nullptr;
    const size_t inner = to.depth - 1;
    if (from.calls[inner] < to.calls[inner]) return nullptr;
    for (size_t i = 0; i < inner; ++i)
        if (from.calls[i] != to.calls[i]) return nullptr;

    // The last loop to start before this basic block, or the first around it that reaches far enough.
    size_t low = 0, high = launch.loop_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (launch.loops[middle].start < to.calls[inner]) low = middle + 1;
        else high = middle;
    }
    while (low-- > 0)
        if (launch.loops[low].end > from.calls[inner]) return &launch.loops[low];
    return nullptr;
}

// The lanes of `waiting` that are furthest behind.
inline Mask earliest(Wave& wave, Mask waiting) {
    Lane* best = &wave.lanes[first(waiting)];
    Mask group = bit(first(waiting));
    each(waiting & ~group, [&](int index) {
        Lane& lane = wave.lanes[index];
        const int order = compare(lane.place(), best->place(), lane.loop, best->loop);
        if (order < 0) best = &lane, group = 0;
        if (order <= 0) group |= bit(index);
    });
    return group;
}

// Short names for places, so that every remembered access can carry one. 0 is nowhere.
class Sites {
    std::vector<Place> places;
    std::unordered_map<uint64_t, uint16_t> names;

public:
    void clear() {
        places.assign(1, Place{});
        names.clear();
    }

    uint16_t name(const Place& place) {
        uint64_t hash = 0;
        for (size_t i = 0; i < place.depth; ++i) hash = (hash + place.calls[i]) * 0x9e3779b97f4a7c15;
        uint16_t& name = names[hash];
        if (name == 0 && places.size() <= UINT16_MAX) {
            name = places.size();
            places.push_back(place);
        }
        return name;
    }

    const Place& operator[](uint16_t name) const { return places[name]; }
};

inline Sites sites;

}  // namespace wavecheck::sim
