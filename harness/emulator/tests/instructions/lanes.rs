//! DPP, and the instructions that move values between lanes.

use super::frame::{Case, OLD, case, check, v1};
use crate::emulator::isa::Family;

/// `from` gives the lane that is read. A lane with none keeps its value.
fn moved(code: impl Into<String>, from: impl Fn(u32) -> Option<u32>) -> Case {
    case(code, |lane| from(lane).map_or(OLD, v1))
}

fn dpp(control: &str, from: impl Fn(u32) -> Option<u32>) -> Case {
    moved(format!("v_mov_b32_dpp v4, v1 {control}"), from)
}

const ODD_LANES_OFF: &str = "s_mov_b32 exec_lo, 0x55555555; s_mov_b32 exec_hi, exec_lo";

/// For a case in which the odd lanes are inactive.
fn in_even_lanes(code: &str, expected: impl Fn(u32) -> u32) -> Case {
    case(format!("{ODD_LANES_OFF}; {code}"), |lane| if lane % 2 == 0 { expected(lane) } else { OLD })
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn dpp_reads_the_lane_that_its_control_names() {
    check(|family| {
        let mut cases = vec![
            dpp("quad_perm:[2,0,3,3]", |lane| Some(lane / 4 * 4 + [2, 0, 3, 3][lane as usize % 4])),
            dpp("row_shl:3", |lane| (lane % 16 < 13).then(|| lane + 3)),
            dpp("row_shr:5", |lane| (lane % 16 >= 5).then(|| lane - 5)),
            dpp("row_ror:2", |lane| Some(if lane % 16 < 2 { lane + 14 } else { lane - 2 })),
            dpp("row_mirror", |lane| Some(lane / 16 * 16 + 15 - lane % 16)),
            dpp("row_half_mirror", |lane| Some(lane / 8 * 8 + 7 - lane % 8)),
            dpp("quad_perm:[0,1,2,3] row_mask:0xa bank_mask:0x3", |lane| {
                matches!(lane, 16..24 | 48..56).then_some(lane)
            }),
            case("v_mov_b32_dpp v4, v1 row_shr:1 bound_ctrl:1", |lane| {
                if lane % 16 == 0 { 0 } else { v1(lane - 1) }
            }),
            case("v_xor_b32_dpp v4, v1, v0 quad_perm:[1,0,3,2]", |lane| v1(lane ^ 1) ^ lane),
            case("v_cvt_f32_u32 v5, v0; v_add_f32_dpp v4, -v5, v5 row_mirror", |lane| {
                (2.0 * (lane % 16) as f32 - 15.0).to_bits()
            }),
            in_even_lanes("v_mov_b32_dpp v4, v1 row_shl:1", |_| OLD),
            in_even_lanes("v_mov_b32_dpp v4, v1 row_shl:1 bound_ctrl:1", |_| 0),
        ];
        cases.extend(match family.is_cdna() {
            true => vec![
                dpp("wave_shl:1", |lane| (lane < 63).then(|| lane + 1)),
                dpp("wave_shr:1", |lane| lane.checked_sub(1)),
                dpp("wave_rol:1", |lane| Some((lane + 1) % 64)),
                dpp("wave_ror:1", |lane| Some((lane + 63) % 64)),
                dpp("row_bcast:15 row_mask:0xa", |lane| [None, Some(15), None, Some(47)][lane as usize / 16]),
                dpp("row_bcast:31 row_mask:0xc", |lane| (lane >= 32).then_some(31)),
                dpp("row_newbcast:6", |lane| Some(lane / 16 * 16 + 6)),
            ],
            false => vec![
                dpp("row_share:9", |lane| Some(lane / 16 * 16 + 9)),
                dpp("row_xmask:6", |lane| Some(lane ^ 6)),
                dpp("dpp8:[7,7,0,1,2,6,5,4]", |lane| {
                    Some(lane / 8 * 8 + [7, 7, 0, 1, 2, 6, 5, 4][lane as usize % 8])
                }),
                in_even_lanes("v_mov_b32_dpp v4, v1 row_shl:1 fi:1", |lane| v1(lane + 1)),
                in_even_lanes("v_mov_b32_dpp v4, v1 dpp8:[1,1,1,1,1,1,1,1]", |_| 0),
            ],
        });
        if family >= Family::Rdna3 {
            cases.push(case("v_xor3_b32_e64_dpp v4, v1, v0, 7 row_xmask:1", |lane| v1(lane ^ 1) ^ lane ^ 7));
        }
        cases
    });
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn permutes_move_the_lanes_that_they_name() {
    check(|family| {
        // Only RDNA 2 and 3 keep to the halves of a wave of 64.
        let width = if matches!(family, Family::Rdna2 | Family::Rdna3) { 32 } else { 64 };
        let rotated = |lane: u32, by: u32, width: u32| Some(lane / width * width + (lane + by) % width);
        let mut cases = vec![
            moved("v_readlane_b32 s12, v1, 41; v_mov_b32 v4, s12", |_| Some(41)),
            moved(
                "s_lshl_b64 exec, -1, 37; v_readfirstlane_b32 s12, v1; s_mov_b64 exec, -1; v_mov_b32 v4, s12",
                |_| Some(37),
            ),
            case("s_mov_b64 exec, 0; v_writelane_b32 v4, 5, 33", |lane| if lane == 33 { 5 } else { OLD }),
            case("v_mbcnt_lo_u32_b32 v4, -2, 9; v_mbcnt_hi_u32_b32 v4, 3, v4", |lane| {
                9 + (1..34).filter(|below| *below < lane).count() as u32
            }),
            moved("ds_bpermute_b32 v4, v3, v1 offset:20", |lane| rotated(lane, 5, width)),
            moved("ds_permute_b32 v4, v3, v1 offset:20", |lane| rotated(lane, width - 5, width)),
            in_even_lanes("ds_bpermute_b32 v4, v3, v1 offset:4", |_| 0),
            moved("ds_swizzle_b32 v4, v1 offset:swizzle(QUAD_PERM,3,3,0,1)", |lane| {
                Some(lane / 4 * 4 + [3, 3, 0, 1][lane as usize % 4])
            }),
            moved("ds_swizzle_b32 v4, v1 offset:swizzle(SWAP,16)", |lane| Some(lane ^ 16)),
            moved("ds_swizzle_b32 v4, v1 offset:swizzle(BROADCAST,8,5)", |lane| Some(lane / 8 * 8 + 5)),
            moved("ds_swizzle_b32 v4, v1 offset:0xc020", |lane| rotated(lane, 1, 32)),
            moved("ds_swizzle_b32 v4, v1 offset:0xc478", |lane| rotated(lane, 5, 8)),
            moved("ds_swizzle_b32 v4, v1 offset:0xe000", |lane| Some(lane & 32 | lane.reverse_bits() >> 27)),
        ];
        if !family.is_cdna() {
            let selects = "s_mov_b32 s12, 0x87654321; s_mov_b32 s13, 0x0fedcba9";
            cases.push(moved(format!("{selects}; v_permlane16_b32 v4, v1, s12, s13"), |lane| {
                rotated(lane, 1, 16)
            }));
            cases.push(moved(format!("{selects}; v_permlanex16_b32 v4, v1, s12, s13"), |lane| {
                rotated(lane ^ 16, 1, 16)
            }));
            for (bits, value) in [("0,0", None), ("0,1", Some(0)), ("1,0", Some(1))] {
                let code = format!("{selects}; v_permlane16_b32 v4, v1, s12, s13 op_sel:[{bits}]");
                cases.push(in_even_lanes(&code, |lane| value.map_or(OLD, |factor| factor * v1(lane + 1))));
            }
        }
        if family >= Family::Rdna3 {
            cases.push(moved("v_permlane64_b32 v4, v1", |lane| Some(lane ^ 32)));
        }
        cases
    });
}
