//! Device memory, and copies to, from and within it.
#![allow(unsafe_code)]

use super::table::Address;
use super::{Context, Error, Stream};
use std::ops::Range;

/// One allocation on the device, aligned to 256 bytes.
pub struct Memory {
    context: Context,
    address: Address,
    size: usize,
}

impl Memory {
    pub fn new(context: Context, size: usize) -> Result<Self, Error> {
        let doing = format_args!("allocate {} MiB on the GPU", size.div_ceil(1 << 20));
        // SAFETY: it writes one address. CUDA refuses a size of 0.
        let address =
            context.api.get(doing, |out| unsafe { (context.api.calls.allocate)(out, size.max(1)) })?;
        Ok(Self { context, address, size })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    fn start_of(&self, range: &Range<usize>) -> Address {
        assert!(
            range.start <= range.end && range.end <= self.size,
            "{range:?} is outside an allocation of {}",
            self.size
        );
        self.address + range.start as u64
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this owns the allocation, and both runtimes wait for work that uses it.
        unsafe { (self.context.api.calls.free)(self.address) };
    }
}

impl Stream {
    /// Copies `bytes` into `memory` at `offset`, and waits.
    pub fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let (api, to) = (self.context.api, memory.start_of(&(offset..offset + bytes.len())));
        // SAFETY: both ranges are in bounds, and the wait below ends the copy while `bytes` is borrowed.
        let code = unsafe { (api.calls.upload)(to, bytes.as_ptr().cast(), bytes.len(), self.handle) };
        self.wait().and(api.check(code, "copy to the GPU"))
    }

    /// Fills `bytes` from `memory` at `offset`, and waits.
    pub fn download(&self, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let (api, from) = (self.context.api, memory.start_of(&(offset..offset + bytes.len())));
        // SAFETY: both ranges are in bounds, and the wait below ends the copy while `bytes` is borrowed.
        let code = unsafe { (api.calls.download)(bytes.as_mut_ptr().cast(), from, bytes.len(), self.handle) };
        self.wait().and(api.check(code, "copy from the GPU"))
    }

    /// Enqueues a copy of `range` of `from` into `to` at `offset`. The two may be one allocation, but must not overlap.
    pub fn copy(&self, to: &Memory, offset: usize, from: &Memory, range: Range<usize>) -> Result<(), Error> {
        let (api, to, from) =
            (self.context.api, to.start_of(&(offset..offset + range.len())), from.start_of(&range));
        // SAFETY: both ranges are in bounds.
        api.check(unsafe { (api.calls.copy)(to, from, range.len(), self.handle) }, "copy within the GPU")
    }

    /// Enqueues filling `range` with copies of its first `period` bytes.
    pub fn repeat(&self, memory: &Memory, range: Range<usize>, period: usize) -> Result<(), Error> {
        let mut filled = period;
        while filled < range.len() {
            let count = filled.min(range.len() - filled);
            self.copy(memory, range.start + filled, memory, range.start..range.start + count)?;
            filled += count;
        }
        Ok(())
    }

    /// Enqueues setting every byte of `range` to `value`.
    pub fn fill(&self, memory: &Memory, range: Range<usize>, value: u8) -> Result<(), Error> {
        let (api, start) = (self.context.api, memory.start_of(&range));
        // SAFETY: the range is in bounds.
        api.check(unsafe { (api.calls.fill)(start, value, range.len(), self.handle) }, "clear GPU memory")
    }
}
