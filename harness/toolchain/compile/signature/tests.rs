//! Signatures as real compilers describe them.

use super::{Signature, check_job};
use crate::model::chip::Table;
use crate::model::number::DType;
use crate::model::problem::{Arg, Buffer, Problem, Reference, Role, Scalar, Value};
use crate::plan::{Code, Job, Launch, Pass, Program};
use crate::testing::resource;
use crate::toolchain::compile::{Builder, Compiler, Options};
use crate::toolchain::compile::{Cache, HostCompiler, prelude_folder, run_compiler, translation_unit};
use crate::toolchain::driver::tests::is_alone;
use std::path::Path;
use std::process::Command;

/// A kernel of `fixtures/kernels.hip`, what is passed to it, and part of the complaint if there should be one.
const CASES: &[(&str, &str, &str)] = &[
    ("plain", "f32* f32* i32", ""),
    ("plain", "f32* f32* f32", "argument 3 is declared `f32 s2`, but the kernel takes `int` (i32)"),
    ("plain", "f32* f32* u32", "argument 3"),
    ("plain", "f32* f32* i64", "argument 3"),
    ("plain", "f32* i32* i32", "argument 2 is declared `i32 b1[]`"),
    ("plain", "f32* u64 i32", "argument 2"),
    ("plain", "f32* f32*", "2 arguments are declared (f32 b0[], f32 b1[]), but the kernel takes 3"),
    ("nothing", "", ""),
    ("outer::inner::tiled<64, T>", "bf16* u64", ""),
    ("outer::inner::tiled<64, T>", "f16* u64", "(bf16[])"),
    ("outer::inner::tiled<N, double>", "f64* u64", ""),
    ("halves", "f16* f16* f16", ""),
    ("halves", "bf16* f16* f16", "argument 1"),
    ("halves", "f16* u16* f16", "argument 2"),
    ("bits", "bf16* f8e5m2* f8e4m3* i64*", ""),
    ("bits", "f16* u8* f8e4m3* i64*", "argument 1"),
    ("bits", "u16* u8* f8e4m3fnuz* i64*", "argument 3"),
    ("vectors", "f32* f32* f16*", ""),
    ("vectors", "i32* f32* f16*", "argument 1"),
    ("vectors", "f32* f64* f16*", "argument 2"),
    ("vectors", "f32* f32* f32*", "argument 3"),
    ("choices", "u8 i32 i8", ""),
    ("choices", "i32 i32 i8", "argument 1"),
    ("view", "{ f16* f32* i32 }", ""),
    ("view", "{ f16* f32* f32 }", "where `f32 s3` meets a field `int` (i32)"),
    ("view", "{ f32* f32* i32 }", "where `f32 b1[]` meets"),
    ("view", "{ f16* f32* i32 i32 }", "no field for `i32 s4`"),
    ("view", "{ f16* f32* }", "a further field `int`"),
    ("view", "f16*", "argument 1"),
    ("nested", "{ i8 { f16* f32* i32 } i32 i32 i32 f16 }", ""),
    ("nested", "{ i8 { f16* f32* i32 } { i32 i32 i32 } f16 }", ""),
    ("nested", "{ i8 f16* f32* i32 i32 i32 i32 f16 }", "is at byte 32 and not 28"),
    ("aligned", "{ f32 }", ""),
    ("hidden", "{ f32* i32 }", ""),
    ("hidden", "{ f32* }", "(8 bytes declared, 16 taken)"),
    ("holder", "{ { f32* i32 } i32 }", ""),
    ("holder", "{ f32* i32 }", "a further field"),
    ("strange", "f32* f32*", "argument 1"),
    ("rich", "{ f32 f32 f32 f32 bf16 i32 } f32*", "argument 2"),
    ("rich", "{ f32 f32 f32 f32 f16 i32 } f32*", "where `f16 s5` meets"),
];

fn program() -> Program {
    let mut kernels: Vec<String> = CASES.iter().map(|(kernel, ..)| kernel.to_string()).collect();
    kernels.dedup();
    Program {
        code: Code::Source(fixtures().join("kernels.hip")),
        include: Vec::new(),
        defines: [("N".to_owned(), "8".to_owned())].into(),
        types: [("T".to_owned(), DType::Bf16)].into(),
        flags: Vec::new(),
        kernels,
        project_flags: Vec::new(),
        offline: false,
        instructions: Vec::new(),
        wave: None,
    }
}

fn fixtures() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/toolchain/compile/fixtures")
}

