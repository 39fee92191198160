//! The launches that an AMD GPU refuses.

use crate::model::chip::Processor;
use crate::plan::Launch;

const MAX_THREADS: u64 = 1024;
/// The simulator keeps a few bytes for each block. No machine would finish this many.
const MAX_BLOCKS: u64 = 1 << 26;
/// The size of the runtime's storage for dynamic shared memory, less room to overrun it.
const MAX_SHARED_KIB: u32 = 1024;

pub fn shared_limit(processor: &Processor) -> u32 {
    processor.shared_kib.min(MAX_SHARED_KIB) * 1024
}

/// Static shared memory and `__launch_bounds__` are checked as the kernel runs.
pub fn check(launch: &Launch, processor: &Processor) -> Result<(), String> {
    let (name, limit) = (&processor.name, shared_limit(processor));
    let product =
        |sizes: [u32; 3]| sizes.iter().fold(1_u64, |all, size| all.saturating_mul(u64::from(*size)));
    let (threads, blocks) = (product(launch.block), product(launch.grid));
    let too_wide = (0..3).find(|&axis| launch.grid[axis].checked_mul(launch.block[axis]).is_none());
    if threads == 0 || blocks == 0 {
        Err(format!("its grid {:?} or its block {:?} is empty", launch.grid, launch.block))
    } else if threads > MAX_THREADS {
        Err(format!("its block has {threads} threads, and {name} allows {MAX_THREADS}"))
    } else if launch.shared > limit {
        Err(format!(
            "it asks for {} bytes of shared memory, and {name} has {limit} for a block",
            launch.shared
        ))
    } else if let Some(axis) = too_wide {
        Err(format!(
            "its grid has 2^32 or more threads along {}, which is more than {name} allows",
            ["x", "y", "z"][axis]
        ))
    } else if blocks > MAX_BLOCKS {
        Err(format!(
            "its grid has {blocks} blocks, and the simulator runs at most {MAX_BLOCKS}; use a smaller case"
        ))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Table;

    #[test]
    fn draws_each_line_where_the_target_does() {
        let table = Table::builtin();
        for (target, grid, block, shared, refusal) in [
            ("gfx90a", [9, 9, 9], [32, 16, 2], 65536, None),
            ("gfx90a", [1, 1, 1], [33, 16, 2], 0, Some("1056 threads")),
            ("gfx90a", [1, 1, 1], [64, 1, 1], 65537, Some("has 65536 for a block")),
            ("gfx950", [1, 1, 1], [64, 1, 1], 65537, None),
            ("gfx90a", [1, 0, 1], [64, 1, 1], 0, Some("is empty")),
            ("gfx90a", [1, 1 << 22, 1], [1, 1024, 1], 0, Some("along y")),
            ("gfx90a", [u32::MAX; 3], [1, 1, 1], 0, Some("smaller case")),
        ] {
            let launch = Launch { kernel: 0, grid, block, shared, pass: Vec::new() };
            match (check(&launch, table.processor(target).unwrap()), refusal) {
                (Ok(()), None) => {}
                (Err(message), Some(refusal)) if message.contains(refusal) => {}
                (found, _) => panic!("{launch:?} on {target}: {found:?}"),
            }
        }
    }
}
