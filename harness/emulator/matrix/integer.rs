//! How the integer forms add.

use super::rule::{Product, Rule};

/// Adds modulo 2³², or with `CLAMP` saturates after each `K` products.
#[derive(Clone, Copy)]
pub struct Integer<const CLAMP: bool>;

impl<const K: usize, const CLAMP: bool> Rule<K> for Integer<CLAMP> {
    const ALIGNS: bool = false;
    const FLOAT: bool = false;

    #[inline(always)]
    fn add_finite(self, products: &[Product; K], c: u32) -> u32 {
        // The last bit of an f32 near this is 1, and sixteen products of bytes stay near it.
        const ANCHOR: f32 = (3 << 22) as f32;
        let mut sum = ANCHOR;
        for product in products {
            sum = product.factors[0].mul_add(product.factors[1], sum);
        }
        let dot = sum.to_bits().wrapping_sub(ANCHOR.to_bits());
        if CLAMP { (c as i32).saturating_add(dot as i32) as u32 } else { c.wrapping_add(dot) }
    }
}
