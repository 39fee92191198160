//! The JSON of `build`. Later releases only add to it.

use crate::model::id::CaseId;
use crate::model::status::Status;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One `build`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildRecord {
    pub format: u32,
    /// Always `build`.
    pub command: String,
    /// The release of wavecheck that wrote it.
    pub wavecheck: String,
    pub targets: Vec<TargetRecord>,
    pub builds: Vec<Build>,
    /// The names of the code objects in the output folder that this build did not make.
    #[serde(default)]
    pub other_files: Vec<String>,
}

/// A target that was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetRecord {
    pub target: String,
    /// Such as `HIP 6.3.42134`.
    pub toolchain: Option<String>,
}

/// One program for one target, or the cases of a test that no variant serves there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// `suite/test/variant`, and the parameters that tell it from the variant's other programs. With `target` it is unique.
    pub name: String,
    pub target: String,
    /// `None` for a skip.
    pub variant: Option<String>,
    /// The ids of the cases that it serves.
    pub cases: Vec<CaseId>,
    /// `rtc`, `offline` or `prebuilt`.
    pub compiler: Option<String>,
    pub profile: Option<String>,
    pub status: Status,
    pub message: Option<String>,
    /// The code object's name in the output folder.
    pub file: Option<String>,
    /// The target of that code, which for a prebuilt file can differ from `target`.
    pub code_target: Option<String>,
    pub cached: bool,
    pub kernels: Vec<KernelRecord>,
}

/// One kernel of a build, and the resources that it uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelRecord {
    /// As the suite names it.
    pub name: String,
    /// Its mangled name.
    pub symbol: String,
    #[serde(flatten)]
    pub resources: Resources,
    /// The waves of it that fit on each SIMD, in its most demanding launch. `None` on NVIDIA, and on an unknown chip.
    #[serde(default)]
    pub occupancy: Option<u32>,
    /// How often each occurs; `None` where the code could not be disassembled.
    pub matrix_instructions: Option<BTreeMap<String, u32>>,
    /// `None` where they were not looked for: the target cannot be emulated, or the variant turns the check off.
    #[serde(default)]
    pub hazards: Option<Vec<HazardRecord>>,
}

/// Two instructions that some path through a kernel brings too close together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HazardRecord {
    /// What is wrong, and what to insert.
    pub message: String,
    /// The later instruction, with its address in the code object.
    pub at: String,
    /// The earlier one.
    pub after: String,
}

/// The registers and memory that a kernel uses. A count is `None` where the vendor's metadata has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    /// Registers for each lane, accumulators included.
    pub vector_registers: u32,
    pub scalar_registers: Option<u32>,
    pub accumulator_registers: Option<u32>,
    /// Static shared memory for each block.
    pub shared_bytes: u32,
    /// Private memory for each lane, which holds spills and the stack.
    pub scratch_bytes: u32,
    pub vector_spills: Option<u32>,
    pub scalar_spills: Option<u32>,
}
