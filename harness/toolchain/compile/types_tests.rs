//! The prelude's narrow types against `DType`'s encodings, which are written apart and held to outside tables.

use super::{Cache, HostCompiler, prelude_folder, run_compiler};
use crate::model::number::DType;
use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn kernels_and_the_harness_round_alike() {
    let folder = tempfile::tempdir().unwrap();
    let (program, input) = (folder.path().join("convert"), folder.path().join("input"));
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/toolchain/compile/fixtures");
    let mut compiler = HostCompiler::find().unwrap().command();
    compiler.args(["-std=c++17", "-I"]).arg(prelude_folder(&Cache::at(folder.path().to_owned())).unwrap());
    run_compiler(compiler.arg("-I").arg(&fixtures).arg(fixtures.join("convert.cpp")).arg("-o").arg(&program))
        .unwrap();

    // Every value and every tie of the type, with the floats on either side.
    let around = |dtype: DType, shift: u32| {
        (0..=u32::MAX >> shift)
            .flat_map(move |high| [-1, 0, 1].map(|step| (dtype, (high << shift).wrapping_add_signed(step))))
    };
    let fp8 = [DType::F8E4M3, DType::F8E5M2, DType::F8E4M3Fnuz, DType::F8E5M2Fnuz];
    let inputs: Vec<_> =
        fp8.into_iter().flat_map(|dtype| around(dtype, 19)).chain(around(DType::Bf16, 15)).collect();
    fs::write(&input, inputs.iter().map(|(dtype, bits)| format!("{dtype} {bits}\n")).collect::<String>())
        .unwrap();
    let output = Command::new(program).stdin(fs::File::open(input).unwrap()).output().unwrap();
    let lines: Vec<&str> = std::str::from_utf8(&output.stdout).unwrap().lines().collect();

    assert_eq!(lines.len(), inputs.len());
    for ((dtype, bits), line) in inputs.into_iter().zip(lines) {
        let (code, back) = line.split_once(' ').unwrap();
        let (code, back): (u16, f32) = (code.parse().unwrap(), f32::from_bits(back.parse().unwrap()));
        let (value, mut expected) = (f32::from_bits(bits), [0; 2]);
        if value.is_nan() {
            assert!(
                back.is_nan() && dtype.decode(&code.to_le_bytes()[..dtype.size()]).is_nan(),
                "{dtype} {bits:#x}"
            );
        } else {
            dtype.encode(value.into(), &mut expected[..dtype.size()]);
            assert_eq!(
                (code.to_le_bytes(), back.into()),
                (expected, dtype.decode(&expected[..dtype.size()])),
                "{dtype} {value:e}"
            );
        }
    }
}
