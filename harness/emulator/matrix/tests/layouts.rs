//! Names, register counts, and the tables of AMD's matrix instruction calculator.

use super::super::element::Element;
use super::super::form::Form;
use super::{Operand, Random, ZEROS, plain, run, uniform};
use crate::emulator::isa::Family::{self, *};
use crate::model::number::{DType, Format};

fn encode_factor(element: Element, value: f64) -> u64 {
    let format = match element {
        Element::F64 => Format::F64,
        Element::F32 | Element::Xf32 => Format::F32,
        Element::F16 => Format::F16,
        Element::Bf16 => Format::BF16,
        Element::Fp8 => Format::E4M3,
        Element::Bf8 => Format::E5M2,
        Element::Fp8Fnuz => Format::E4M3_FNUZ,
        Element::Bf8Fnuz => Format::E5M2_FNUZ,
        Element::I8 | Element::U8 | Element::I4 | Element::U4 => return value as u64,
    };
    format.encode(value)
}

fn encode_sum(sum: DType, value: f64) -> u64 {
    match sum {
        DType::F64 => Format::F64.encode(value),
        DType::F32 => Format::F32.encode(value),
        DType::F16 => Format::F16.encode(value),
        DType::Bf16 => Format::BF16.encode(value),
        _ => value as u64,
    }
}

/// The lines of a table about one matrix: row, column, lane, register and first bit.
fn slots(table: &str, matrix: &str) -> Vec<[usize; 5]> {
    let lines = table.lines().filter_map(|line| line.strip_prefix(matrix)?.strip_prefix(','));
    let fields = lines.map(|line| line.split(',').map(|field| field.parse().unwrap()).collect::<Vec<_>>());
    fields.map(|fields| fields[..5].try_into().unwrap()).collect()
}

fn place(slots: &[[usize; 5]], bits: impl Fn(usize, usize) -> u64) -> Operand {
    let mut operand = ZEROS;
    for &[row, column, lane, register, first_bit] in slots {
        operand[register][lane] |= (bits(row, column) << first_bit) as u32;
        operand[register + 1][lane] |= (bits(row, column) >> 32) as u32;
    }
    operand
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn elements_are_where_the_calculator_puts_them() {
    let families = [("cdna2", Cdna2, 64), ("cdna3", Cdna3, 64), ("rdna3", Rdna3, 32), ("rdna4", Rdna4, 32)];
    let (mut random, mut checked) = (Random(1), 0);
    for file in std::fs::read_dir(crate::testing::resource("DATA").join("layouts")).unwrap() {
        let path = file.unwrap().path();
        let (chip, name) = path.file_stem().unwrap().to_str().unwrap().split_once('_').unwrap();
        let (_, family, lanes) = families.into_iter().find(|row| row.0 == chip).unwrap();
        let (form, table) = (Form::named(name, family).unwrap(), std::fs::read_to_string(&path).unwrap());
        // Small integers of one sign make every sum exact, even on RDNA 3.
        let mut draw = |limit: u32| [[0.0; 32]; 32].map(|row| row.map(|_| f64::from(random.word() % limit)));
        let (a, b, c) = (draw(8), draw(8), draw(9999));
        let found = run(
            &plain(name, family, lanes),
            &place(&slots(&table, "A"), |i, k| encode_factor(form.factors[0], a[i][k])),
            &place(&slots(&table, "B"), |k, j| encode_factor(form.factors[1], b[k][j])),
            &place(&slots(&table, "C"), |i, j| encode_sum(form.sum, c[i][j])),
        );
        let d = |i: usize, j: usize| c[i][j] + (0..form.depth).map(|k| a[i][k] * b[k][j]).sum::<f64>();
        assert!(found == place(&slots(&table, "D"), |i, j| encode_sum(form.sum, d(i, j))), "{chip} {name}");
        checked += 1;
    }
    assert!(checked >= 12);
}

/// Registers that are full of one element, of `bits` bits.
fn filled(element: u64, bits: usize) -> Operand {
    let pair = (0..64).step_by(bits).fold(0, |pair, shift| pair | element << shift);
    std::array::from_fn(|register| [(pair >> (32 * (register % 2))) as u32; 64])
}

#[test]
fn every_form_writes_every_element_of_its_own_lanes() {
    let waves = [(Cdna2, 64, 27), (Cdna3, 64, 32), (Rdna2, 32, 0), (Rdna3, 32, 6), (Rdna3, 64, 6)];
    for (family, lanes, count) in waves.into_iter().chain([(Rdna4, 32, 11), (Rdna4, 64, 11)]) {
        assert_eq!(Form::all(family).count(), count, "{family:?}");
        for (name, form) in Form::all(family) {
            let factor = |element: Element, value| filled(encode_factor(element, value), element.bits());
            let (a, b) = (factor(form.factors[0], 2.0), factor(form.factors[1], 3.0));
            let bits = if family == Rdna3 { 32 } else { 8 * form.sum.size() };
            let sums = |value| filled(encode_sum(form.sum, value), bits);
            let matrix = plain(&name, family, lanes);
            let mut expected = uniform(0);
            for (words, sums) in expected.iter_mut().zip(sums(5.0 + 6.0 * form.depth as f64)) {
                words[..lanes].copy_from_slice(&sums[..lanes]);
            }
            expected[usize::from(matrix.registers()[2])..].fill([0; 64]);
            assert!(run(&matrix, &a, &b, &sums(5.0)) == expected, "{name} on {family:?} with {lanes} lanes");
        }
    }
}

#[test]
fn registers_and_passes_are_the_calculators() {
    let cases: [(&str, Family, usize, [u8; 3], u32); 10] = [
        ("v_mfma_f32_32x32x1f32", Cdna2, 64, [1, 1, 32], 16),
        ("v_mfma_f32_16x16x16f16", Cdna2, 64, [2, 2, 4], 8),
        ("v_mfma_f32_4x4x2bf16", Cdna2, 64, [1, 1, 4], 2),
        ("v_mfma_f64_4x4x4f64", Cdna2, 64, [2, 2, 2], 4),
        ("v_mfma_f32_16x16x16_f16", Cdna3, 64, [2, 2, 4], 4),
        ("v_mfma_f32_16x16x4_4b_f16", Cdna3, 64, [2, 2, 16], 8),
        ("v_wmma_f16_16x16x16_f16", Rdna3, 32, [8, 8, 8], 8),
        ("v_wmma_i32_16x16x16_iu4", Rdna3, 64, [2, 2, 4], 4),
        ("v_wmma_f16_16x16x16_f16", Rdna4, 32, [4, 4, 4], 4),
        ("v_wmma_i32_16x16x16_iu4", Rdna4, 64, [1, 1, 4], 2),
    ];
    for (name, family, lanes, registers, passes) in cases {
        let matrix = plain(name, family, lanes);
        assert_eq!((matrix.registers(), matrix.passes()), (registers, passes), "{name} on {family:?}");
    }
}
