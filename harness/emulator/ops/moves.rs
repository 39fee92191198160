//! Tells the operations that only move bits about from those that compute with them.

/// Compilers copy, pack and unpack a structure's padding with these.
const MOVES: [&str; 24] = [
    "accvgpr",
    "alignbit",
    "alignbyte",
    "and",
    "ashr",
    "ashrrev",
    "bfe",
    "bfi",
    "bfm",
    "cmov",
    "cndmask",
    "cselect",
    "lshl",
    "lshlrev",
    "lshr",
    "lshrrev",
    "mov",
    "movreld",
    "movrels",
    "or",
    "or3",
    "pack",
    "perm",
    "swap",
];

/// `name` is an operation's, without `v_` or `s_`.
pub fn only_moves(name: &str) -> bool {
    let stem = name.trim_start_matches("pk_").split('_').next().unwrap_or_default();
    MOVES.contains(&stem) && !name.contains("_add")
}
