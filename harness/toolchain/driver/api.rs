//! A loaded runtime.
#![allow(unsafe_code)]

use super::error::is_sticky;
use super::library::{Library, text_at};
use super::table::{CUDA, Calls, CudaCalls, HIP, HipCalls, OLD_TARGET_OFFSET, TARGET_OFFSET};
use super::{Error, Installation};
use crate::model::chip::{Vendor, Version};
use std::ffi::c_int;
use std::fmt::Display;
use std::path::Path;

/// The releases of HIP that the loader is asked for, newest first.
pub(super) const HIP_RELEASES: &[&str] = &["7", "6", "5"];

/// The functions of one vendor's runtime.
pub(super) struct Api {
    pub calls: Calls,
    pub vendor: VendorCalls,
}

/// The functions that only one vendor has.
pub(super) enum VendorCalls {
    Hip { calls: HipCalls, target_offset: usize },
    Cuda(CudaCalls),
}

impl Api {
    /// Loads the runtime without starting it. It lives as long as the process, like its library.
    pub fn load(vendor: Vendor, rocm: Option<&Path>) -> Result<&'static Self, Error> {
        let api = match vendor {
            Vendor::Amd => Self::hip(&Installation::find(vendor, rocm))?,
            Vendor::Nvidia => {
                // This library belongs to the kernel driver, not to a toolkit.
                let library = Library::open(Path::new("libcuda.so.1"))?;
                Self {
                    calls: Calls::load(&library, CUDA)?,
                    vendor: VendorCalls::Cuda(CudaCalls::load(&library, 0)?),
                }
            }
        };
        Ok(Box::leak(Box::new(api)))
    }

    fn hip(installation: &Installation) -> Result<Self, Error> {
        #[cfg(feature = "hip-link")]
        if super::linked::serves(installation)? {
            let vendor = VendorCalls::Hip { calls: HipCalls::linked(), target_offset: OLD_TARGET_OFFSET };
            return Ok(Self { calls: Calls::linked(), vendor });
        }
        let library = Library::find(installation, "libamdhip64", HIP_RELEASES)?;
        let versioned = library.symbol(&["hipGetDevicePropertiesR0600"]).is_ok();
        let target_offset = if versioned { TARGET_OFFSET } else { OLD_TARGET_OFFSET };
        Ok(Self {
            calls: Calls::load(&library, HIP)?,
            vendor: VendorCalls::Hip { calls: HipCalls::load(&library, 0)?, target_offset },
        })
    }

    /// This vendor's value of a constant in the table.
    pub fn constant(&self, values: &[c_int]) -> c_int {
        values[if matches!(self.vendor, VendorCalls::Hip { .. }) { HIP } else { CUDA }]
    }

    /// Turns the code that a call returned into an error that says what was being done.
    pub fn check(&self, code: c_int, doing: impl Display) -> Result<(), Error> {
        if code == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: both accept any number, and give a static string or leave the pointer null.
        let name = unsafe {
            match &self.vendor {
                VendorCalls::Hip { calls, .. } => name = (calls.error_name)(code),
                VendorCalls::Cuda(calls) => _ = (calls.error_name)(code, &mut name),
            }
            text_at(name)
        };
        let sticky = is_sticky(code);
        let message = if sticky {
            format!("the GPU faulted: {name} ({code})")
        } else {
            format!("cannot {doing}: {name} ({code})")
        };
        Err(Error { message, sticky })
    }

    /// Calls a function that returns its result through a pointer.
    pub fn get<T: Default>(
        &self,
        doing: impl Display,
        call: impl FnOnce(&mut T) -> c_int,
    ) -> Result<T, Error> {
        let mut value = T::default();
        self.check(call(&mut value), doing).map(|()| value)
    }

    /// The version of HIP, or the newest CUDA that the driver supports. Needs no GPU.
    pub fn version(&self) -> Result<Version, Error> {
        // SAFETY: it writes one int.
        let number: c_int =
            self.get("read the runtime's version", |out| unsafe { (self.calls.version)(out) })?;
        let decode = if matches!(self.vendor, VendorCalls::Hip { .. }) {
            Version::from_hip
        } else {
            Version::from_cuda
        };
        Ok(decode(number.cast_unsigned()))
    }

    /// `None` for CUDA.
    pub fn hip_version(&self) -> Result<Option<Version>, Error> {
        matches!(self.vendor, VendorCalls::Hip { .. }).then(|| self.version()).transpose()
    }

    /// Fails if this HIP cannot capture a module's kernels in a graph. 5.3 and 5.4 report that themselves. 5.2 runs
    /// the kernels at once and leaves the graph empty, so replays would take no time.
    pub fn check_capture(&self) -> Result<(), Error> {
        if self.hip_version()?.is_some_and(|hip| hip < Version([5, 5, 0])) {
            return Err(Error::recoverable("HIP captures a module's kernels only from 5.5 on"));
        }
        Ok(())
    }

    /// Starts the runtime, and counts its GPUs.
    pub fn start(&self) -> Result<u32, Error> {
        // SAFETY: it takes only flags, which must be 0.
        self.check(unsafe { (self.calls.init)(0) }, "start")?;
        // SAFETY: it writes one int.
        let count: c_int = self.get("count the GPUs", |out| unsafe { (self.calls.device_count)(out) })?;
        Ok(count.try_into().unwrap_or(0))
    }
}
