//! Which instructions can be executed.

use super::encoding::{context, encode, rows};
use super::rig::family;
use crate::emulator::decode::{Action, decode};
use crate::emulator::isa::{Family, Format, Row};
use std::collections::BTreeMap;

/// The plainest operands: scalar and vector registers, the null register, and the block's own barrier.
const OPERANDS: [u128; 7] = [1, 0x100, 0x0402_0100 << 32, 124 << 16, 125 << 16, 193, 0xffff];

/// Each of the family's mnemonics, its operation, and whether it decodes to something that can be executed.
fn mnemonics(family: Family) -> BTreeMap<&'static str, (&'static str, bool)> {
    let runs = |format: Format, opcode, row: &Row| {
        OPERANDS.into_iter().any(|rest| {
            let instruction = decode(&encode(family, format, opcode, rest), 0, context(family));
            (format == Format::Vopd || instruction.mnemonic == row.mnemonic)
                && !matches!(instruction.action, Action::Unsupported(_))
        })
    };
    let shortest = rows(family).into_iter().filter(|(format, _, row)| *format == row.format);
    shortest.map(|(format, opcode, row)| (row.mnemonic, (row.operation, runs(format, opcode, row)))).collect()
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs WAVECHECK_TEST_DATA")]
fn every_mnemonic_of_real_libraries_can_be_executed() {
    let mut table =
        csv::Reader::from_path(crate::testing::resource("DATA").join("isa/mnemonics.csv")).unwrap();
    let targets = table.headers().unwrap().clone();
    let lines: Vec<_> = table.records().map(Result::unwrap).collect();
    for (column, target) in targets.iter().enumerate().skip(1) {
        let known = mnemonics(family(target).unwrap());
        let used: Vec<_> = lines.iter().filter(|line| &line[column] != "0").map(|line| &line[0]).collect();
        let missing: Vec<_> =
            used.iter().filter(|name| !known.get(*name).is_some_and(|(_, runs)| *runs)).collect();
        println!("{target}: {} of {} mnemonics", used.len() - missing.len(), used.len());
        // `s_code_end` is padding, which no wave reaches.
        assert!(
            used.len() > 400 && missing.iter().all(|name| **name == "s_code_end"),
            "{target} lacks {missing:?}"
        );
    }
}

#[test]
fn the_operations_that_are_left_out_are_the_listed_ones() {
    let listed = include_str!("unsupported.txt").lines().filter(|line| !line.starts_with('#'));
    let mut listed: Vec<_> = listed.flat_map(str::split_whitespace).map(|pattern| (pattern, false)).collect();
    let mut unlisted = Vec::new();
    for (operation, _) in
        Family::ALL.into_iter().flat_map(mnemonics).map(|(_, row)| row).filter(|(_, runs)| !runs)
    {
        match listed.iter_mut().find(|(pattern, _)| operation.contains(*pattern)) {
            Some((_, is_used)) => *is_used = true,
            None => unlisted.push(operation),
        }
    }
    listed.retain(|(_, is_used)| !is_used);
    assert!(unlisted.is_empty() && listed.is_empty(), "unlisted: {unlisted:?}; supported: {listed:?}");
}
