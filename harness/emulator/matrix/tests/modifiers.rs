//! A modifier must do what the same change to the registers does.

use super::{Matrix, Modifiers, Operand, Random, ZEROS, plain, run, uniform};
use crate::emulator::isa::Family::{self, *};

fn with(set: impl FnOnce(&mut Modifiers)) -> Modifiers {
    let mut modifiers = Modifiers::default();
    set(&mut modifiers);
    modifiers
}

/// Operands that are modest finite numbers in every format.
fn operands() -> [Operand; 3] {
    [1, 2, 3].map(|seed| Random(seed).operand(0x8787_8787, 0x3838_3838))
}

fn shuffled(operand: &Operand, source: impl Fn(usize) -> usize) -> Operand {
    operand.map(|words| std::array::from_fn(|lane| words[source(lane)]))
}

fn flipped(operand: &Operand, bits: u32) -> Operand {
    operand.map(|words| words.map(|word| word ^ bits))
}

#[test]
fn blgp_moves_the_lanes_of_b() {
    let ([a, b, c], name) = (operands(), "v_mfma_f32_16x16x4f32");
    for blgp in 1..8 {
        let source = |lane| match blgp {
            1 => lane % 32,
            2 => lane % 32 + 32,
            3 => (lane + 16) % 64,
            _ => lane % 16 + 16 * usize::from(blgp - 4),
        };
        let found = run(&Matrix::new(name, Cdna2, 64, with(|m| m.blgp = blgp)).unwrap(), &a, &b, &c);
        assert!(found == run(&plain(name, Cdna2, 64), &a, &shuffled(&b, source), &c), "blgp {blgp}");
    }
}

#[test]
fn cbsz_and_abid_share_a_block_of_a() {
    let [a, b, c] = operands();
    for (name, size, cbsz, abid) in [("v_mfma_f32_4x4x4f16", 4, 3, 5), ("v_mfma_f32_32x32x1f32", 32, 1, 1)] {
        let source = |lane| lane / (size << cbsz) * (size << cbsz) + usize::from(abid) * size + lane % size;
        let matrix = Matrix::new(name, Cdna2, 64, with(|m| (m.cbsz, m.abid) = (cbsz, abid))).unwrap();
        assert!(run(&matrix, &a, &b, &c) == run(&plain(name, Cdna2, 64), &shuffled(&a, source), &b, &c));
    }
}

#[test]
fn blgp_negates_the_f64_operands_of_gfx942() {
    let name = "v_mfma_f64_16x16x4_f64";
    for index in 0..3 {
        let [a, b, c] = operands();
        let found = run(&Matrix::new(name, Cdna3, 64, with(|m| m.blgp = 1 << index)).unwrap(), &a, &b, &c);
        let mut negated = operands();
        negated[index].iter_mut().skip(1).step_by(2).flatten().for_each(|high| *high ^= 1 << 31);
        assert!(found == run(&plain(name, Cdna3, 64), &negated[0], &negated[1], &negated[2]));
    }
}

#[test]
fn neg_flips_halves_of_a_and_b_and_takes_the_size_of_c() {
    let ([a, b, c], name) = (operands(), "v_wmma_f32_16x16x16_f16");
    for family in [Rdna3, Rdna4] {
        let matrix = Matrix::new(name, family, 32, with(|m| (m.neg, m.neg_hi) = (0b101, 0b110))).unwrap();
        let negative = c.map(|words| words.map(|word| word | 1 << 31));
        let expected = run(&plain(name, family, 32), &flipped(&a, 1 << 15), &flipped(&b, 1 << 31), &negative);
        assert!(run(&matrix, &a, &b, &c) == expected, "{family:?}");
    }
}

#[test]
fn neg_makes_integers_signed() {
    let cases = [("iu8", [255 * 254, -254, -2 * 255, 2]), ("iu4", [15 * 14, -14, -2 * 15, 2])];
    for ((end, products), b) in cases.into_iter().zip([0xfefe_fefe, 0xeeee_eeee]) {
        for (neg, product) in (0..8).zip(products.into_iter().cycle()) {
            let matrix = Matrix::new(&format!("v_wmma_i32_16x16x16_{end}"), Rdna3, 32, with(|m| m.neg = neg));
            assert_eq!(run(&matrix.unwrap(), &uniform(!0), &uniform(b), &ZEROS)[0][0] as i32, 16 * product);
        }
    }
}

