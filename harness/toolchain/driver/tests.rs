//! The table against the vendors' own headers and libraries.

use super::api::Api;
use super::table::*;
use super::{Disassembler, Installation, Rtc};
use crate::model::chip::{TargetId, Vendor, Version};
use crate::model::status::Fault;
use crate::testing::resource;
use crate::toolchain::compile::{HostCompiler, run_compiler};
use std::path::Path;
use std::process::Command;

/// C++ assertions that the header declares each function as the table does, and means the table's symbol by its name.
fn functions(declared: &[Declaration], column: usize) -> String {
    let spelled = |rust: &&str| {
        let (pointers, base) = (rust.matches('*').count(), rust.rsplit(' ').next().unwrap());
        format!("{}{base}{}", "Pointer<".repeat(pointers), ">".repeat(pointers))
    };
    let assertions = |Declaration { names, types }: &Declaration| {
        let name = names[column][0].trim_end_matches("_v2");
        let types = types.iter().map(spelled).collect::<Vec<_>>().join(", ");
        let symbols: Vec<_> =
            names[column].iter().map(|symbol| format!("same_text(SYMBOL({name}), \"{symbol}\")")).collect();
        format!(
            "static_assert(agrees<{types}>(&{name}), \"{name}\");\nstatic_assert({}, \"{name}\");\n",
            symbols.join(" || ")
        )
    };
    declared.iter().map(assertions).collect()
}

fn constants(prefix: &str) -> String {
    let own = CONSTANTS.iter().filter(|(name, _)| name.to_lowercase().starts_with(prefix));
    own.map(|(name, value)| format!("static_assert({name} == {value}, \"{name}\");\n")).collect()
}

fn sticky(errors: &[&str], others: &[&str]) -> String {
    let codes: Vec<String> = (0..1000)
        .filter(|code| super::error::is_sticky(*code))
        .map(|code| format!("code == {code}"))
        .collect();
    let mut text = format!("constexpr bool sticky(int code) {{ return {}; }}\n", codes.join(" || "));
    text.extend(errors.iter().map(|name| format!("static_assert(sticky({name}));\n")));
    text.extend(others.iter().map(|name| format!("static_assert(!sticky({name}));\n")));
    text
}

fn holds(include: &Path, headers: &[&str], assertions: &str) -> Result<(), Fault> {
    let source = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    std::fs::write(&source, format!("#include \"abi.h\"\n{includes}{assertions}")).unwrap();
    let mut command = HostCompiler::find().unwrap().command();
    command.args([
        "-std=c++17",
        "-fsyntax-only",
        "-w",
        "-D__HIP_PLATFORM_AMD__",
        "-D__HIP_DISABLE_CPP_FUNCTIONS__",
    ]);
    command
        .arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/harness/toolchain/driver"))
        .arg("-I")
        .arg(include)
        .arg(source.path());
    run_compiler(&mut command).map(drop)
}

