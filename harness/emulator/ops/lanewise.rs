//! Turns a function of one lane into an operation on a whole wave.
//!
//! The function's own types say what its operands are. A 16-bit operand is widened before the function sees it, so
//! one function serves both widths.

use crate::emulator::simd::vectorised;
use crate::emulator::value::{Register, Value};
use std::sync::Arc;

/// How an operand's bits are read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U8,
    U16,
    I16,
    F16,
    /// Two f16 in a word.
    F16Pair,
    /// Two bf16 in a word.
    Bf16Pair,
    B32,
    F32,
    U64,
    I64,
    F64,
    /// One bit for each lane, in scalar registers.
    Mask,
}

impl Type {
    pub fn bits(self) -> u8 {
        match self {
            Self::U8 => 8,
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::F16Pair | Self::Bf16Pair | Self::B32 | Self::F32 | Self::Mask => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

/// Which of the registers that an operation is given it reads and writes. An output may be a source too.
#[derive(Clone, Copy)]
pub struct Wiring {
    /// The low and the high word of each source.
    pub sources: [[u16; 2]; 4],
    /// The low word, the high word, and the flag as 0 or 1.
    pub outputs: [u16; 3],
}

impl Wiring {
    #[inline(always)]
    pub(super) fn source<'a>(&self, registers: &'a [Value], index: usize, word: usize) -> &'a Register {
        &registers[usize::from(self.sources[index][word])].bits
    }

    #[inline(always)]
    pub(super) fn output<'a>(&self, registers: &'a mut [Value], word: usize) -> &'a mut Register {
        &mut registers[usize::from(self.outputs[word])].bits
    }
}

/// The outputs of 32 lanes.
type Half = [[u32; 32]; 3];

/// A source that has no field of its own in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implicit {
    None,
    /// The last source is the destination.
    Accumulator,
    /// The source at this position is the word after the instruction.
    Literal(usize),
    /// The last source is the lane's number.
    Lane,
}

/// Takes the number of lanes, and writes them all. It leaves the shadows alone.
pub type Run = dyn Fn(&mut [Value], &Wiring, usize) + Send + Sync;

/// An operation in which no lane sees another.
pub struct Lanewise {
    pub run: Arc<Run>,
    pub sources: Vec<Type>,
    pub result: Option<Type>,
    /// It also gives a bit for each lane, such as a carry or a comparison.
    pub flag: bool,
    pub implicit: Implicit,
    /// Its result would be another in another rounding mode.
    pub rounds: bool,
}

impl Lanewise {
    /// The same operation, with `narrow` for every 32-bit operand.
    pub(super) fn narrowed(mut self, narrow: Type) -> Self {
        for operand in
            self.sources.iter_mut().chain(&mut self.result).filter(|operand| **operand != Type::Mask)
        {
            *operand = if narrow == Type::F16 && *operand == Type::B32 { Type::I16 } else { narrow };
        }
        self
    }

    pub(super) fn reading(mut self, sources: &[Type]) -> Self {
        self.sources[..sources.len()].copy_from_slice(sources);
        self
    }

    pub(super) fn giving(self, result: Type) -> Self {
        Self { result: Some(result), ..self }
    }

    pub(super) fn with(self, implicit: Implicit) -> Self {
        Self { implicit, ..self }
    }

    pub(super) fn rounding(self) -> Self {
        Self { rounds: true, ..self }
    }
}

/// A lane's value of a source.
pub trait Source: Copy + Send + Sync + 'static {
    const TYPE: Type;
    fn read(low: u32, high: u32) -> Self;
}

/// A lane's result.
pub trait Outcome {
    const RESULT: Option<Type>;
    const FLAG: bool;
    fn write(self, outputs: &mut Half, lane: usize);
}

