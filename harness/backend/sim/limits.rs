//! The launches that an AMD GPU refuses.

use crate::model::chip::Processor;
use crate::plan::Launch;

const MAX_THREADS: u64 = 1024;
/// The simulator keeps a few bytes for each block. No machine would finish this many.
const MAX_BLOCKS: u64 = 1 << 26;
/// The size of the runtime's storage for dynamic shared memory, less room to overrun it.
const MAX_SHARED_KIB: u32 = 1024;

/// Why a launch is refused.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("its grid {grid:?} or its block {block:?} is empty")]
    Empty { grid: [u32; 3], block: [u32; 3] },
    #[error("its block has {threads} threads, and {chip} allows {MAX_THREADS}")]
    Threads { threads: u64, chip: String },
    #[error("it asks for {bytes} bytes of shared memory, and {chip} has {limit} for a block")]
    SharedMemory { bytes: u32, limit: u32, chip: String },
    #[error("its grid has 2^32 or more threads along {axis}, which is more than {chip} allows")]
    GridWidth { axis: char, chip: String },
    #[error("its grid has {0} blocks, and the simulator runs at most {MAX_BLOCKS}; use a smaller case")]
    Blocks(u64),
}

pub fn shared_limit(processor: &Processor) -> u32 {
    processor.shared_kib.min(MAX_SHARED_KIB) * 1024
}

/// Static shared memory and `__launch_bounds__` are checked as the kernel runs.
pub fn check(launch: &Launch, processor: &Processor) -> Result<(), LaunchError> {
    let (chip, limit) = (processor.name.clone(), shared_limit(processor));
    let product =
        |sizes: [u32; 3]| sizes.iter().fold(1_u64, |all, size| all.saturating_mul(u64::from(*size)));
    let (threads, blocks) = (product(launch.block), product(launch.grid));
    let too_wide = (0..3).find(|&axis| launch.grid[axis].checked_mul(launch.block[axis]).is_none());
    if threads == 0 || blocks == 0 {
        Err(LaunchError::Empty { grid: launch.grid, block: launch.block })
    } else if threads > MAX_THREADS {
        Err(LaunchError::Threads { threads, chip })
    } else if launch.shared > limit {
        Err(LaunchError::SharedMemory { bytes: launch.shared, limit, chip })
    } else if let Some(axis) = too_wide {
        Err(LaunchError::GridWidth { axis: ['x', 'y', 'z'][axis], chip })
    } else if blocks > MAX_BLOCKS {
        Err(LaunchError::Blocks(blocks))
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
                (Err(error), Some(refusal)) if error.to_string().contains(refusal) => {}
                (found, _) => panic!("{launch:?} on {target}: {found:?}"),
            }
        }
    }
}
