//! One matrix instruction: what its modifiers mean, and which rule it adds by.

use super::cdna::{Fused, Pairwise, RoundDown};
use super::element::{Element, SIGN, Subnormals, Sum};
use super::form::Form;
use super::integer::Integer;
use super::layout::Layout;
use super::multiply::{Operands, Source, multiply_f64};
use super::rdna::{Rdna3, Rdna4};
use crate::emulator::isa::Family;
use crate::emulator::simd::vectorised;
use crate::emulator::value::Register;
use crate::model::number::DType;

/// The fields of the encoding, as they are. MFMA reads the first three, and WMMA the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Modifiers {
    /// Each aligned group of `1 << cbsz` blocks shares one A.
    pub cbsz: u8,
    /// The block in each group whose A is shared.
    pub abid: u8,
    /// Which lanes B is read from. For f64 on gfx942, a bit each that negates A, B and C.
    pub blgp: u8,
    /// A bit each that negates the low halves of A, those of B, and C. For integers, A and B are signed.
    pub neg: u8,
    /// A bit each that negates the high halves of A and those of B, and takes the size of C.
    pub neg_hi: u8,
    /// With 4, RDNA 3 has a C and D of 16 bits in the high halves.
    pub op_sel: u8,
    /// Integers saturate.
    pub clamp: bool,
}

/// For each `blgp`, the group of 16 lanes that each group reads.
const LANE_GROUPS: [[u8; 4]; 8] =
    [[0, 1, 2, 3], [0, 1, 0, 1], [2, 3, 2, 3], [1, 2, 3, 0], [0; 4], [1; 4], [2; 4], [3; 4]];

/// A decoded MFMA or WMMA. Making one is slow, and running it allocates nothing.
#[derive(Clone, Debug)]
pub struct Matrix {
    form: Form,
    layout: Layout,
    sources: [Source; 2],
    modifiers: Modifiers,
}

impl Matrix {
    /// `name` is LLVM's mnemonic. Gives `None` for a sparse form, and for modifiers that the form lacks.
    pub fn new(name: &str, family: Family, lanes: usize, modifiers: Modifiers) -> Option<Self> {
        let form = Form::named(name, family)?;
        if form.is_mfma() { Self::mfma(form, lanes, modifiers) } else { Self::wmma(form, lanes, modifiers) }
    }

    fn mfma(form: Form, lanes: usize, Modifiers { cbsz, abid, blgp, .. }: Modifiers) -> Option<Self> {
        let double = form.sum == DType::F64;
        let max_cbsz = if double { 0 } else { form.blocks.ilog2() };
        let has_blgp = if double { form.family == Family::Cdna3 } else { !form.is_doubled() };
        if lanes != 64 || u32::from(cbsz) > max_cbsz || abid >> cbsz != 0 || (blgp != 0 && !has_blgp) {
            return None;
        }
        let mut sources = Self::plain_sources(&form);
        sources[1].groups = *LANE_GROUPS.get(usize::from(blgp))?;
        let modifiers = Modifiers { cbsz, abid, blgp, ..Modifiers::default() };
        Some(Self { form, layout: Layout::mfma(&form, cbsz, abid), sources, modifiers })
    }

    fn wmma(form: Form, lanes: usize, mut modifiers: Modifiers) -> Option<Self> {
        let Modifiers { neg, neg_hi, op_sel, clamp, .. } = modifiers;
        let has_halves = form.family == Family::Rdna3 && form.sum.size() == 2;
        let signs_fit = match form.factors[0] {
            Element::F16 | Element::Bf16 => (neg | neg_hi) < 8,
            // Tensile sets the bit for C too, which changes nothing.
            Element::U8 | Element::U4 => neg < 8 && neg_hi == 0,
            _ => (neg | neg_hi) & !4 == 0,
        };
        let op_sel_fits = op_sel == 0 || (op_sel == 4 && has_halves);
        if !matches!(lanes, 32 | 64) || !signs_fit || !op_sel_fits || (clamp && form.sum != DType::I32) {
            return None;
        }
        let mut sources = Self::plain_sources(&form);
        for (index, source) in sources.iter_mut().enumerate() {
            let [low, high] = [neg, neg_hi].map(|bits| u32::from(bits >> index & 1));
            match source.element {
                Element::U8 if low == 1 => source.element = Element::I8,
                Element::U4 if low == 1 => source.element = Element::I4,
                _ => source.negate = low << 15 | high << 31,
            }
        }
        if form.factors[0].bits() != 16 {
            // LLVM accepts signs on the C of an FP8 form, but captures show gfx1201 ignoring them.
            (modifiers.neg, modifiers.neg_hi) = (0, 0);
        }
        Some(Self { form, layout: Layout::wmma(&form, lanes), sources, modifiers })
    }

