//! The parts that an instruction can play in a hazard, and the registers through which it does.

use crate::emulator::decode::{
    Access, Action, Address, Control, EXEC, Field, Instruction, M0, Operand, Place, SCC, Shuffle, Transfer,
    VCC,
};
use crate::emulator::isa::{Family, Format};
use crate::emulator::ops::Type;

/// A set of the bits below.
pub type Roles = u32;

/// Each instruction of the vector unit is exactly one of these six.
pub const ORDINARY: Roles = 1;
pub const TRANSCENDENTAL: Roles = 1 << 1;
pub const DOT: Roles = 1 << 2;
/// A matrix instruction that runs in the matrix core, as AMD's "XDL" and WMMA do.
pub const XDL: Roles = 1 << 3;
/// gfx942's MFMA of f32, which the vector unit runs.
pub const SGEMM: Roles = 1 << 4;
/// An MFMA of f64.
pub const DGEMM: Roles = 1 << 5;
pub const MATRIX: Roles = XDL | SGEMM | DGEMM;
pub const LANEWISE: Roles = ORDINARY | TRANSCENDENTAL | DOT;
pub const VALU: Roles = LANEWISE | MATRIX;

pub const SALU: Roles = 1 << 6;
/// Buffer, flat, global and scratch instructions.
pub const VMEM: Roles = 1 << 7;
pub const LDS: Roles = 1 << 8;
pub const DPP: Roles = 1 << 9;
pub const READS_LANE: Roles = 1 << 10;
pub const WRITES_LANE: Roles = 1 << 11;
pub const PERMLANE: Roles = 1 << 12;
pub const DIV_FMAS: Roles = 1 << 13;
pub const FMA_F64: Roles = 1 << 14;
pub const SETREG: Roles = 1 << 15;
pub const GETREG: Roles = 1 << 16;
/// It takes M0 before the scalar unit has forwarded it.
pub const NEEDS_M0: Roles = 1 << 17;
/// A vector instruction with a scalar result.
pub const TO_SCALAR: Roles = 1 << 18;
/// Its result is moved to a part of its register.
pub const SHIFTS_RESULT: Roles = 1 << 19;
pub const FLOAT_ATOMIC: Roles = 1 << 20;
pub const DENORM_MODE: Roles = 1 << 21;
/// It has `vccz` or `execz` as a source.
pub const READS_ZERO_FLAG: Roles = 1 << 22;

pub fn roles(instruction: &Instruction, family: Family) -> Roles {
    let name = instruction.operation;
    let when = |holds: bool, role: Roles| if holds { role } else { 0 };
    match instruction.format {
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => {
            SALU | when(name.starts_with("s_setreg"), SETREG)
                | when(name == "s_getreg_b32", GETREG)
                | when(name == "s_denorm_mode", DENORM_MODE)
                | when(name.starts_with("s_movrel") || matches!(name, "s_sendmsg" | "s_ttracedata"), NEEDS_M0)
        }
        Format::Smem => 0,
        Format::Ds => LDS | when(name.contains("addtid") || name.contains("gws"), NEEDS_M0),
        Format::Flat | Format::Global | Format::Scratch | Format::Buffer => {
            let forwards = accesses(instruction).iter().any(|one| matches!(one.transfer, Transfer::Forward));
            let is_float = name.ends_with("f32") || name.ends_with("f64");
            VMEM | when(forwards, NEEDS_M0) | when(is_float && name.contains("atomic"), FLOAT_ATOMIC)
        }
        _ => {
            let writes_scalar = instruction.writes.iter().any(is_scalar);
            vector_roles(instruction, family) | when(writes_scalar, TO_SCALAR)
        }
    }
}