fn job(kernel: &str, passed: &str) -> Job {
    let (mut args, mut open) = (Vec::new(), vec![Vec::new()]);
    for (index, word) in passed.split_whitespace().enumerate() {
        let pass = match (word, DType::from_name(word.trim_end_matches('*'))) {
            ("{", _) => {
                open.push(Vec::new());
                continue;
            }
            (_, None) => Pass::Struct(open.pop().unwrap()),
            (_, Some(dtype)) if word.ends_with('*') => {
                args.push(Arg::Buffer(Buffer::dense(&format!("b{index}"), Role::In, dtype, &[1])));
                Pass::Buffer(args.len() - 1)
            }
            (_, Some(dtype)) => {
                Pass::Scalar(Scalar { name: format!("s{index}"), dtype, value: Value::Int(0) })
            }
        };
        open.last_mut().unwrap().push(pass);
    }
    let program = program();
    let kernel = program.kernels.iter().position(|name| name == kernel).unwrap();
    let launch = Launch { kernel, grid: [1; 3], block: [1; 3], shared: 0, pass: open.remove(0) };
    let problem = Problem {
        args,
        scratch: Vec::new(),
        params: Default::default(),
        reference: Reference::Closure(String::new()),
        tolerance: None,
        arithmetic: Default::default(),
    };
    Job {
        case: Default::default(),
        problem,
        program,
        prepare: Vec::new(),
        zero: Vec::new(),
        launches: vec![launch],
        flops: None,
        unchecked: Vec::new(),
    }
}

fn check_every_case(signatures: &[Signature]) {
    for (kernel, passed, complaint) in CASES {
        let message =
            check_job(&job(kernel, passed), signatures).err().map(|fault| fault.message).unwrap_or_default();
        let as_expected = message.contains(complaint) && message.is_empty() == complaint.is_empty();
        assert!(as_expected, "{kernel}({passed}): expected `{complaint}`, got `{message}`");
    }
}

fn check_on_host(mut compiler: Command) {
    let folder = tempfile::tempdir().unwrap();
    let (unit, object) = (folder.path().join("unit.cpp"), folder.path().join("unit.o"));
    std::fs::write(&unit, translation_unit(&program(), 64).unwrap()).unwrap();
    let prelude = prelude_folder(&Cache::at(folder.path().to_owned())).unwrap();
    compiler.args(["-std=c++17", "-Wall", "-Werror", "-c", "-I"]).arg(prelude).arg("-I").arg(fixtures());
    run_compiler(compiler.arg(unit).arg("-o").arg(&object)).unwrap_or_else(|fault| panic!("{fault}"));
    check_every_case(&Signature::read_all(&std::fs::read(object).unwrap(), program().kernels.len()).unwrap());
}

#[test]
fn the_host_compiler_describes_every_kernel() {
    check_on_host(HostCompiler::find().unwrap().command());
}

#[test]
fn gcc_describes_every_kernel() {
    check_on_host(Command::new("g++"));
}

fn check_on_gpu(target: &str, compiler: Compiler, toolkit: &str) {
    if is_alone(&resource(toolkit)) {
        let folder = tempfile::tempdir().unwrap();
        let options = Options { compiler, rocm: Some(resource(toolkit)), ..Options::default() };
        let (target, cache) = (Table::builtin().target(target).unwrap(), Cache::at(folder.path().to_owned()));
        let built = Builder::default().build(&program(), &target, &options, &cache);
        check_every_case(&built.unwrap_or_else(|fault| panic!("{fault}")).signatures);
    }
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn hiprtc_6_describes_every_kernel() {
    check_on_gpu("gfx1101", Compiler::Rtc, "ROCM");
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn hiprtc_5_describes_every_kernel() {
    check_on_gpu("gfx1030", Compiler::Rtc, "DEBIAN_ROCM");
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn hipcc_describes_every_kernel() {
    check_on_gpu("gfx90a", Compiler::Offline, "DEBIAN_ROCM");
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn nvrtc_describes_every_kernel() {
    check_on_gpu("sm_90", Compiler::Rtc, "CUDA");
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn nvcc_describes_every_kernel() {
    check_on_gpu("sm_90", Compiler::Offline, "CUDA");
}

#[test]
fn a_prebuilt_kernel_is_checked_by_size_alone() {
    let check = |passed| check_job(&job("plain", passed), &[Signature::of_sizes(&[8, 8, 4])]);
    assert_eq!(check("f16* u64 f32"), Ok(()));
    assert!(check("f32* f32* i64").unwrap_err().message.contains("takes 4 bytes and not 8"));
}
