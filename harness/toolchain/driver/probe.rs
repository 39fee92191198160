//! What a runtime says of itself and its GPUs. For workers: any of this can hang or abort.

use super::api::Api;
use super::locate::mapped_files;
use super::{Context, Error, Memory, Properties, Rtc, Stream};
use crate::model::chip::{Vendor, Version};
use serde::{Deserialize, Serialize};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

/// A runtime that could be loaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    /// Of HIP, or of NVRTC. Without NVRTC it is that of the CUDA driver.
    pub version: Version,
    /// On NVIDIA, the newest CUDA that the driver supports, such as `CUDA 13.0`.
    pub driver: Option<String>,
    /// The vendor's libraries that are in the process.
    pub libraries: Vec<PathBuf>,
    /// Why the run-time compiler cannot be loaded, if it cannot.
    pub compiler_problem: Option<String>,
    /// What shows that its GPUs are emulated, if they are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulated_because: Option<String>,
    /// By ordinal, or why the runtime did not start.
    pub gpus: Result<Vec<Properties>, String>,
}

/// Loads `vendor`'s runtime and its run-time compiler, and lists its GPUs.
pub fn probe(vendor: Vendor, rocm: Option<&Path>) -> Result<Runtime, Error> {
    let api = Api::load(vendor, rocm)?;
    let own = api.version()?;
    let gpus: Result<Vec<_>, _> =
        api.start().and_then(|count| (0..count).map(|ordinal| Properties::of(api, ordinal)).collect());
    let emulated_because = (vendor == Vendor::Amd && gpus.is_ok()).then(sign_of_emulator).flatten();
    let rtc = Rtc::load(vendor, rocm);
    let [major, minor, _] = own.0;
    Ok(Runtime {
        version: rtc.as_ref().map_or(own, Rtc::version),
        driver: (vendor == Vendor::Nvidia).then(|| format!("CUDA {major}.{minor}")),
        libraries: mapped_files(match vendor {
            Vendor::Amd => &["libamdhip64", "libhiprtc", "libamd_comgr", "libhsa"],
            Vendor::Nvidia => &["libcuda.", "libnvrtc"],
        }),
        compiler_problem: rtc.err().map(|error| error.message),
        emulated_because,
        gpus: gpus.map_err(|error| error.message),
    })
}

/// An emulator stands in for AMD's kernel driver, and describes itself as a real card. Only the process that has
/// started the runtime shows it.
fn sign_of_emulator() -> Option<String> {
    /// Those of rocjitsu, and those that make ROCr load a model of the card.
    const VARIABLES: [&str; 4] =
        ["ROCJITSU_INVOCATION_DIR", "MIRAGE_SESSION", "HSA_MODEL_LIB", "HSA_MODEL_TOPOLOGY"];
    if std::env::var_os(crate::emulator::card::FOLDER).is_some() {
        return Some("it is the virtual card of `wavecheck exec`".to_owned());
    }
    if !mapped_files(&["librocjitsu"]).is_empty() {
        return Some("rocjitsu is loaded".to_owned());
    }
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if let Some(name) = VARIABLES.into_iter().find(is_set) {
        return Some(format!("{name} is set"));
    }
    let mut open_files = std::fs::read_dir("/proc/self/fd").ok()?.flatten();
    let is_mock = !mapped_files(&["libhsa-runtime64"]).is_empty()
        && !open_files.any(|file| is_gpu_driver(&file.path()));
    is_mock.then(|| "ROCr runs without a kernel driver".to_owned())
}

/// Whether an open file is one through which ROCr reaches a card: `/dev/kfd`, a render node, or WSL's `/dev/dxg`.
fn is_gpu_driver(descriptor: &Path) -> bool {
    let path = descriptor.read_link().unwrap_or_default();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["kfd", "renderD", "dxg"].iter().any(|known| name.starts_with(known))
        && descriptor.metadata().is_ok_and(|file| file.file_type().is_char_device())
}

/// The version of HIP or NVRTC. Needs no GPU and no kernel driver.
pub fn toolchain_version(vendor: Vendor, rocm: Option<&Path>) -> Result<Version, Error> {
    match vendor {
        Vendor::Amd => Api::load(vendor, rocm)?.version(),
        Vendor::Nvidia => Rtc::load(vendor, rocm).map(|rtc| rtc.version()),
    }
}

/// Fills a little memory on the card and reads it back. A hung card may still be listed, but fails this.
pub fn exercise(vendor: Vendor, ordinal: u32, rocm: Option<&Path>) -> Result<(), Error> {
    let context = Context::open(vendor, ordinal, rocm)?;
    let (stream, mut bytes) = (Stream::new(context)?, [0; 4096]);
    let memory = Memory::new(context, bytes.len())?;
    stream.upload(&memory, 0, &bytes)?;
    stream.fill(&memory, 0..bytes.len(), 0x5a)?;
    stream.download(&memory, 0, &mut bytes)?;
    if bytes == [0x5a; 4096] {
        Ok(())
    } else {
        Err(Error::recoverable("the GPU did not fill its memory as asked"))
    }
}
