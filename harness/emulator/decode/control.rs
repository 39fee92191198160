//! Decodes SOPP: branches, waits, barriers and hints.

use super::instruction::{Action, Condition, Control, Stream};
use super::operand::{EXEC, Operand, SCC, VCC};
use super::reader::Reader;
use crate::emulator::isa::{Family, Row};

/// The fields of MODE that hold the rounding and the subnormal modes, as `s_setreg` names them.
const ROUNDING_FIELD: u16 = 1 | 3 << 11;
const SUBNORMAL_FIELD: u16 = ROUNDING_FIELD | 4 << 6;

pub(super) fn decode(reader: &Reader, row: &Row) -> Option<Action> {
    let (value, bits) = (reader.bits(15, 0), |high, low| reader.bits(high, low));
    let branch = |register, zero| Control::Branch {
        condition: Some(Condition { register, zero }),
        target: target(reader),
        link: None,
    };
    let set_mode = |field| Control::SetRegister { field, source: Operand::constant(value.into()) };
    Some(Action::Control(match &row.operation[2..] {
        "endpgm" | "endpgm_saved" => Control::End,
        "branch" => Control::Branch { condition: None, target: target(reader), link: None },
        "cbranch_scc0" => branch(Operand::scalar(SCC, 1), true),
        "cbranch_scc1" => branch(Operand::scalar(SCC, 1), false),
        "cbranch_vccz" => branch(reader.mask(VCC), true),
        "cbranch_vccnz" => branch(reader.mask(VCC), false),
        "cbranch_execz" => branch(reader.mask(EXEC), true),
        "cbranch_execnz" => branch(reader.mask(EXEC), false),
        "waitcnt" => {
            let (loads, others) = match reader.family {
                Family::Cdna2 | Family::Cdna3 => (bits(15, 14) << 4 | bits(3, 0), bits(11, 8)),
                Family::Rdna2 => (bits(15, 14) << 4 | bits(3, 0), bits(13, 8)),
                Family::Rdna3 | Family::Rdna4 => (bits(15, 10), bits(9, 4)),
            };
            wait(&[(Stream::Load, loads), (Stream::Shared, others), (Stream::Scalar, others)])
        }
        "wait_loadcnt" => wait(&[(Stream::Load, value)]),
        "wait_storecnt" => wait(&[(Stream::Store, value)]),
        "wait_dscnt" => wait(&[(Stream::Shared, value)]),
        "wait_kmcnt" => wait(&[(Stream::Scalar, value)]),
        "wait_loadcnt_dscnt" => wait(&[(Stream::Load, bits(13, 8)), (Stream::Shared, bits(5, 0))]),
        "wait_storecnt_dscnt" => wait(&[(Stream::Store, bits(13, 8)), (Stream::Shared, bits(5, 0))]),
        "wait_idle" => Control::Wait([0; 4]),
        "barrier" => Control::Barrier { arrives: true, waits: true },
        "barrier_wait" if value == 0xffff => Control::Barrier { arrives: false, waits: true },
        "sleep" | "sendmsg" if row.operation == "s_sleep" || value & 0xf == 1 => Control::Yield,
        "trap" | "sethalt" | "sendmsghalt" if value != 3 => Control::Trap(value as u16),
        "round_mode" => set_mode(ROUNDING_FIELD),
        "denorm_mode" => set_mode(SUBNORMAL_FIELD),
        "set_gpr_idx_off" => Control::Index { index: None, operands: Some(0) },
        "set_gpr_idx_mode" => Control::Index { index: None, operands: Some(value as u8 & 0xf) },
        // Trap 3 is the debugger's, and does nothing without one.
        "nop"
        | "clause"
        | "delay_alu"
        | "waitcnt_depctr"
        | "setprio"
        | "wakeup"
        | "icache_inv"
        | "sendmsg"
        | "trap"
        | "set_inst_prefetch_distance"
        | "incperflevel"
        | "decperflevel"
        | "ttracedata"
        | "ttracedata_imm"
        | "wait_samplecnt"
        | "wait_bvhcnt"
        | "wait_expcnt" => Control::Hint(value as u16),
        _ => return None,
    }))
}

pub(super) fn target(reader: &Reader) -> u32 {
    (i64::from(reader.address) + 4 + 4 * reader.signed(15, 0)) as u32
}

pub(super) fn wait(limits: &[(Stream, u32)]) -> Control {
    let mut all = [u8::MAX; 4];
    for (stream, limit) in limits {
        all[*stream as usize] = (limit & 63) as u8;
    }
    Control::Wait(all)
}
