//! What the chips' ways of adding products have in common.
//!
//! A matrix unit is not a chain of IEEE additions. It puts a few products and the accumulator on a
//! fixed-point grid, drops the bits below the grid, adds, and rounds. An f64 holds every product and
//! every such sum exactly, so the rules are written in f64, with a grid as a power of two. They have
//! no branch, so that a loop over a row of D vectorises.

use super::element::INFINITY;

/// The NaN of an invalid operation.
pub const DEFAULT_NAN: u32 = 0xffc0_0000;

/// How a chip adds `K` products to an accumulator.
pub trait Rule<const K: usize>: Copy {
    /// Whether the rule reads `Product::scale`.
    const ALIGNS: bool = true;
    /// Whether the accumulator is a float.
    const FLOAT: bool = true;

    /// The accumulator that an element of C gives.
    #[inline(always)]
    fn start(c: u32) -> u32 {
        c
    }

    /// Right if `c` and the products are finite as f32. If `c` or a factor is not, nor is the result.
    fn add_finite(self, products: &[Product; K], c: u32) -> u32;

    /// Right for all inputs, and slower.
    fn add(self, products: &[Product; K], c: u32) -> u32 {
        let sum = self.add_finite(products, c);
        // Which NaN the host gives depends on the order that its compiler chose for the operands.
        if Self::FLOAT && f32::from_bits(sum).is_nan() { DEFAULT_NAN } else { sum }
    }
}

/// An element of A and one of B, each with its `scale`.
#[derive(Clone, Copy, Default)]
pub struct Product {
    pub factors: [f32; 2],
    pub scales: [f32; 2],
}

impl Product {
    #[inline(always)]
    pub fn value(&self) -> f64 {
        f64::from(self.factors[0]) * f64::from(self.factors[1])
    }

    /// Two to the sum of the exponents. Hardware aligns by this, without normalising the product.
    #[inline(always)]
    pub fn scale(&self) -> f64 {
        f64::from(self.scales[0]) * f64::from(self.scales[1])
    }
}

/// Two to the power of a factor's exponent field. Zero for zero, which has no say in alignment.
#[inline(always)]
pub fn scale(factor: f32, min_normal: f32) -> f32 {
    let bits = (factor.to_bits() & INFINITY).max(min_normal.to_bits());
    f32::from_bits(if factor == 0.0 { 0 } else { bits })
}

/// Two to the power of `exponent`.
pub const fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Stands for the scale of nothing but zeros. It is far below any product's.
pub const NO_SCALE: f64 = two_to(-400);

/// The largest power of two that is no larger than the size of `value`.
#[inline(always)]
pub fn binade(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & (0x7ff << 52))
}

/// One instruction, where `f64::max` takes three to ignore NaNs.
#[inline(always)]
pub fn larger(left: f64, right: f64) -> f64 {
    if left > right { left } else { right }
}

/// A fixed-point format, given by the value of its last bit.
#[derive(Clone, Copy)]
pub struct Grid(pub f64);

impl Grid {
    /// The grid that has `bits` bits below the power of two `scale`.
    #[inline(always)]
    pub fn below(scale: f64, bits: i32) -> Self {
        Self(f64::from_bits(scale.to_bits().wrapping_sub((bits as u64) << 52)))
    }

    /// `value` in last bits, with its fraction.
    #[inline(always)]
    pub fn units(self, value: f64) -> f64 {
        // Negating the exponent field divides by a power of two.
        value * f64::from_bits((2046_u64 << 52).wrapping_sub(self.0.to_bits()))
    }

    #[inline(always)]
    pub fn floor(self, value: f64) -> f64 {
        self.units(value).floor() * self.0
    }
}

/// The sum of `count` products, `stride` apart from `first`, and their largest scale. Each is first
/// cut to 24 bits below that scale: rounded down if `floor`, and otherwise toward zero.
#[inline(always)]
pub fn aligned_sum(products: &[Product], [first, stride, count]: [usize; 3], floor: bool) -> (f64, f64) {
    let mut scale = NO_SCALE;
    for index in 0..count {
        scale = larger(scale, products[first + index * stride].scale());
    }
    let grid = Grid::below(scale, 24);
    let mut sum = -0.0;
    for index in 0..count {
        let units = grid.units(products[first + index * stride].value());
        sum += if floor { units.floor() } else { units.trunc() };
    }
    (sum * grid.0, scale)
}
