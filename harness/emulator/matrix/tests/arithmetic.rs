//! One case for each rule of rounding. A "captured" value is from AMD's rocjitsu, in ROCm/rocm-systems.

use super::super::element::{Element, Sum};
use super::super::{
    dot2_bf16_bf16, dot2_f16_f16, dot2_f32_bf16, dot2_f32_f16, dot2_f32_f16_lanes, dot4_f32_fp8,
};
use super::{Random, ZEROS, plain, rdna3_product, run, uniform};
use crate::emulator::isa::Family::{self, *};
use crate::model::number::Format;

type Dot = fn(Family, u32, u32, u32) -> u32;

#[test]
fn elements_decode_as_their_formats_do() {
    let pairs = [
        (Element::F16, Format::F16),
        (Element::Bf16, Format::BF16),
        (Element::Fp8, Format::E4M3),
        (Element::Bf8, Format::E5M2),
        (Element::Fp8Fnuz, Format::E4M3_FNUZ),
        (Element::Bf8Fnuz, Format::E5M2_FNUZ),
    ];
    for (element, format) in pairs {
        for bits in 0..1 << element.bits() {
            let (found, expected) = (element.decode(bits | !0 << element.bits()), format.decode(bits.into()));
            let same = f64::from(found).to_bits() == expected.to_bits();
            assert!(same || (found.is_nan() && expected.is_nan()), "{element:?} {bits:#x}");
        }
    }
    assert!((0..1 << 16).all(|bits| Sum::F16.narrow(Sum::F16.widen(bits)) == bits));
}

#[test]
fn dot_products_give_captured_bits() {
    // A, B and C, then the results on gfx1100 and gfx1201.
    let cases: [(Dot, [u32; 5]); 8] = [
        (dot2_f32_f16, [0x3c00_3c00, 0x3c00_3c00, 0xc000_0000, 0x3400_0000, 0]),
        (dot2_f32_f16, [0x3c00_bc00, 0x3c00_0000, 0, 0x3f7f_ffff, 0x3f80_0000]),
        (dot2_f32_f16, [0x0000_0001, 0x3c00_8001, 0, 0xa788_0000, 0xa780_0000]),
        (dot2_f32_f16, [0x7c00_7e01, 0x0000_3c00, 0x7fc1_2345, 0xffc0_0a3d, 0xffc0_0a3d]),
        (dot2_f32_f16, [0x3c00_3c00, 0x3c00_3c00, 0xff81_2345, 0xffc1_2345, 0xffc1_2345]),
        (dot2_f32_bf16, [0x0000_0001, 0x3f80_4980, 0, 0, 0x0700_0000]),
        (dot2_f32_bf16, [0xff7f_7f7f, 0x7f7f_7f7f, 0, 0xff80_0000, 0]),
        (dot2_f16_f16, [0x3e00_6400, 0x3c00_3c00, 0x8001, 0x6402, 0x6401]),
    ];
    for (dot, [a, b, c, rdna3, rdna4]) in cases {
        assert_eq!([dot(Rdna3, a, b, c), dot(Rdna4, a, b, c)], [rdna3, rdna4], "{a:#x} {b:#x} {c:#x}");
    }
    assert_eq!(dot4_f32_fp8(Format::E4M3, Format::E5M2, 0x2a13_5398, 0x4c6e_06a8, 0x1bd3_5e55), 0x4386_8061);
}

#[test]
fn only_gfx90a_reads_subnormal_halves_as_zero() {
    for (family, name, sum) in
        [(Cdna2, "16f16", 0.0), (Cdna3, "16_f16", 1.0 / f32::from(1_u16 << 10).powi(2))]
    {
        let matrix = plain(&format!("v_mfma_f32_16x16x{name}"), family, 64);
        let d = run(&matrix, &uniform(0x0001_0001), &uniform(0x3c00_3c00), &ZEROS);
        assert_eq!(f32::from_bits(d[0][0]), sum);
        assert_eq!(f32::from_bits(dot2_f32_f16(family, 0x0001_0001, 0x3c00_3c00, 0)), sum / 8.0);
    }
}

