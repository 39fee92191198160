//! The decoder against LLVM's disassembler.

use super::encoding::context;
use super::rig::{TARGETS, family, llvm_tool, output};
use crate::binary::code_objects;
use crate::emulator::decode::{Action, Address, Control, Field, Instruction, Operand, Part, Place, decode};
use crate::emulator::isa::{Family, Format};
use crate::emulator::ops::{Implicit, Type, half};
use object::{Object, ObjectSection};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::process::Command;

/// One instruction as LLVM prints it, or one half of a dual one.
struct Printed<'a> {
    mnemonic: &'a str,
    operands: Vec<&'a str>,
    /// Such as `offset:4` and `clamp`.
    modifiers: Vec<&'a str>,
}

impl<'a> Printed<'a> {
    fn new(text: &'a str) -> Self {
        let mut words = text.split_whitespace();
        let mut mnemonic = words.next().unwrap_or_default();
        for suffix in ["_dpp", "_sdwa", "_e32", "_e64"] {
            mnemonic = mnemonic.trim_end_matches(suffix);
        }
        let words: Vec<_> = words.collect();
        let count = words.len().min(1 + words.iter().take_while(|word| word.ends_with(',')).count());
        let operands = words[..count].iter().map(|word| word.trim_end_matches(',')).collect();
        Self { mnemonic, operands, modifiers: words[count..].to_vec() }
    }

    fn value(&self, name: &str) -> Option<&'a str> {
        self.modifiers.iter().find_map(|modifier| modifier.strip_prefix(name)?.strip_prefix(':'))
    }

    /// An element of a list such as `op_sel:[0,1]`.
    fn bit(&self, name: &str, index: usize) -> Option<bool> {
        Some(self.value(name)?.trim_matches(['[', ']']).split(',').nth(index)? == "1")
    }
}

fn integer(text: &str) -> Option<i64> {
    let (size, sign) = text.strip_prefix('-').map_or((text, 1), |size| (size, -1));
    let size =
        size.strip_prefix("0x").map_or(size.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok());
    Some((size? as i64).wrapping_mul(sign))
}

fn is_constant(text: &str, value: u64, kind: Type) -> bool {
    let width = u64::MAX >> (64 - kind.bits().max(16));
    match (integer(text), text.parse::<f64>()) {
        // A literal is printed as its one word.
        (Some(word), _) if text.starts_with("0x") && kind.bits() == 64 => {
            [word as u64, if kind == Type::F64 { (word as u64) << 32 } else { word as i32 as u64 }]
                .contains(&value)
        }
        (Some(number), _) => (number as u64 ^ value) & width == 0,
        (_, Ok(number)) => match kind {
            Type::F16 | Type::F16Pair | Type::U16 if value >> 16 == 0 => {
                u64::from(half::narrow(number as f32)) == value
            }
            Type::Bf16Pair => u64::from((number as f32).to_bits() >> 16) == value,
            _ if kind.bits() == 64 => (f64::from_bits(value) - number).abs() < 1e-15,
            _ => u64::from((number as f32).to_bits()) == value,
        },
        _ => text.starts_with("src_") || (value == 0 && ["null", "off"].contains(&text)),
    }
}

fn is_high(operand: &Operand) -> bool {
    matches!(operand.field, Field::Bits { shift: 16, bits: 16, .. } | Field::Inserted { shift: 16, bits: 16 })
}

/// Whether `text` names the operand's registers or its constant.
fn is_place(text: &str, operand: &Operand) -> bool {
    match operand.place {
        Place::Constant(value) => is_constant(text, value, operand.kind),
        Place::Scalar(102..104) if text.starts_with("flat_scratch") => true,
        _ => {
            Operand { field: Field::Whole, clear: 0, flip: 0, ..*operand }.to_string()
                == text.replace("src_", "")
        }
    }
}

/// The same, with `neg`, `abs`, and the half where the name has one.
fn is_operand(text: &str, operand: &Operand) -> bool {
    let wrapped = |text: &'_ str, start: &str| Some(text.strip_prefix(start)?.strip_suffix(')')?.to_owned());
    let negated =
        text.strip_prefix('-').filter(|rest| !rest.starts_with(char::is_numeric)).map(str::to_owned);
    let negated = negated.or(wrapped(text, "neg("));
    let inner = negated.clone().or(wrapped(text, "sext(")).or(wrapped(text, "lit("));
    let text = inner.unwrap_or(text.to_owned());
    let (name, half) = match text.trim_matches('|').rsplit_once('.') {
        Some((name, half @ ("l" | "h"))) => (name, Some(half == "h")),
        _ => (text.trim_matches('|'), None),
    };
    is_place(name, operand)
        && [negated.is_some(), text.starts_with('|')] == [operand.flip != 0, operand.clear != 0]
        && half.is_none_or(|high| high == is_high(operand))
}

