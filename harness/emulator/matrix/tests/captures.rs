//! Results that AMD captured on gfx1100 and gfx1201. `WAVECHECK_CAPTURES` names a copy of the folder
//! `emulation/rocjitsu/tests/fixtures/float_dot` of ROCm/rocm-systems.

use super::super::{dot2_f32_bf16, dot2_f32_f16, dot4_f32_fp8};
use super::{ZEROS, plain, rdna3_product, run, uniform};
use crate::emulator::isa::Family::{Rdna3, Rdna4};
use crate::model::number::Format;
use std::path::PathBuf;

/// The cases, of `N` hexadecimal numbers each, in the C++ array `name`.
fn cases<const N: usize>(file: &str, name: &str) -> Vec<[u32; N]> {
    let folder = PathBuf::from(std::env::var_os("WAVECHECK_CAPTURES").expect("WAVECHECK_CAPTURES is unset"));
    let text = std::fs::read_to_string(folder.join(file)).expect(file);
    let array = text.split_once(name).expect(name).1.split(';').next().unwrap();
    let digits = array.split("0x").skip(1).map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
    let numbers: Vec<_> = digits.map(|digits| u32::from_str_radix(digits.unwrap(), 16).unwrap()).collect();
    let (cases, rest) = numbers.as_chunks();
    assert!(!cases.is_empty() && rest.is_empty(), "{name} has {} numbers", numbers.len());
    cases.to_vec()
}

/// Prints how many pairs of found and captured bits match, and fails unless all do.
fn compare(what: &str, pairs: impl Iterator<Item = (u32, u32)>) {
    let pairs: Vec<_> = pairs.collect();
    let wrong: Vec<_> = pairs.iter().enumerate().filter(|(_, pair)| pair.0 != pair.1).collect();
    println!("{what}: {} / {}", pairs.len() - wrong.len(), pairs.len());
    assert!(wrong.is_empty(), "{what}: {wrong:x?}");
}

#[test]
#[ignore = "needs WAVECHECK_CAPTURES"]
fn dot_products_match() {
    let arrays = [
        (Rdna3, "gfx1100_cases.h", ["kDot2F16Cases", "kDot2BF16Cases"]),
        (Rdna4, "gfx1201_cases.h", ["kGfx12DotF16Cases", "kGfx12DotBF16Cases"]),
    ];
    for (family, file, names) in arrays {
        for (name, dot) in names.into_iter().zip([dot2_f32_f16, dot2_f32_bf16]) {
            compare(name, cases(file, name).into_iter().map(|[a, b, c, d]| (dot(family, a, b, c), d)));
        }
    }
    let formats = [Format::E4M3, Format::E5M2];
    let pairs =
        cases::<7>("gfx1201_dot4_cases.h", "kGfx12Dot4Cases").into_iter().flat_map(|[a, b, c, d @ ..]| {
            (0..4).map(move |index| (dot4_f32_fp8(formats[index / 2], formats[index % 2], a, b, c), d[index]))
        });
    compare("kGfx12Dot4Cases", pairs);
}

#[test]
#[ignore = "needs WAVECHECK_CAPTURES"]
fn rdna3_wmma_matches() {
    let captured = cases::<256>("gfx1100_cases.h", "kWmmaIntegerResult")[0];
    for (name, format) in
        [("v_wmma_f32_16x16x16_f16", Format::F16), ("v_wmma_f32_16x16x16_bf16", Format::BF16)]
    {
        // The capture's inputs are small integers, made from each element's row-major index.
        let half = |number: usize| format.encode((number % 17) as f64 - 8.0) as u32;
        let a = |i, pair| half((16 * i + 2 * pair) * 7) | half((16 * i + 2 * pair + 1) * 7) << 16;
        let b = |j, pair| half((32 * pair + j) * 11) | half((32 * pair + 16 + j) * 11) << 16;
        let c = |i, j| (((16 * i + j) * 13 % 129) as f32 - 64.0).to_bits();
        compare(name, rdna3_product(name, [&a, &b], c).into_iter().zip(captured));
    }
}

#[test]
#[ignore = "needs WAVECHECK_CAPTURES"]
fn rdna4_wmma_matches() {
    for (array, end) in [("kGfx12WmmaF16Cases", "f16"), ("kGfx12WmmaBF16Cases", "bf16")] {
        for lanes in [32, 64] {
            let matrix = plain(&format!("v_wmma_f32_16x16x16_{end}"), Rdna4, lanes);
            // A case is the row of A, the column of B, C, and the results in wave32 and wave64.
            let pairs = cases::<35>("gfx1201_cases.h", array).into_iter().map(|case| {
                let [a, b] = [&case[..16], &case[16..32]].map(|halves| {
                    let (mut operand, registers) = (ZEROS, 128 / lanes);
                    for (index, pair) in halves.chunks(2).enumerate() {
                        operand[index % registers][index / registers * 16..][..16]
                            .fill(pair[0] | pair[1] << 16);
                    }
                    operand
                });
                (run(&matrix, &a, &b, &uniform(case[32]))[3][lanes - 1], case[32 + lanes / 32])
            });
            compare(&format!("{array} with {lanes} lanes"), pairs);
        }
    }
}
