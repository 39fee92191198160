//! Tells the operations that only move bits about from those that compute with them.

/// Compilers copy, pack and unpack a structure's padding with these.
const MOVES: [&str; 18] = [
    "accvgpr",
    "alignbit",
    "alignbyte",
    "and",
    "bfe",
    "bfi",
    "bfm",
    "cmov",
    "cndmask",
    "cselect",
    "mov",
    "movreld",
    "movrels",
    "or",
    "or3",
    "pack",
    "perm",
    "swap",
];

const SHIFTS: [&str; 6] = ["ashr", "ashrrev", "lshl", "lshlrev", "lshr", "lshrrev"];

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Moves,
    Shifts,
    Computes,
}

impl Effect {
    /// `name` is an operation's, without `v_` or `s_`.
    pub fn of(name: &str) -> Self {
        match name.trim_start_matches("pk_").split('_').next().unwrap_or_default() {
            _ if name.contains("_add") => Self::Computes,
            stem if MOVES.contains(&stem) => Self::Moves,
            stem if SHIFTS.contains(&stem) => Self::Shifts,
            _ => Self::Computes,
        }
    }

    /// Whether it was arithmetic that left these bits of a result `unknown`.
    /// Padding is shifted by whole bytes, so any other shift multiplies or divides.
    pub fn is_arithmetic(self, unknown: impl IntoIterator<Item = u64>) -> bool {
        match self {
            Self::Moves => false,
            Self::Shifts => {
                unknown.into_iter().flat_map(u64::to_le_bytes).any(|byte| !matches!(byte, 0 | 0xff))
            }
            Self::Computes => true,
        }
    }
}
