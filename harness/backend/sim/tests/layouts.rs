//! The matrix builtins against the tables of AMD's matrix instruction calculator. The tables alone
//! say where each element goes in and comes out.

use super::kernels::TestKernels;
use crate::model::number::DType::{self, *};
use crate::model::status::Status;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// One line of a table: matrix, row, column, lane, register, first bit, bits.
type Slot = (char, usize, usize, usize, usize, usize, usize);
type Matrix = Vec<Vec<f64>>;

struct Table(Vec<Slot>);

impl Table {
    fn read(name: &str) -> Self {
        let path = crate::testing::resource("DATA").join(format!("layouts/{name}.csv"));
        Self(csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect())
    }

    fn slots(&self, matrix: char) -> impl Iterator<Item = &Slot> {
        self.0.iter().filter(move |slot| slot.0 == matrix)
    }

    fn fill(&self, matrix: char, mut value: impl FnMut() -> f64) -> Matrix {
        let (rows, columns) = self.slots(matrix).map(|slot| (slot.1 + 1, slot.2 + 1)).max().unwrap();
        (0..rows).map(|_| (0..columns).map(|_| value()).collect()).collect()
    }

    /// The registers of a whole wave, lane after lane.
    fn registers(&self, matrix: char, values: &Matrix, dtype: DType, wave: usize) -> Vec<u8> {
        let offset = |slot: &Slot| 4 * slot.4 + slot.5 / 8;
        let lane_bytes = self.slots(matrix).map(offset).max().unwrap() + dtype.size();
        let mut bytes = vec![0; wave * lane_bytes];
        for slot in self.slots(matrix) {
            assert_eq!(slot.6, 8 * dtype.size());
            let start = slot.3 * lane_bytes + offset(slot);
            dtype.encode(values[slot.1][slot.2], &mut bytes[start..][..dtype.size()]);
        }
        bytes
    }
}

fn load(target: &str, kernels: &[&str]) -> TestKernels {
    TestKernels::new(target, "layouts.hip", kernels.iter().map(|name| name.to_string()).collect())
}

