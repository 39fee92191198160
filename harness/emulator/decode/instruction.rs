//! A decoded instruction.

use super::dpp::Dpp;
use super::operand::{EXEC, M0, Operand, Place, SCC};
use crate::emulator::isa::Format;
use crate::emulator::matrix::Matrix;
use crate::emulator::ops::{Atomic, Effect, Flag, Lanewise, ScalarOp, Variant};

pub struct Instruction {
    /// Its address in the code object.
    pub address: u32,
    /// In bytes.
    pub size: u8,
    pub mnemonic: &'static str,
    /// Its name in every family.
    pub operation: &'static str,
    pub format: Format,
    pub action: Action,
    /// The operands that it reads and writes, apart from the mask of active lanes.
    pub reads: Vec<Operand>,
    pub writes: Vec<Operand>,
}

pub enum Action {
    Scalar(Box<ScalarPart>),
    Vector(Box<Vector>),
    CrossLane(Box<CrossLane>),
    Matrix(Box<MatrixPart>),
    /// Two accesses for the instructions that take two addresses, or that load into shared memory.
    Memory(Vec<Access>),
    Control(Control),
    /// It cannot be executed. The text completes "unsupported …".
    Unsupported(String),
}

pub struct ScalarPart {
    pub op: ScalarOp,
    pub sources: [Operand; 2],
    pub result: Operand,
    /// A second result, which gets the first one's old value, or with `true` its new one.
    pub copy: Option<(Operand, bool)>,
    /// Whether M0 is added to the number of the source's register, and of the result's.
    pub relative: [bool; 2],
    pub effect: Effect,
}

/// One or two lanewise operations. Both read their sources before either writes.
pub struct Vector {
    pub parts: Vec<Part>,
    pub dpp: Option<Dpp>,
    /// It is computed once for the wave, whatever lanes are active.
    pub uniform: bool,
    /// Whether M0 is added to the number of the source's register, and of the result's.
    pub relative: [bool; 2],
    pub is_sdwa: bool,
}

pub struct Part {
    pub op: Lanewise,
    /// The name and variant of `op`, from which it is made again for another rounding mode.
    pub recipe: (String, Variant),
    pub sources: Vec<Operand>,
    pub result: Option<Operand>,
    /// The lane masks that get its flag.
    pub flags: Vec<Operand>,
    /// The factor on a float result.
    pub scale: f32,
}

pub struct CrossLane {
    pub shuffle: Shuffle,
    /// The data comes first.
    pub sources: Vec<Operand>,
    pub result: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    ReadFirstLane,
    ReadLane,
    WriteLane,
    /// Each lane picks one of its row of 16, or of the row beside it.
    Rows {
        across: bool,
        fetch_inactive: bool,
        zero_fill: bool,
    },
    SwapHalves,
    Swizzle(u16),
    Gather {
        offset: u16,
        fetch_inactive: bool,
    },
    Scatter {
        offset: u16,
    },
}

pub struct MatrixPart {
    pub matrix: Matrix,
    /// A, B and C.
    pub sources: [Operand; 3],
    pub result: Operand,
}

pub struct Access {
    pub transfer: Transfer,
    pub bytes: u8,
    /// A narrow load extends its sign.
    pub signed: bool,
    pub address: Address,
    /// What a store or an atomic sends.
    pub data: [Operand; 2],
    pub result: Option<Operand>,
    /// How far a load looks for the latest value, or a store is written through.
    pub scope: Scope,
}

#[derive(Clone, Copy)]
pub enum Transfer {
    Load,
    Store,
    Atomic(Atomic),
    /// Stores what the access before it has loaded.
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Wave,
    Block,
    Device,
}

/// Unless it is a buffer's, an address is the sum of its parts. A part that is absent is `Operand::NULL`.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    Global {
        scalar: Operand,
        vector: Operand,
        offset: i64,
    },
    Flat {
        vector: Operand,
        offset: i64,
    },
    Scratch {
        scalar: Operand,
        vector: Operand,
        offset: i64,
    },
    /// `Place::Lane` as the vector part stands for four bytes a lane.
    Shared {
        scalar: Operand,
        vector: Operand,
        offset: i64,
    },
    /// With `formatted`, the descriptor says how elements are converted.
    Buffer {
        descriptor: Operand,
        index: Operand,
        vector: Operand,
        scalar: Operand,
        offset: i64,
        formatted: bool,
    },
    /// The scalar unit's. A base of four registers is a buffer descriptor.
    Uniform {
        base: Operand,
        scalar: Operand,
        offset: i64,
    },
}

