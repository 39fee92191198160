//! The `gpu` back end: machine code on a card.

use super::Gpu;
use crate::backend::{Backend, Session};
use crate::model::status::Fault;
use crate::toolchain::compile::Cache;
use crate::toolchain::device::Device;
use std::path::Path;

pub struct GpuBackend;

impl Backend for GpuBackend {
    fn name(&self) -> &'static str {
        "a GPU"
    }

    fn occupies_a_card(&self) -> bool {
        true
    }

    fn can_be_timed(&self) -> bool {
        true
    }

    fn builds_with_host_compiler(&self) -> bool {
        false
    }

    fn is_hardware(&self) -> bool {
        true
    }

    fn runs_programs(&self) -> bool {
        true
    }

    fn check_host(&self) -> Result<(), Fault> {
        // Finding the card has loaded its runtime already.
        Ok(())
    }

    fn open(&self, device: &Device, rocm: Option<&Path>, cache: &Cache) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(Gpu::open(device, rocm, cache).map_err(|fault| Fault::not_run(fault.message))?))
    }
}
