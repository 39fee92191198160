//! Parts of registers, modifiers, modes, and the steps of a division.

use super::frame::{OLD, case, check, v1};
use crate::emulator::isa::Family;

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn parts_of_registers_are_read_and_written() {
    check(|family| {
        let sdwa =
            |result: &str, source: &str| format!("v_mov_b32_sdwa v4, v1 dst_sel:{result} src0_sel:{source}");
        let byte = |lane: u32, index: u32| v1(lane) >> (8 * index) & 0xff;
        let mut cases = vec![
            // CDNA's oldest 16-bit instructions clear the high half.
            case("v_cvt_f16_f32 v4, 1.0", |_| if family.is_cdna() { 0x3c00 } else { 0xdead_3c00 }),
            case("v_pack_b32_f16 v4, 1.0, -2.0", |_| 0xc000_3c00),
            case("v_cmp_class_f16_e64 vcc, -1.0, 8; v_cndmask_b32 v4, 0, 1, vcc", |_| 1),
            case("v_mad_u16 v4, v1, 1, 0 op_sel:[1,0,0,1]", |lane| v1(lane) & 0xffff_0000 | 0xbeef),
            case("v_pk_add_u16 v4, v1, 1 op_sel:[1,0] op_sel_hi:[0,0]", |lane| {
                v1(lane).rotate_left(16) + 0x1_0001
            }),
            case("v_pk_mul_f16 v4, 2.0, 4.0 op_sel_hi:[0,0] neg_hi:[1,0]", |_| 0xc800_4800),
        ];
        if family >= Family::Rdna3 {
            // LLVM 19 cannot assemble `v_mov_b16 v4.h, v1.l`, or `v_swap_b16 v4.h, v4.l`.
            cases.push(case(".long 0x7f083901", |lane| v1(lane) << 16 | OLD & 0xffff));
            cases.push(case(".long 0x7f08cd04", |_| OLD.rotate_left(16)));
            return cases;
        }
        cases.extend([
            case(sdwa("DWORD", "BYTE_2"), |lane| byte(lane, 2)),
            case(sdwa("BYTE_1 dst_unused:UNUSED_PAD", "WORD_1"), |lane| byte(lane, 2) << 8),
            case(sdwa("BYTE_1 dst_unused:UNUSED_SEXT", "BYTE_3"), |lane| 0xffff_0000 | byte(lane, 3) << 8),
            case(sdwa("WORD_1 dst_unused:UNUSED_PRESERVE", "WORD_0"), |lane| v1(lane) << 16 | OLD & 0xffff),
            case("v_xor_b32_sdwa v4, sext(v1), v1 src0_sel:BYTE_1 src1_sel:WORD_1", |lane| {
                (0xffff_ff00 | byte(lane, 1)) ^ v1(lane) >> 16
            }),
            case("s_mov_b32 s12, 0x40003c00; v_add_f16_sdwa v4, -s12, 0.5 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1", |_| 0xbe00_0000),
            case("v_cmp_eq_u32_sdwa s[12:13], v1, v0 src0_sel:BYTE_0 src1_sel:DWORD; v_cndmask_b32 v4, 0, 1, s[12:13]", |_| 1),
        ]);
        cases
    });
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn modifiers_and_modes_change_results() {
    check(|family| {
        let carry = if family.is_cdna() { "v_addc_co_u32" } else { "v_add_co_ci_u32" };
        let in_mode = |mode: u32, code: &str| {
            let set = |mode| format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), {mode}");
            format!("{}; {code}; {}", set(mode), set(0xc0))
        };
        let mut cases = vec![
            // In IEEE mode, which RDNA 4 lacks, the factor is ignored.
            case("v_add_f32 v4, 1.0, 1.0 mul:2", |_| {
                if family == Family::Rdna4 { 4f32 } else { 2.0 }.to_bits()
            }),
            case("v_add_f32 v4, 1.0, 1.0 clamp", |_| 1f32.to_bits()),
            case(format!("s_mov_b64 vcc, -1; {carry}_e64 v4, vcc, -16, v0, vcc clamp"), |lane| {
                (u32::MAX - 14).saturating_add(lane)
            }),
            case("v_mad_u32_u24 v4, v0, 2, -16 clamp", |lane| (u32::MAX - 15).saturating_add(2 * lane)),
            case("v_mul_f32 v4, 1.0, v0", |_| 0),
            case(in_mode(0xf0, "v_mul_f32 v4, 1.0, v0"), |lane| lane),
            case(in_mode(0xf1, "v_add_f32 v4, 1.0, v0"), |lane| 1f32.to_bits() + lane.min(1)),
            case(in_mode(0xf3, "v_sub_f32 v4, 1.0, v0"), |lane| 1f32.to_bits() - lane.min(1)),
            // A quotient below 2 has been scaled up, and any other down.
            case("s_mov_b64 vcc, -1; v_div_fmas_f32 v4, 1.0, 1.0, 1.0", |_| 2f32.powi(-63).to_bits()),
            case("s_mov_b64 vcc, -1; v_div_fmas_f32 v4, 2.0, 1.0, 2.0", |_| 2f32.powi(66).to_bits()),
            case("v_div_scale_f32 v5, vcc, 1.0, 0, 1.0; v_cndmask_b32 v4, 0, 1, vcc", |_| 1),
        ];
        if family == Family::Rdna4 {
            cases.push(case("s_getreg_b32 s12, hwreg(HW_REG_SHADER_CYCLES_HI); v_mov_b32 v4, s12", |_| 0));
        }
        cases
    });
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn the_first_nan_is_passed_on() {
    // Each is a NaN as an f32, as the high word of an f64, and in both halves as an f16.
    let nans = [("v5", 0x7ff9_7e01_u32), ("v7", 0xfffa_fe02)];
    check(|_| {
        let mut cases = Vec::new();
        for [(a, first), (b, second)] in [nans, [nans[1], nans[0]]] {
            let start = format!("v_mov_b32 {a}, {first}; v_mov_b32 {b}, {second}; v_mov_b32 v6, 0");
            let wide = |high| if high == "v5" { "v[4:5]" } else { "v[6:7]" };
            let doubles = format!("{}, {}", wide(a), wide(b));
            let codes = [
                format!("v_add_f32 v4, {a}, {b}"),
                format!("v_mul_f32 v4, {a}, {b}"),
                format!("v_fma_f32 v4, {a}, {b}, 1.0"),
                format!("v_fma_f32 v4, 1.0, {a}, {b}"),
                format!("v_pk_add_f16 v4, {a}, {b}"),
                format!("v_pk_fma_f16 v4, {a}, {b}, {b}"),
                format!("v_mul_f64 v[4:5], {doubles}; v_mov_b32 v4, v5"),
                format!("v_fma_f64 v[4:5], {doubles}, 1.0; v_mov_b32 v4, v5"),
            ];
            cases.extend(codes.map(|code| case(format!("{start}; {code}"), |_| first)));
        }
        cases
    });
}