    fn plain_sources(form: &Form) -> [Source; 2] {
        let subnormals = Subnormals::of(form.family, form.factors[0]);
        form.factors.map(|element| Source { element, negate: 0, groups: LANE_GROUPS[0], subnormals })
    }

    /// How many registers A, B and C take. D takes as many as C.
    pub fn registers(&self) -> [u8; 3] {
        let factors = (self.layout.factors * self.form.factors[0].bits() / 32) as u8;
        let bytes = if self.form.family == Family::Rdna3 { 4 } else { self.form.sum.size() };
        [factors, factors, (self.layout.sums * bytes / 4) as u8]
    }

    /// The type of C and D.
    pub fn accumulator(&self) -> DType {
        self.form.sum
    }

    /// The time that the instruction takes, in passes of four cycles.
    pub fn passes(&self) -> u32 {
        self.form.passes()
    }

    /// RDNA 3's manual wants every 16 lanes to hold the same A, and the same B. Given either, this finds the first lane
    /// of a wave64 that differs from lane `lane % 16`. What a card computes then is not known.
    ///
    /// In a wave32 each half works from its own copy. rocWMMA counts on that, and gives the halves different parts of k.
    pub fn differing_lane(&self, operand: &[Register]) -> Option<usize> {
        let operand = &operand[..usize::from(self.registers()[0])];
        let agree = |words: &Register| words[16..] == words[..48];
        if self.form.family != Family::Rdna3 || self.layout.lanes == 32 || operand.iter().all(agree) {
            return None;
        }
        (16..64).find(|&lane| operand.iter().any(|words| words[lane] != words[lane % 16]))
    }

    /// Computes D. Each operand has at least as many registers as `registers` says.
    ///
    /// `d` holds the destination's old contents, since RDNA 3 writes results of 16 bits to one half.
    /// `flush_f32` is set if MODE flushes f32 subnormals; only an A and B of f32 heed it.
    pub fn run(&self, a: &[Register], b: &[Register], c: &[Register], d: &mut [Register], flush_f32: bool) {
        let count = usize::from(self.registers()[2]);
        let (c, d) = (&c[..count], &mut d[..count]);
        let mut sources = self.sources;
        if flush_f32 && self.form.factors[0] == Element::F32 {
            sources = sources.map(|source| Source { subnormals: Subnormals::Flushed, ..source });
        }
        let (layout, factors) = (&self.layout, [a, b]);
        match self.form.sum {
            DType::F64 => multiply_f64(layout, [a, b, c], self.modifiers.blgp, d),
            _ if self.form.is_mfma() => self.run_mfma(Operands { layout, sources, factors, c, d }),
            DType::F16 => self.run_wmma(|| Sum::F16, factors, c, d),
            DType::Bf16 => self.run_wmma(|| Sum::Bf16, factors, c, d),
            _ => self.run_wmma(|| Sum::F32, factors, c, d),
        }
    }