macro_rules! numbers {
    ($($number:ty: $operand:ident as $bits:ty),*) => {$(
        impl Source for $number {
            const TYPE: Type = Type::$operand;

            #[inline(always)]
            fn read(low: u32, high: u32) -> Self {
                Self::from_ne_bytes(((u64::from(high) << 32 | u64::from(low)) as $bits).to_ne_bytes())
            }
        }

        impl Outcome for $number {
            const RESULT: Option<Type> = Some(Type::$operand);
            const FLAG: bool = false;

            #[inline(always)]
            fn write(self, outputs: &mut Half, lane: usize) {
                let bits = <$bits>::from_ne_bytes(self.to_ne_bytes()) as u64;
                outputs[0][lane] = bits as u32;
                if size_of::<Self>() == 8 {
                    outputs[1][lane] = (bits >> 32) as u32;
                }
            }
        }
    )*};
}

numbers!(u32: B32 as u32, i32: B32 as u32, f32: F32 as u32, u64: U64 as u64, i64: I64 as u64, f64: F64 as u64);

impl Source for bool {
    const TYPE: Type = Type::Mask;

    #[inline(always)]
    fn read(low: u32, _: u32) -> Self {
        low != 0
    }
}

impl Outcome for bool {
    const RESULT: Option<Type> = None;
    const FLAG: bool = true;

    #[inline(always)]
    fn write(self, outputs: &mut Half, lane: usize) {
        outputs[2][lane] = self.into();
    }
}

impl<T: Outcome> Outcome for (T, bool) {
    const RESULT: Option<Type> = T::RESULT;
    const FLAG: bool = true;

    #[inline(always)]
    fn write(self, outputs: &mut Half, lane: usize) {
        self.0.write(outputs, lane);
        self.1.write(outputs, lane);
    }
}

/// The low and the high word of a source of type `S`.
#[inline(always)]
fn words<'a, S: Source>(registers: &'a [Value], wiring: &Wiring, index: usize) -> [&'a Register; 2] {
    [wiring.source(registers, index, 0), wiring.source(registers, index, usize::from(size_of::<S>() == 8))]
}

/// Copies the words that an `R` has to the lanes from `first` on.
#[inline(always)]
fn keep<R: Outcome>(half: &Half, first: usize, registers: &mut [Value], wiring: &Wiring) {
    let is_wide = const { matches!(R::RESULT, Some(Type::U64 | Type::I64 | Type::F64)) };
    let place = first / 32 % 2;
    if const { R::RESULT.is_some() } {
        wiring.output(registers, 0).as_chunks_mut().0[place] = half[0];
    }
    if is_wide {
        wiring.output(registers, 1).as_chunks_mut().0[place] = half[1];
    }
    if R::FLAG {
        wiring.output(registers, 2).as_chunks_mut().0[place] = half[2];
    }
}

/// A function of one to four sources.
pub trait Function<Sources> {
    fn lanewise(self) -> Lanewise;
}

macro_rules! functions {
    ($(($($source:ident $index:tt),*))*) => {$(
        impl<F, R: Outcome, $($source: Source),*> Function<($($source,)*)> for F
        where
            F: Fn($($source),*) -> R + Send + Sync + 'static,
        {
            fn lanewise(self) -> Lanewise {
                let run = move |registers: &mut [Value], wiring: &Wiring, lanes: usize| {
                    let function = &self;
                    vectorised(
                        #[inline(always)]
                        move || {
                            let wiring = *wiring;
                            for first in [0, 32] {
                                if first != 0 && first == lanes {
                                    break;
                                }
                                let inputs = [$(words::<$source>(registers, &wiring, $index)),*];
                                let mut half = [[0; 32]; 3];
                                for (index, lane) in (first..first + 32).enumerate() {
                                    function($($source::read(inputs[$index][0][lane], inputs[$index][1][lane])),*)
                                        .write(&mut half, index);
                                }
                                keep::<R>(&half, first, registers, &wiring);
                            }
                        },
                    )
                };
                Lanewise {
                    run: Arc::new(run),
                    sources: vec![$($source::TYPE),*],
                    result: R::RESULT,
                    flag: R::FLAG,
                    implicit: Implicit::None,
                    rounds: false,
                }
            }
        }
    )*};
}

functions!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// The operation that applies `function` in each lane.
pub(super) fn each<Sources>(function: impl Function<Sources>) -> Lanewise {
    function.lanewise()
}
