//! Reads `instructions.csv`, which lists the instructions of every family, implemented or not.
//!
//! A row starts with the name of an operation, spelled as on RDNA 3 where it has one. Each family's cell holds the
//! format and the opcode, and then the mnemonic if that family spells it otherwise.

use super::Family;
use std::collections::HashMap;
use std::sync::OnceLock;

/// The layout of an instruction's bits, by the name that AMD's manuals give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Global,
    Scratch,
    Buffer,
}

/// One instruction of one family.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The name that is the same in every family. It chooses what the instruction does.
    pub operation: &'static str,
    /// The name that LLVM gives it in this family.
    pub mnemonic: &'static str,
    /// Its shortest format.
    pub format: Format,
}

type Rows = HashMap<(Format, u32), Row>;

impl Row {
    pub fn find(family: Family, format: Format, opcode: u32) -> Option<&'static Self> {
        rows(family).get(&(format, opcode))
    }

    /// Every format and opcode of `family`.
    #[cfg(test)]
    pub fn all(family: Family) -> impl Iterator<Item = (Format, u32, &'static Self)> {
        rows(family).iter().map(|((format, opcode), row)| (*format, *opcode, row))
    }
}

fn rows(family: Family) -> &'static Rows {
    static TABLES: [OnceLock<Rows>; Family::ALL.len()] = [const { OnceLock::new() }; _];
    TABLES[family as usize].get_or_init(|| read(family))
}

fn read(family: Family) -> Rows {
    let mut rows = Rows::new();
    for line in include_str!("instructions.csv").lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let words: Vec<&str> = cells[1 + family as usize].split(' ').collect();
        let [format, opcode, ref spelling @ ..] = words[..] else { continue };
        let format = serde_json::from_value(format.into()).expect("the table names known formats");
        let opcode = opcode.parse().expect("the table's opcodes are numbers");
        let row = Row { operation: cells[0], mnemonic: spelling.first().unwrap_or(&cells[0]), format };
        rows.insert((format, opcode), row);
        // A short vector instruction has a long form too, unless it holds a constant of its own.
        let first_long = match format {
            Format::Vopc => 0,
            Format::Vop2 if !row.operation.contains("k_f") => 0x100,
            Format::Vop1 if family.is_cdna() => 0x140,
            Format::Vop1 => 0x180,
            _ => continue,
        };
        rows.entry((Format::Vop3, first_long + opcode)).or_insert(row);
    }
    rows
}