fn check_hip_headers(include: &Path, release: [u32; 2]) {
    let [major, minor] = release;
    let offset = if major < 6 { OLD_TARGET_OFFSET } else { TARGET_OFFSET };
    let mut text = functions(Calls::DECLARED, HIP) + &functions(HipCalls::DECLARED, 0);
    let has_constant = |line: &&str| release >= [5, 6] || !line.contains("hipEventDisableSystemFence");
    text.extend(constants("hip").split_inclusive('\n').filter(has_constant));
    text += &sticky(
        &[
            "hipErrorIllegalAddress",
            "hipErrorLaunchFailure",
            "hipErrorLaunchTimeOut",
            "hipErrorAssert",
            "hipErrorECCNotCorrectable",
        ],
        &[
            "hipErrorInvalidValue",
            "hipErrorOutOfMemory",
            "hipErrorInvalidConfiguration",
            "hipErrorLaunchOutOfResources",
        ],
    );
    text += &format!(
        "static_assert(HIP_VERSION / 100000 == {major} * 100 + {minor});
         static_assert(offsetof(hipDeviceProp_t, gcnArchName) == {offset} && sizeof(hipDeviceProp_t) <= {PROPERTIES_BYTES});\n"
    );
    let mut headers = vec!["hip/hip_runtime_api.h"];
    if major >= 6 {
        // The unversioned symbol, which `hip-link` calls, still fills the old struct.
        headers.push("hip/hip_deprecated.h");
        text +=
            &format!("static_assert(offsetof(hipDeviceProp_tR0000, gcnArchName) == {OLD_TARGET_OFFSET});\n");
    }
    if include.join("hip/hiprtc.h").is_file() {
        headers.push("hip/hiprtc.h");
        text += &functions(RtcCalls::DECLARED, HIP);
    }
    holds(include, &headers, &text).unwrap_or_else(|message| panic!("{message}"));
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn agrees_with_the_headers_of_hip_5_2() {
    check_hip_headers(&resource("DEBIAN_ROCM").join("include"), [5, 2]);
}

#[test]
#[cfg_attr(not(has_hip_headers), ignore = "WAVECHECK_TEST_HIP_HEADERS is unset")]
fn agrees_with_the_headers_of_hip_6_2_and_7_1() {
    check_hip_headers(&resource("HIP_HEADERS").join("6.2"), [6, 2]);
    check_hip_headers(&resource("HIP_HEADERS").join("7.1"), [7, 1]);
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn agrees_with_the_header_of_comgr() {
    let text = functions(ComgrCalls::DECLARED, 0);
    holds(&resource("ROCM").join("include"), &["amd_comgr/amd_comgr.h"], &text)
        .unwrap_or_else(|message| panic!("{message}"));
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn agrees_with_the_headers_of_cuda() {
    let check = |text: &str| holds(&resource("CUDA").join("include"), &["cuda.h", "nvrtc.h"], text);
    let tables = [
        (Calls::DECLARED, CUDA),
        (CudaCalls::DECLARED, 0),
        (RtcCalls::DECLARED, CUDA),
        (NvrtcCalls::DECLARED, 0),
    ];
    let mut text = tables.map(|(declared, column)| functions(declared, column)).concat() + &constants("cu");
    text += &sticky(
        &[
            "CUDA_ERROR_ILLEGAL_ADDRESS",
            "CUDA_ERROR_MISALIGNED_ADDRESS",
            "CUDA_ERROR_ILLEGAL_INSTRUCTION",
            "CUDA_ERROR_LAUNCH_FAILED",
            "CUDA_ERROR_CONTAINED",
            "CUDA_ERROR_TENSOR_MEMORY_LEAK",
            "CUDA_ERROR_MPS_CLIENT_TERMINATED",
        ],
        &["CUDA_ERROR_INVALID_VALUE", "CUDA_ERROR_OUT_OF_MEMORY", "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"],
    );
    check(&text).unwrap_or_else(|message| panic!("{message}"));

    // The same check catches a narrow size, and a symbol that only takes 32-bit addresses.
    let narrow = Declaration { names: &[&["cuMemAlloc_v2"]], types: &["c_int", "*mut Address", "c_uint"] };
    let outdated = Declaration { names: &[&["cuMemAlloc"]], types: &["c_int", "*mut Address", "usize"] };
    for wrong in [narrow, outdated] {
        assert!(check(&functions(&[wrong], 0)).unwrap_err().message.contains("cuMemAlloc"));
    }
}

/// Runs the calling test again in a process of its own, set up for the toolkit at `root`, since two releases
/// of ROCm cannot share a process. True in that process.
pub fn is_alone(root: &Path) -> bool {
    if std::env::var_os("WAVECHECK_TEST_ALONE").is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]);
    command
        .env("WAVECHECK_TEST_ALONE", "1")
        .env("CUDA_PATH", root)
        .envs(super::worker_environment(Some(root)));
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    false
}

fn resolves_every_symbol(rocm: &Path, version: Version) {
    let api = Api::load(Vendor::Amd, Some(rocm)).unwrap();
    assert_eq!(api.version().unwrap(), version);
    assert!(api.check(700, "wait").unwrap_err().message.contains("hipErrorIllegalAddress"));
    let libraries = Installation::find(Vendor::Amd, Some(rocm)).libraries.unwrap().canonicalize().unwrap();
    assert!(Rtc::load(Vendor::Amd, Some(rocm)).unwrap().file().starts_with(libraries));
    let disassembler = Disassembler::new(&TargetId::bare("gfx90a"), Some(rocm)).unwrap();
    assert_eq!(disassembler.instructions(&0xbf81_0000_u32.to_le_bytes()), [(4, "s_endpgm".to_owned())]);
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn loads_hip_5_2() {
    if is_alone(&resource("DEBIAN_ROCM")) {
        resolves_every_symbol(&resource("DEBIAN_ROCM"), Version([5, 2, 21153]));
    }
}

#[test]
#[cfg(not(feature = "hip-link"))]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn loads_hip_6_3() {
    if is_alone(&resource("ROCM")) {
        resolves_every_symbol(&resource("ROCM"), Version([6, 3, 42134]));
    }
}
