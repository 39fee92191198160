//! How GPU code is built.

use crate::plan::Program;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Which of a vendor's compilers builds the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    /// hipRTC or NVRTC
    #[default]
    Rtc,
    /// hipcc, amdclang++ or clang; nvcc on NVIDIA
    Offline,
}

impl Compiler {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Rtc => "rtc",
            Self::Offline => "offline",
        }
    }

    /// The command that installs AMD's compiler of this kind.
    pub fn how_to_install(self) -> &'static str {
        match self {
            Self::Rtc => {
                "run `micromamba create -y -p ~/rocm -c conda-forge hip-runtime-amd=6.3.3`, and pass `--rocm ~/rocm`"
            }
            Self::Offline => "run `sudo apt install hipcc`",
        }
    }
}

/// Follows `cause`, which says that AMD's `compiler` is missing, with the command that installs it.
pub fn with_install_command(cause: &str, compiler: Compiler) -> String {
    format!("{cause}\nAMD's compiler needs no card; to install it, {}", compiler.how_to_install())
}

/// How much the compiler optimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// Optimised
    #[default]
    Release,
    /// Unoptimised, with debug information
    Debug,
}

impl Profile {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Release => "release",
            Self::Debug => "debug",
        }
    }
}

/// The choices that apply to every program of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Options {
    pub compiler: Compiler,
    pub profile: Profile,
    /// The ROCm installation that the user chose.
    pub rocm: Option<PathBuf>,
    /// A prebuilt binary may supply the code of another chip in the device's family.
    pub allow_sibling: bool,
}

impl Options {
    /// These, with the offline compiler if `program` needs that.
    pub fn for_program(&self, program: &Program) -> Self {
        Self { compiler: if program.offline { Compiler::Offline } else { self.compiler }, ..self.clone() }
    }
}
