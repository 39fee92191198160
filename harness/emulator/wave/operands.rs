//! Brings a vector instruction's sources into the form that its operation takes, and its result into a register's.

use super::plain::spread;
use super::registers::Registers;
use crate::emulator::checks::Filling;
use crate::emulator::decode::{Field, Operand, Part, Place};
use crate::emulator::isa::Family;
use crate::emulator::ops::{Rounding, Type, half};
use crate::emulator::simd::vectorised;
use crate::emulator::value::{Value, lanes_where};

/// The smallest normal f32 and f16, as the bits of an f32, and f64's as its high word.
const NORMAL: [u32; 3] = [1 << 23, 113 << 23, 1 << 20];

/// Changes every lane of a wave of `lanes`.
#[inline(always)]
fn change(register: &mut Value, lanes: usize, function: impl Fn(u32) -> u32) {
    register.bits[..(lanes & 96).min(64)].iter_mut().for_each(|word| *word = function(*word));
}

#[inline(always)]
fn flush(words: &mut [Value], kind: Type, lanes: usize) {
    let is_tiny = |word: u32, normal: u32| word & 0x7fff_ffff < normal;
    if let (Type::F64, [low, high, ..]) = (kind, &mut *words) {
        low.bits
            .iter_mut()
            .zip(&high.bits)
            .filter(|(_, high)| is_tiny(**high, NORMAL[2]))
            .for_each(|(low, _)| *low = 0);
    }
    let (index, normal) = match kind {
        Type::F64 => (1, NORMAL[2]),
        _ => (0, NORMAL[usize::from(kind == Type::F16)]),
    };
    change(&mut words[index], lanes, |word| if is_tiny(word, normal) { word & 1 << 31 } else { word });
}

impl Registers {
    /// Whether MODE flushes subnormal sources of this type, or with `results` its results.
    #[inline(always)]
    pub(super) fn flushes(&self, kind: Type, results: bool) -> bool {
        let bit = if kind == Type::F32 { 4 } else { 6 } + u32::from(results);
        self.mode >> bit & 1 == 0 && kind.is_float()
    }

    #[inline(always)]
    pub(super) fn rounding(&self, kind: Type) -> Rounding {
        Rounding::of(if kind == Type::F32 { self.mode } else { self.mode >> 2 })
    }

    /// Puts a source into `words`, with `filling` for its unknown bits.
    #[inline(never)]
    pub(super) fn fetch(&self, source: &Operand, filling: Option<Filling>, words: &mut [Value; 2]) {
        vectorised(
            #[inline(always)]
            || {
                let (lanes, count) =
                    ((self.lanes & 96).min(64), if source.kind.bits() == 64 { 2 } else { 1 });
                match source.place {
                    Place::Vector(first) => {
                        for (index, word) in (usize::from(first)..).zip(&mut words[..count]) {
                            let (value, word) = (&self.vectors[index], &mut word.bits);
                            *word = value.bits;
                            if let Some(filling) = filling {
                                (0..lanes).for_each(|lane| {
                                    word[lane] = filling.apply(word[lane], value.unknown[lane], index)
                                });
                            }
                        }
                    }
                    Place::Lane => words[0].bits = std::array::from_fn(|lane| lane as u32),
                    _ => {
                        let word = self.word(source);
                        let bits =
                            filling.map_or(word.bits, |filling| word.filled(filling, source.scalars().start));
                        if source.kind == Type::Mask {
                            spread(bits, &mut words[0].bits);
                            return;
                        }
                        words[0].bits = [bits as u32; 64];
                        if count == 2 {
                            words[1].bits = [(bits >> 32) as u32; 64];
                        }
                    }
                }
                if source.field != Field::Whole {
                    let field = source.field;
                    change(
                        &mut words[0],
                        lanes,
                        #[inline(always)]
                        move |word| field.extract(word),
                    );
                }
                match source.kind {
                    Type::U8 => change(&mut words[0], lanes, |word| word & 0xff),
                    Type::U16 => change(&mut words[0], lanes, |word| word & 0xffff),
                    Type::I16 => change(&mut words[0], lanes, |word| word as i16 as u32),
                    Type::F16 => change(
                        &mut words[0],
                        lanes,
                        #[inline(always)]
                        |word| half::widen(word).to_bits(),
                    ),
                    _ => {}
                }
                if source.clear | source.flip != 0 {
                    let (clear, flip) = (source.clear, source.flip);
                    change(&mut words[count - 1], lanes, |word| word & !clear ^ flip);
                }
                if self.flushes(source.kind, false) {
                    flush(words, source.kind, lanes);
                }
            },
        )
    }

