//! No code object makes the emulator panic or hang.

use super::encoding::{context, encode, rows};
use super::instructions::frame::assemble;
use super::rig::setting;
use crate::emulator::decode::{Action, decode};
use crate::emulator::isa::Family;
use crate::fuzzing;
use crate::support::random::Random;

/// Fills the room that random instructions are put in: `s_nop 0x5eed`.
const FILLER: [u8; 4] = 0xbf80_5eed_u32.to_le_bytes();
const ROOM: usize = 64;

fn rounds() -> usize {
    setting("WAVECHECK_DAMAGE_ROUNDS", 1)
}

/// Sparse bits name low registers, which hold addresses, and dense ones reach the ends of each field.
fn fields(random: Random) -> u128 {
    let draw = |index: usize| u128::from(random.at(index)) << 64 | u128::from(random.at(index + 1));
    match random.at(0) % 4 {
        0 => draw(1) & draw(3),
        1 => draw(1) & draw(3) & draw(5),
        2 => draw(1) | draw(3),
        _ => draw(1),
    }
}

/// Tries every input, so that one run shows all that panic.
fn assert_none_panics(inputs: impl Iterator<Item = (String, Vec<u8>)>) {
    let (mut launched, mut panicked) = (0, Vec::new());
    for (name, code) in inputs {
        match std::panic::catch_unwind(|| fuzzing::code_object(&code)) {
            Ok(launches) => launched += usize::from(launches > 0),
            Err(_) => panicked.push(name),
        }
    }
    println!("{launched} code objects were launched");
    assert!(launched > 100 && panicked.is_empty(), "{panicked:#?}");
}

#[test]
fn any_words_decode_and_print() {
    for family in Family::ALL {
        for (index, (format, opcode, _)) in rows(family).iter().cycle().take(4000 * rounds()).enumerate() {
            let rest = fields(Random(index as u64));
            let code =
                if index % 8 == 0 { rest.to_le_bytes() } else { encode(family, *format, *opcode, rest) };
            let instruction = decode(&code, 0, context(family));
            assert!(instruction.size <= 16 && instruction.to_string().starts_with(instruction.mnemonic));
        }
    }
    fuzzing::machine_code(&(0..1001).map(|index| Random(0).at(index) as u8).collect::<Vec<_>>());
}

#[test]
fn a_run_of_zeros_is_not_code() {
    for family in Family::ALL {
        assert_eq!(decode(&[0; 8], 0, context(family)).successors().count(), 0);
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn any_instructions_can_be_executed() {
    assert_none_panics(Family::ALL.into_iter().flat_map(|family| {
        let room = format!(".fill {}, 4, {}", ROOM / 4, u32::from_le_bytes(FILLER));
        let (frame, rows) = (assemble(family, &format!("begin_case\n{room}\nend_case")), rows(family));
        let start = frame.windows(4).position(|word| word == FILLER).unwrap();
        (0..80 * rounds()).map(move |number| {
            let drawn = (0..).map(|index| Random(number as u64).branch(index)).filter_map(|random| {
                let (format, opcode, _) = rows[random.at(9) as usize % rows.len()];
                let code = encode(family, format, opcode, fields(random));
                let instruction = decode(&code, 0, context(family));
                let runs = !matches!(instruction.action, Action::Unsupported(_));
                runs.then(|| (format!("{instruction}; "), code[..instruction.size.into()].to_vec()))
            });
            let (text, words): (String, Vec<_>) = drawn.take(ROOM / 16).unzip();
            let (mut code, words) = (frame.clone(), words.concat());
            code[start..][..words.len()].copy_from_slice(&words);
            (format!("{family:?}: {text}"), code)
        })
    }));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn segments_cannot_repeat_the_file() {
    let mut code = assemble(Family::Cdna2, "");
    assert_ne!(fuzzing::code_object(&code), 0);
    // The fourth program header is the last that is loaded. It gets the offset 0, and the size of the whole file.
    let (header, size) = (64 + 3 * 56, code.len() as u64);
    for (field, value) in [(8, 0), (32, size), (40, size)] {
        code[header + field..][..8].copy_from_slice(&value.to_le_bytes());
    }
    assert_eq!(fuzzing::code_object(&code), 0);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_damaged_code_object_is_refused_or_run() {
    assert_none_panics(Family::ALL.into_iter().flat_map(|family| {
        let whole = assemble(family, "begin_case\nend_case");
        // Most of the file is padding. What matters is near a byte that is not zero.
        let places: Vec<_> = (0..whole.len() - 8).filter(|at| whole[*at..][..8] != [0; 8]).collect();
        (0..80 * rounds()).map(move |number| {
            let (random, mut code) = (Random(number as u64).branch(family as usize), whole.clone());
            for index in 0..=number % 6 {
                let bits = random.at(index);
                code[places[bits as usize % places.len()]] =
                    [0, 0xff, 0x80, (bits >> 32) as u8][bits as usize >> 62];
            }
            (format!("{family:?}: damage {number}"), code)
        })
    }));
}
