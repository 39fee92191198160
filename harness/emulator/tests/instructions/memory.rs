//! Buffer descriptors, and the addresses of shared memory.

use super::frame::{Case, case, check, v1};
use crate::emulator::isa::Family;

/// The buffer's byte that holds a lane's v1.
const FIRST: u32 = 1032;

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn a_descriptor_clips_what_lies_beyond_it() {
    check(|family| {
        let until = |end: u32| move |lane| if lane < end { v1(lane) } else { 0 };
        let raw = |records: u32, load: &str| {
            format!("s_mov_b32 s10, {records}; s_mov_b32 s12, 0; v_lshlrev_b32 v5, 4, v0; {load}")
        };
        // RDNA is told to check the index.
        let check_index = if family.is_cdna() { "" } else { "s_bitset0_b32 s11, 29" };
        let strided = format!("s_bitset1_b32 s9, 20; s_mov_b32 s10, 9; s_mov_b32 s12, 0; {check_index}");
        vec![
            case(
                raw(FIRST + 16 * 20, &format!("buffer_load_dword v4, v5, s[8:11], s12 offen offset:{FIRST}")),
                until(20),
            ),
            case(raw(0, &format!("buffer_load_dword v4, v5, s[8:11], s12 offen offset:{FIRST}")), until(0)),
            case(raw(4096, "v_mov_b32 v5, -1; buffer_load_dword v4, v5, s[8:11], s12 offen"), until(0)),
            case(
                raw(4096, "s_movk_i32 s12, 1024; buffer_load_dword v4, v5, s[8:11], s12 offen offset:8"),
                v1,
            ),
            case(
                raw(4096, &format!("buffer_load_sbyte v4, v5, s[8:11], s12 offen offset:{}", FIRST + 3)),
                |lane| (v1(lane) as i32 >> 24) as u32,
            ),
            case(format!("{strided}; buffer_load_dword v4, v0, s[8:11], s12 idxen offset:{FIRST}"), until(9)),
            case(
                raw(
                    2048 + 16 * 30,
                    "buffer_store_dword v1, v8, s[8:11], s12 offen; global_load_dword v4, v8, s[4:5]",
                ),
                until(30),
            ),
            case(raw(FIRST, &format!("s_buffer_load_dword s13, s[8:11], {FIRST}; v_mov_b32 v4, s13")), |_| 0),
            case(
                raw(FIRST + 4, &format!("s_buffer_load_dword s13, s[8:11], {FIRST}; v_mov_b32 v4, s13")),
                |_| v1(0),
            ),
            // Each word is clipped on its own.
            Case {
                code: raw(
                    FIRST + 16 * 63,
                    &format!("buffer_load_dwordx2 v[4:5], v5, s[8:11], s12 offen offset:{}", FIRST - 4),
                ),
                expected: (0..64)
                    .map(|lane| vec![(super::frame::pairs(lane)[2] >> 32) as u32, until(63)(lane)])
                    .collect(),
            },
        ]
    });
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn shared_memory_is_addressed_in_every_way() {
    check(|family| {
        let mut cases = vec![
            case("ds_write2st64_b32 v3, v0, v1 offset0:1 offset1:3; ds_read_b32 v4, v3 offset:768", v1),
            case("ds_write_b32 v8, v1 offset:12; ds_write_b32 v8, v0; ds_read2_b32 v[4:5], v8 offset0:3", v1),
            case("ds_write_b16_d16_hi v8, v1; ds_read_i16 v4, v8", |lane| (v1(lane) as i32 >> 16) as u32),
            case("s_mov_b32 m0, 64; ds_write_addtid_b32 v1 offset:8; ds_read_b32 v4, v3 offset:72", v1),
            case(
                "s_mov_b64 s[12:13], src_shared_base; v_mov_b32 v9, s13; flat_store_dword v[8:9], v1; ds_read_b32 v4, v8",
                v1,
            ),
            case(
                "s_mov_b64 s[12:13], src_private_base; v_mov_b32 v21, s13; v_mov_b32 v20, 8; flat_store_dword v[20:21], v1; flat_load_dword v4, v[20:21]",
                v1,
            ),
        ];
        if family < Family::Rdna3 {
            let load =
                format!("v_lshlrev_b32 v5, 4, v0; buffer_load_dword v5, s[8:11], 0 offen offset:{FIRST} lds");
            cases.push(case(
                format!("s_mov_b32 m0, 16; {load}; ds_read_b32 v4, v3 offset:{}", FIRST + 16),
                v1,
            ));
        }
        cases
    });
}
