// What a kernel may ask of the simulator's runtime. Both are compiled against this file.
#pragma once

#define WAVECHECK_HOOK extern "C" __attribute__((visibility("default")))

// Two calls stay two calls, and one stays one: where a lane waits says which lanes it waits with.
#ifdef __clang__
#define WAVECHECK_COLLECTIVE WAVECHECK_HOOK __attribute__((convergent, nomerge))
#else
#define WAVECHECK_COLLECTIVE WAVECHECK_HOOK
#endif

namespace wavecheck::sim {

using Word = unsigned long long;

enum class Format : unsigned char {
    F64, F32, F16, Bf16, Fp8, Bf8, Fp8Fnuz, Bf8Fnuz, I32, U32, I64, U64, I16, U16, I8, U8, I4, U4,
};

enum class Unit : unsigned char { Mfma, WmmaGfx11, WmmaGfx12 };

// D = A B + C for each of `blocks` products, where A is size x depth and B is depth x size.
struct MatrixInstruction {
    const char* name;
    Unit unit;
    unsigned char size, depth, blocks;
    Format a, b, sum;
    // Integer sums saturate; RDNA 3's 16-bit sums use the high half of each register.
    bool option;
};

enum class Atomic { Load, Exchange, CompareExchange, Add, Subtract, And, Or, Xor, Nand, Min, Max, Increment, Decrement };

enum class Shuffle { Index, Up, Down, Xor };

struct Votes {
    int yes, voters;
};

}  // namespace wavecheck::sim

// `raw` is the s_barrier instruction, which waves may meet at different places in the code.
WAVECHECK_COLLECTIVE wavecheck::sim::Votes wavecheck_barrier(bool vote, bool raw);
WAVECHECK_COLLECTIVE void wavecheck_wave_barrier();
WAVECHECK_COLLECTIVE wavecheck::sim::Word wavecheck_ballot(bool vote);
// Fails unless `mask` names exactly the lanes that come here with it.
WAVECHECK_COLLECTIVE void wavecheck_check_mask(wavecheck::sim::Word mask);
WAVECHECK_COLLECTIVE wavecheck::sim::Word wavecheck_shuffle(wavecheck::sim::Word value, wavecheck::sim::Shuffle kind,
                                                            int operand, int width);
// The `value` of lane `source`, or `otherwise` where that is negative or not active.
WAVECHECK_COLLECTIVE wavecheck::sim::Word wavecheck_pull(wavecheck::sim::Word value, int source,
                                                         wavecheck::sim::Word otherwise);
WAVECHECK_COLLECTIVE wavecheck::sim::Word wavecheck_push(wavecheck::sim::Word value, int destination);
WAVECHECK_COLLECTIVE wavecheck::sim::Word wavecheck_read_lane(wavecheck::sim::Word value, int source);
WAVECHECK_COLLECTIVE wavecheck::sim::Word wavecheck_read_first_lane(wavecheck::sim::Word value);
// `sums` holds C, and then D.
WAVECHECK_COLLECTIVE void wavecheck_matrix(const wavecheck::sim::MatrixInstruction* instruction, const void* a,
                                           const void* b, void* sums);

// Returns the old value. `expected` serves CompareExchange alone.
WAVECHECK_HOOK wavecheck::sim::Word wavecheck_atomic(const volatile void* address, wavecheck::sim::Atomic operation,
                                                     wavecheck::sim::Format format, wavecheck::sim::Word value,
                                                     wavecheck::sim::Word expected, int order);
WAVECHECK_HOOK void wavecheck_fence(bool beyond_block, bool covers_shared);
// Waits until at most `outstanding` of the wave's accesses to shared memory are in flight.
WAVECHECK_HOOK void wavecheck_await_shared(unsigned outstanding);
WAVECHECK_HOOK void wavecheck_sleep();
WAVECHECK_HOOK wavecheck::sim::Word wavecheck_clock();
WAVECHECK_HOOK bool wavecheck_is_shared(const void* address);

WAVECHECK_HOOK __attribute__((const)) float wavecheck_from_fp8(unsigned byte, wavecheck::sim::Format format);
// Rounds to nearest even or, if `stochastic`, by adding `noise` below the last place. Does not saturate.
WAVECHECK_HOOK __attribute__((const)) unsigned wavecheck_to_fp8(float value, wavecheck::sim::Format format,
                                                                bool stochastic, unsigned noise);

WAVECHECK_HOOK void wavecheck_launch_bounds(unsigned threads);
// Ends the case as a diagnosed bug, as a crash, or as something that the simulator cannot run.
WAVECHECK_HOOK __attribute__((noreturn)) void wavecheck_fail(const char* kind, const char* deed);
WAVECHECK_HOOK __attribute__((noreturn)) void wavecheck_trap();
WAVECHECK_HOOK __attribute__((noreturn)) void wavecheck_unsupported(const char* what);
