//! Two blocks in `frame.s`. What is found must not depend on which of them runs first, or on the number of cores.

use super::instructions::frame::{assemble, buffer};
use super::rig::{Rig, TARGETS};
use crate::emulator::isa::Family;
use crate::model::diagnosis::Diagnosis;

/// Instructions are separated by semicolons.
pub fn rig(family: Family, code: &str) -> Rig {
    let mut rig = Rig::new(assemble(family, &code.replace(';', "\n")), TARGETS[family as usize]);
    rig.unchecked = vec![Diagnosis::Hazard];
    rig
}

/// Code in which block 0 executes `first`, and block 1 `second`.
fn split(first: &str, second: &str) -> String {
    format!("s_cmp_eq_u32 s2, 0; s_cbranch_scc0 second; {first}; s_branch both; second: {second}; both:;")
}

pub fn run(rig: &mut Rig, seed: u64, cores: usize, threads: u32) -> Result<Vec<u8>, String> {
    rig.seed = seed;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap();
    pool.install(|| rig.run("test", [2, threads], &[&buffer(4)]))
}

/// Each thread draws a ticket from shared memory into v4, and stores it.
const TICKETS: &str = "v_mov_b32 v9, 0; v_mov_b32 v5, 1; ds_write_b32 v9, v9; s_waitcnt 0; s_barrier
    global_load_dword v4, v9, s[4:5]; s_waitcnt 0; ds_add_rtn_u32 v4, v9, v5; s_waitcnt 0
    v_lshl_add_u32 v9, s2, 11, v18; global_store_dword v9, v4, s[4:5];";

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_load_races_with_a_later_store_whatever_its_first_lane_or_block_scope() {
    // Lane 0 of the first load lies just past the buffer.
    for load in ["", "offset:-4 sc0"] {
        let load = format!("global_load_dword v4, v9, s[4:5] {load}");
        let code = split(&load, "global_store_dword v9, v1, s[4:5] offset:-4");
        let mut rig = rig(Family::Cdna3, &format!("v_sub_u32 v9, 8192, v3; {code}"));
        for seed in 0..4 {
            let message = run(&mut rig, seed, 1, 64).err().unwrap_or_default();
            assert!(message.starts_with("race on global memory"), "`{load}`, seed {seed}: {message}");
        }
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_load_of_block_scope_does_not_race_within_its_block() {
    let code =
        "v_lshlrev_b32 v9, 2, s2; v_or_b32 v9, 4096, v9; v_readfirstlane_b32 s8, v0; v_add_u32 v5, s8, 1
        global_load_dword v4, v9, s[4:5] sc0; s_cmp_eq_u32 s8, 0; s_cbranch_scc1 done
        global_store_dword v9, v5, s[4:5] sc0; done:";
    let mut rig = rig(Family::Cdna3, code);
    (0..8).for_each(|seed| assert_eq!(run(&mut rig, seed, 1, 128).err(), None));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_bug_is_kept_though_the_interleaved_order_hides_it() {
    let if_second_wave_wins =
        |then| format!("{TICKETS} v_cmp_gt_u32 vcc, v0, v4; s_cbranch_vccz done; {then}; done:");
    let [mut harmless, mut trapping] =
        ["s_nop 0", "s_trap 2"].map(|then| rig(Family::Cdna2, &if_second_wave_wins(then)));
    let mut trapped = 0;
    for seed in 0..32 {
        let tickets = run(&mut harmless, seed, 1, 128).unwrap();
        let second_wave_won = tickets[4096] != 0 || tickets[6144] != 0;
        assert_eq!(run(&mut trapping, seed, 2, 128).is_err(), second_wave_won, "seed {seed}");
        trapped += u32::from(second_wave_won);
    }
    assert!((1..32).contains(&trapped));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_store_that_changes_nothing_gives_one_order_on_any_number_of_cores() {
    // Block 0 takes long enough for another thread to take block 1.
    let delay = "s_movk_i32 s8, 4000; again: s_sub_u32 s8, s8, 1; s_cbranch_scc0 again";
    let code = split(delay, "v_lshlrev_b32 v9, 4, v0; global_store_dword v9, v10, s[4:5]");
    let mut rig = rig(Family::Cdna2, &(code + TICKETS));
    for seed in 0..8 {
        assert!(run(&mut rig, seed, 1, 128).unwrap() == run(&mut rig, seed, 2, 128).unwrap(), "seed {seed}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_coherent_scalar_load_reads_a_flag() {
    for family in [Family::Cdna2, Family::Cdna3, Family::Rdna2, Family::Rdna3] {
        // It gives up in the end, so that a mistake here is no hang.
        let wait = "s_movk_i32 s9, 1000; again: s_load_dword s8, s[4:5], 4096 glc; s_waitcnt 0
            s_cmp_eq_u32 s8, 0; s_cbranch_scc0 both; s_sub_u32 s9, s9, 1; s_cbranch_scc0 again; s_trap 2";
        let mut rig = rig(family, &split(wait, "global_store_dword v18, v1, s[4:5]"));
        assert_eq!(run(&mut rig, 0, 1, 64).err(), None, "{family:?}");
    }
}