/// Dense random integers make every sum exact and all but a few different, so one misplaced element shows.
fn check(target: &str, instructions: &[(&str, &str, [DType; 3])]) {
    let mut loaded = load(target, &instructions.iter().map(|instruction| instruction.0).collect::<Vec<_>>());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for (index, (name, table, [a_type, b_type, sum_type])) in instructions.iter().enumerate() {
        let table = Table::read(table);
        for _ in 0..3 {
            let mut draw =
                |matrix, low: i32, high: i32| table.fill(matrix, || random.random_range(low..=high).into());
            let a = if *a_type == U8 { draw('A', 0, 255) } else { draw('A', -7, 7) };
            let (b, c) = (draw('B', -7, 7), draw('C', -9999, 9999));
            let mut d = c.clone();
            for &(_, row, column, ..) in table.slots('D') {
                d[row][column] += a[row].iter().zip(&b).map(|(a, b)| a * b[column]).sum::<f64>();
            }
            let inputs = [('A', &a, a_type), ('B', &b, b_type), ('C', &c, sum_type)]
                .map(|(matrix, values, dtype)| table.registers(matrix, values, *dtype, loaded.wave));
            let found = loaded.run(index, 1, &inputs).unwrap();
            assert!(found == table.registers('D', &d, *sum_type, loaded.wave), "{name} on {target}");
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn cdna2_follows_the_tables() {
    check(
        "gfx90a",
        &[
            ("f32_16x16x16bf16_1k", "cdna2_v_mfma_f32_16x16x16bf16_1k", [Bf16, Bf16, F32]),
            ("f32_16x16x16f16", "cdna2_v_mfma_f32_16x16x16f16", [F16, F16, F32]),
            ("f32_16x16x4f32", "cdna2_v_mfma_f32_16x16x4f32", [F32, F32, F32]),
            ("f32_32x32x8f16", "cdna2_v_mfma_f32_32x32x8f16", [F16, F16, F32]),
            ("f64_16x16x4f64", "cdna2_v_mfma_f64_16x16x4f64", [F64, F64, F64]),
            ("i32_16x16x16i8", "cdna2_v_mfma_i32_16x16x16i8", [I8, I8, I32]),
        ],
    );
}

// The calculator lays an instruction out by its shape and the width of its elements alone, so one
// table serves all the instructions that agree in those.
#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn cdna3_follows_the_tables() {
    let table = "cdna3_v_mfma_f32_16x16x32_fp8_fp8";
    check(
        "gfx942",
        &[
            ("f32_16x16x32_fp8_fp8", table, [F8E4M3Fnuz, F8E4M3Fnuz, F32]),
            ("f32_16x16x32_fp8_bf8", table, [F8E4M3Fnuz, F8E5M2Fnuz, F32]),
            ("f32_16x16x32_bf8_fp8", table, [F8E5M2Fnuz, F8E4M3Fnuz, F32]),
            ("f32_16x16x32_bf8_bf8", table, [F8E5M2Fnuz, F8E5M2Fnuz, F32]),
            ("i32_16x16x32_i8", table, [I8, I8, I32]),
        ],
    );
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn rdna3_follows_the_tables() {
    check(
        "gfx1101",
        &[
            ("f32_16x16x16_f16", "rdna3_v_wmma_f32_16x16x16_f16", [F16, F16, F32]),
            ("f32_16x16x16_bf16", "rdna3_v_wmma_f32_16x16x16_bf16", [Bf16, Bf16, F32]),
            ("i32_16x16x16_iu8", "rdna3_v_wmma_i32_16x16x16_iu8", [I8, I8, I32]),
            ("i32_16x16x16_u8_i8", "rdna3_v_wmma_i32_16x16x16_iu8", [U8, I8, I32]),
        ],
    );
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn rdna4_follows_the_tables() {
    let (halves, bytes) = ("rdna4_v_wmma_f32_16x16x16_f16", "rdna4_v_wmma_f32_16x16x16_fp8_fp8");
    check(
        "gfx1201",
        &[
            ("f32_16x16x16_f16", halves, [F16, F16, F32]),
            ("f32_16x16x16_bf16", halves, [Bf16, Bf16, F32]),
            ("f32_16x16x16_fp8_fp8", bytes, [F8E4M3, F8E4M3, F32]),
            ("f32_16x16x16_fp8_bf8", bytes, [F8E4M3, F8E5M2, F32]),
            ("f32_16x16x16_bf8_fp8", bytes, [F8E5M2, F8E4M3, F32]),
            ("f32_16x16x16_bf8_bf8", bytes, [F8E5M2, F8E5M2, F32]),
            ("i32_16x16x16_iu8", bytes, [I8, I8, I32]),
        ],
    );
}

#[test]
fn rdna3_operands_must_agree_between_the_half_waves() {
    let mut loaded = load("gfx1101", &["f32_16x16x16_f16"]);
    for (operand, name) in ["A", "B"].into_iter().enumerate() {
        let mut buffers = [vec![0; 32 * 32], vec![0; 32 * 32], vec![0; 32 * 32]];
        buffers[operand][21 * 32 + 31] = 1;
        let fault = loaded.run(0, 1, &buffers).unwrap_err();
        assert_eq!(fault.status, Status::Fail);
        assert!(fault.message.contains(&format!("another {name} in lane 21 than lane 5")), "{fault}");
    }
}

#[test]
fn only_gfx90a_reads_subnormal_halves_as_zero() {
    // The largest subnormal, times one, sixteen times over.
    for (target, sum) in [("gfx90a", 0.0), ("gfx942", 16.0 * 1023.0 / f32::from(1_u16 << 12).powi(2))] {
        let halves = |bits: u16| bits.to_le_bytes().repeat(64 * 4);
        let found =
            load(target, &["f32_16x16x16f16"]).run(0, 1, &[halves(0x03ff), halves(0x3c00), vec![0; 64 * 16]]);
        assert_eq!(found.unwrap(), f32::to_le_bytes(sum).repeat(64 * 4), "{target}");
    }
}