/// Whether `ours` has the printed operands in their order, and otherwise only those that LLVM may leave unsaid.
fn are_operands(printed: &[&str], ours: &[Operand]) -> bool {
    let Some((first, rest)) = ours.split_first() else { return printed.is_empty() };
    let is_implicit = *first == Operand::NULL
        || ["vcc", "exec", "scc", "m0", "lane"].iter().any(|name| first.to_string().starts_with(name));
    (printed.first().is_some_and(|text| is_operand(text, first)) && are_operands(&printed[1..], rest))
        || (is_implicit && are_operands(printed, rest))
}

fn explicit(part: &Part) -> Vec<Operand> {
    let count = part.sources.len() - usize::from(part.op.implicit == Implicit::Accumulator);
    part.result.iter().chain(&part.flags).chain(&part.sources[..count]).copied().collect()
}

/// The output modifiers, and the parts of registers that `op_sel` and SDWA choose.
fn has_modifiers(printed: &Printed, part: &Part) -> bool {
    let scale = printed.value("mul").or(printed.value("div").map(|_| "0.5")).unwrap_or("1");
    let is_selected = |name, operand: Option<&Operand>| {
        let part = operand.map(|operand| match operand.field {
            Field::Bits { shift, bits, .. } | Field::Inserted { shift, bits } => {
                format!("{}_{}", if bits == 8 { "BYTE" } else { "WORD" }, shift / bits)
            }
            _ => "DWORD".to_owned(),
        });
        printed.value(name).is_none_or(|printed| Some(printed) == part.as_deref())
    };
    let mut halves =
        part.sources.iter().filter(|source| source.kind != Type::Mask).chain(&part.result).enumerate();
    printed.modifiers.contains(&"clamp") == part.recipe.1.clamp
        && scale == part.scale.to_string()
        && is_selected("dst_sel", part.result.as_ref())
        && is_selected("src0_sel", part.sources.first())
        && is_selected("src1_sel", part.sources.get(1))
        && halves.all(|(index, operand)| {
            operand.kind.bits() != 16
                || printed.bit("op_sel", index).is_none_or(|high| high == is_high(operand))
        })
}

/// One half of a packed instruction.
fn is_half(printed: &Printed, part: &Part, half: usize) -> bool {
    let is_move = part.recipe.0 == "mov_b32";
    let is_chosen = |text: &str, operand: &Operand, high: bool| match operand.kind.bits() {
        16 => is_place(text, operand) && is_high(operand) == high,
        _ => {
            let first = |index: u16| index.wrapping_sub(high.into());
            let place = match operand.place {
                Place::Vector(index) => Place::Vector(first(index)),
                Place::Scalar(index) => Place::Scalar(first(index)),
                other => other,
            };
            is_place(text, &Operand { place, words: 2, ..*operand })
        }
    };
    part.result.is_some_and(|result| is_chosen(printed.operands[0], &result, half == 1))
        && printed.operands.len() == if is_move { 3 } else { 1 + part.sources.len() }
        && part.sources.iter().enumerate().all(|(index, source)| {
            let (index, half) = if is_move { (half, 0) } else { (index, half) };
            let high = printed.bit(["op_sel", "op_sel_hi"][half], index).unwrap_or(half == 1);
            is_chosen(printed.operands[1 + index], source, high)
                && printed.bit(["neg_lo", "neg_hi"][half], index).unwrap_or(false) == (source.flip != 0)
        })
}

