//! The hazards of gfx90a and gfx942. Each rule names the first instruction, the second, and the wait states between.

use super::roles::*;
use super::rule::Needs::{Always, ByPair, ByPasses};
use super::rule::{Gap, Rule, WAIT_STATES, passes, rule};
use super::walk::Node;

const RESULT_READ: &str = "{} is read too soon after a matrix instruction writes it";
const RESULT_WRITTEN: &str = "{} is overwritten too soon after a matrix instruction writes it";
const RESULT_ADDED: &str = "{} is taken as C too soon after a matrix instruction writes to it";
const DATA_WRITTEN: &str = "{} is overwritten too soon after a store of over 8 bytes sends it";
const DOT_READ: &str = "{} is read too soon after a dot product writes it";

/// A matrix instruction cannot start until the one before it has made its passes. Tensile's kernels count on that.
const BEFORE_MATRIX: Gap = Gap { worth: |node| (WAIT_STATES.worth)(node).max(passes(node)), ..WAIT_STATES };

#[rustfmt::skip]
pub const SHARED: &[Rule] = &[
    rule((TO_SCALAR, SGPR_OUT), (VMEM, SGPR_IN), Always(5),
        "{} is read by a memory instruction too soon after a vector instruction writes it"),
    rule((TO_SCALAR, SGPR_OUT), (READS_LANE | WRITES_LANE, LANE_SELECT), Always(4),
        "{} selects a lane too soon after a vector instruction writes it"),
    rule((TO_SCALAR, SGPR_OUT), (DIV_FMAS, THE_VCC), Always(4),
        "{} is read by `v_div_fmas` too soon after a vector instruction writes it"),
    rule((TO_SCALAR, SGPR_OUT), (READS_ZERO_FLAG, ZERO_FLAGS), Always(5),
        "{} is tested for zero too soon after a vector instruction writes it"),
    rule((TO_SCALAR, SGPR_OUT), (DPP, THE_EXEC), Always(5),
        "DPP comes too soon after a vector instruction writes {}"),
    rule((TO_SCALAR, SGPR_OUT), (MATRIX, THE_EXEC), Always(4),
        "a matrix instruction comes too soon after a vector instruction writes {}"),
    rule((VALU, VGPR_OUT), (DPP, FIRST_IN), Always(2),
        "{} is read by DPP too soon after a vector instruction writes it"),
    rule((SETREG, HARDWARE_REGISTER), (SETREG | GETREG, HARDWARE_REGISTER), Always(2),
        "hardware register {} is used too soon after `s_setreg` writes it"),
    rule((SALU, SGPR_OUT), (NEEDS_M0, THE_M0), Always(1),
        "{} is used too soon after a scalar instruction writes it"),

    // Dot products of one kind can pass a sum along with no wait.
    rule((DOT, VGPR_OUT), (DOT, FACTORS), Always(3), DOT_READ),
    rule((DOT, VGPR_OUT), (LANEWISE | VMEM | LDS, VGPR_IN), ByPair(3, unless_alike), DOT_READ),
    rule((DOT, VGPR_OUT), (LANEWISE, VGPR_OUT), ByPair(3, unless_alike),
        "{} is overwritten too soon after a dot product writes it"),

    Rule { gap: BEFORE_MATRIX, ..rule((ORDINARY | TRANSCENDENTAL, VGPR_OUT), (MATRIX, VGPR_IN), Always(2),
        "{} is read by a matrix instruction too soon after a vector instruction writes it") },
    rule((MATRIX, VGPR_OUT), (MATRIX, FACTORS), ByPair(19, until_written), RESULT_READ),
    rule((MATRIX, VGPR_OUT), (LANEWISE, VGPR_IN), ByPair(19, until_written), RESULT_READ),
    rule((MATRIX, VGPR_OUT), (LANEWISE, VGPR_OUT), ByPair(19, until_written), RESULT_WRITTEN),
    rule((MATRIX, VGPR_OUT), (VMEM | LDS, VGPR_IN), ByPair(19, until_stored), RESULT_READ),
    rule((XDL, ADDEND), (LANEWISE, VGPR_OUT), ByPasses(|passes| passes - 1),
        "{} is overwritten too soon after a matrix instruction takes it as C"),
    rule((DGEMM, ANY), (FMA_F64, ANY), Always(2),
        "an FMA of f64 comes too soon after a matrix instruction of f64"),
];

pub const CDNA2: &[Rule] = &[
    rule((VMEM, WIDE_DATA), (VALU, VGPR_OUT), Always(1), DATA_WRITTEN),
    rule((MATRIX, VGPR_OUT), (MATRIX, ADDEND), ByPair(17, until_added::<false>), RESULT_ADDED),
];

#[rustfmt::skip]
pub const CDNA3: &[Rule] = &[
    rule((VMEM, WIDE_DATA), (VALU, VGPR_OUT), Always(2), DATA_WRITTEN),
    rule((MATRIX, VGPR_OUT), (MATRIX, ADDEND), ByPair(17, until_added::<true>), RESULT_ADDED),
    rule((TRANSCENDENTAL, VGPR_OUT), (VALU & !TRANSCENDENTAL, VGPR_IN), Always(1),
        "{} is read too soon after a transcendental instruction writes it"),
    rule((SHIFTS_RESULT, VGPR_OUT), (VALU, VGPR_IN), Always(1),
        "{} is read too soon after `dst_sel` or `op_sel` writes a part of it"),
    rule((TO_SCALAR, SGPR_OUT), (VALU, SGPR_VALUE), Always(2),
        "{} is read by a vector instruction too soon after another writes it"),
    rule((TO_SCALAR, SGPR_OUT), (READS_LANE | WRITES_LANE, THE_EXEC), Always(4),
        "a single lane is read or written too soon after a vector instruction writes {}"),
    rule((VALU, VGPR_OUT), (READS_LANE, FIRST_IN), Always(1),
        "a lane of {} is read too soon after a vector instruction writes it"),
];

fn unless_alike(dot: &Node, then: &Node) -> u8 {
    if dot.instruction.operation == then.instruction.operation { 0 } else { 3 }
}

/// Until a matrix instruction's result is in its registers.
fn until_written(first: &Node, _: &Node) -> u8 {
    let is_quick = first.is(SGEMM) || (first.is(DGEMM) && passes(first) == 4);
    passes(first) + if is_quick { 2 } else { 3 }
}

fn until_stored(first: &Node, then: &Node) -> u8 {
    match (first.is(DGEMM), passes(first)) {
        (true, 4) => 9,
        (true, _) => 18,
        (false, _) => until_written(first, then),
    }
}

/// A result that is the next instruction's C, in exactly the same registers, is mostly forwarded.
fn until_added<const IS_CDNA3: bool>(first: &Node, then: &Node) -> u8 {
    let (result, addend) = (first.instruction.writes[0], then.instruction.reads[2]);
    let is_small_f64 = |node: &Node| node.is(DGEMM) && passes(node) == 4;
    match (result.vectors() == addend.vectors(), passes(first)) {
        (true, _) if is_small_f64(first) && is_small_f64(then) => 4,
        (true, 2) if IS_CDNA3 => 2,
        (true, _) => 0,
        (false, _) if then.is(XDL) && !first.is(XDL) => 0,
        (false, passes) if first.is(SGEMM) || is_small_f64(first) => passes,
        (false, passes) => passes + u8::from(IS_CDNA3 || then.is(DGEMM)),
    }
}
