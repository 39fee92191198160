//! The dense matrix instructions that each family has, by LLVM's names.

use super::element::Element::{self, *};
use crate::emulator::isa::Family::{self, *};
use crate::model::number::DType;

/// `blocks` independent products of a `size` × `depth` A and a `depth` × `size` B.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub family: Family,
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    pub factors: [Element; 2],
    pub sum: DType,
}

/// An MFMA's size and blocks. Its depth follows from how many elements of A each lane holds.
type Shape = (usize, usize);

const ALL: &[Shape] = &[(32, 2), (16, 4), (4, 16), (32, 1), (16, 1)];
const BLOCKED: &[Shape] = ALL.split_at(3).0;
const SINGLE: &[Shape] = ALL.split_at(3).1;
const DOUBLE: &[Shape] = &[(16, 1), (4, 4)];

/// The family, the end of the name, the factors, the elements of A in a lane, and the shapes.
type MfmaRow = (Family, &'static str, [Element; 2], usize, &'static [Shape]);

const MFMA: &[MfmaRow] = &[
    (Cdna2, "f64", [F64; 2], 1, DOUBLE),
    (Cdna2, "f32", [F32; 2], 1, ALL),
    (Cdna2, "f16", [F16; 2], 4, ALL),
    (Cdna2, "bf16", [Bf16; 2], 2, ALL),
    (Cdna2, "bf16_1k", [Bf16; 2], 4, ALL),
    (Cdna2, "i8", [I8; 2], 4, ALL),
    (Cdna3, "f64", [F64; 2], 1, DOUBLE),
    (Cdna3, "f32", [F32; 2], 1, ALL),
    (Cdna3, "xf32", [Xf32; 2], 2, SINGLE),
    (Cdna3, "f16", [F16; 2], 4, ALL),
    (Cdna3, "bf16", [Bf16; 2], 4, ALL),
    (Cdna3, "i8", [I8; 2], 4, BLOCKED),
    (Cdna3, "i8", [I8; 2], 8, SINGLE),
    (Cdna3, "fp8_fp8", [Fp8Fnuz, Fp8Fnuz], 8, SINGLE),
    (Cdna3, "fp8_bf8", [Fp8Fnuz, Bf8Fnuz], 8, SINGLE),
    (Cdna3, "bf8_fp8", [Bf8Fnuz, Fp8Fnuz], 8, SINGLE),
    (Cdna3, "bf8_bf8", [Bf8Fnuz, Bf8Fnuz], 8, SINGLE),
];

/// The first family that has it, the end of the name, the factors, the sum, and the depth.
const WMMA: &[(Family, &str, [Element; 2], DType, usize)] = &[
    (Rdna3, "f16", [F16; 2], DType::F32, 16),
    (Rdna3, "f16", [F16; 2], DType::F16, 16),
    (Rdna3, "bf16", [Bf16; 2], DType::F32, 16),
    (Rdna3, "bf16", [Bf16; 2], DType::Bf16, 16),
    (Rdna3, "iu8", [U8; 2], DType::I32, 16),
    (Rdna3, "iu4", [U4; 2], DType::I32, 16),
    (Rdna4, "iu4", [U4; 2], DType::I32, 32),
    (Rdna4, "fp8_fp8", [Fp8, Fp8], DType::F32, 16),
    (Rdna4, "fp8_bf8", [Fp8, Bf8], DType::F32, 16),
    (Rdna4, "bf8_fp8", [Bf8, Fp8], DType::F32, 16),
    (Rdna4, "bf8_bf8", [Bf8, Bf8], DType::F32, 16),
];

impl Form {
    /// Every form of `family`, with its mnemonic.
    pub fn all(family: Family) -> impl Iterator<Item = (String, Self)> {
        let mfma = MFMA.iter().filter(move |row| row.0 == family).flat_map(move |&row| {
            let (_, end, factors, in_lane, shapes) = row;
            let sum = match factors[0] {
                F64 => DType::F64,
                I8 => DType::I32,
                _ => DType::F32,
            };
            shapes.iter().map(move |&(size, blocks)| {
                let depth = 64 * in_lane / (size * blocks);
                let joint = match (family, blocks) {
                    (Cdna2, _) => String::new(),
                    (_, 1) => "_".to_owned(),
                    _ => format!("_{blocks}b_"),
                };
                let name = format!("v_mfma_{sum}_{size}x{size}x{depth}{joint}{end}");
                (name, Self { family, size, depth, blocks, factors, sum })
            })
        });
        let wmma =
            WMMA.iter().filter(move |row| row.0 <= family).map(move |&(_, end, factors, sum, depth)| {
                let name = format!("v_wmma_{sum}_16x16x{depth}_{end}");
                (name, Self { family, size: 16, depth, blocks: 1, factors, sum })
            });
        mfma.chain(wmma)
    }

    pub fn named(name: &str, family: Family) -> Option<Self> {
        Self::all(family).find(|form| form.0 == name).map(|form| form.1)
    }

    pub fn is_mfma(&self) -> bool {
        matches!(self.family, Cdna2 | Cdna3)
    }

    /// Whether this is one of the forms that gfx942 runs at twice gfx90a's rate. They have no `blgp`.
    pub fn is_doubled(&self) -> bool {
        self.family == Cdna3 && self.blocks == 1 && !matches!(self.factors[0], F32 | F64)
    }

    /// The time that it takes, in passes of four cycles.
    pub fn passes(&self) -> u32 {
        match (self.family, self.factors[0].bits()) {
            (Rdna3, 4) | (Rdna4, 16) => 4,
            (Rdna3, _) => 8,
            (Rdna4, _) => 2,
            (_, 64) if self.size == 4 => 4,
            _ => self.size as u32 / if self.is_doubled() { 4 } else { 2 },
        }
    }
}
