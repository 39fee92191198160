//! Unwritten bits that reach an output through a comparison or a branch. v40 and s40 are never written.

use super::schedule::{rig, run};
use crate::emulator::isa::Family;

/// Whether `code`, and then a store of v5, puts unwritten bits in the output.
fn taints(code: &str) -> bool {
    let place = "v_lshl_add_u32 v18, s2, 10, v18; v_mad_u64_u32 v[16:17], vcc, v18, 1, s[4:5]";
    let code = format!("begin_case; s_mov_b32 s10, 8192; {place}; {code}");
    let message = run(&mut rig(Family::Cdna2, &code), 0, 1, 64).err();
    assert!(message.as_ref().is_none_or(|text| text.starts_with("unwritten")), "{code}: {message:?}");
    message.is_some()
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn no_comparison_makes_an_unwritten_value_known() {
    let store = "global_store_dword v18, v5, s[4:5]";
    for (compare, is_unknown) in [
        ("v_cmp_eq_u32 vcc, 42, v40", true),
        ("v_cmp_eq_u16 vcc, 42, v40", true),
        ("s_cmp_eq_u32 s40, 42; s_cselect_b64 vcc, -1, 0", true),
        ("v_and_b32 v41, 7, v40; v_cmp_eq_u32 vcc, 42, v41", false),
        ("v_lshlrev_b32 v41, 16, v40; v_cmp_eq_u16 vcc, 42, v41", false),
    ] {
        assert_eq!(
            taints(&format!("{compare}; v_cndmask_b32 v5, 0, 1, vcc; {store}")),
            is_unknown,
            "{compare}"
        );
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_branch_on_unwritten_bits_taints_a_store_of_any_kind() {
    for store in ["flat_store_dword v[16:17], v0", "buffer_store_dword v0, v18, s[8:11], 0 offen"] {
        for (tested, is_unknown) in [("v40", true), ("v0", false)] {
            let code = format!("v_cmp_ne_u32 vcc, 0, {tested}; s_and_saveexec_b64 s[20:21], vcc; {store}");
            assert_eq!(taints(&code), is_unknown, "{code}");
        }
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_stretch_passes_on_what_it_reads_unwritten() {
    for (middle, is_unknown) in [
        ("v_add_u32 v5, v40, v5", true),
        ("v_add_u32 v5, s40, v5", true),
        ("v_cndmask_b32 v5, 0, 1, s[40:41]", true),
        ("v_add_u32 v5, v40, v5; v_mov_b32 v40, 1", true),
        ("v_mov_b32 v40, 1; v_add_u32 v5, v40, v5", false),
        ("v_cmp_eq_u32 s[40:41], 1, v0; v_add_u32 v5, s41, v5", false),
    ] {
        let code = format!("s_waitcnt 0; v_mov_b32 v5, v0; {middle}; global_store_dword v18, v5, s[4:5]");
        assert_eq!(taints(&code), is_unknown, "{middle}");
    }
}
