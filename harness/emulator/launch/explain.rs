//! Puts a finding into words, with its instructions and their source lines.

use super::grid::shared_memory;
use super::request::Dispatch;
use crate::emulator::checks::{Cause, Finding, Site};
use crate::emulator::memory::{Allocation, Memory};
use crate::emulator::program::Kernel;
use crate::emulator::wave::describe;
use crate::model::diagnosis::Diagnosis;
use crate::model::status::{Fault, Status};

/// The most places that a message lists.
const MOST_SITES: usize = 12;

/// `lines` gives the source lines of a call stack, innermost first, from its addresses in the code object.
pub fn explain(
    finding: &Finding,
    kernel: &Kernel,
    dispatch: &Dispatch,
    lines: impl Fn(&[u32]) -> Vec<String>,
) -> Fault {
    let (status, mut message) = match finding.cause {
        Cause::Bug(diagnosis) => (Status::Fail, format!("{}: {}", diagnosis.name(), finding.text)),
        Cause::Unsupported => (Status::Error, format!("unsupported {}", finding.text)),
        Cause::Crash => (Status::Crash, finding.text.clone()),
        Cause::Timeout => (Status::Timeout, finding.text.clone()),
    };
    message += &format!("\nin kernel `{}`", kernel.name);
    // Waves that are at the same place share a line.
    let mut groups: Vec<(&Site, usize)> = Vec::new();
    for site in &finding.sites {
        let is_same = |other: &Site| {
            finding.cause == Cause::Timeout && (other.role, other.address) == (site.role, site.address)
        };
        match groups.iter_mut().find(|(other, _)| is_same(other)) {
            Some((_, others)) => *others += 1,
            None => groups.push((site, 0)),
        }
    }
    for (site, others) in groups.iter().take(MOST_SITES) {
        message += &format!("\n{} `{}` ({:#x})", site.role, kernel.instruction(site.address), site.address);
        if let Some(wave) = site.wave {
            let [x, y, z] = dispatch.block_id(wave.block);
            message += &format!(", in wave {} of block ({x}, {y}, {z})", wave.index);
        }
        if *others > 0 {
            message += &format!(" and {others} more");
        }
        let stack: Vec<u32> = site.calls.iter().copied().chain([site.address]).collect();
        for (depth, line) in lines(&stack).iter().enumerate() {
            message += &format!("\n  {}{line}", if depth == 0 { "" } else { "called from " });
        }
    }
    if groups.len() > MOST_SITES {
        message += &format!("\nand at {} more places", groups.len() - MOST_SITES);
    }
    Fault { status, message }
}

/// The first unknown bits that one of `launches` has stored in `output`, among the addresses that are `compared`.
/// The index of that launch comes with the finding.
pub fn unwritten_output(
    output: &Allocation,
    compared: impl Fn(u64) -> bool,
    memory: &Memory,
    launches: &[(&Kernel, &Dispatch)],
    unchecked: &[Diagnosis],
) -> Option<(Box<Finding>, usize)> {
    let mut tainted = output.tainted();
    let (address, trail) = tainted
        .find(|(address, trail)| compared(*address) && !unchecked.contains(&trail.origin.diagnosis()))?;
    let step = launches.iter().rposition(|(kernel, _)| kernel.has_decoded(trail.stored_by)).unwrap_or(0);
    let (kernel, dispatch) = launches.get(step)?;
    let shared = shared_memory(kernel.descriptor.shared_bytes + dispatch.shared);
    let effect = format!("reaches {}", memory.describe(address));
    let finding = trail.origin.finding(&effect, |space, address| describe(memory, &shared, space, address));
    Some((finding.with("stored by", trail.stored_by, Some(trail.wave)), step))
}
