//! Comparisons, and tests of a float's class.

use super::lanewise::{Lanewise, Source, Type, each};

/// The orders for which `condition` holds: bit 0 for less, 1 for equal, 2 for greater and 3 for unordered.
pub(super) fn orders(condition: &str) -> Option<u32> {
    let conditions =
        ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];
    let condition = if condition == "ne" { "lg" } else { condition };
    conditions.iter().position(|name| *name == condition).map(|index| index as u32)
}

/// The operation `v_cmp_{name}`.
pub fn named(name: &str) -> Option<Lanewise> {
    let (condition, suffix) = name.split_once('_')?;
    if condition == "class" {
        return Some(match suffix {
            "f16" => each(|a: u32, classes| is_in(a.into(), 16, 10, classes)).narrowed(Type::U16),
            "f32" => each(|a: u32, classes| is_in(a.into(), 32, 23, classes)),
            _ => each(|a: u64, classes| is_in(a, 64, 52, classes)),
        });
    }
    let orders = orders(condition)?;
    Some(match suffix {
        "f16" => compare::<f32>(orders).narrowed(Type::F16),
        "u16" => compare::<u32>(orders).narrowed(Type::U16),
        "i16" => compare::<i32>(orders).narrowed(Type::I16),
        "f32" => compare::<f32>(orders),
        "u32" => compare::<u32>(orders),
        "i32" => compare::<i32>(orders),
        "f64" => compare::<f64>(orders),
        "u64" => compare::<u64>(orders),
        "i64" => compare::<i64>(orders),
        _ => return None,
    })
}

fn compare<T: Source + PartialOrd>(orders: u32) -> Lanewise {
    each(move |a: T, b: T| {
        let order = u32::from(a < b) | u32::from(a == b) << 1 | u32::from(a > b) << 2;
        (if order == 0 { 8 } else { order }) & orders != 0
    })
}

/// The bits of `classes` stand for the two kinds of NaN, and then for the values from -∞ up to +∞.
#[inline(always)]
fn is_in(bits: u64, width: u32, fraction: u32, classes: u32) -> bool {
    let size = bits & (u64::MAX >> (65 - width));
    let infinity = u64::MAX >> (65 - width) >> fraction << fraction;
    let rank = u32::from(size > 0) + u32::from(size >> fraction > 0) + u32::from(size == infinity);
    let class = match (size > infinity, size == bits) {
        (true, _) => (size >> (fraction - 1) & 1) as u32,
        (false, true) => 6 + rank,
        (false, false) => 5 - rank,
    };
    classes >> class & 1 != 0
}
