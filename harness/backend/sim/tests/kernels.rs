//! Runs one wave of a kernel over raw bytes.

use crate::backend::Image;
use crate::backend::Session;
use crate::backend::sim::simulator::Simulator;
use crate::model::chip::{Platform, Table};
use crate::model::number::DType;
use crate::model::problem::{Arg, Arithmetic, Buffer, Problem, Reference, Role};
use crate::model::status::Fault;
use crate::plan::{Code, Job, Launch, Pass, Program};
use crate::toolchain::compile::Cache;
use std::collections::BTreeMap;
use std::path::Path;

/// Kernels from one file beside this one, each of which takes `void*` buffers.
pub struct TestKernels {
    simulator: Simulator,
    program: Program,
    pub wave: usize,
}

impl TestKernels {
    pub fn new(target: &str, file: &str, kernels: Vec<String>) -> Self {
        let platform = Platform::typical(Table::builtin().target(target).unwrap());
        let cache = Cache::at(std::env::current_exe().unwrap().with_file_name("simulator-cache"));
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/backend/sim/tests").join(file);
        let program = Program {
            code: Code::Source(source),
            include: Vec::new(),
            defines: BTreeMap::new(),
            types: BTreeMap::new(),
            flags: Vec::new(),
            kernels,
            project_flags: Vec::new(),
            offline: false,
            instructions: Vec::new(),
            wave: None,
        };
        let wave = platform.target.processor.wave as usize;
        Self { simulator: Simulator::new(&platform, &cache).unwrap(), program, wave }
    }

    /// Returns what the last buffer holds afterwards.
    pub fn run(&mut self, kernel: usize, blocks: usize, buffers: &[Vec<u8>]) -> Result<Vec<u8>, Fault> {
        let buffer =
            |bytes: &Vec<u8>| Arg::Buffer(Buffer::dense("bytes", Role::InOut, DType::U8, &[bytes.len()]));
        let problem = Problem {
            args: buffers.iter().map(buffer).collect(),
            scratch: Vec::new(),
            params: BTreeMap::new(),
            reference: Reference::Closure(String::new()),
            tolerance: None,
            arithmetic: Arithmetic::default(),
        };
        let pass = (0..buffers.len()).map(Pass::Buffer).collect();
        let launch =
            Launch { kernel, grid: [blocks as u32, 1, 1], block: [self.wave as u32, 1, 1], shared: 0, pass };
        let job = Job {
            case: Default::default(),
            problem,
            program: self.program.clone(),
            prepare: Vec::new(),
            zero: Vec::new(),
            launches: vec![launch],
            flops: None,
            unchecked: Vec::new(),
        };
        let image = |bytes: &Vec<u8>| {
            let mut image = Image::new(0..bytes.len(), std::iter::once(0..bytes.len()).collect()).unwrap();
            image.bytes.copy_from_slice(bytes);
            image
        };
        let mut images: Vec<Image> = buffers.iter().map(image).collect();
        self.simulator.load(&job, &Default::default())?.execute(&mut images, 0)?;
        Ok(images.pop().unwrap().bytes.to_vec())
    }
}
