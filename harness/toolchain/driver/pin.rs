//! Locks host memory, which the card then copies without the host's help.
#![allow(unsafe_code)]

use super::Context;
use super::api::VendorCalls;
use super::table::CudaCalls;
use crate::support::pages::Pages;
use std::ffi::c_void;

/// Memory that stays locked until this is dropped.
struct Pin {
    calls: &'static CudaCalls,
    address: usize,
}

impl Context {
    /// Makes copies to and from `pages` quicker, if it can. CUDA otherwise passes them through a small buffer on one
    /// core. HIP is left to itself.
    pub fn pin(&self, pages: &Pages) {
        let VendorCalls::Cuda(calls) = &self.api.vendor else { return };
        pages.pin_once(|bytes| {
            // SAFETY: it changes none of the bytes, and `pin_once` drops the pin before they are unmapped.
            let code = unsafe { (calls.pin)(bytes.as_ptr().cast_mut().cast(), bytes.len(), 0) };
            (code == 0).then(|| Pin { calls, address: bytes.as_ptr().expose_provenance() })
        });
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        // SAFETY: this address was pinned, and every copy has been waited for.
        unsafe { (self.calls.unpin)(std::ptr::with_exposed_provenance_mut::<c_void>(self.address)) };
    }
}