    fn run_mfma(&self, operands: Operands) {
        match (self.form.family, self.form.factors[0], self.layout.factors) {
            (_, Element::F32, _) => operands.multiply::<1, 64, _>(|| Fused),
            (_, Element::I8, 4) => operands.multiply::<4, 256, _>(|| Integer::<false>),
            (_, Element::I8, _) => operands.multiply::<8, 512, _>(|| Integer::<false>),
            (Family::Cdna2, Element::F16, _) => operands.multiply::<4, 256, _>(|| Pairwise::<false>),
            (Family::Cdna2, _, 4) => operands.multiply::<4, 256, _>(|| Pairwise::<true>),
            (Family::Cdna2, ..) => operands.multiply::<2, 128, _>(|| Pairwise::<true>),
            (_, _, 8) => operands.multiply::<16, 512, _>(|| RoundDown),
            _ if self.form.factors[0] == Element::Xf32 || self.form.depth == 4 => {
                operands.multiply::<4, 256, _>(|| RoundDown);
            }
            _ => operands.multiply::<8, 256, _>(|| RoundDown),
        }
    }

    /// `sum` is a closure for the reason that `multiply`'s rule is. Integers pass as `Sum::F32`.
    fn run_wmma(&self, sum: impl Fn() -> Sum, factors: [&[Register]; 2], c: &[Register], d: &mut [Register]) {
        let Modifiers { neg, neg_hi, op_sel, .. } = self.modifiers;
        let (layout, sources, lanes) = (&self.layout, self.sources, self.layout.lanes);
        // The register and first bit of each of a lane's sums.
        let place = |index: usize| match (sum(), self.form.family) {
            (Sum::F32, _) => (index, 0),
            (_, Family::Rdna3) => (index, 4 * u32::from(op_sel)),
            _ => (index / 2, 16 * (index as u32 % 2)),
        };
        let [mut before, mut after] = [[[0; 64]; 8]; 2];
        let (before, after) = (&mut before[..layout.sums], &mut after[..layout.sums]);
        let [flip, clear] = [neg, neg_hi].map(|bits| if bits & 4 == 0 { 0 } else { SIGN });
        vectorised(
            #[inline(always)]
            || {
                for (index, wide) in before.iter_mut().enumerate() {
                    let (register, shift) = place(index);
                    for (wide, word) in wide.iter_mut().zip(&c[register][..lanes]) {
                        *wide = (sum().widen(word >> shift) & !clear) ^ flip;
                    }
                }
            },
        );
        let operands = Operands { layout, sources, factors, c: before, d: after };
        match (self.form.family, self.form.factors[0]) {
            _ if self.form.sum == DType::I32 => self.run_integer_wmma(operands),
            (Family::Rdna3, _) => operands.multiply::<2, 1024, _>(|| Rdna3(sum())),
            (_, Element::F16 | Element::Bf16) => operands.multiply::<4, 256, _>(|| Rdna4::<2>(sum())),
            _ => Self::run_fp8_wmma(operands),
        }
        vectorised(
            #[inline(always)]
            || {
                for (index, wide) in after.iter().enumerate() {
                    let (register, shift) = place(index);
                    let kept = if sum() == Sum::F32 { 0 } else { 0xffff_0000 >> shift };
                    for (&wide, word) in wide.iter().zip(&mut d[register][..lanes]) {
                        *word = *word & kept | sum().narrow(wide) << shift;
                    }
                }
            },
        );
    }

    fn run_fp8_wmma(operands: Operands) {
        operands.multiply::<8, 256, _>(|| Rdna4::<4>(Sum::F32));
    }

    /// Captures show that `clamp` saturates partial sums too: of 16 bits of A on RDNA 3, and of half a
    /// row on RDNA 4.
    fn run_integer_wmma(&self, operands: Operands) {
        match (self.form.family, self.form.factors[0], self.form.depth) {
            _ if !self.modifiers.clamp => operands.multiply::<8, 1024, _>(|| Integer::<false>),
            (Family::Rdna3, Element::U8, _) => operands.multiply::<2, 1024, _>(|| Integer::<true>),
            (Family::Rdna3, ..) => operands.multiply::<4, 1024, _>(|| Integer::<true>),
            (.., 16) => operands.multiply::<8, 512, _>(|| Integer::<true>),
            _ => operands.multiply::<16, 512, _>(|| Integer::<true>),
        }
    }
}
