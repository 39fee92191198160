//! Builds small kernels with clang, and runs them.

use crate::emulator::isa::Family;
use crate::emulator::{
    Allocation, Arguments, Dispatch, Kernel, Memory, Options, Program, Use, explain, launch,
};
use crate::model::chip::Table;
use crate::model::diagnosis::Diagnosis;
use crate::testing::resource;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

/// One of each family, in the order of `Family::ALL`.
pub const TARGETS: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1101", "gfx1201"];

pub fn family(target: &str) -> Option<Family> {
    Family::of(Table::builtin().processor(target)?)
}

/// A program of the LLVM that the tests' clang belongs to.
pub fn llvm_tool(name: &str) -> PathBuf {
    resource("CLANG").canonicalize().unwrap().with_file_name(name)
}

/// What `command` prints. It must succeed.
pub fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The file that clang makes of `source`. The options are separated by spaces.
pub fn compile(source: &str, options: &str) -> tempfile::TempPath {
    let [input, made] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap().into_temp_path());
    std::fs::write(&input, source).unwrap();
    output(
        Command::new(llvm_tool("clang++")).args(options.split_whitespace()).arg(&input).arg("-o").arg(&made),
    );
    made
}

/// A number from the environment, for a longer run than CI's.
pub fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

/// A loaded code object, whose kernels take the addresses of its buffers.
pub struct Rig {
    program: Arc<Program>,
    memory: Memory,
    pub unchecked: Vec<Diagnosis>,
    pub seed: u64,
}

impl Rig {
    pub fn new(code: Vec<u8>, target: &str) -> Self {
        let mut memory = Memory::default();
        let program = Program::load(code, Table::builtin().processor(target).unwrap(), 1 << 40, &mut memory);
        Self { program: Arc::new(program.unwrap()), memory, unchecked: Vec::new(), seed: 0 }
    }

    /// Gives the last buffer as the kernel leaves it, or the message of a finding.
    pub fn run(
        &mut self,
        name: &str,
        [blocks, threads]: [u32; 2],
        buffers: &[&[u8]],
    ) -> Result<Vec<u8>, String> {
        // Each buffer lies across a multiple of 4 GiB, so that a lost carry shows.
        let addresses: Vec<u64> =
            (0..buffers.len() as u64).map(|index| (2 << 40) + (index << 36) - 256).collect();
        for (address, bytes) in addresses.iter().zip(buffers) {
            self.memory.insert(Allocation::new("a buffer", *address, bytes.to_vec(), Use::Read));
        }
        let kernel = Kernel::new(&self.program, name).unwrap();
        let arguments =
            Arguments::Listed(addresses.iter().map(|address| address.to_le_bytes().to_vec()).collect());
        let dispatch =
            Dispatch { grid: [blocks * threads, 1, 1], block: [threads, 1, 1], shared: 0, arguments };
        let options = Options { seed: self.seed, unchecked: self.unchecked.clone(), ..Options::default() };
        if let Some(finding) = launch(&kernel, &dispatch, &mut self.memory, &options).finding {
            return Err(explain(&finding, &kernel, &dispatch, |_| Vec::new()).message);
        }
        let last = self.memory.containing(*addresses.last().unwrap()).unwrap();
        match last.tainted().next().filter(|_| !self.unchecked.contains(&Diagnosis::Unwritten)) {
            Some((address, _)) => Err(format!("unwritten bits reach {}", self.memory.describe(address))),
            None => Ok(last.bytes().to_vec()),
        }
    }
}