    /// The lanes in which the bits that a source uses are not all known.
    #[inline(always)]
    pub(super) fn doubted(&self, source: &Operand) -> u64 {
        match source.place {
            Place::Vector(first) => {
                let [low, high] =
                    [0, source.words - 1].map(|word| &self.vectors[usize::from(first) + usize::from(word)]);
                if low.doubted == 0 || (source.field == Field::Whole && source.kind.bits() >= 32) {
                    return low.doubted | high.doubted;
                }
                let width = u32::MAX >> (32 - source.kind.bits().min(32));
                let used = (0..4)
                    .map(|byte| 0xff << (8 * byte))
                    .filter(|byte| source.field.extract(*byte) & width != 0)
                    .sum::<u32>();
                lanes_where(&low.unknown, used)
            }
            Place::Scalar(_) => match self.word(source).unknown {
                unknown if source.kind == Type::Mask => unknown,
                0 => 0,
                _ => u64::MAX,
            },
            _ => 0,
        }
    }

    /// Whether `finish` would change nothing.
    #[inline(always)]
    pub(super) fn is_finished(&self, part: &Part, result: &Operand) -> bool {
        let is_whole = result.field == Field::Whole && result.kind.bits() >= 32;
        is_whole && part.scale == 1.0 && !part.recipe.1.clamp && !self.flushes(result.kind, true)
    }

    /// Applies the output modifiers, the mode and the field to an operation's result.
    #[inline(never)]
    pub(super) fn finish(&self, part: &Part, result: &Operand, family: Family, outputs: &mut [Value; 3]) {
        vectorised(
            #[inline(always)]
            || {
                let (lanes, kind, clamp) = (self.lanes, result.kind, part.recipe.1.clamp);
                // Before RDNA 4, the factor is ignored in IEEE mode and where subnormal results are kept.
                let scales = part.scale != 1.0
                    && (family >= Family::Rdna4 || (self.mode & 1 << 9 == 0 && self.flushes(kind, true)));
                if kind.is_float() && (scales || clamp) {
                    self.scale_and_clamp(kind, if scales { part.scale } else { 1.0 }, clamp, outputs);
                }
                match kind {
                    Type::F16 if self.rounding(kind) != Rounding::Nearest => {
                        let rounding = self.rounding(kind);
                        change(&mut outputs[0], lanes, |word| {
                            half::narrow_towards(f32::from_bits(word), rounding)
                        });
                    }
                    Type::F16 => change(
                        &mut outputs[0],
                        lanes,
                        #[inline(always)]
                        |word| half::narrow(f32::from_bits(word)),
                    ),
                    Type::U16 if clamp => {
                        change(&mut outputs[0], lanes, |word| (word as i32).clamp(0, 0xffff) as u32)
                    }
                    Type::I16 if clamp => change(&mut outputs[0], lanes, |word| {
                        (word as i32).clamp(-0x8000, 0x7fff) as u16 as u32
                    }),
                    Type::U16 | Type::I16 => change(&mut outputs[0], lanes, |word| word & 0xffff),
                    _ => {}
                }
                match self.flushes(kind, true) || (scales && kind.is_float()) {
                    true if kind == Type::F16 => {
                        change(
                            &mut outputs[0],
                            lanes,
                            |word| if word & 0x7c00 == 0 { word & 0x8000 } else { word },
                        )
                    }
                    true => flush(outputs, kind, lanes),
                    false => {}
                }
                if result.field != Field::Whole {
                    let field = result.field;
                    change(
                        &mut outputs[0],
                        lanes,
                        #[inline(always)]
                        move |word| field.place(word),
                    );
                }
            },
        )
    }

    #[cold]
    fn scale_and_clamp(&self, kind: Type, scale: f32, clamp: bool, [low, high, _]: &mut [Value; 3]) {
        let keeps_nan = self.mode & 1 << 8 == 0;
        let modify = |value: f64| match value * f64::from(scale) {
            value if !clamp || (value.is_nan() && keeps_nan) => value,
            value if value > 0.0 => value.min(1.0),
            _ => 0.0,
        };
        for (low, high) in low.bits.iter_mut().zip(&mut high.bits) {
            if kind == Type::F64 {
                let bits = modify(f64::from_bits(u64::from(*high) << 32 | u64::from(*low))).to_bits();
                (*low, *high) = (bits as u32, (bits >> 32) as u32);
            } else {
                *low = (modify(f32::from_bits(*low).into()) as f32).to_bits();
            }
        }
    }
}
