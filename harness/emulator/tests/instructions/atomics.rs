//! Every atomic instruction of the table, in every address space.

use super::frame::{Case, OLD, check, pairs};
use crate::emulator::isa::{Family, Format, Row};
use crate::emulator::tests::encoding::rows;
use half::{bf16, f16};

/// What memory holds after the operation `stem` of type `kind`. The values have no bits beyond their type.
fn updated(stem: &str, kind: &str, [old, a, b]: [u64; 3]) -> Option<u64> {
    let number = |bits: u64| match kind {
        "f32" => f32::from_bits(bits as u32).into(),
        "f64" => f64::from_bits(bits),
        "i32" => (bits as i32).into(),
        "i64" => bits as i64 as f64,
        _ => bits as f64,
    };
    let halves = |add: fn(u16, u16) -> u16| {
        [0, 16]
            .into_iter()
            .map(|shift| u64::from(add((old >> shift) as u16, (a >> shift) as u16)) << shift)
            .sum()
    };
    Some(match (stem, kind) {
        ("add", "f32") => ((number(old) + number(a)) as f32).to_bits().into(),
        ("add", "f64") => (number(old) + number(a)).to_bits(),
        ("pk_add", "f16") => halves(|x, y| (f16::from_bits(x) + f16::from_bits(y)).to_bits()),
        ("pk_add", "bf16") => halves(|x, y| (bf16::from_bits(x) + bf16::from_bits(y)).to_bits()),
        ("add", _) => old.wrapping_add(a),
        ("sub", _) => old.wrapping_sub(a),
        ("rsub", _) => a.wrapping_sub(old),
        ("csub" | "cond_sub", _) if old >= a => old - a,
        ("inc", _) if old < a => old + 1,
        ("csub" | "inc", _) => 0,
        ("dec", _) if (1..=a).contains(&old) => old - 1,
        ("min", _) if number(a) < number(old) => a,
        ("max", _) if number(a) > number(old) => a,
        ("swap" | "storexchg" | "dec", _) => a,
        ("cmpswap" | "cmpstore", _) if number(old) == number(b) => a,
        ("cmpst", _) if number(old) == number(a) => b,
        ("min" | "max" | "cond_sub" | "cmpswap" | "cmpstore" | "cmpst", _) => old,
        ("and", _) => old & a,
        ("or", _) => old | a,
        ("xor", _) => old ^ a,
        ("mskor", _) => old & !a | b,
        _ => return None,
    })
}

/// Leaves what the atomic returns in v[4:5], and what memory then holds in v[6:7].
fn atomic(family: Family, row: &Row) -> Option<Case> {
    let name = row.operation.split_once('_')?.1.replace("atomic_", "").replace("_rtn", "");
    let (stem, kind) = name.rsplit_once('_')?;
    let (words, operands) =
        (1 + u32::from(kind.ends_with("64")), 1 + u32::from(stem.starts_with("cmp") || stem == "mskor"));
    let registers = |first: u32, count: u32| format!("v[{first}:{}]", first + count - 1);
    let (result, data) = (registers(4, words), registers(20, words * operands));
    let flag = ["glc", "sc0", "glc", "glc", "th:TH_ATOMIC_RETURN"][family as usize];
    let returns = row.format != Format::Ds || row.operation.contains("_rtn");
    let mnemonic = row.mnemonic;
    let update = match row.format {
        Format::Global => format!("{mnemonic} {result}, v8, {data}, s[4:5] {flag}"),
        Format::Flat => format!("{mnemonic} {result}, v[16:17], {data} {flag}"),
        Format::Buffer => {
            let copies: String =
                (0..words).map(|word| format!("; v_mov_b32 v{}, v{}", 4 + word, 20 + word)).collect();
            format!("s_mov_b32 s12, 0; {mnemonic} {data}, v8, s[8:11], s12 offen {flag}{copies}")
        }
        Format::Ds => {
            let data: String =
                (0..operands).map(|index| format!(", {}", registers(20 + index * words, words))).collect();
            format!("{mnemonic} {}v8{data}", if returns { result + ", " } else { String::new() })
        }
        _ => return None,
    };
    let [store, load] = match row.format {
        Format::Ds => ["ds_write_b64 v8, v[10:11]", "ds_read_b64 v[6:7], v8"],
        _ => ["global_store_dwordx2 v8, v[10:11], s[4:5]", "global_load_dwordx2 v[6:7], v8, s[4:5]"],
    };
    let copies: String = (0..words * operands)
        .map(|at| format!("v_mov_b32 v{}, v{}; ", 20 + at, 12 + at * 2 / words))
        .collect();
    let lane = |lane| {
        let (width, old) = (u64::MAX >> (64 - 32 * words), pairs(lane)[0]);
        let new = updated(stem, kind, pairs(lane).map(|value| value & width))? & width | old & !width;
        let returned = [0, 1].map(|word| if returns && word < words { old as u32 } else { OLD });
        Some(vec![returned[0], returned[1], new as u32, (new >> 32) as u32])
    };
    Some(Case {
        code: format!("{copies}{store}; {update}; {load}"),
        expected: (0..64).map(lane).collect::<Option<_>>()?,
    })
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn every_atomic_updates_memory_and_returns_the_old_value() {
    check(|family| {
        let cases: Vec<_> = rows(family).into_iter().filter_map(|(.., row)| atomic(family, row)).collect();
        assert!(cases.len() > 140, "{family:?} has {}", cases.len());
        cases
    });
}
