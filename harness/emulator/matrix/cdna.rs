//! How MFMA adds, after the model that Microsoft publishes as MMA-Sim, version 2.1.1.

use super::element::{INFINITY, flush};
use super::rule::{DEFAULT_NAN, Grid, Product, Rule, aligned_sum, binade, larger, two_to};

/// The f32 forms: one fused multiply-add for each product.
#[derive(Clone, Copy)]
pub struct Fused;

impl Rule<1> for Fused {
    const ALIGNS: bool = false;

    #[inline(always)]
    fn add_finite(self, [product]: &[Product; 1], c: u32) -> u32 {
        product.factors[0].mul_add(product.factors[1], f32::from_bits(c)).to_bits()
    }
}

/// The 16-bit forms of gfx90a: a tree of f32 additions over `K` products (two or four), and then
/// the accumulator. Every subnormal is flushed, but only products of bf16 are `WIDE` enough to make one.
#[derive(Clone, Copy)]
pub struct Pairwise<const WIDE: bool>;

impl<const WIDE: bool> Pairwise<WIDE> {
    #[inline(always)]
    fn flush(value: f32) -> f32 {
        if WIDE { flush(value) } else { value }
    }

    #[inline(always)]
    fn pair(left: &Product, right: &Product) -> f32 {
        let ([a, b], [c, d]) = (left.factors, right.factors);
        if WIDE {
            flush(flush(a * b) + flush(c * d))
        } else {
            // Products of f16 are exact, so fusing changes nothing.
            a.mul_add(b, c * d)
        }
    }
}

impl<const K: usize, const WIDE: bool> Rule<K> for Pairwise<WIDE> {
    const ALIGNS: bool = false;

    /// A C that is subnormal or −0 counts as +0.
    #[inline(always)]
    fn start(c: u32) -> u32 {
        if c & INFINITY == 0 { 0 } else { c }
    }

    #[inline(always)]
    fn add_finite(self, products: &[Product; K], c: u32) -> u32 {
        let mut sum = Self::pair(&products[0], &products[1]);
        if K == 4 {
            sum = Self::flush(sum + Self::pair(&products[K - 2], &products[K - 1]));
        }
        Self::flush(f32::from_bits(c) + sum).to_bits()
    }
}

/// The f16, bf16, xf32 and (with `K` of 16) FP8 forms of gfx942. Products are cut toward zero, but
/// their sum and the accumulator are rounded down, so errors lean to the negative side.
#[derive(Clone, Copy)]
pub struct RoundDown;

impl<const K: usize> Rule<K> for RoundDown {
    #[inline(always)]
    fn add_finite(self, products: &[Product; K], c: u32) -> u32 {
        let fp8 = K == 16;
        let (dot, dot_scale) = if fp8 {
            let (even, even_scale) = aligned_sum(products, [0, 2, K / 2], false);
            let (odd, odd_scale) = aligned_sum(products, [1, 2, K / 2], false);
            let scale = larger(even_scale, odd_scale);
            let grid = Grid::below(scale, 24);
            (grid.floor(even) + grid.floor(odd), scale)
        } else {
            aligned_sum(products, [0, 1, K], false)
        };
        let c = f64::from(f32::from_bits(c));
        let c_scale = larger(binade(c), two_to(-126));
        let scale = larger(dot_scale, c_scale);
        let c = if fp8 && c_scale < scale * two_to(-25) { 0.0 } else { c };
        let sum = Grid::below(scale, 32).floor(dot) + Grid::below(scale, 24).floor(c);
        // The sum is normalised to 32 bits, with no sticky bit, before it is rounded. A zero is +0.
        let sum = Grid::below(larger(binade(sum), two_to(-126)), 31).floor(sum) + 0.0;
        (sum as f32).to_bits()
    }

    fn add(self, products: &[Product; K], c: u32) -> u32 {
        // A product past the range of f32 is infinite, even if another would cancel it.
        let terms = products.iter().map(|product| product.factors[0] * product.factors[1]);
        match terms.chain([f32::from_bits(c)]).filter(|term| !term.is_finite()).reduce(|sum, term| sum + term)
        {
            None => self.add_finite(products, c),
            Some(sum) if sum.is_nan() => DEFAULT_NAN,
            Some(sum) => sum.to_bits(),
        }
    }
}
