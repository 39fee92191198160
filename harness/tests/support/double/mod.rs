//! A machine whose ROCm is the real hipRTC 6.3 beside a test double of libamdhip64.
//!
//! What passes here shows that wavecheck uses HIP's API as its header says. It shows nothing about a card.

use crate::support::synthetic;
use crate::support::{Ran, Sandbox, packaged, resource};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// What the double charges for the bench case of `axpy_test`.
pub const MICROSECONDS: f64 = 60.96;

/// A sandbox with one card, and `kernels.hip` in the suite `card`.
pub struct Card {
    pub sandbox: Sandbox,
    rocm: PathBuf,
    target: String,
    machine: u8,
    /// A card is locked by its PCI address, so each has a domain of its own. No test then waits for
    /// another, or keeps a real run off a real card.
    domain: u32,
}

impl Card {
    /// A gfx90a under HIP 6.2. Guard the test with `cfg(all(has_rocm, has_hip_headers))`.
    pub fn new() -> Self {
        Self::with("gfx90a:sramecc+:xnack-", &resource("HIP_HEADERS").join("6.2"))
    }

    /// A card of `target`, whose runtime is compiled against the headers in `include`.
    pub fn with(target: &str, include: &Path) -> Self {
        let chip = target.split(':').next().unwrap();
        let numbers = [("gfx90a", 0x3f), ("gfx1030", 0x36), ("gfx1035", 0x3d), ("gfx1101", 0x46)];
        let (_, machine) =
            numbers.into_iter().find(|(name, _)| *name == chip).expect("a chip that the double knows");
        let sandbox = Sandbox::new();
        static MADE: AtomicU32 = AtomicU32::new(0);
        let domain = std::process::id() << 10 | MADE.fetch_add(1, Ordering::Relaxed);
        synthetic::install(&sandbox, &[chip]);
        let node = format!("{}/1/properties", synthetic::NODES);
        sandbox.write(&node, sandbox.read(&node).replace("domain 0", &format!("domain {domain}")));
        sandbox.write("suites/card/kernels.hip", include_str!("kernels.hip"));
        Self { sandbox, rocm: install(include), target: target.to_owned(), machine, domain }
    }

    /// Gives the card a PCI device id in the topology. It starts with none.
    pub fn set_pci_id(&self, id: u16) {
        let node = format!("{}/1/properties", synthetic::NODES);
        self.sandbox.write(&node, self.sandbox.read(&node) + &format!("device_id {id}\n"));
    }

    /// Writes `suites/card/suite.toml`.
    pub fn suite(self, text: &str) -> Self {
        self.sandbox.write("suites/card/suite.toml", text);
        self
    }

    /// The binary, with the double as its ROCm. `runtime.cpp` lists the variables that make it misbehave.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_wavecheck"), args)
    }

    /// Another program, with the same folder and variables as the binary gets.
    pub fn program(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = self.sandbox.program(program, args);
        for name in [
            "CUDA_VISIBLE_DEVICES",
            "HIP_VISIBLE_DEVICES",
            "ROCR_VISIBLE_DEVICES",
            "HSA_OVERRIDE_GFX_VERSION",
        ] {
            command.env_remove(name);
        }
        command.env("ROCM_PATH", &self.rocm).env("DOUBLE_FOLDER", self.sandbox.path(""));
        command.env("DOUBLE_TARGET", &self.target).env("DOUBLE_MACHINE", self.machine.to_string());
        command.env("DOUBLE_DOMAIN", format!("{:04x}", self.domain));
        command
    }

    /// Runs with `--json -` and `variables`.
    pub fn run(&self, args: &[&str], variables: &[(&str, &str)]) -> Ran {
        Ran::of(self.command(args).args(["--json", "-"]).envs(variables.iter().copied()))
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        let _ = fs::remove_file(format!("/tmp/wavecheck-gpu-{:04x}-03-00.0.lock", self.domain));
    }
}

/// The test `name` of axpy with `kernel`, with two cases to run and one to time.
pub fn axpy_test(name: &str, kernel: &str) -> String {
    format!(
        r#"
        [[test]]
        name = "{name}"
        args = ["f32 alpha", "in f32 x[n]", "inout f32 y[n]", "i32 n"]
        reference = "axpy"
        cases = [{{ alpha = 2.5, n = [100, 1000] }}]
        bench = [{{ alpha = 2.5, n = 4096 }}]

        [[test.variant]]
        name = "only"
        source = "kernels.hip"
        kernel = "{kernel}"
        grid = ["ceil_div(n, 256)"]
        block = [256]
        "#
    )
}

/// A ROCm folder with the double in it, built once for each source and set of headers.
fn install(include: &Path) -> PathBuf {
    let (source, real) = (packaged("harness/tests/support/double/runtime.cpp"), resource("ROCM").join("lib"));
    let identity =
        blake3::hash(format!("{include:?} {real:?} {}", fs::read_to_string(&source).unwrap()).as_bytes());
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("double-{}", &identity.to_hex()[..12]));
    let lock = fs::File::create(root.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !root.exists() {
        let staged = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let libraries = staged.path().join("lib");
        fs::create_dir(&libraries).unwrap();
        for entry in fs::read_dir(real).unwrap().map(Result::unwrap) {
            if !entry.file_name().as_encoded_bytes().starts_with(b"libamdhip64") {
                std::os::unix::fs::symlink(entry.path(), libraries.join(entry.file_name())).unwrap();
            }
        }
        let mut compiler = Command::new("g++");
        compiler
            .args(["-std=c++17", "-O1", "-shared", "-fPIC", "-w", "-D__HIP_PLATFORM_AMD__", "-I"])
            .arg(include);
        Ran::of(compiler.arg(source).arg("-o").arg(libraries.join("libamdhip64.so.6"))).exits(0);
        fs::rename(staged.keep(), &root).unwrap();
    }
    root
}