#[test]
fn each_mfma_rounds_in_its_own_way() {
    let tiny = 1.0 / f32::from(1_u16 << 15).powi(2);
    let big = f32::from_bits(0x7f00_0000);
    let lost = 2.0 / f32::from(1_u16 << 12).powi(2);
    // The first four products of bf16, C, and the results on gfx90a and gfx942.
    let cases = [
        // Pairs cancel first, but on one grid the small product is cut.
        ([1.0, -1.0, tiny, 0.0], 0.0, [tiny, 0.0]),
        ([1.0, lost / 2.0, -1.0, 0.0], 0.0, [0.0, lost / 2.0]),
        // C is rounded down to the products' grid.
        ([1.0, -1.0, 0.0, 0.0], -tiny, [-tiny, -lost / 2.0]),
        ([1.0, -1.0, 0.0, 0.0], tiny, [tiny, 0.0]),
        ([0.0; 4], f32::from_bits(1), [0.0, f32::from_bits(1)]),
        ([big, big, -big, 0.0], 0.0, [f32::INFINITY, big]),
        ([1.0; 4], f32::NAN, [f32::from_bits(0xffc0_0000); 2]),
    ];
    for (products, c, sums) in cases {
        let mut a = ZEROS;
        for (k, product) in products.into_iter().enumerate() {
            a[k / 2][0] |= product.to_bits() >> 16 << (16 * (k % 2));
        }
        let forms = [(Cdna2, "v_mfma_f32_4x4x4bf16_1k"), (Cdna3, "v_mfma_f32_4x4x4_16b_bf16")];
        let found = forms.map(|(family, name)| {
            run(&plain(name, family, 64), &a, &uniform(0x3f80_3f80), &uniform(c.to_bits()))[0][0]
        });
        assert_eq!(found, sums.map(f32::to_bits), "{products:?} + {c:e}");
    }
}

#[test]
fn only_factors_of_f32_heed_the_mode() {
    let [tiny, one] = [1, 1.0_f32.to_bits()].map(uniform);
    for (flush, sum) in [(false, 5), (true, 1)] {
        let mut d = ZEROS;
        plain("v_mfma_f32_16x16x4f32", Cdna2, 64).run(&tiny, &one, &tiny, &mut d, flush);
        assert_eq!(d[0][0], sum);
    }
}

#[test]
fn a_wmma_of_rdna3_is_eight_dot_products() {
    let forms: [(&str, Dot); 4] = [
        ("v_wmma_f32_16x16x16_f16", dot2_f32_f16),
        ("v_wmma_f32_16x16x16_bf16", dot2_f32_bf16),
        ("v_wmma_f16_16x16x16_f16", dot2_f16_f16),
        ("v_wmma_bf16_16x16x16_bf16", dot2_bf16_bf16),
    ];
    let mut random = Random(7);
    for (name, dot) in forms {
        // Modest values take the vector path, a C that is not finite leaves it, and any bits never enter it.
        for [factors, sums] in [[0xbfff_bfff, 0], [0xf7ff_f7ff, 0], [0xbfff_bfff, 0x7f00_7800], [!0, 0]] {
            let [a, b] = [(); 2].map(|()| random.operand(factors, 0));
            let c = random.operand(factors, sums);
            let found = rdna3_product(name, [&|i, pair| a[pair][i], &|j, pair| b[pair][j]], |i, j| c[i][j]);
            for (index, found) in found.into_iter().enumerate() {
                let (i, j) = (index / 16, index % 16);
                let expected = (0..8).fold(c[i][j], |sum, pair| dot(Rdna3, a[pair][i], b[pair][j], sum));
                assert_eq!(found, expected, "{name} at {i}, {j}");
            }
        }
    }
}

#[test]
fn a_wave_of_dot_products_agrees_with_each_lane() {
    let mut random = Random(9);
    let [mut a, b, c] = [!0, !0, 0xcfff_ffff].map(|free| random.operand(free, 0));
    (a[0][0], a[0][1]) = (0x7c00, 0xfc00_7c00);
    let [a, b, c] = [&a, &b, &c].map(|operand| operand.as_flattened());
    for family in [Cdna2, Cdna3, Rdna2, Rdna3, Rdna4] {
        let mut d = vec![0; a.len()];
        dot2_f32_f16_lanes(family, a, b, c, &mut d);
        assert!((0..d.len()).all(|lane| d[lane] == dot2_f32_f16(family, a[lane], b[lane], c[lane])));
    }
}
