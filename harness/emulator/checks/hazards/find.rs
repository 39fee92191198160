//! Picks a chip's rules, and applies them.

use super::walk::{Graph, Hazard};
use super::{cdna, rdna};
use crate::emulator::decode::{Context, Instruction};
use crate::emulator::isa::Family;

/// Every hazard in `code`, which is sorted by address.
pub fn hazards(code: &[Instruction], context: Context, processor: &str) -> Vec<Hazard> {
    let tables = match context.family {
        Family::Cdna2 => [cdna::SHARED, cdna::CDNA2],
        Family::Cdna3 => [cdna::SHARED, cdna::CDNA3],
        Family::Rdna2 => [rdna::RDNA2, &[]],
        Family::Rdna3 | Family::Rdna4 => [rdna::SINCE_RDNA3, &[]],
    };
    let graph = Graph::new(code, context.family);
    let mut found: Vec<Hazard> = tables.into_iter().flatten().flat_map(|rule| rule.broken(&graph)).collect();
    // RDNA 3.5 mended this one.
    if context.family == Family::Rdna3 && !processor.starts_with("gfx115") {
        found.extend(rdna::transcendental_use(&graph));
    }
    if context.family == Family::Rdna3 && context.lanes == 64 {
        found.extend(rdna::partial_forwarding(&graph));
        found.extend(rdna::mask_write(&graph));
    }
    // Of those that one instruction has, the first needs the most, so that mending it mends the others.
    found.sort_by_key(|hazard| (hazard.later, std::cmp::Reverse(hazard.missing)));
    found
}
