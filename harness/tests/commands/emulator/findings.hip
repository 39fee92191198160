// For each finding, wrong kernels and the right ones that look like them. A comment gives the words that a wrong one's
// message starts with. Two blocks of 128 threads copy 256 floats from x to y, and `words` starts as 512 zeros.
#define KERNEL(name) extern "C" __attribute__((global)) void name(const float* x, float* y, int* words)
#define SHARED __attribute__((shared))
#define DEVICE static __attribute__((device))
#define T __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define I (BLOCK * 128 + T)
// The element that another wave of the block has, and one of the other block.
#define MIRRORED (I ^ 127)
#define ACROSS (I ^ 128)
#define FENCE(scope) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope)
#define ATOMIC(operation, ...) __hip_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

DEVICE void sync() { FENCE("workgroup"), __builtin_amdgcn_s_barrier(), FENCE("workgroup"); }

// The compiler must compute `value`, and knows nothing of the result.
template <class V> DEVICE V hidden(V value) {
    asm volatile("" : "+v"(value)::"memory");
    return value;
}

#define LOAD_THEN(wait) \
    float value;        \
    asm volatile("global_load_dword %0, %1, off\n" wait : "=v"(value) : "v"(x + I)); \
    y[I] = value;
KERNEL(load_without_wait) { LOAD_THEN("") }  // missing wait
KERNEL(load_with_wait) { LOAD_THEN("s_waitcnt vmcnt(0)") }

KERNEL(bare_barrier) {  // missing wait
    SHARED float tile[128];
    tile[T] = x[MIRRORED];
    // On some chips the compiler waits before every barrier that it can see.
    asm volatile("s_barrier" ::: "memory");
    y[I] = tile[127 - T];
}

KERNEL(gfx90a_volatile_before_a_bare_barrier) {  // missing wait
    SHARED float tile[128];
    volatile float* items = hidden(tile);
    items[T] = x[MIRRORED];
    asm volatile("s_barrier" ::: "memory");
    y[I] = items[127 - T];
}

#ifdef __GFX11__
// The high half is stored while the low half is being loaded.
#define HALVES(first, second)                                                                            \
    float value;                                                                                         \
    asm volatile("global_load_d16_hi_b16 %0, %1, off offset:2\n global_load_d16_b16 %0, %1, off\n"       \
                 "s_waitcnt vmcnt(1)\n" first "\n s_waitcnt vmcnt(0)\n" second                           \
                 : "=&v"(value) : "v"(x + I), "v"(y + I));
#define HIGH "global_store_d16_hi_b16 %2, %0, off offset:2"
#define LOW "global_store_b16 %2, %0, off"
KERNEL(gfx1101_half_in_flight) { HALVES(LOW, HIGH) }  // missing wait
KERNEL(gfx1101_other_half_in_flight) { HALVES(HIGH, LOW) }
#else
// A lane's number is read from a scalar register that a vector instruction has just written.
#define READ_LANE(pause)                                                                            \
    int lane, zero;                                                                                 \
    asm volatile("v_readfirstlane_b32 %0, %2\n" pause "v_readlane_b32 %1, %2, %0\n s_nop 4"         \
                 : "=&s"(lane), "=s"(zero) : "v"(words[I]));                                        \
    y[I] = x[I + zero];
KERNEL(gfx90a_lane_too_soon) { READ_LANE("") }  // hazard
KERNEL(gfx90a_lane_after_a_pause) { READ_LANE("s_nop 3\n") }
#endif

KERNEL(store_past_the_end) { y[I + 1] = x[I]; }  // out of bounds
KERNEL(load_past_the_end) { y[I] = x[I + 1]; }  // out of bounds

// The other lanes read a whole row, which the emulator loads at once.
KERNEL(one_lane_past_the_end) { y[I] = x[hidden(T == 37 ? 256 : I)]; }  // out of bounds
KERNEL(two_lanes_swapped) {
    const int at = hidden(T == 37 || T == 38 ? I ^ 3 : I);
    y[at] = x[at];
}

KERNEL(widened_load) {
    typedef float pair __attribute__((vector_size(8), aligned(4)));
    y[I] = hidden(*reinterpret_cast<const pair*>(x + I))[0];
}

KERNEL(speculated_load) {
    const float next = hidden(x[I + 1]);
    y[I] = hidden(I) == 255 ? x[I] : next * 0 + x[I];
}

#define ADD_SHARED_WORD(address)                                                                   \
    SHARED float tile[128];                                                                        \
    float zero;                                                                                    \
    tile[T] = x[I], sync();                                                                        \
    asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)" : "=v"(zero) : "v"(address));         \
    y[I] = tile[T] - zero;
KERNEL(load_past_shared_memory) { ADD_SHARED_WORD(512) }  // out of bounds
KERNEL(zeros_as_tensile_loads_them) { ADD_SHARED_WORD(0xf00000) }

template <bool meets> DEVICE void mirror_twice(const float* x, float* y) {
    SHARED float tile[128];
    tile[T] = 0, sync();
    const float zero = hidden(tile[127 - T]);
    if (meets) sync();
    tile[T] = x[MIRRORED], sync();
    y[I] = tile[127 - T] - zero;
}
KERNEL(tile_reused_too_soon) { mirror_twice<false>(x, y); }  // race on shared memory
KERNEL(tile_reused_after_a_barrier) { mirror_twice<true>(x, y); }

