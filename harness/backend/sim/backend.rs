//! The `sim` back end: the source, built by the host's compiler.

use super::simulator::Simulator;
use crate::backend::{Backend, Session};
use crate::model::status::Fault;
use crate::toolchain::compile::{Cache, HostCompiler};
use crate::toolchain::device::Device;
use std::path::Path;

pub struct SimBackend;

impl Backend for SimBackend {
    fn name(&self) -> &'static str {
        "the simulator"
    }

    fn occupies_a_card(&self) -> bool {
        false
    }

    fn can_be_timed(&self) -> bool {
        false
    }

    fn builds_with_host_compiler(&self) -> bool {
        true
    }

    fn is_hardware(&self) -> bool {
        false
    }

    fn runs_programs(&self) -> bool {
        false
    }

    fn check_host(&self) -> Result<(), Fault> {
        if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return Err(Fault::error(format!(
                "the simulator runs on x86-64 and AArch64, not on {}",
                std::env::consts::ARCH
            )));
        }
        HostCompiler::find().map(drop)
    }

    fn open(&self, device: &Device, _: Option<&Path>, cache: &Cache) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(Simulator::new(&device.platform, cache)?))
    }
}
