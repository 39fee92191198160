//! The floating-point dot products, mostly for one lane. Operands and results are raw bits.

use super::element::{Element, INFINITY, Subnormals, Sum, flush};
use super::multiply::largest_size;
use super::rdna::{Rdna3, Rdna4};
use super::rule::{Product, Rule, scale};
use crate::emulator::isa::Family;
use crate::emulator::simd::vectorised;
use crate::model::number::Format;

/// `v_dot2_f32_f16`, and its forms that accumulate in place.
pub fn dot2_f32_f16(family: Family, a: u32, b: u32, c: u32) -> u32 {
    dot2(family, Element::F16, Sum::F32, [a, b, c])
}

/// `dot2_f32_f16` for each lane of `d`, at several times the speed. Whole GEMMs are made of it.
pub fn dot2_f32_f16_lanes(family: Family, a: &[u32], b: &[u32], c: &[u32], d: &mut [u32]) {
    let sources = [a, b, c].map(|source| &source[..d.len()]);
    match family {
        Family::Rdna3 => lanes(|| Rdna3(Sum::F32), family, sources, d),
        Family::Rdna4 => lanes(|| Rdna4::<2>(Sum::F32), family, sources, d),
        Family::Cdna2 | Family::Cdna3 | Family::Rdna2 => lanes(|| InOrder, family, sources, d),
    }
}

/// The rule comes from a closure so that its fields are constants in the loop.
fn lanes<R: Rule<2>>(rule: impl Fn() -> R, family: Family, [a, b, c]: [&[u32]; 3], d: &mut [u32]) {
    let exceptional = vectorised(
        #[inline(always)]
        || {
            let (rule, subnormals) = (rule(), Subnormals::of(family, Element::F16));
            for (((d, &a), &b), &c) in d.iter_mut().zip(a).zip(b).zip(c) {
                *d = rule.add_finite(&pair(Element::F16, [a, b], subnormals), c);
            }
            largest_size(d.iter().copied()) >= INFINITY
        },
    );
    if exceptional {
        for (lane, d) in d.iter_mut().enumerate().filter(|(_, d)| **d & INFINITY == INFINITY) {
            *d = dot2_f32_f16(family, a[lane], b[lane], c[lane]);
        }
    }
}

/// `v_dot2_f32_bf16`, and its form that accumulates in place.
pub fn dot2_f32_bf16(family: Family, a: u32, b: u32, c: u32) -> u32 {
    dot2(family, Element::Bf16, Sum::F32, [a, b, c])
}

/// `v_dot2_f16_f16`, of RDNA 3 and 4. `c` and the result are in the low half.
pub fn dot2_f16_f16(family: Family, a: u32, b: u32, c: u32) -> u32 {
    dot2(family.max(Family::Rdna3), Element::F16, Sum::F16, [a, b, c])
}

/// `v_dot2_bf16_bf16`, of RDNA 3 and 4. `c` and the result are in the low half.
pub fn dot2_bf16_bf16(family: Family, a: u32, b: u32, c: u32) -> u32 {
    dot2(family.max(Family::Rdna3), Element::Bf16, Sum::Bf16, [a, b, c])
}

/// `v_dot4_f32_fp8_fp8` and its kin, of RDNA 4. Each format is `E4M3` or `E5M2`.
pub fn dot4_f32_fp8(a_format: Format, b_format: Format, a: u32, b: u32, c: u32) -> u32 {
    let elements = [a_format, b_format].map(|format| match format {
        Format::E4M3 => Element::Fp8,
        Format::E5M2 => Element::Bf8,
        _ => unreachable!("RDNA 4 has no dot product of {format:?}"),
    });
    let products = [0, 8, 16, 24].map(|shift| product(elements, [a, b], shift, Subnormals::Kept));
    Rdna4::<4>(Sum::F32).add(&products, c)
}

#[inline(always)]
fn dot2(family: Family, element: Element, sum: Sum, [a, b, c]: [u32; 3]) -> u32 {
    let subnormals = Subnormals::of(family, element);
    let products = pair(element, [a, b], subnormals);
    sum.narrow(match family {
        Family::Rdna3 => Rdna3(sum).add(&products, sum.widen(c)),
        Family::Rdna4 => Rdna4::<2>(sum).add(&products, sum.widen(c)),
        Family::Cdna2 | Family::Cdna3 | Family::Rdna2 => InOrder.add(&products, c),
    })
}

/// An approximation, for chips with no published captures: two f32 additions, with f32 subnormals flushed.
#[derive(Clone, Copy)]
struct InOrder;

impl Rule<2> for InOrder {
    #[inline(always)]
    fn add_finite(self, [first, second]: &[Product; 2], c: u32) -> u32 {
        let sum = flush(flush(f32::from_bits(c)) + first.factors[0] * first.factors[1]);
        flush(sum + second.factors[0] * second.factors[1]).to_bits()
    }
}

#[inline(always)]
fn pair(element: Element, words: [u32; 2], subnormals: Subnormals) -> [Product; 2] {
    [product([element; 2], words, 0, subnormals), product([element; 2], words, 16, subnormals)]
}

/// The product of the elements at bit `shift` of A and B.
#[inline(always)]
fn product(elements: [Element; 2], [a, b]: [u32; 2], shift: usize, subnormals: Subnormals) -> Product {
    let (a_normal, b_normal) = (elements[0].min_normal(), elements[1].min_normal());
    let a = subnormals.apply(a_normal, elements[0].decode(a >> shift));
    let b = subnormals.apply(b_normal, elements[1].decode(b >> shift));
    Product { factors: [a, b], scales: [scale(a, a_normal), scale(b, b_normal)] }
}
