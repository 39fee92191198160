//! Runs instructions in `frame.s`, and compares the registers that they leave.

use crate::emulator::isa::Family;
use crate::emulator::tests::rig::{Rig, TARGETS, compile};
use crate::model::diagnosis::Diagnosis;

/// What v4 and v5 hold before each case.
pub const OLD: u32 = 0xdead_beef;

/// The lane's v1. No two bytes are alike, and some are negative.
pub fn v1(lane: u32) -> u32 {
    0x8040_c000 + lane * 0x0101_0101
}

/// The lane's v[10:11], v[12:13] and v[14:15]. The lanes have every combination of four values, each of which is
/// a finite number in every float type.
pub fn pairs(lane: u32) -> [u64; 3] {
    [0, 2, 4]
        .map(|shift| [0, 0xc200_3e00, 0x4480_3800, 0x4000_3c00][lane as usize >> shift & 3] * 0x1_0000_0001)
}

/// Instructions, separated by semicolons, and each lane's registers from v4 on.
pub struct Case {
    pub code: String,
    pub expected: Vec<Vec<u32>>,
}

/// A case that leaves its result in v4.
pub fn case(code: impl Into<String>, expected: impl Fn(u32) -> u32) -> Case {
    Case { code: code.into(), expected: (0..64).map(|lane| vec![expected(lane)]).collect() }
}

/// The code object with `code` in the frame.
pub fn assemble(family: Family, code: &str) -> Vec<u8> {
    let (target, source) = (TARGETS[family as usize], include_str!("frame.s").replace("CASES", code));
    let options = format!("--target=amdgcn-amd-amdhsa -mcpu={target} -mwavefrontsize64 -x assembler");
    std::fs::read(compile(&source, &options)).unwrap()
}

pub fn buffer(cases: usize) -> Vec<u8> {
    let first = (0..64).flat_map(|lane| [pairs(lane)[0], pairs(lane)[1]]);
    let second = (0..64).flat_map(|lane| [pairs(lane)[2], v1(lane).into()]);
    let mut bytes: Vec<u8> = first.chain(second).flat_map(u64::to_le_bytes).collect();
    bytes.resize(4096 + 1024 * cases, 0);
    bytes
}

/// Runs each family's cases. They have no waits, so those are not checked.
pub fn check(cases: impl Fn(Family) -> Vec<Case>) {
    let mut wrong = Vec::new();
    for (family, target) in Family::ALL.into_iter().zip(TARGETS) {
        let cases = cases(family);
        let code =
            cases.iter().map(|case| format!("begin_case\n{}\nend_case\n", case.code.replace(';', "\n")));
        let mut rig = Rig::new(assemble(family, &code.collect::<String>()), target);
        rig.unchecked = vec![Diagnosis::MissingWait, Diagnosis::Hazard];
        let bytes = rig
            .run("test", [1, 64], &[&buffer(cases.len())])
            .unwrap_or_else(|text| panic!("{target}: {text}"));
        let words: Vec<u32> =
            bytes[4096..].as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        for (case, results) in cases.iter().zip(words.chunks(256)) {
            let mut lanes = case.expected.iter().zip(results.chunks(4)).enumerate();
            if let Some((lane, (expected, got))) =
                lanes.find(|(_, (expected, got))| !got.starts_with(expected))
            {
                wrong.push(format!(
                    "{target}: `{}` gives {got:x?} in lane {lane}, not {expected:x?}",
                    case.code
                ));
            }
        }
        println!("{target}: {} cases", cases.len());
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