#[test]
fn clamp_saturates_partial_sums() {
    // Four times 7 × 7, then four times −8 × 7. The clamped result was captured on gfx1100 (rocjitsu).
    let mut a = ZEROS;
    a[0] = [0x8888_7777; 64];
    for (clamp, sum) in [(true, 0x7fff_ff1f), (false, 0x7fff_fff5 + 196 - 224)] {
        let matrix =
            Matrix::new("v_wmma_i32_16x16x16_iu4", Rdna3, 32, with(|m| (m.neg, m.clamp) = (3, clamp)));
        assert_eq!(run(&matrix.unwrap(), &a, &uniform(0x7777_7777), &uniform(0x7fff_fff5))[0][0], sum);
    }
}

#[test]
fn op_sel_picks_a_half_and_keeps_the_other() {
    // Captured on gfx1100 (rocjitsu).
    for (op_sel, expected) in [(0, 0x1357_c700), (4, 0xc900_9bdf)] {
        let matrix = Matrix::new("v_wmma_f16_16x16x16_f16", Rdna3, 32, with(|m| m.op_sel = op_sel)).unwrap();
        let [a, b, c, mut d] = [0xbc00_3c00, 0x4200_4000, 0xc000_3c00, 0x1357_9bdf].map(uniform);
        matrix.run(&a, &b, &c, &mut d, false);
        assert_eq!([d[0][0], d[7][31], d[7][32]], [expected, expected, 0x1357_9bdf]);
    }
}

#[test]
fn what_does_not_exist_is_refused() {
    let cases: [(&str, Family, usize, Modifiers); 12] = [
        ("v_smfmac_f32_16x16x32_f16", Cdna3, 64, with(|_| ())),
        ("v_mfma_f32_16x16x8_xf32", Cdna2, 64, with(|_| ())),
        ("v_wmma_f32_16x16x16_fp8_fp8", Rdna3, 32, with(|_| ())),
        ("v_mfma_f32_16x16x4f32", Cdna2, 32, with(|_| ())),
        ("v_mfma_f32_16x16x4f32", Cdna2, 64, with(|m| m.cbsz = 1)),
        ("v_mfma_f32_16x16x4f32", Cdna2, 64, with(|m| m.blgp = 8)),
        ("v_mfma_f32_16x16x1f32", Cdna2, 64, with(|m| (m.cbsz, m.abid) = (1, 2))),
        ("v_mfma_f32_16x16x16_f16", Cdna3, 64, with(|m| m.blgp = 1)),
        ("v_mfma_f64_16x16x4f64", Cdna2, 64, with(|m| m.blgp = 1)),
        ("v_wmma_f16_16x16x16_f16", Rdna4, 32, with(|m| m.op_sel = 4)),
        ("v_wmma_f32_16x16x16_f16", Rdna3, 32, with(|m| m.clamp = true)),
        ("v_wmma_i32_16x16x16_iu8", Rdna3, 32, with(|m| m.neg_hi = 1)),
    ];
    for (name, family, lanes, modifiers) in cases {
        assert!(Matrix::new(name, family, lanes, modifiers).is_none(), "{name} with {modifiers:?}");
    }
}

#[test]
fn rdna3_reads_each_half_waves_own_copy_and_names_a_difference_in_wave64() {
    let (ones, mut b) = (uniform(0x3c00_3c00), uniform(0x3c00_3c00));
    let matrix = plain("v_wmma_f32_16x16x16_f16", Rdna3, 32);
    b[7][40] = 0;
    assert_eq!(matrix.differing_lane(&b), None);
    assert_eq!(plain("v_wmma_f32_16x16x16_f16", Rdna3, 64).differing_lane(&b), Some(40));
    b[7][21] = 0;
    assert_eq!(matrix.differing_lane(&b), None);
    let d = run(&matrix, &ones, &b, &ZEROS);
    assert_eq!([d[0][5], d[0][21]].map(f32::from_bits), [16.0, 14.0]);
}
