//! How WMMA and the dot products add on RDNA 3 and 4.
//!
//! No manual gives these rules. AMD inferred them from results captured on gfx1100 and gfx1201, and
//! published both in ROCm/rocm-systems, under `emulation/rocjitsu`. The modes have no effect on them.

use super::element::{Sum, flush};
use super::rule::{DEFAULT_NAN, Grid, NO_SCALE, Product, Rule, aligned_sum, binade, larger, two_to};

/// RDNA 3 adds two products at a time, and negates by one's complement. So a product whose sign is
/// not the accumulator's, even a zero, comes out one last bit too large: 1·1 + 1·1 − 2 gives 2⁻²³.
///
/// Subnormal bf16 factors count as zero; the caller flushes them.
#[derive(Clone, Copy)]
pub struct Rdna3(pub Sum);

impl Rule<2> for Rdna3 {
    #[inline(always)]
    fn add_finite(self, [first, second]: &[Product; 2], c: u32) -> u32 {
        let c = f64::from(flush(f32::from_bits(c)));
        let c_scale = larger(binade(c), if self.0 == Sum::F16 { two_to(-14) } else { NO_SCALE });
        let grid = Grid::below(larger(larger(first.scale(), second.scale()), c_scale * 0.25), 24);
        let units = grid.units(c).trunc() + complement(grid, first, c) + complement(grid, second, c);
        let sum = units * grid.0;
        // Flushing comes after rounding to 24 bits, so a sum just below the smallest normal survives.
        round(self.0, if sum.abs() < two_to(-126) - two_to(-151) { 0.0 } else { sum })
    }

    fn add(self, products: &[Product; 2], c: u32) -> u32 {
        not_finite(self.0, products, c, DEFAULT_NAN).unwrap_or_else(|| self.add_finite(products, c))
    }
}

#[inline(always)]
fn complement(grid: Grid, product: &Product, c: f64) -> f64 {
    let value = product.value();
    // Zero if the signs agree, and otherwise one with the product's sign.
    let excess = 0.5_f64.copysign(value) - 0.5_f64.copysign(c);
    grid.units(value).trunc() + excess
}

/// RDNA 4 adds each `GROUP` of products by itself (two of 16 bits, or four of FP8), and then one or
/// two groups to the accumulator. It always rounds down to a grid, and keeps subnormals.
#[derive(Clone, Copy)]
pub struct Rdna4<const GROUP: usize>(pub Sum);

impl<const K: usize, const GROUP: usize> Rule<K> for Rdna4<GROUP> {
    #[inline(always)]
    fn add_finite(self, products: &[Product; K], c: u32) -> u32 {
        let (first, first_scale) = aligned_sum(products, [0, 1, GROUP], true);
        let (second, second_scale) = aligned_sum(products, [GROUP, 1, K - GROUP], true);
        let c = f64::from(f32::from_bits(c));
        let min_normal = if self.0 == Sum::F16 { two_to(-14) } else { two_to(-126) };
        let c_scale = larger(binade(c), min_normal);
        let grid = Grid::below(larger(larger(first_scale, second_scale), c_scale * 0.25), 24);
        // An accumulator that is shifted out whole is dropped, where rounding down would leave −1.
        let c = if (c.abs() < grid.0) & (grid.0 > min_normal) { 0.0 } else { c };
        let units = grid.units(c).floor() + grid.units(first).floor() + grid.units(second).floor();
        round(self.0, units * grid.0)
    }

    fn add(self, products: &[Product; K], c: u32) -> u32 {
        let invalid = if GROUP == 4 { factor_nan(self.0) } else { DEFAULT_NAN };
        not_finite(self.0, products, c, invalid).unwrap_or_else(|| self.add_finite(products, c))
    }
}

/// Rounds to nearest even, and gives +0 for any zero. A bf16 is the top half of the rounded f32.
#[inline(always)]
fn round(sum: Sum, value: f64) -> u32 {
    match sum {
        Sum::F32 => (value as f32 + 0.0).to_bits(),
        Sum::Bf16 => (value as f32 + 0.0).to_bits() & 0xffff_0000,
        Sum::F16 => {
            // The last bit of `anchor` is the last bit of the f16.
            let anchor = larger(binade(value), two_to(-14)) * (1.5 * two_to(42));
            // Scaled like this, what is too large for an f16 is too large for an f32.
            let scaled = ((value + anchor - anchor) * two_to(112)) as f32;
            (scaled * two_to(-112) as f32).to_bits()
        }
    }
}

/// The result of any NaN in A or B.
fn factor_nan(sum: Sum) -> u32 {
    sum.widen(match sum {
        Sum::F32 => 0xffc0_0a3d,
        Sum::F16 => 0xfe3d,
        Sum::Bf16 => 0xfffd,
    })
}

/// The result, if an input is not finite. A NaN from the products wins over one in the accumulator.
#[inline]
fn not_finite(sum: Sum, products: &[Product], c: u32, invalid: u32) -> Option<u32> {
    let dot: f64 = products.iter().map(Product::value).sum();
    let total = dot + f64::from(f32::from_bits(c));
    if total.is_finite() {
        None
    } else if products.iter().flat_map(|product| product.factors).any(f32::is_nan) {
        Some(factor_nan(sum))
    } else if f32::from_bits(c).is_nan() && !dot.is_nan() {
        Some(c | 1 << 22)
    } else {
        Some(if total.is_nan() { invalid } else { (total as f32).to_bits() })
    }
}
