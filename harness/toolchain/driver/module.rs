//! Loaded code, and launches of its kernels.
#![allow(unsafe_code)]

use super::api::VendorCalls;
use super::table::{self, Handle};
use super::{Context, Error, Stream};
use std::cell::Cell;
use std::ffi::{CString, c_int, c_void};
use std::rc::Rc;

/// A code object or cubin on the device.
pub struct Module {
    context: Context,
    handle: Handle,
    /// HIP keeps pointing into the image that it was given.
    _image: Vec<u8>,
}

/// A kernel. It keeps its module loaded.
pub struct Function {
    module: Rc<Module>,
    handle: Handle,
    /// The name for messages.
    name: String,
    largest_block: u64,
    /// The dynamic shared memory that CUDA has been asked to allow.
    shared_allowed: Cell<u32>,
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Dimensions {
    /// In blocks.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
}

impl Module {
    /// Loads an ELF image that has been parsed already: the runtimes take no length, and trust its headers.
    pub fn load(context: Context, image: Vec<u8>) -> Result<Rc<Self>, Error> {
        let api = context.api;
        // SAFETY: it writes one handle, and the image outlives the module.
        let handle =
            api.get("load the code", |out| unsafe { (api.calls.module_load)(out, image.as_ptr().cast()) })?;
        Ok(Rc::new(Self { context, handle, _image: image }))
    }

    /// The kernel whose mangled name is `symbol`.
    pub fn function(self: &Rc<Self>, symbol: &str, name: &str) -> Result<Function, Error> {
        let (api, doing) = (self.context.api, format!("find the kernel `{name}`"));
        let symbol = CString::new(symbol).map_err(Error::recoverable)?;
        // SAFETY: it writes one handle; the module is live and the name terminated.
        let handle =
            api.get(&doing, |out| unsafe { (api.calls.module_function)(out, self.handle, symbol.as_ptr()) })?;
        let which = api.constant(table::LARGEST_BLOCK);
        // SAFETY: it writes one int.
        let largest: c_int =
            api.get(&doing, |out| unsafe { (api.calls.function_attribute)(out, which, handle) })?;
        let largest_block = largest.unsigned_abs().into();
        Ok(Function {
            module: Rc::clone(self),
            handle,
            name: name.to_owned(),
            largest_block,
            shared_allowed: Cell::new(0),
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this owns the module, and no function of it is left.
        unsafe { (self.context.api.calls.module_unload)(self.handle) };
    }
}

impl Function {
    /// The most threads in a block that its launch bounds and registers allow. Some releases of HIP refuse a larger
    /// block with the code that otherwise means a fault.
    pub fn largest_block(&self) -> u64 {
        self.largest_block
    }

    /// Asks for the dynamic shared memory of a launch, where that is opt-in.
    pub fn admit(&self, dimensions: Dimensions) -> Result<(), Error> {
        let api = self.module.context.api;
        if let VendorCalls::Cuda(calls) = &api.vendor
            && dimensions.shared > self.shared_allowed.get()
        {
            let bytes = dimensions.shared.try_into().unwrap_or(c_int::MAX);
            // SAFETY: the function is live.
            let code =
                unsafe { (calls.set_function_attribute)(self.handle, table::CUDA_DYNAMIC_SHARED[0], bytes) };
            api.check(code, format_args!("give `{}` {bytes} bytes of dynamic shared memory", self.name))?;
            self.shared_allowed.set(dimensions.shared);
        }
        Ok(())
    }

    /// Enqueues a launch.
    ///
    /// # Safety
    /// `arguments` holds, for each of the kernel's parameters, a pointer to at least as many bytes as it takes.
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        dimensions: Dimensions,
        arguments: &mut [*mut c_void],
    ) -> Result<(), Error> {
        let (api, Dimensions { grid, block, shared }) = (self.module.context.api, dimensions);
        let arguments = if arguments.is_empty() { std::ptr::null_mut() } else { arguments.as_mut_ptr() };
        let ([gx, gy, gz], [bx, by, bz], extra) = (grid, block, std::ptr::null_mut());
        // SAFETY: the handles are live, and the caller vouches for the arguments, which are copied before this returns.
        let code = unsafe {
            (api.calls.launch)(self.handle, gx, gy, gz, bx, by, bz, shared, stream.handle, arguments, extra)
        };
        let name = &self.name;
        api.check(code, format_args!("launch `{name}` with grid {grid:?}, block {block:?} and {shared} bytes of dynamic shared memory"))
    }
}
