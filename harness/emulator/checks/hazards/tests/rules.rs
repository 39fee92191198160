//! Each rule at its limit, and one short of it.

use crate::emulator::{Kernel, Memory, Program};
use crate::model::chip::Table;
use crate::testing::resource;
use serde_json::json;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A kernel for each piece of code.
fn assemble(chip: &str, pieces: &[&str]) -> Vec<Kernel> {
    let (processor, is_wide) = (chip.trim_end_matches("/64"), chip.ends_with("/64"));
    let names: Vec<String> = (0..pieces.len()).map(|index| format!("k{index}")).collect();
    let frame = |(name, code): (&String, &&str)| {
        let accumulators = if processor.starts_with("gfx9") { ".amdhsa_accum_offset 32" } else { "" };
        include_str!("kernel.s")
            .replace("ACCUMULATORS", accumulators)
            .replace("NAME", name)
            .replace("CODE", &code.replace(';', "\n"))
    };
    let describe = |name: &String| {
        json!({ ".name": name, ".symbol": format!("{name}.kd"), ".kernarg_segment_size": 0,
            ".kernarg_segment_align": 8, ".group_segment_fixed_size": 0, ".private_segment_fixed_size": 0,
            ".wavefront_size": 64, ".sgpr_count": 32, ".vgpr_count": 64, ".max_flat_workgroup_size": 64 })
    };
    let metadata =
        json!({ "amdhsa.version": [1, 2], "amdhsa.kernels": Vec::from_iter(names.iter().map(describe)) });
    let kernels: String = names.iter().zip(pieces).map(frame).collect();
    let folder = tempfile::tempdir().unwrap();
    let (source, object) = (folder.path().join("rules.s"), folder.path().join("rules.co"));
    std::fs::write(&source, format!("{kernels}.amdgpu_metadata\n{metadata}\n.end_amdgpu_metadata\n"))
        .unwrap();
    let output = std::process::Command::new(resource("CLANG"))
        .args(["-target", "amdgcn-amd-amdhsa", &format!("-mcpu={processor}"), "-o"])
        .args([&object, &source])
        .args(is_wide.then_some("-mwavefrontsize64"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (table, code) = (Table::builtin(), std::fs::read(object).unwrap());
    let program = Program::load(code, table.processor(processor).unwrap(), 0, &mut Memory::default());
    let program = Arc::new(program.unwrap());
    names.iter().map(|name| Kernel::new(&program, name).unwrap()).collect()
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn each_rule_holds_up_to_its_limit_and_no_further() {
    let mut chips: BTreeMap<&str, Vec<(String, usize)>> = BTreeMap::new();
    for line in include_str!("rules.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [names, first, filler, needed, last] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let needed: usize = needed.parse().unwrap();
        for (chip, count) in
            names.split(' ').flat_map(|chip| (needed.max(1) - 1..=needed).map(move |n| (chip, n)))
        {
            let code = format!("{first}; {}{last}", format!("{filler}; ").repeat(count));
            chips.entry(chip).or_default().push((code, needed - count));
        }
    }
    let mut wrong = Vec::new();
    for (chip, cases) in chips {
        let kernels = assemble(chip, &Vec::from_iter(cases.iter().map(|(code, _)| code.as_str())));
        for (kernel, (code, expected)) in kernels.iter().zip(&cases) {
            let (found, ends) = (kernel.hazards(), kernel.code().last().unwrap().operation == "s_endpgm");
            if found.len() != *expected || !ends {
                wrong.push(format!("{chip}: {code}: {found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn the_message_says_what_is_needed_and_what_to_insert() {
    let code =
        |gap: &str| format!("v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0; {gap}; v_accvgpr_read_b32 v2, a7");
    let kernels = assemble("gfx90a", &[&code("s_nop 0"), &code("s_nop 7; s_nop 1")]);
    let start = "a7 is read too soon after a matrix instruction writes it: 19 wait states needed";
    assert_eq!(kernels[0].hazards()[0].message, format!("{start}, 1 found; insert `s_nop 15` and `s_nop 1`"));
    assert_eq!(kernels[1].hazards()[0].message, format!("{start}, 10 found; insert `s_nop 8`"));
}
