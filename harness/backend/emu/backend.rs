//! What the `emu` back end can do.

use super::session::Emulator;
use crate::backend::{Backend, Session};
use crate::model::status::Fault;
use crate::toolchain::compile::Cache;
use crate::toolchain::device::Device;
use std::path::Path;

pub struct EmuBackend;

impl Backend for EmuBackend {
    fn name(&self) -> &'static str {
        "the emulator"
    }

    fn occupies_a_card(&self) -> bool {
        false
    }

    fn can_be_timed(&self) -> bool {
        false
    }

    fn builds_with_host_compiler(&self) -> bool {
        false
    }

    fn is_hardware(&self) -> bool {
        false
    }

    fn runs_programs(&self) -> bool {
        true
    }

    fn interprets(&self) -> bool {
        true
    }

    fn check_host(&self) -> Result<(), Fault> {
        // A prebuilt variant needs nothing.
        Ok(())
    }

    fn open(&self, device: &Device, _: Option<&Path>, cache: &Cache) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(Emulator::new(&device.platform, cache)))
    }
}
