// MFMA and WMMA, with the hardware's register layouts.
#pragma once

#include <type_traits>

#include "collectives.h"
#include "formats.h"
#include "fp8.h"

namespace wavecheck::sim {

struct MatrixOperands {
    const MatrixInstruction* instruction;
    const void *a, *b;
    void* sums;
};

// Calls `visit(decode)`, where `decode(registers, index)` is the value of an item in `format`.
template <class Sum, class Visit>
void with_decoder(Format format, bool flush, Visit visit) {
    using Registers = const void*;
    if constexpr (std::is_same_v<Sum, double>) {
        visit([](Registers r, int i) { return item<double>(r, i); });
    } else if constexpr (std::is_integral_v<Sum>) {
        const int bits = bits_of(format);
        const bool extends = is_signed(format);
        visit([=](Registers r, int i) -> Sum {
            const uint32_t top = item<uint32_t>(r, i * bits / 32) << (32 - bits - i * bits % 32);
            return extends ? Sum(int32_t(top) >> (32 - bits)) : Sum(top >> (32 - bits));
        });
    } else if (format == Format::F32) {
        visit([](Registers r, int i) { return item<float>(r, i); });
    } else if (format == Format::F16) {
        visit([=](Registers r, int i) {
            uint16_t bits = item<uint16_t>(r, i);
            if (flush && !(bits & 0x7c00)) bits &= 0x8000;
            return float(item<_Float16>(&bits, 0));
        });
    } else if (format == Format::Bf16) {
        visit([=](Registers r, int i) {
            uint32_t bits = uint32_t{item<uint16_t>(r, i)} << 16;
            if (flush && !(bits & 0x7f800000)) bits &= 0x80000000;
            return item<float>(&bits, 0);
        });
    } else {
        visit([fp8 = Fp8(format)](Registers r, int i) { return fp8.decode(item<uint8_t>(r, i)); });
    }
}

// Where an instruction keeps its matrices. A's row and B's column are both the lane modulo `size`,
// and so is the column of a sum.
struct Layout {
    const MatrixInstruction op;
    int size_shift = first(op.size), block_shift = first(op.blocks);
    int input_lanes = op.unit == Unit::WmmaGfx11 ? 16 : launch.wave;
    int inputs_per_lane = op.size * op.depth * op.blocks / input_lanes;
    int sums_per_lane = op.size * op.size * op.blocks / launch.wave;
    // A lane's inputs are runs of neighbouring k, and the lanes take turns at holding a run.
    int run_length = op.unit == Unit::WmmaGfx12 && bits_of(op.a) == 16 ? 4 : inputs_per_lane;

    int input_block(int lane) const { return lane >> size_shift & (op.blocks - 1); }

    int first_k(int lane, int run) const {
        const int turns = input_lanes >> size_shift >> block_shift;
        return (run * turns + (lane >> size_shift >> block_shift)) * run_length;
    }

    // The row of a lane's sum, counting through the rows of all blocks in order.
    int sum_row(int lane, int index) const {
        const int group = lane >> size_shift, groups = launch.wave >> size_shift;
        if (op.unit == Unit::WmmaGfx12) return group * 8 + index;
        if (op.unit == Unit::WmmaGfx11 || op.sum == Format::F64) return index * groups + group;
        return (index / 4 * groups + group) * 4 + index % 4;
    }

