//! The launches that a GPU cannot carry out. Every back end refuses them here, since a runtime may not: HIP 7 wraps
//! a grid of 2^32 threads, and from 6.4 on HIP accepts more shared memory than the chip has.

use crate::model::chip::{Platform, Vendor, Version};
use crate::model::status::Fault;
use crate::plan::{Job, Launch};

const MOST_THREADS: u64 = 1024;
const AXES: [char; 3] = ['x', 'y', 'z'];

/// What a back end knows of a kernel before it runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelLimits {
    /// Its `__shared__` variables.
    pub static_shared_bytes: u32,
    /// The most threads in a block that its launch bounds and registers allow.
    pub largest_block: Option<u64>,
}

/// Why a launch is refused.
#[derive(Debug, thiserror::Error)]
enum LaunchError {
    #[error("its grid {grid:?} or its block {block:?} is empty")]
    Empty { grid: [u32; 3], block: [u32; 3] },
    #[error("its block has {threads} threads, and {chip} allows {MOST_THREADS}")]
    Threads { threads: u64, chip: String },
    #[error("its block has {threads} threads, and its launch bounds and registers allow {limit}")]
    Bounds { threads: u64, limit: u64 },
    #[error("its block has {threads} threads along z, and {chip} allows {limit}")]
    BlockDepth { threads: u32, limit: u32, chip: String },
    #[error(
        "it asks for {} bytes of shared memory ({dynamic} of them dynamic), and {chip} has {limit} for a block",
        u64::from(*.fixed) + u64::from(*.dynamic)
    )]
    SharedMemory { fixed: u32, dynamic: u32, limit: u64, chip: String },
    #[error("its grid has 2^32 or more threads along {axis}, which is more than {chip} allows")]
    GridThreads { axis: char, chip: String },
    #[error("its grid has {blocks} blocks along {axis}, and {runtime} allows {limit}")]
    GridBlocks { blocks: u32, axis: char, limit: u32, runtime: &'static str },
}

/// Checks every launch of `job`. `kernel` is given an index into `Program::kernels`.
pub fn check_launches(
    job: &Job,
    platform: &Platform,
    kernel: impl Fn(usize) -> KernelLimits,
) -> Result<(), Fault> {
    job.prepare.iter().chain(&job.launches).try_for_each(|launch| {
        check(launch, platform, kernel(launch.kernel)).map_err(|cause| {
            Fault::error(format!("cannot launch `{}`: {cause}", job.program.kernels[launch.kernel]))
        })
    })
}

fn check(launch: &Launch, platform: &Platform, kernel: KernelLimits) -> Result<(), LaunchError> {
    let (&Launch { grid, block, shared: dynamic, .. }, processor) = (launch, &platform.target.processor);
    let (chip, is_amd) = (processor.name.clone(), processor.vendor == Vendor::Amd);
    let threads = block.iter().fold(1_u64, |all, size| all.saturating_mul(u64::from(*size)));
    let (fixed, shared_limit) = (kernel.static_shared_bytes, u64::from(processor.shared_kib) * 1024);
    let deepest_block = if is_amd { 1024 } else { 64 };
    let (most_blocks, runtime) = most_blocks(platform);
    if threads == 0 || grid.contains(&0) {
        Err(LaunchError::Empty { grid, block })
    } else if threads > MOST_THREADS {
        Err(LaunchError::Threads { threads, chip })
    } else if let Some(limit) = kernel.largest_block.filter(|limit| threads > *limit) {
        Err(LaunchError::Bounds { threads, limit })
    } else if block[2] > deepest_block {
        Err(LaunchError::BlockDepth { threads: block[2], limit: deepest_block, chip })
    // CUDA's driver knows each card's shared memory, and refuses to grant more.
    } else if is_amd && u64::from(fixed) + u64::from(dynamic) > shared_limit {
        Err(LaunchError::SharedMemory { fixed, dynamic, limit: shared_limit, chip })
    // AMD's hardware counts a grid in threads, with 32 bits for each axis.
    } else if let Some(axis) = (0..3).find(|&axis| is_amd && grid[axis].checked_mul(block[axis]).is_none()) {
        Err(LaunchError::GridThreads { axis: AXES[axis], chip })
    } else if let Some(axis) = (0..3).find(|&axis| grid[axis] > most_blocks[axis]) {
        Err(LaunchError::GridBlocks {
            blocks: grid[axis],
            axis: AXES[axis],
            limit: most_blocks[axis],
            runtime,
        })
    } else {
        Ok(())
    }
}

