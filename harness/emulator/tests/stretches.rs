//! Plain instructions give the same results in a stretch as one by one.

use super::instructions::frame::{assemble, buffer};
use super::rig::Rig;
use crate::emulator::isa::Family;
use crate::model::diagnosis::Diagnosis;
use crate::support::random::Random;

const PROGRAMS: usize = 300;

/// So few registers that masks are often replaced, and read both as masks and as numbers.
fn instruction(random: Random) -> String {
    let pick = |index: usize, choices: &[&'static str]| choices[random.at(index) as usize % choices.len()];
    let [d, a, b] = [0, 1, 2].map(|index| pick(index, &["v4", "v5", "v6", "v7"]));
    let [written, read] = [3, 4].map(|index| pick(index, &["vcc", "s[20:21]", "s[22:23]"]));
    let [wide, other] = [5, 6].map(|index| pick(index, &["v[4:5]", "v[6:7]"]));
    let any = pick(7, &["v1", "s20", "s21", "s23", "vcc_lo", "vcc_hi", "0", "1", "3", "5", "-7"]);
    match random.at(8) % 7 {
        0 => format!("v_add_co_u32_e64 {d}, {written}, {any}, {b}"),
        1 => format!("v_addc_co_u32_e64 {d}, {written}, {a}, {b}, {read}"),
        2 => format!("v_cmp_lt_u32_e64 {written}, {a}, {b}"),
        3 => format!("v_cndmask_b32_e64 {d}, {a}, 9, {read}"),
        4 => format!("v_xad_u32 {d}, {any}, {b}, 11"),
        5 => format!("v_lshlrev_b64 {wide}, 3, {other}"),
        _ => format!("v_mad_u64_u32 {wide}, {written}, {any}, {b}, {other}"),
    }
}

/// The registers that each program leaves, with `separator` between its instructions.
fn results(separator: &str) -> Vec<u8> {
    let program = |number: usize| {
        let random = Random(number as u64);
        let start = (4..8).map(|v| format!("v_mul_lo_u32 v{v}, v1, {}\n", 7 * v + 1));
        let masks = ["s20", "s21", "s22", "s23", "vcc_lo", "vcc_hi"];
        let set =
            (0..).zip(masks).map(|(index, mask)| format!("s_mov_b32 {mask}, {}\n", random.at(index) as u32));
        let exec = if number.is_multiple_of(3) { random.at(9) as u32 } else { u32::MAX };
        let body = (0..4 + number % 28).map(|index| instruction(random.branch(index)) + separator);
        let summed = masks.map(|mask| format!("s_waitcnt 0\nv_xad_u32 v4, {mask}, v4, v4\n")).concat();
        let (start, body): (String, String) = (start.chain(set).collect(), body.collect());
        format!("{start}s_mov_b32 exec_lo, {exec}\n{body}s_mov_b32 exec_lo, -1\n{summed}end_case\n")
    };
    let mut rig =
        Rig::new(assemble(Family::Cdna2, &(0..PROGRAMS).map(program).collect::<String>()), "gfx90a");
    rig.unchecked = vec![Diagnosis::Hazard];
    rig.run("test", [1, 64], &[&buffer(PROGRAMS)]).unwrap().split_off(4096)
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_stretch_changes_no_result() {
    // A wait ends a stretch.
    let (together, apart) = (results("\n"), results("\ns_waitcnt 0\n"));
    for (number, (together, apart)) in together.chunks(1024).zip(apart.chunks(1024)).enumerate() {
        assert!(together == apart && together != [0; 1024], "program {number}");
    }
}
