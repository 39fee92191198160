//! Machine code as text, with no ROCm.

use crate::emulator::decode::{Context, decode};
use crate::emulator::isa::Family;

/// Each instruction in `code`, with the offset of its end. A mnemonic has no suffix for its encoding, such as `_e32`.
pub fn listing(code: &[u8], family: Family) -> Vec<(u64, String)> {
    // These settings change only how operands are named.
    let context = Context { family, lanes: 64, first_accumulator: 256, corrects_errors: false };
    let at = |address: u32| ((address as usize) < code.len()).then(|| decode(code, address, context));
    let instructions = std::iter::successors(at(0), |last| at(last.end()));
    instructions.map(|instruction| (instruction.end().into(), instruction.to_string())).collect()
}