/// The most blocks along each axis of a grid, and who says so. With no version of HIP known, the newest counts.
fn most_blocks(platform: &Platform) -> ([u32; 3], &'static str) {
    const WIDEST: u32 = i32::MAX.cast_unsigned();
    let (others, runtime) = match (platform.target.processor.vendor, platform.toolchain) {
        (Vendor::Nvidia, _) => (65_535, "CUDA"),
        (Vendor::Amd, Some(hip)) if hip < Version([6, 0, 0]) => (WIDEST, "HIP 5"),
        (Vendor::Amd, Some(hip)) if hip < Version([6, 4, 0]) => (WIDEST / 1024, "HIP from 6.0 to 6.3"),
        (Vendor::Amd, _) => (65_536, "HIP from 6.4 on"),
    };
    ([WIDEST, others, others], runtime)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Table;

    /// `on` is a target, and then perhaps a version of its toolchain.
    #[track_caller]
    fn assert_refusal(on: &str, launch: Launch, kernel: KernelLimits, refusal: &str) {
        let mut words = on.split(' ');
        let target = Table::builtin().target(words.next().unwrap()).unwrap();
        let toolchain = words.next().map(|text| Version::parse(text, target.processor.vendor).unwrap());
        let found = check(&launch, &Platform { toolchain, ..Platform::typical(target) }, kernel);
        let found = found.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(
            found.contains(refusal) && found.is_empty() == refusal.is_empty(),
            "{launch:?} on {on}: {found}"
        );
    }

    fn launch(grid: [u32; 3], block: [u32; 3], shared: u32) -> Launch {
        Launch { kernel: 0, grid, block, shared, pass: Vec::new() }
    }

    #[test]
    fn draws_each_line_where_the_target_and_its_runtime_do() {
        for (on, grid, block, refusal) in [
            ("gfx90a", [9, 9, 9], [32, 16, 2], ""),
            ("gfx90a", [1, 1, 1], [33, 16, 2], "1056 threads"),
            ("gfx90a", [1, 0, 1], [64, 1, 1], "is empty"),
            ("gfx90a", [1, 1, 1], [1, 1, 128], ""),
            ("sm_90", [1, 1, 1], [1, 1, 128], "128 threads along z"),
            ("gfx90a 7.2", [(1 << 24) - 1, 4, 1], [256, 1, 1], ""),
            ("gfx90a 7.2", [1 << 24, 1, 1], [256, 1, 1], "2^32 or more threads along x"),
            ("gfx90a 5.7", [1, 1 << 22, 1], [1, 1024, 1], "2^32 or more threads along y"),
            ("sm_90", [1 << 24, 1, 1], [256, 1, 1], ""),
            ("sm_90", [1 << 31, 1, 1], [1, 1, 1], "2147483648 blocks along x"),
            ("sm_90", [1, 65_535, 65_536], [1, 1, 1], "along z, and CUDA allows 65535"),
            ("gfx90a", [1, 65_536, 65_537], [1, 1, 1], "along z, and HIP from 6.4 on allows 65536"),
            ("gfx90a 6.4", [1, 65_537, 1], [1, 1, 1], "65537 blocks along y"),
            ("gfx90a 6.3", [1, 65_537, 1], [1, 1, 1], ""),
            ("gfx90a 6.3", [1, 1 << 21, 1], [1, 1, 1], "allows 2097151"),
            ("gfx90a 5.7", [1, 1 << 21, 1], [1, 1, 1], ""),
        ] {
            assert_refusal(on, launch(grid, block, 0), KernelLimits::default(), refusal);
        }
    }

    #[test]
    fn counts_what_the_kernel_itself_takes() {
        for (on, static_shared_bytes, dynamic, threads, refusal) in [
            ("gfx90a", 0, 65_536, 256, ""),
            ("gfx90a", 0, 65_537, 256, "has 65536 for a block"),
            ("gfx90a", 40_000, 25_536, 256, ""),
            ("gfx90a", 40_000, 25_537, 256, "65537 bytes of shared memory (25537 of them dynamic)"),
            ("gfx90a", 40_000, u32::MAX, 256, "has 65536 for a block"),
            ("gfx950", 40_000, 65_537, 256, ""),
            ("sm_75", 1024, 226 << 10, 256, ""),
            ("gfx90a", 0, 0, 257, "its launch bounds and registers allow 256"),
        ] {
            let kernel = KernelLimits { static_shared_bytes, largest_block: Some(256) };
            assert_refusal(on, launch([1; 3], [threads, 1, 1], dynamic), kernel, refusal);
        }
    }
}
