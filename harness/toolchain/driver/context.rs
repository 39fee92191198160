//! One GPU, opened by this thread.
#![allow(unsafe_code)]

use super::Error;
use super::api::{Api, VendorCalls};
use super::library::text_in;
use super::table::{self, Handle};
use crate::model::chip::{Vendor, Version};
use serde::{Deserialize, Serialize};
use std::ffi::c_int;
use std::marker::PhantomData;
use std::path::Path;

/// A GPU as its runtime describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Properties {
    pub name: String,
    /// Such as `gfx90a:sramecc+:xnack-` or `sm_90`.
    pub target: String,
    /// The runtime's multiprocessors. On RDNA, HIP counts a pair of compute units as one.
    pub cus: u32,
    pub wave: u32,
    pub memory_bytes: u64,
    pub l2_bytes: u64,
    /// Such as `0000:03:00.0`.
    pub pci_address: Option<String>,
    pub integrated: bool,
}

/// The GPU on which this thread allocates and launches. Both runtimes tie that choice to a thread,
/// so a context stays on the one that opened it, and a worker opens one GPU.
#[derive(Clone, Copy)]
pub struct Context {
    pub(super) api: &'static Api,
    ordinal: u32,
    thread: PhantomData<Handle>,
}

impl Context {
    pub fn open(vendor: Vendor, ordinal: u32, rocm: Option<&Path>) -> Result<Self, Error> {
        let api = Api::load(vendor, rocm)?;
        api.start()?;
        let device = device(api, ordinal)?;
        let doing = format!("open GPU {ordinal}");
        match &api.vendor {
            // SAFETY: it takes a number, which it checks.
            VendorCalls::Hip { calls, .. } => api.check(unsafe { (calls.set_device)(device) }, doing)?,
            VendorCalls::Cuda(calls) => {
                // SAFETY: it writes one handle.
                let context = api.get(&doing, |out| unsafe { (calls.retain_context)(out, device) })?;
                // SAFETY: the context was just retained, and is never released.
                api.check(unsafe { (calls.set_context)(context) }, doing)?;
            }
        }
        Ok(Self { api, ordinal, thread: PhantomData })
    }

    pub fn properties(&self) -> Result<Properties, Error> {
        Properties::of(self.api, self.ordinal)
    }

    /// `None` for CUDA.
    pub fn hip_version(&self) -> Result<Option<Version>, Error> {
        self.api.hip_version()
    }

    /// Bytes of device memory that are free now.
    pub fn free_bytes(&self) -> Result<usize, Error> {
        let mut total = 0;
        // SAFETY: it writes two sizes.
        self.api.get("read the GPU's free memory", |free| unsafe {
            (self.api.calls.memory_info)(free, &mut total)
        })
    }
}

fn device(api: &Api, ordinal: u32) -> Result<c_int, Error> {
    // SAFETY: it writes one int, and checks the ordinal.
    api.get(format_args!("find GPU {ordinal}"), |out| unsafe {
        (api.calls.device)(out, ordinal.cast_signed())
    })
}

impl Properties {
    pub(super) fn of(api: &Api, ordinal: u32) -> Result<Self, Error> {
        let (device, doing) = (device(api, ordinal)?, format!("describe GPU {ordinal}"));
        let attribute = |which| {
            // SAFETY: it writes one int.
            api.get(&doing, |out| unsafe { (api.calls.device_attribute)(out, which, device) })
                .map(c_int::cast_unsigned)
        };
        let text = |call: unsafe extern "C" fn(_, _, _) -> _| {
            let mut buffer = [0_u8; 256];
            // SAFETY: it writes at most the length that it is given.
            api.check(unsafe { call(buffer.as_mut_ptr().cast(), 255, device) }, &doing)
                .map(|()| text_in(&buffer))
        };
        let target = match &api.vendor {
            VendorCalls::Hip { calls, target_offset } => {
                let mut properties = [0_u64; table::PROPERTIES_BYTES / 8];
                // SAFETY: the buffer is aligned for the struct, and larger than it is in any release.
                api.check(unsafe { (calls.properties)(properties.as_mut_ptr().cast(), device) }, &doing)?;
                text_in(&bytemuck::cast_slice(&properties)[*target_offset..])
            }
            VendorCalls::Cuda(_) => format!(
                "sm_{}{}",
                attribute(table::CUDA_CAPABILITY[0])?,
                attribute(table::CUDA_CAPABILITY[1])?
            ),
        };
        // SAFETY: it writes one size.
        let memory: usize = api.get(&doing, |out| unsafe { (api.calls.device_memory)(out, device) })?;
        Ok(Self {
            name: text(api.calls.device_name)?.trim().to_owned(),
            target,
            cus: attribute(api.constant(table::COMPUTE_UNITS))?,
            wave: attribute(api.constant(table::WAVE_SIZE))?,
            memory_bytes: memory as u64,
            l2_bytes: attribute(api.constant(table::L2_BYTES)).unwrap_or(0).into(),
            pci_address: text(api.calls.device_pci_address).ok().map(|address| address.to_lowercase()),
            integrated: attribute(api.constant(table::INTEGRATED))? != 0,
        })
    }
}
