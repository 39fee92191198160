//! What AMD's compiler makes has no hazard, and has one when a wait state is taken out.

use crate::binary::code_objects;
use crate::emulator::checks::hazards;
use crate::emulator::decode::{Action, Control, Instruction};
use crate::emulator::{Kernel, Memory, Program};
use crate::model::chip::Table;
use crate::testing::resource;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// Further than this, in bytes, one change of the code does not help to expose another.
const APART: u32 = 160;

#[derive(Debug, Default)]
struct Tally {
    kernels: usize,
    instructions: usize,
    /// Those that the decoder does not know, and so hide what follows them.
    unsupported: usize,
    alarms: Vec<String>,
    shortened: usize,
    /// The instruction after each shortened wait that raised no alarm.
    missed: Vec<String>,
}

/// The AMD code objects that lie uncompressed in `bytes`. The section headers are the last part of each.
fn embedded(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let start = regex::bytes::Regex::new(r"\x7fELF\x02\x01\x01@").unwrap();
    let starts: Vec<usize> = start.find_iter(bytes).map(|found| found.start()).collect();
    starts.into_iter().map(|start| {
        let number = |at: usize| u32::from_le_bytes(*bytes[start + at..].first_chunk().unwrap()) as usize;
        &bytes[start..][..number(40) + 64 * (number(60) & 0xffff)]
    })
}

/// Surveys one kernel in every `step` of a file, by processor.
fn survey(file: &Path, step: usize, shorten: bool, tallies: &mut BTreeMap<String, Tally>) {
    let (bytes, table) = (std::fs::read(file).unwrap(), Table::builtin());
    for (target, code) in embedded(&bytes).flat_map(|object| code_objects(object).unwrap()) {
        let Some(processor) = table.processor(&target.processor) else { continue };
        let Ok(program) = Program::load(code, processor, 0, &mut Memory::default()) else { continue };
        let (program, tally) = (Arc::new(program), tallies.entry(target.processor).or_default());
        for kernel in program.kernels.iter().step_by(step) {
            let kernel = Kernel::new(&program, &kernel.symbol).unwrap();
            let code = kernel.code();
            tally.kernels += 1;
            tally.instructions += code.len();
            tally.unsupported +=
                code.iter().filter(|one| matches!(one.action, Action::Unsupported(_))).count();
            for hazard in hazards(&code, kernel.context, &processor.name) {
                let [at, after] = [hazard.later, hazard.earlier].map(|address| kernel.instruction(address));
                let place = format!("{:#x} in {} of {}", at.address, kernel.name, file.display());
                tally.alarms.push(format!("{} | {after} | {at} | {place}", hazard.text));
            }
            if shorten {
                shorten_waits(&kernel, code, tally);
            }
        }
    }
}

fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.operation, "s_nop" | "v_nop")
        || matches!(instruction.action, Action::Control(Control::Hint(0xfff)))
}

/// Takes one wait state out of each run of padding, and sees whether the instruction after it is named.
fn shorten_waits(kernel: &Kernel, original: Vec<Instruction>, tally: &mut Tally) {
    let ends_padding = |index: &usize| is_padding(&original[*index]) && !is_padding(&original[index + 1]);
    let mut left: Vec<usize> = (0..original.len() - 1).filter(ends_padding).collect();
    while !left.is_empty() {
        let (mut code, mut free, mut expected) = (kernel.code(), u32::MAX, Vec::new());
        for position in (0..left.len()).rev() {
            let (index, address) = (left[position], original[left[position]].address);
            if address > free {
                continue;
            }
            left.remove(position);
            free = address.saturating_sub(APART);
            if let ("s_nop", Action::Control(Control::Hint(count @ 1..))) =
                (code[index].operation, &mut code[index].action)
            {
                *count -= 1;
                expected.push((address + 4, index + 1));
            } else {
                code.remove(index);
                (code[index].address, code[index].size) = (address, code[index].size + 4);
                expected.push((address, index + 1));
            }
        }
        let found = hazards(&code, kernel.context, &kernel.program.processor.name);
        tally.shortened += expected.len();
        for (address, index) in expected {
            let is_delay = original[index].operation == "s_delay_alu";
            let address = if is_delay { original[index].end() } else { address };
            if found.iter().all(|hazard| hazard.later != address) {
                tally.missed.push(format!("{} | {}", original[index.saturating_sub(2)], original[index]));
            }
        }
    }
}

#[test]
#[cfg_attr(not(has_fat_libraries), ignore = "WAVECHECK_TEST_FAT_LIBRARIES is unset")]
fn a_real_library_has_no_hazard() {
    let mut tallies = BTreeMap::new();
    survey(&resource("FAT_LIBRARIES").join("librocrand.so.1"), 8, false, &mut tallies);
    for tally in ["gfx90a", "gfx1030"].map(|processor| &tallies[processor]) {
        assert!(tally.instructions > 2000 && tally.alarms.is_empty(), "{tally:#?}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn every_wait_state_that_the_compiler_inserts_is_needed_and_enough() {
    let (folder, mut tallies) = (tempfile::tempdir().unwrap(), BTreeMap::new());
    let (source, bundle) = (folder.path().join("padded.hip"), folder.path().join("padded.co"));
    std::fs::write(&source, include_str!("padded.hip")).unwrap();
    let fewest = [("gfx90a", 8), ("gfx942", 8), ("gfx1101", 2), ("gfx1201", 1)];
    let output = std::process::Command::new(resource("CLANG"))
        .args(["-nogpuinc", "-nogpulib", "--cuda-device-only", "-O2", "-o"])
        .args([&bundle, &source])
        .args(fewest.map(|(processor, _)| format!("--offload-arch={processor}")))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    survey(&bundle, 1, true, &mut tallies);
    for (processor, fewest) in fewest {
        let tally = &tallies[processor];
        // The `s_nop` before a kernel gives up its registers is not checked.
        let missed = tally.missed.iter().filter(|pair| !pair.contains("s_sendmsg"));
        assert!(tally.alarms.is_empty() && missed.count() == 0, "{processor}: {tally:#?}");
        assert!(tally.shortened - tally.missed.len() >= fewest, "{processor}: {tally:#?}");
    }
}

/// The figures of docs/figures.md come from this.
#[test]
#[ignore = "reads every kernel in the files that WAVECHECK_SURVEY lists"]
fn whole_libraries_have_no_hazard() {
    let (mut tallies, shorten) = (BTreeMap::new(), std::env::var_os("WAVECHECK_SURVEY_SHORTEN").is_some());
    for file in std::env::var("WAVECHECK_SURVEY").unwrap().split_whitespace() {
        survey(Path::new(file), 1, shorten, &mut tallies);
    }
    for (processor, Tally { kernels, instructions, unsupported, alarms, shortened, missed }) in &tallies {
        alarms.iter().for_each(|alarm| println!("alarm on {processor}: {alarm}"));
        missed.iter().for_each(|pair| println!("missed on {processor}: {pair}"));
        println!(
            "{processor}: {kernels} kernels, {instructions} instructions ({unsupported} unsupported), {} alarms, \
             {} of {shortened} shortened waits caught",
            alarms.len(),
            shortened - missed.len()
        );
    }
    assert!(!tallies.is_empty() && tallies.values().all(|tally| tally.alarms.is_empty()));
}
