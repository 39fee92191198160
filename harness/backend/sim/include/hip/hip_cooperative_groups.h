// Cooperative groups. Only those within a block can synchronise.
#pragma once

#include "hip_runtime.h"

namespace cooperative_groups {

// Any group of the threads of one block, as a function takes it.
class thread_group {
public:
    thread_group(unsigned rank, unsigned threads, bool is_block) : rank(rank), threads(threads), is_block(is_block) {}

    unsigned thread_rank() const { return rank; }
    unsigned size() const { return threads; }
    unsigned num_threads() const { return threads; }
    void sync() const { is_block ? __syncthreads() : __syncwarp(); }

private:
    unsigned rank, threads;
    bool is_block;
};

struct thread_block {
    operator thread_group() const { return {thread_rank(), size(), true}; }

    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
    static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned num_threads() { return size(); }
    static void sync() { __syncthreads(); }
};

template <unsigned SIZE, class Parent = void>
struct thread_block_tile {
    static_assert(SIZE <= warpSize && (SIZE & (SIZE - 1)) == 0, "a tile is a power of two, and no larger than a wave");

    operator thread_group() const { return {thread_rank(), SIZE, false}; }
    operator thread_block_tile<SIZE>() const { return {rank, count}; }

    static unsigned thread_rank() { return wavecheck_lane % SIZE; }
    static constexpr unsigned size() { return SIZE; }
    static constexpr unsigned num_threads() { return SIZE; }
    static void sync() { __syncwarp(); }
    unsigned meta_group_rank() const { return rank; }
    unsigned meta_group_size() const { return count; }

    template <class T> static T shfl(T value, int lane) { return __shfl(value, lane, SIZE); }
    template <class T> static T shfl_up(T value, unsigned distance) { return __shfl_up(value, distance, SIZE); }
    template <class T> static T shfl_down(T value, unsigned distance) { return __shfl_down(value, distance, SIZE); }
    template <class T> static T shfl_xor(T value, unsigned mask) { return __shfl_xor(value, mask, SIZE); }
    static unsigned long long ballot(int vote) { return __ballot(vote) >> (wavecheck_lane - thread_rank()) & ~0ull >> (64 - SIZE); }
    static int any(int vote) { return ballot(vote) != 0; }
    static int all(int vote) { return ballot(!vote) == 0; }

    unsigned rank, count;
};

struct grid_group {
    static unsigned thread_rank() {
        return ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * thread_block::size() + thread_block::thread_rank();
    }
    static unsigned size() { return gridDim.x * gridDim.y * gridDim.z * thread_block::size(); }
    static unsigned num_threads() { return size(); }
    static void sync() { wavecheck_unsupported("a grid's sync(), which needs a cooperative launch"); }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

template <unsigned SIZE, class Parent>
thread_block_tile<SIZE, Parent> tiled_partition(const Parent& parent) {
    return {parent.thread_rank() / SIZE, (parent.size() + SIZE - 1) / SIZE};
}

template <class Group> void sync(const Group& group) { group.sync(); }

}  // namespace cooperative_groups