KERNEL(swap_within_a_wave) {
    SHARED float tile[128];
    tile[T] = x[I ^ 1], FENCE("wavefront");
    y[I] = tile[T ^ 1];
}

KERNEL(spin_on_a_shared_flag) {
    SHARED float tile[128];
    SHARED volatile int is_ready;
    if (T == 0) is_ready = 0;
    sync();
    if (T < 32) {
        for (int turn = 0; turn < 4; ++turn) tile[T + 32 * turn] = x[I + 32 * turn];
        FENCE("workgroup"), is_ready = 1;
    }
    while (!is_ready) {}
    FENCE("workgroup"), y[I] = tile[T];
}

KERNEL(plain_increment) {  // race on global memory
    if (T == 0) ++words[0];
    y[I] = x[I];
}

KERNEL(compare_and_swap_loop) {
    if (T == 0)
        for (int seen = words[0]; !ATOMIC(compare_exchange_strong, words, &seen, seen + 1, __ATOMIC_RELAXED);) {}
    y[I] = x[I];
}

KERNEL(check_then_atomic_max) {
    if (int(I) > words[0]) ATOMIC(fetch_max, words, int(I));
    y[I] = x[I];
}

template <bool waits> DEVICE void clear_then_add(const float* x, float* y, int* words) {
    if (I == 0) words[0] = 5, FENCE("agent"), ATOMIC(store, words + 1, 1);
    while (waits && !ATOMIC(load, words + 1)) {}
    sync(), ATOMIC(fetch_add, words, 1);
    y[I] = x[I];
}
KERNEL(one_block_clears_a_total) { clear_then_add<false>(x, y, words); }  // race on global memory
KERNEL(the_other_waits_until_it_has) { clear_then_add<true>(x, y, words); }

KERNEL(exchange_loses_an_update) {  // race on global memory
    if (T == 0)
        for (int turn = 0; turn < 16; ++turn) ATOMIC(exchange, words, ATOMIC(fetch_add, words, 1) + 2);
    y[I] = x[I];
}

KERNEL(spin_lock) {
    if (T == 0)
        for (int turn = 0; turn < 4; ++turn) {
            while (ATOMIC(exchange, words, 1)) {}
            FENCE("agent"), ++words[1], FENCE("agent");
            ATOMIC(exchange, words, 0);
        }
    y[I] = x[I];
}

// Each block leaves values for the other, and then spins on the other's flag.
template <bool is_fenced> DEVICE void trade(const float* x, float* y, int* words) {
    float* left = reinterpret_cast<float*>(words + 256);
    left[I] = x[ACROSS];
    if (is_fenced) FENCE("agent");
    sync();
    if (T == 0) ATOMIC(store, words + BLOCK, 1);
    while (!ATOMIC(load, words + 1 - BLOCK)) {}
    if (is_fenced) FENCE("agent");
    y[I] = hidden(left)[ACROSS];
}
KERNEL(flag_without_fences) { trade<false>(x, y, words); }  // race on global memory
KERNEL(flag_with_fences) { trade<true>(x, y, words); }

// As rocBLAS's trsv does, it spins on a plain word, with a fence in the loop.
KERNEL(plain_flag_with_a_fence_in_its_loop) {
    float* left = reinterpret_cast<float*>(words + 256);
    left[I] = x[ACROSS];
    FENCE("agent"), sync();
    if (T == 0) words[BLOCK] = 1;
    FENCE("agent");
    for (const int* flag = hidden(words + 1 - BLOCK); !*flag;) FENCE("agent");
    FENCE("agent");
    y[I] = hidden(left)[ACROSS];
}

KERNEL(blocks_count_themselves_in) {
    float* left = reinterpret_cast<float*>(words + 256);
    left[I] = x[ACROSS], FENCE("agent"), sync();
    if (T == 0) {
        ATOMIC(fetch_add, words, 1);
        while (ATOMIC(load, words) < 2) {}
        FENCE("agent");
    }
    sync(), y[I] = hidden(left)[ACROSS];
}

template <int written> DEVICE float from_tile() {
    SHARED float tile[128];
    if (T < written) tile[T] = 0;
    sync();
    return hidden(tile[127 - T]);
}
KERNEL(unwritten_in_the_result) { y[I] = x[I] - from_tile<100>(); }  // unwritten
KERNEL(unwritten_in_an_address) { y[I] = x[I + (from_tile<100>() > 0)]; }  // unwritten
KERNEL(unwritten_in_a_branch) {  // unwritten
    y[I] = x[I];
    if (from_tile<100>() > 0) words[I] = 1;
}
KERNEL(all_written) { y[I] = x[I] - from_tile<128>(); }

KERNEL(padding_is_copied) {
    struct Padded {
        char tag;
        float value;
    };
    SHARED Padded items[128];
    items[T].tag = 0, items[T].value = x[MIRRORED], sync();
    const long both = hidden(*reinterpret_cast<long*>(items + 127 - T));
    reinterpret_cast<long*>(words)[I] = both, FENCE("workgroup");
    const Padded* copy = reinterpret_cast<Padded*>(hidden(words)) + I;
    y[I] = copy->value - copy->tag;
}

KERNEL(undefined_register_is_spilled) {
    float undefined;
    asm volatile("" : "=v"(undefined));
    volatile float stack[2] = {x[I], undefined};
    hidden(stack[1]);
    y[I] = stack[0];
}