/// Accesses that are counted together. All but the scalar ones complete in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// On CDNA, stores too.
    Load,
    Store,
    Shared,
    Scalar,
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub register: Operand,
    /// The branch is taken if the register is zero, and not otherwise.
    pub zero: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Control {
    /// A hint or a delay, with the field that says which.
    Hint(u16),
    End,
    /// `link` gets the address of the next instruction.
    Branch {
        condition: Option<Condition>,
        target: u32,
        link: Option<Operand>,
    },
    Jump {
        to: Operand,
        link: Option<Operand>,
    },
    /// Gives the address of the next instruction.
    Locate(Operand),
    /// How many accesses of each `Stream` may still be in flight.
    Wait([u8; 4]),
    Barrier {
        arrives: bool,
        waits: bool,
    },
    /// The operand holds the number of waves, less one.
    GridBarrier(Operand),
    /// Lets other waves and the host go on.
    Yield,
    Trap(u16),
    /// Drops cached lines, or writes them back, so far that the whole device agrees on them.
    Cache {
        invalidates: bool,
        writes_back: bool,
    },
    GetRegister {
        field: u16,
        result: Operand,
    },
    SetRegister {
        field: u16,
        source: Operand,
    },
    /// A message that is answered, with the time or with zero.
    Ask {
        for_time: bool,
        result: Operand,
    },
    /// Makes the vector instructions that follow add an index to the operands that `operands` has a bit for.
    Index {
        index: Option<Operand>,
        operands: Option<u8>,
    },
}

impl Address {
    pub fn offset(&self) -> i64 {
        let (Self::Global { offset, .. }
        | Self::Flat { offset, .. }
        | Self::Scratch { offset, .. }
        | Self::Shared { offset, .. }
        | Self::Buffer { offset, .. }
        | Self::Uniform { offset, .. }) = *self;
        offset
    }

    pub fn operands(&self) -> Vec<Operand> {
        match *self {
            Self::Global { scalar, vector, .. } | Self::Scratch { scalar, vector, .. } => {
                vec![vector, scalar]
            }
            Self::Shared { scalar, vector, .. } => vec![vector, scalar],
            Self::Flat { vector, .. } => vec![vector],
            Self::Buffer { descriptor, index, vector, scalar, .. } => vec![index, vector, descriptor, scalar],
            Self::Uniform { base, scalar, .. } => vec![base, scalar],
        }
    }
}

impl Action {
    /// What it reads, and what it writes.
    pub(super) fn operands(&self) -> (Vec<Operand>, Vec<Operand>) {
        let index = |relative: [bool; 2]| relative.contains(&true).then_some(Operand::scalar(M0, 1));
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        match self {
            Self::Scalar(part) => {
                reads.extend(&part.sources[..part.op.sources.len()]);
                reads.extend(part.op.reads_flag.then_some(Operand::scalar(SCC, 1)));
                reads.extend(
                    part.op.reads_result.then_some(part.result).into_iter().chain(index(part.relative)),
                );
                writes.extend(
                    part.copy.map(|(copy, _)| copy).into_iter().chain(part.op.result.map(|_| part.result)),
                );
                writes.extend((part.op.flag != Flag::Kept).then_some(Operand::scalar(SCC, 1)));
            }
            Self::Vector(vector) => {
                for part in &vector.parts {
                    reads.extend(&part.sources);
                    writes.extend(part.result.iter().chain(&part.flags));
                }
                reads.extend(index(vector.relative));
            }
            Self::CrossLane(cross) => (reads, writes) = (cross.sources.clone(), vec![cross.result]),
            Self::Matrix(part) => (reads, writes) = (part.sources.to_vec(), vec![part.result]),
            Self::Memory(accesses) => {
                for access in accesses {
                    reads.extend(access.address.operands().iter().chain(&access.data));
                    writes.extend(access.result);
                }
                reads.retain(|operand| !matches!(operand.place, Place::Constant(_) | Place::Lane));
            }
            Self::Control(control) => match *control {
                Control::Branch { condition, link, .. } => {
                    reads.extend(condition.map(|condition| condition.register));
                    writes.extend(link);
                }
                Control::Jump { to, link } => (reads, writes) = (vec![to], link.into_iter().collect()),
                Control::Locate(result)
                | Control::GetRegister { result, .. }
                | Control::Ask { result, .. } => {
                    writes.push(result);
                }
                Control::SetRegister { source, .. } | Control::GridBarrier(source) => reads.push(source),
                Control::Index { index, .. } => reads.extend(index),
                _ => {}
            },
            Self::Unsupported(_) => {}
        }
        (reads, writes)
    }
}

impl Instruction {
    /// The address after it.
    pub fn end(&self) -> u32 {
        self.address + u32::from(self.size)
    }

    pub fn writes_exec(&self) -> bool {
        self.writes.iter().any(|operand| matches!(operand.place, Place::Scalar(index) if index & !1 == EXEC))
    }

    /// The addresses that can come next. After a call, that is where it returns to.
    pub fn successors(&self) -> impl Iterator<Item = u32> + use<> {
        let (goes_on, target) = match self.action {
            Action::Control(Control::Branch { condition, target, link }) => {
                (condition.is_some() || link.is_some(), Some(target))
            }
            Action::Control(Control::Jump { link, .. }) => (link.is_some(), None),
            Action::Control(Control::End | Control::Trap(_)) | Action::Unsupported(_) => (false, None),
            _ => (true, None),
        };
        goes_on.then_some(self.end()).into_iter().chain(target)
    }
}
