//! One variant of one case, ready to compile and launch.

use crate::model::diagnosis::Diagnosis;
use crate::model::id::CaseId;
use crate::model::number::DType;
use crate::model::problem::{Problem, Scalar};
use crate::model::status::Fault;
use crate::suite::Link;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Everything that a worker needs to run a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The case's id.
    pub case: CaseId,
    pub problem: Problem,
    pub program: Program,
    /// Run once, untimed, before the first iteration.
    pub prepare: Vec<Launch>,
    /// Indexes into `Problem::buffers` of those cleared before every iteration.
    pub zero: Vec<usize>,
    /// One iteration.
    pub launches: Vec<Launch>,
    pub flops: Option<u64>,
    /// The diagnoses that the variant turns off.
    pub unchecked: Vec<Diagnosis>,
}

impl Job {
    /// Each array of pointers that a launch passes: the index of the scratch buffer that holds it, and its entries.
    pub fn pointer_arrays(&self) -> Vec<(usize, &[Pass])> {
        let mut pending: Vec<&Pass> =
            self.prepare.iter().chain(&self.launches).flat_map(|launch| &launch.pass).collect();
        let mut arrays = Vec::new();
        while let Some(pass) = pending.pop() {
            match pass {
                Pass::Pointers { buffer, entries } => arrays.push((*buffer, &entries[..])),
                Pass::Struct(fields) => pending.extend(fields),
                Pass::Buffer(_) | Pass::Pointer { .. } | Pass::Null | Pass::Stream | Pass::Scalar(_) => {}
            }
        }
        arrays
    }
    /// Fails a launch of no blocks, as every GPU runtime does.
    pub fn check_grids(&self) -> Result<(), Fault> {
        self.prepare.iter().chain(&self.launches).find(|launch| launch.grid.contains(&0)).map_or(Ok(()), |launch| {
            Err(Fault::fail(format!(
                "the launch of `{}` has the grid {:?}, which a runtime refuses; an empty input needs one block too, as in `max(1, …)`",
                self.program.kernels[launch.kernel], launch.grid
            )))
        })
    }
}

/// What is compiled. Cases that share a program share its build.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Program {
    pub code: Code,
    /// Header folders beyond the source's own: the suite's folder, then its `include` list.
    pub include: Vec<PathBuf>,
    /// Macros.
    pub defines: BTreeMap<String, String>,
    /// Parameters that `args` uses as types, each of which is that type in the source.
    pub types: BTreeMap<String, DType>,
    /// The source's options in the project's own build.
    pub project_flags: Vec<String>,
    pub flags: Vec<String>,
    /// It is built by the offline compiler, whichever the run has chosen.
    pub offline: bool,
    /// C++ expressions that name kernels, such as `partial<64>`, or host functions. Launches index this list.
    pub kernels: Vec<String>,
    /// Globs over instruction names, each of which the built code must contain.
    pub instructions: Vec<String>,
    /// The wave size that the built code must have, where `requires` or an expression has counted on the target's.
    pub wave: Option<u32>,
}

impl Program {
    /// The `kernels` of `source`, with no options.
    pub fn plain(source: PathBuf, kernels: Vec<String>) -> Self {
        Self {
            code: Code::Source(source),
            include: Vec::new(),
            defines: BTreeMap::new(),
            types: BTreeMap::new(),
            project_flags: Vec::new(),
            flags: Vec::new(),
            offline: false,
            kernels,
            instructions: Vec::new(),
            wave: None,
        }
    }
    /// Its flags and its macros' values, since either can name a header.
    pub fn words(&self) -> Vec<String> {
        self.all_flags().into_iter().chain(self.defines.values().cloned()).collect()
    }

    /// The project's flags, and then the variant's.
    pub fn all_flags(&self) -> Vec<String> {
        [&self.project_flags[..], &self.flags].concat()
    }
}

/// Where a variant's code comes from. Paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    Source(PathBuf),
    Assembly(PathBuf),
    Binary(PathBuf),
    /// A source with host functions, which launch their own kernels.
    Host(PathBuf, Link),
}

impl Code {
    pub fn file(&self) -> &Path {
        let (Self::Source(file) | Self::Assembly(file) | Self::Binary(file) | Self::Host(file, _)) = self;
        file
    }
}

/// One kernel launch, or one call of a host function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// An index into `Program::kernels`.
    pub kernel: usize,
    /// In blocks.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
    pub pass: Vec<Pass>,
}

/// One kernel argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pass {
    /// A pointer to the buffer at this index of `Problem::buffers`.
    Buffer(usize),
    /// A pointer `offset` bytes into such a buffer. `cast` is the C++ type that it points to, if not the buffer's own.
    Pointer {
        buffer: usize,
        offset: usize,
        cast: Option<String>,
    },
    /// A pointer to the scratch buffer at this index, which holds the addresses of `entries`.
    Pointers {
        buffer: usize,
        entries: Vec<Pass>,
    },
    Null,
    /// The stream for a host function's launches.
    Stream,
    Scalar(Scalar),
    /// A C struct passed by value.
    Struct(Vec<Pass>),
}