fn is_access(printed: &Printed, ours: &Instruction) -> bool {
    let Action::Memory(accesses) = &ours.action else { return false };
    let (first, count) = (&accesses[0], accesses.len() as u8);
    let joined = |operand: Operand, count: u8| Operand { words: operand.words * count, ..operand };
    let result = first.result.map_or(Operand::NULL, |result| joined(result, count));
    let data = joined(first.data[0], 1 + u8::from(first.data[1] != Operand::NULL));
    let number = |name| printed.value(name).and_then(integer).unwrap_or(0);
    let (mut offset, mut names) = (number("offset"), printed.operands.clone());
    let operands = match first.address {
        Address::Global { scalar, vector, .. } | Address::Scratch { scalar, vector, .. } => {
            vec![result, vector, data, scalar]
        }
        Address::Flat { vector, .. } => vec![result, vector, data],
        Address::Shared { vector, .. } => {
            offset += number("offset0") * i64::from(first.bytes);
            [result, vector].into_iter().chain(accesses.iter().flat_map(|access| access.data)).collect()
        }
        Address::Buffer { descriptor, index, vector, scalar, .. } => {
            let address = match index == Operand::NULL {
                true => vector,
                false => joined(index, 1 + u8::from(vector != Operand::NULL)),
            };
            vec![if data == Operand::NULL { result } else { data }, address, descriptor, scalar]
        }
        Address::Uniform { base, scalar, .. } => {
            offset += names.pop_if(|last| integer(last).is_some()).and_then(integer).unwrap_or(0);
            vec![result, base, scalar]
        }
    };
    let stride = if ours.operation.contains("stride64") { 64 } else { 1 };
    are_operands(&names, &operands)
        && offset * stride == first.address.offset()
        && (!ours.operation.contains("2addr")
            || number("offset1") * stride * i64::from(first.bytes) == accesses[1].address.offset())
}

fn agrees(text: &str, ours: &Instruction) -> bool {
    let halves: Vec<_> = text.split("::").map(Printed::new).collect();
    let (printed, names) = (&halves[0], &halves[0].operands[..]);
    printed.mnemonic == ours.mnemonic
        && match &ours.action {
            Action::Vector(vector) => match &vector.parts[..] {
                [x, y] if ours.format == Format::Vopd => {
                    halves[1].mnemonic == format!("v_dual_{}", y.recipe.0)
                        && are_operands(names, &explicit(x))
                        && are_operands(&halves[1].operands, &explicit(y))
                }
                [low, high] if ours.format == Format::Vop3p => {
                    is_half(printed, low, 0) && is_half(printed, high, 1)
                }
                parts => are_operands(names, &explicit(&parts[0])) && has_modifiers(printed, &parts[0]),
            },
            Action::Scalar(part) => {
                let result = part.copy.map(|(copy, _)| copy).or(part.op.result.map(|_| part.result));
                let mut operands: Vec<_> = result.iter().chain(&part.sources).copied().collect();
                if ours.format == Format::Sopk {
                    operands.dedup();
                    operands.iter_mut().for_each(|operand| operand.kind = Type::U16);
                    operands.retain(|operand| *operand != Operand { kind: Type::U16, ..Operand::NULL });
                    operands.push(Operand::NULL);
                }
                are_operands(names, &operands)
            }
            Action::CrossLane(cross) if ours.format == Format::Ds => are_operands(
                names,
                &[&cross.result].into_iter().chain(cross.sources.iter().rev()).copied().collect::<Vec<_>>(),
            ),
            Action::CrossLane(_) => are_operands(names, &[&ours.writes[..], &ours.reads].concat()),
            // A constant C is kept in another form.
            Action::Matrix(part) => {
                let count = 4 - usize::from(part.sources[2].vectors().is_empty());
                are_operands(&names[..count], &[&ours.writes[..], &ours.reads].concat()[..count])
            }
            Action::Memory(_) => is_access(printed, ours),
            Action::Control(Control::Branch { target, .. }) => {
                let words = names.last().copied().and_then(integer);
                words.is_none_or(|words| {
                    ours.end().wrapping_add_signed(4 * i32::from(words as i16)) == *target
                })
            }
            Action::Control(Control::Jump { .. } | Control::Locate(_)) => {
                are_operands(names, &[&ours.writes[..], &ours.reads].concat())
            }
            Action::Control(Control::Wait(limits)) if ours.operation == "s_waitcnt" => {
                [("vmcnt(", 0), ("lgkmcnt(", 2)].into_iter().all(|(name, stream)| {
                    let count = text.split_once(name).and_then(|(_, rest)| integer(rest.split(')').next()?));
                    count.map_or([15, 63].contains(&limits[stream]), |count| {
                        count == i64::from(limits[stream])
                    })
                })
            }
            Action::Control(_) => true,
            Action::Unsupported(_) => ours.operation == "s_code_end",
        }
}

/// What has been compared for one target.
#[derive(Default)]
pub struct Tally {
    instructions: usize,
    encodings: HashSet<String>,
    /// By mnemonic: how many encodings differ, and the first.
    differences: BTreeMap<String, (usize, String)>,
}