    // RDNA 3 gives a 16-bit sum one half of a whole register.
    int sum_item(int index) const { return op.unit == Unit::WmmaGfx11 && bits_of(op.sum) == 16 ? 2 * index + op.option : index; }
};

inline const MatrixOperands& operands_of(Wave& wave, int lane) { return *static_cast<const MatrixOperands*>(wave.lanes[lane].operands); }

#ifdef __F16C__
typedef short Halves __attribute__((vector_size(16)));

// <immintrin.h> is slow to parse.
inline auto first_four_as_floats(Halves bits) {
#ifdef __clang__
    typedef _Float16 Four __attribute__((vector_size(8)));
    typedef float Floats __attribute__((vector_size(16)));
    return __builtin_convertvector(item<Four>(&bits, 0), Floats);
#else
    return __builtin_ia32_vcvtph2ps(bits);
#endif
}
#endif

// Fills `matrix[block][k][row of A or column of B]`.
template <class Sum>
void gather(Wave& wave, const Layout& layout, const void* MatrixOperands::*which, Format format, Sum* matrix) {
    const int size = layout.op.size, length = layout.run_length, runs = layout.inputs_per_lane / length;
#ifdef __F16C__
    // The commonest case, four halves at a time. The runs of every f16 instruction are a multiple of four.
    if constexpr (std::is_same_v<Sum, float>) {
        typedef int64_t Words __attribute__((vector_size(16)));
        const short kept = launch.flushes_subnormals ? -0x8000 : -1;
        for (int lane = 0; format == Format::F16 && lane < layout.input_lanes; ++lane)
            for (int run = 0; run < runs; ++run) {
                float* to = matrix + (layout.input_block(lane) * layout.op.depth + layout.first_k(lane, run)) * size + (lane & (size - 1));
                for (int i = 0; i < length; i += 4) {
                    const auto bits = Halves(Words{item<int64_t>(operands_of(wave, lane).*which, (run * length + i) / 4), 0});
                    const auto floats = first_four_as_floats(bits & (((bits & 0x7c00) != 0) | kept));
                    to[i * size] = floats[0], to[(i + 1) * size] = floats[1], to[(i + 2) * size] = floats[2], to[(i + 3) * size] = floats[3];
                }
            }
        if (format == Format::F16) return;
    }
#endif
    with_decoder<Sum>(format, launch.flushes_subnormals, [&](auto decode) {
        for (int lane = 0, lanes = layout.input_lanes; lane < lanes; ++lane) {
            const void* registers = operands_of(wave, lane).*which;
            for (int run = 0; run < runs; ++run) {
                Sum* to = matrix + (layout.input_block(lane) * layout.op.depth + layout.first_k(lane, run)) * size + (lane & (size - 1));
                for (int i = 0; i < length; ++i) to[i * size] = decode(registers, run * length + i);
            }
        }
    });
}

// Adds the terms one by one in the order of k. Hardware may group them otherwise.
template <class Sum, int SIZE>
void accumulate(const MatrixInstruction& op, const Sum* a, const Sum* b, Sum* sums) {
    // No wider than a register, or g++ keeps it in memory.
    constexpr int WIDTH = SIZE * sizeof(Sum) < 32 ? SIZE : 32 / sizeof(Sum);
    typedef Sum Part __attribute__((vector_size(WIDTH * sizeof(Sum)), aligned(sizeof(Sum)), may_alias));
    for (int block = 0; block < op.blocks; ++block, a += op.depth * SIZE, b += op.depth * SIZE, sums += SIZE * SIZE)
        for (int row = 0; row < SIZE; ++row)
            for (int column = 0; column < SIZE; column += WIDTH) {
                Part sum = *reinterpret_cast<Part*>(sums + row * SIZE + column);
                for (int k = 0; k < op.depth; ++k) sum += a[k * SIZE + row] * *reinterpret_cast<const Part*>(b + k * SIZE + column);
                *reinterpret_cast<Part*>(sums + row * SIZE + column) = sum;
            }
}

template <class Sum>
void multiply(Wave& wave, const MatrixInstruction& op) {
    alignas(64) static Sum a[1024], b[1024], sums[2048];
    const Layout layout{op};
    gather(wave, layout, &MatrixOperands::a, op.a, a);
    gather(wave, layout, &MatrixOperands::b, op.b, b);

    auto each_sum = [&](auto visit) {
        const int count = layout.sums_per_lane;
        for (int column_zero = 0; column_zero < int(launch.wave); column_zero += op.size)
            for (int index = 0; index < count; ++index) {
                Sum* row = sums + layout.sum_row(column_zero, index) * op.size;
                const int at = layout.sum_item(index);
                for (int column = 0; column < op.size; ++column) visit(operands_of(wave, column_zero + column).sums, at, row[column]);
            }
    };
    with_decoder<Sum>(op.sum, false, [&](auto decode) { each_sum([&](void* r, int i, Sum& sum) { sum = decode(r, i); }); });
    (op.size == 4 ? accumulate<Sum, 4> : op.size == 16 ? accumulate<Sum, 16> : accumulate<Sum, 32>)(op, a, b, sums);

    if constexpr (std::is_integral_v<Sum>) {
        each_sum([&](void* r, int i, Sum sum) {
            if (op.option) sum = sum > INT32_MAX ? INT32_MAX : sum < INT32_MIN ? INT32_MIN : sum;
            set_item(r, i, uint32_t(sum));
        });
    } else if (bits_of(op.sum) == 16) {
        each_sum([&](void* r, int i, float sum) { op.sum == Format::F16 ? set_item(r, i, _Float16(sum)) : set_item(r, i, to_bf16(sum)); });
    } else {
        each_sum([](void* r, int i, Sum sum) { set_item(r, i, sum); });
    }
}

inline void check_half_waves(Wave& wave, const MatrixInstruction& op) {
    const size_t bytes = op.depth * bits_of(op.a) / 8;
    for (int lane = 0; lane < 16; ++lane) {
        const MatrixOperands &low = operands_of(wave, lane), &high = operands_of(wave, lane + 16);
        const char* differs = memcmp(low.a, high.a, bytes) ? "A" : memcmp(low.b, high.b, bytes) ? "B" : nullptr;
        if (differs)
            fail(wave.lanes[lane + 16], "half-waves differ",
                 text("gives %s another %s in lane %d than lane %d has; RDNA 3 needs both half-waves to hold the same A and B",
                      op.name, differs, lane + 16, lane));
    }
}

inline void run_matrix_instruction(Wave& wave, Mask group) {
    const MatrixInstruction& op = *operands_of(wave, first(group)).instruction;
    if (const int lanes = __builtin_popcountll(group); lanes != int(launch.wave))
        fail(wave.lanes[first(group)], "partial wave",
             text("runs %s with %d of the wave's %u lanes active; it needs them all, so check the block size and that no lane "
                  "has returned or branched off", op.name, lanes, launch.wave));
    if (op.unit == Unit::WmmaGfx11) check_half_waves(wave, op);
    (op.sum == Format::F64 ? multiply<double> : op.sum == Format::I32 ? multiply<int64_t> : multiply<float>)(wave, op);
}

}  // namespace wavecheck::sim

void wavecheck_matrix(const wavecheck::sim::MatrixInstruction* instruction, const void* a, const void* b, void* sums) {
    using namespace wavecheck::sim;
    if (launch.wave != (instruction->unit == Unit::Mfma ? 64 : 32)) wavecheck_unsupported("this matrix instruction at the target's wave size");
    const MatrixOperands operands{instruction, a, b, sums};
    running.lane->operands = &operands;
    meet(run_matrix_instruction, 0, 0, CALLER);
}
