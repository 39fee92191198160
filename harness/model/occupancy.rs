//! How many waves of a kernel fit on one SIMD of an AMD chip at once.

use super::chip::{Processor, Vendor};

/// What one block of a kernel takes.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub wave: u32,
    pub threads: u32,
    /// For each lane, accumulators included.
    pub vector_registers: u32,
    pub scalar_registers: u32,
    pub shared_bytes: u32,
    /// On RDNA, the block may spread over a pair of compute units.
    pub spans_two_units: bool,
}

/// One SIMD of a chip.
struct Simd {
    waves: u32,
    /// Vector registers for each lane, and how many of them are handed out at a time, in waves of 64.
    registers: u32,
    granule: u32,
}

impl Simd {
    fn of(chip: &Processor) -> Option<Self> {
        let version = match chip.name.as_str() {
            "gfx9-generic" => 90000,
            "gfx9-4-generic" => 90402,
            "gfx10-1-generic" => 100100,
            "gfx10-3-generic" | "gfx11-generic" | "gfx12-generic" => 100300,
            _ => chip.version(),
        };
        let (waves, registers, granule) = match version {
            90010 | 90400..90600 => (8, 512, 8),
            80000..100000 => (10, 256, 4),
            100100..100300 => (20, 512, 4),
            110000 | 110001 | 110501 | 120000 | 120001 => (16, 768, 12),
            100300..110600 => (16, 512, 8),
            _ => return None,
        };
        (chip.vendor == Vendor::Amd).then_some(Self { waves, registers, granule })
    }
}

impl Demand {
    /// In waves for each SIMD, rounded up as the compiler does. `None` for a chip whose limits are not known.
    pub fn occupancy(self, chip: &Processor) -> Option<u32> {
        let (simd, is_rdna) = (Simd::of(chip)?, chip.wave == 32);
        let narrow = 64 / self.wave.clamp(32, 64);
        let allotted = self.vector_registers.max(1).next_multiple_of(simd.granule * narrow);
        // RDNA gives every wave a full set of scalar registers.
        let by_scalars = match self.scalar_registers {
            _ if is_rdna => u32::MAX,
            ..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        };
        let units = 1 + u32::from(is_rdna && self.spans_two_units);
        let (simds, waves) = (units * if is_rdna { 2 } else { 4 }, self.threads.max(1).div_ceil(self.wave));
        // A block of several waves takes one of the barriers.
        let barriers = if waves > 1 { 16 * units } else { u32::MAX };
        let by_memory = (units * chip.shared_kib * 1024).checked_div(self.shared_bytes).unwrap_or(u32::MAX);
        let blocks = (simds * simd.waves / waves).min(barriers).min(by_memory);
        Some((blocks * waves).div_ceil(simds).min(simd.registers * narrow / allotted).min(by_scalars))
    }
}