impl Tally {
    /// Compares every instruction of the code object in `file`.
    pub fn add(&mut self, objdump: &Path, file: &Path, family: Family) {
        let listing = String::from_utf8(output(Command::new(objdump).arg("-d").arg(file))).unwrap();
        for (text, comment) in listing.lines().filter_map(|line| line.strip_prefix('\t')?.split_once("//")) {
            let words = comment.split([':', '<', ';']).nth(1).unwrap_or_default().trim();
            // Zeros pad the functions.
            if words == "00000000" {
                continue;
            }
            self.instructions += 1;
            if !self.encodings.insert(words.to_owned()) {
                continue;
            }
            let word = |text| u32::from_str_radix(text, 16).unwrap().to_le_bytes();
            let code: Vec<u8> = words.split(' ').flat_map(word).collect();
            let ours = decode(&[&code[..], &[0; 8]].concat(), 0, context(family));
            if usize::from(ours.size) != code.len() || !agrees(text, &ours) {
                let first = (0, format!("{words} is `{}`, not `{ours}`", text.trim()));
                self.differences.entry(Printed::new(text).mnemonic.to_owned()).or_insert(first).0 += 1;
            }
        }
    }

    /// Prints the counts and the differences, and says whether all is well.
    pub fn report(&self, target: &str) -> bool {
        let differing: usize = self.differences.values().map(|(count, _)| count).sum();
        println!(
            "{target}: {} instructions, {} distinct, {differing} differ",
            self.instructions,
            self.encodings.len()
        );
        self.differences.values().for_each(|(count, first)| println!("  {count} like this: {first}"));
        differing == 0 && !self.encodings.is_empty()
    }
}

/// Compares the code for `targets` in libraries, bundles and code objects: the first `most` objects of each file.
fn compare(objdump: &Path, files: &[&Path], targets: &[&str], most: usize) {
    let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
    let copy = tempfile::NamedTempFile::new().unwrap();
    for file in files {
        let bytes = std::fs::read(file).unwrap();
        let section =
            object::File::parse(&*bytes).ok().and_then(|elf| elf.section_by_name(".hip_fatbin")?.data().ok());
        // Each bundle starts at a page of the section.
        let starts = (0..section.map_or(1, <[u8]>::len))
            .step_by(4096)
            .map(|start| &section.unwrap_or(&bytes)[start..]);
        let bundles = starts
            .filter(|rest| section.is_none() || rest.starts_with(b"__CLANG") || rest.starts_with(b"CCOB"));
        let objects = bundles.flat_map(|bundle| code_objects(bundle).unwrap());
        for (id, code) in objects.filter(|(id, _)| targets.contains(&id.processor.as_str())).take(most) {
            std::fs::write(&copy, code).unwrap();
            let family = family(&id.processor).unwrap();
            tallies.entry(id.processor).or_default().add(objdump, copy.path(), family);
        }
    }
    let wrong = tallies.iter().filter(|(target, tally)| !tally.report(target)).count();
    assert!(wrong == 0 && !tallies.is_empty());
}

#[test]
#[cfg_attr(
    not(all(has_clang, has_fat_libraries)),
    ignore = "needs WAVECHECK_TEST_CLANG and WAVECHECK_TEST_FAT_LIBRARIES"
)]
fn rocrand_is_decoded_as_llvm_does() {
    let library = crate::testing::resource("FAT_LIBRARIES").join("librocrand.so.1");
    compare(&llvm_tool("llvm-objdump"), &[&library], &["gfx90a", "gfx1030"], usize::MAX);
}

#[test]
#[ignore = "the script decoder.sh runs it"]
fn any_library_is_decoded_as_llvm_does() {
    let files = std::env::var("WAVECHECK_DECODE_FILES").unwrap();
    let files: Vec<_> = files.lines().map(Path::new).collect();
    let objdump = std::env::var("WAVECHECK_DECODE_OBJDUMP").unwrap();
    compare(objdump.as_ref(), &files, &TARGETS, super::rig::setting("WAVECHECK_DECODE_OBJECTS", usize::MAX));
}

#[test]
fn a_wrong_operand_is_noticed() {
    let ours = decode(&0x2002_0101_d503_0100_u64.to_le_bytes(), 0, context(Family::Rdna3));
    assert!(agrees("v_add_f32_e64 v0, -|v1|, v0", &ours));
    for wrong in ["v0, |v1|, v0", "v0, -v1, v0", "v0, -|v1|, v2", "v0, -|v1|", "v0, -|v1|, v0 clamp"] {
        assert!(!agrees(&format!("v_add_f32_e64 {wrong}"), &ours), "{wrong}");
    }
}