fn vector_roles(instruction: &Instruction, family: Family) -> Roles {
    let name = instruction.operation;
    match &instruction.action {
        Action::Matrix(_) if name.ends_with("f64") => DGEMM,
        Action::Matrix(_) if family == Family::Cdna3 && name.ends_with("_f32") => SGEMM,
        Action::Matrix(_) => XDL,
        Action::CrossLane(cross) => match cross.shuffle {
            Shuffle::ReadFirstLane | Shuffle::ReadLane => ORDINARY | READS_LANE,
            Shuffle::WriteLane => ORDINARY | WRITES_LANE,
            Shuffle::Rows { .. } => ORDINARY | PERMLANE,
            _ => ORDINARY,
        },
        Action::Vector(vector) => {
            let mut roles = match name.as_bytes().get(2..6).unwrap_or_default() {
                b"exp_" | b"log_" | b"rcp_" | b"rsq_" | b"sqrt" | b"sin_" | b"cos_" => TRANSCENDENTAL,
                b"dot2" | b"dot4" | b"dot8" => DOT,
                b"div_" if name.starts_with("v_div_fmas") => ORDINARY | DIV_FMAS,
                b"fma_" | b"fmac" if name.ends_with("f64") => ORDINARY | FMA_F64,
                _ => ORDINARY,
            };
            let is_shifted = match vector.parts[0].result.map(|result| result.field) {
                Some(Field::Bits { shift, .. } | Field::Inserted { shift, .. }) => {
                    vector.is_sdwa || (instruction.format == Format::Vop3 && shift >= 16)
                }
                _ => false,
            };
            let reads_flag = instruction.reads.iter().any(|source| matches!(source.place, Place::Empty(_)));
            for (holds, role) in
                [(vector.dpp.is_some(), DPP), (is_shifted, SHIFTS_RESULT), (reads_flag, READS_ZERO_FLAG)]
            {
                roles |= if holds { role } else { 0 };
            }
            roles
        }
        _ => ORDINARY,
    }
}

fn accesses(instruction: &Instruction) -> &[Access] {
    if let Action::Memory(accesses) = &instruction.action { accesses } else { &[] }
}

pub fn is_scalar(operand: &Operand) -> bool {
    matches!(operand.place, Place::Scalar(..SCC))
}

pub fn is_vector(operand: &Operand) -> bool {
    matches!(operand.place, Place::Vector(_))
}

/// Whether they have a register in common.
pub fn overlap(a: &Operand, b: &Operand) -> bool {
    match (a.place, b.place) {
        (Place::Vector(x), Place::Vector(y)) | (Place::Scalar(x), Place::Scalar(y)) => {
            x < y + u16::from(b.words) && y < x + u16::from(a.words)
        }
        (Place::Constant(x), Place::Constant(y)) => x == y,
        _ => false,
    }
}

/// Some of an instruction's registers. A constant stands for a part of the chip that has no operand.
pub type Port = fn(&Instruction) -> Vec<Operand>;

fn those(operands: &[Operand], wanted: fn(&Operand) -> bool) -> Vec<Operand> {
    operands.iter().copied().filter(wanted).collect()
}

pub const VGPR_OUT: Port = |it| those(&it.writes, is_vector);
pub const VGPR_IN: Port = |it| those(&it.reads, is_vector);
pub const SGPR_OUT: Port = |it| those(&it.writes, is_scalar);
pub const SGPR_IN: Port = |it| those(&it.reads, is_scalar);
/// Scalar sources that are numbers, and not masks of lanes.
pub const SGPR_VALUE: Port = |it| those(&it.reads, |source| is_scalar(source) && source.kind != Type::Mask);
pub const MASK_IN: Port = |it| those(&it.reads, |source| is_scalar(source) && source.kind == Type::Mask);
pub const FIRST_IN: Port = |it| those(&it.reads[..it.reads.len().min(1)], is_vector);
pub const LANE_SELECT: Port = |it| those(it.reads.get(1..).unwrap_or_default(), is_scalar);
/// A and B of a dot product or a matrix instruction, and then C.
pub const FACTORS: Port = |it| those(&it.reads[..2], is_vector);
pub const ADDEND: Port = |it| those(&it.reads[2..], is_vector);
pub const THE_EXEC: Port = |_| vec![Operand::scalar(EXEC, 2)];
pub const THE_VCC: Port = |_| vec![Operand::scalar(VCC, 2)];
pub const THE_M0: Port = |_| vec![Operand::scalar(M0, 1)];
/// For a rule that holds whatever the registers are.
pub const ANY: Port = |_| vec![Operand::NULL];

pub const ZERO_FLAGS: Port = |it| {
    let mask = |source: &Operand| match source.place {
        Place::Empty(register) => Some(Operand::scalar(register, 2)),
        _ => None,
    };
    it.reads.iter().filter_map(mask).collect()
};

pub const HARDWARE_REGISTER: Port = |it| match it.action {
    Action::Control(Control::GetRegister { field, .. } | Control::SetRegister { field, .. }) => {
        vec![Operand::constant((field & 63).into())]
    }
    _ => Vec::new(),
};

/// The data of a store or an atomic that sends over 8 bytes. A buffer's scalar offset gives it time enough.
pub const WIDE_DATA: Port = |it| match accesses(it) {
    [Access { address: Address::Buffer { scalar, .. }, .. }] if is_scalar(scalar) => Vec::new(),
    [Access { data, .. }] if data[0].vectors().len() + data[1].vectors().len() > 2 => those(data, is_vector),
    _ => Vec::new(),
};
