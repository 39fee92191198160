//! The build that is linked to Debian's HIP.

use super::{build, copy_test};
use crate::support::Sandbox;
use crate::support::synthetic;

fn suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("suites/s/suite.toml", copy_test("a", "copy", r#"source = "k.hip""#));
    sandbox.write("suites/s/k.hip", "__global__ void copy(const float*, float*, int) {}");
    sandbox
}

#[test]
fn depends_on_the_library_and_calls_it() {
    let binary = std::fs::read(env!("CARGO_BIN_EXE_wavecheck")).unwrap();
    let file = object::File::parse(&*binary).unwrap();
    let mut symbols = object::Object::dynamic_symbols(&file);
    assert!(symbols.any(|symbol| object::ObjectSymbol::name(&symbol) == Ok("hipModuleLaunchKernel")));

    let sandbox = suite();
    build(&sandbox, "DEBIAN_ROCM", &["--arch", "gfx90a"]).exits(0).says("HIP 5.2.21153");
    // The topology shows a card, so the runtime is started, and it finds none.
    synthetic::install(&sandbox, &["gfx90a"]);
    synthetic::run_with(&sandbox, &["run"], &[("ROCR_VISIBLE_DEVICES", "0")]).exits(3).says("hipError");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn refuses_to_mix_in_another_rocm() {
    build(&suite(), "ROCM", &["--arch", "gfx90a"]).exits(3).says("this wavecheck is linked to");
}
