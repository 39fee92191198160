//! The scalar unit's integer operations.

use super::compare::orders;
use super::lanewise::Type;

/// What an operation leaves in SCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Kept,
    /// Whether the result is not zero.
    NonZero,
    /// What its function says.
    Own,
}

/// Takes two sources, SCC, and the destination's old value, each extended with zeros.
type Run = dyn Fn([u64; 4]) -> (u64, bool) + Send + Sync;

pub struct ScalarOp {
    pub run: Box<Run>,
    pub sources: Vec<Type>,
    pub result: Option<Type>,
    pub flag: Flag,
    pub reads_flag: bool,
    pub reads_result: bool,
}

impl ScalarOp {
    /// The operation `s_{name}`.
    pub fn named(name: &str) -> Option<Self> {
        let wide = name.ends_with("64");
        let (bits, own) = match (wide, name.ends_with("i64")) {
            (true, true) => (64, Type::I64),
            (true, false) => (64, Type::U64),
            (false, _) => (32, Type::B32),
        };
        let (word, last) = (Type::B32, bits - 1);
        let signed = move |a: u64| (a << (64 - bits)) as i64 >> (64 - bits);
        let ones = |count: u64| 1u64.unbounded_shl(count as u32).wrapping_sub(1);
        let found = move |count: u32| if u64::from(count) >= bits { u64::MAX } else { count.into() };
        let leading = move |a: u64| found((a << (64 - bits)).leading_zeros());
        let op = |sources: &[Type], flag, run: Box<Run>| Self {
            run,
            sources: sources.to_vec(),
            result: Some(own),
            flag,
            reads_flag: false,
            reads_result: false,
        };
        // The result, and then the same with the flag.
        macro_rules! value {
            ($sources:expr, $flag:ident, |$($name:pat_param),*| $value:expr) => {
                op(&$sources, Flag::$flag, Box::new(move |[$($name,)* ..]| ($value, false)))
            };
        }
        macro_rules! flagged {
            ($sources:expr, |$($name:pat_param),*| $both:expr) => {
                op(&$sources, Flag::Own, Box::new(move |[$($name,)* ..]| $both))
            };
        }
        let counting = |op: Self| Self { result: Some(word), ..op };
        let testing = |op: Self| Self { result: None, ..op };
        let with_flag = |op: Self| Self { reads_flag: true, ..op };
        let updating = |op: Self| Self { reads_result: true, ..op };
        let carried = |sum: u64| (sum, sum >> 32 != 0);
        let overflowed = |sum: i64| (sum as u64, i32::try_from(sum).is_err());
        let is_signed = name.ends_with("i32") || name.ends_with("i64");
        let order = move |a: u64, b: u64| if is_signed { signed(a).cmp(&signed(b)) } else { a.cmp(&b) };

        let stem = name.rsplit_once('_')?.0;
        Some(match stem {
            "mov" => value!([own], Kept, |a| a),
            "cmov" => {
                updating(with_flag(value!([own], Kept, |a, _, flag, old| if flag != 0 { a } else { old })))
            }
            "cselect" => with_flag(value!([own; 2], Kept, |a, b, flag| if flag != 0 { a } else { b })),
            "add" if is_signed => flagged!([word; 2], |a, b| overflowed(signed(a) + signed(b))),
            "sub" if is_signed => flagged!([word; 2], |a, b| overflowed(signed(a) - signed(b))),
            "add" => flagged!([word; 2], |a, b| carried(a + b)),
            "sub" => flagged!([word; 2], |a, b| carried(a.wrapping_sub(b))),
            "addc" => with_flag(flagged!([word; 2], |a, b, flag| carried(a + b + flag))),
            "subb" => with_flag(flagged!([word; 2], |a, b, flag| carried(a.wrapping_sub(b + flag)))),
            "add_nc" => value!([own; 2], Kept, |a, b| a.wrapping_add(b)),
            "sub_nc" => value!([own; 2], Kept, |a, b| a.wrapping_sub(b)),
            "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
                let shift: u32 = stem[4..5].parse().ok()?;
                flagged!([word; 2], |a, b| carried((a << shift) + b))
            }
            "mul" => value!([own; 2], Kept, |a, b| a.wrapping_mul(b)),
            "mul_hi" if is_signed => value!([word; 2], Kept, |a, b| ((signed(a) * signed(b)) >> 32) as u64),
            "mul_hi" => value!([word; 2], Kept, |a, b| (a * b) >> 32),
            "min" => flagged!([word; 2], |a, b| if order(a, b).is_lt() { (a, true) } else { (b, false) }),
            "max" => flagged!([word; 2], |a, b| if order(a, b).is_ge() { (a, true) } else { (b, false) }),
            "abs" => value!([word], NonZero, |a| signed(a).unsigned_abs()),
            "absdiff" => value!([word; 2], NonZero, |a, b| signed(a.wrapping_sub(b)).unsigned_abs()),
            "not" => value!([own], NonZero, |a| !a),
            "and" => value!([own; 2], NonZero, |a, b| a & b),
            "or" => value!([own; 2], NonZero, |a, b| a | b),
            "xor" => value!([own; 2], NonZero, |a, b| a ^ b),
            "nand" => value!([own; 2], NonZero, |a, b| !(a & b)),
            "nor" => value!([own; 2], NonZero, |a, b| !(a | b)),
            "xnor" => value!([own; 2], NonZero, |a, b| !(a ^ b)),
            "and_not0" => value!([own; 2], NonZero, |a, b| !a & b),
            "and_not1" => value!([own; 2], NonZero, |a, b| a & !b),
            "or_not0" => value!([own; 2], NonZero, |a, b| !a | b),
            "or_not1" => value!([own; 2], NonZero, |a, b| a | !b),
            "lshl" => value!([own, word], NonZero, |a, b| a << (b & last)),
            "lshr" => value!([own, word], NonZero, |a, b| a >> (b & last)),
            "ashr" => value!([own, word], NonZero, |a, b| (signed(a) >> (b & last)) as u64),
            "bfm" => value!([word; 2], Kept, |a, b| ones(a & last) << (b & last)),
            "bfe" if is_signed => value!([own, word], NonZero, |a, b| match (b >> 16 & 0x7f).min(64) {
                0 => 0,
                width => (signed(a) >> (b & last) << (64 - width) >> (64 - width)) as u64,
            }),
            "bfe" => value!([own, word], NonZero, |a, b| a >> (b & last) & ones(b >> 16 & 0x7f)),
            "brev" => value!([own], Kept, |a| a.reverse_bits() >> (64 - bits)),
            "bcnt0_i32" => counting(value!([own], NonZero, |a| bits - u64::from(a.count_ones()))),
            "bcnt1_i32" => counting(value!([own], NonZero, |a| a.count_ones().into())),
            "ff0_i32" => counting(value!([own], Kept, |a| found(a.trailing_ones()))),
            "ctz_i32" => counting(value!([own], Kept, |a| found(a.trailing_zeros()))),
            "clz_i32" => counting(value!([own], Kept, |a| leading(a))),
            "cls" | "cls_i32" => counting(value!([own], Kept, |a| leading(a ^ (signed(a) >> 63) as u64))),
            "sext_i32" if name.ends_with("i8") => value!([word], Kept, |a| a as i8 as u64),
            "sext_i32" => value!([word], Kept, |a| a as i16 as u64),
            "bitset0" => updating(value!([word], Kept, |a, _, _, old| old & !(1 << (a & last)))),
            "bitset1" => updating(value!([word], Kept, |a, _, _, old| old | 1 << (a & last))),
            "bitcmp0" => testing(flagged!([own, word], |a, b| (0, a >> (b & last) & 1 == 0))),
            "bitcmp1" => testing(flagged!([own, word], |a, b| (0, a >> (b & last) & 1 == 1))),
            "pack_ll_b32" => value!([word; 2], Kept, |a, b| a & 0xffff | b << 16),
            "pack_lh_b32" => value!([word; 2], Kept, |a, b| a & 0xffff | b >> 16 << 16),
            "pack_hl_b32" => value!([word; 2], Kept, |a, b| a >> 16 | b << 16),
            "pack_hh_b32" => value!([word; 2], Kept, |a, b| a >> 16 | b >> 16 << 16),
            "wqm" => value!([own], NonZero, |a| spread(a, 4, 4, 0xf)),
            "quadmask" => value!([own], NonZero, |a| spread(a, 4, 1, 1)),
            "bitreplicate_b64" => {
                Self { result: Some(Type::U64), ..value!([word], Kept, |a| spread(a, 1, 2, 3)) }
            }
            _ => {
                let orders = orders(stem.strip_prefix("cmp_")?)?;
                testing(flagged!([own; 2], |a, b| (0, orders >> (order(a, b) as i32 + 1) & 1 != 0)))
            }
        })
    }
}

/// Puts `fill`, at a pitch of `to` bits, for each group of `from` bits that is not zero.
fn spread(value: u64, from: u32, to: u32, fill: u64) -> u64 {
    let groups = (0..64 / from.max(to)).filter(|index| value >> (index * from) & ((1 << from) - 1) != 0);
    groups.map(|index| fill << (index * to)).sum()
}
