//! Seeded random numbers.

/// SplitMix64. Any element of the sequence can be computed alone, so the values do not depend on the number of
/// threads.
#[derive(Clone, Copy, Debug)]
pub struct Random(pub u64);

impl Random {
    #[inline(always)]
    pub fn at(self, index: usize) -> u64 {
        let mut bits =
            self.0.wrapping_add((index as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// A number from 0 up to 1.
    #[inline]
    pub fn share(self, index: usize) -> f64 {
        (self.at(index) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// An independent sequence for each `label`.
    pub fn branch(self, label: usize) -> Self {
        Self(Self(self.at(label)).at(0))
    }
}
