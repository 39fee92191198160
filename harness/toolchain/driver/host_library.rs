//! A user's library of host functions, and the streams that order its work.
#![allow(unsafe_code)]

use super::library::{Library, text_at};
use super::locate::mapped_files;
use super::table::Handle;
use super::{Context, Error, Stream};
use std::ffi::{c_char, c_void};
use std::path::Path;

/// A function that `WAVECHECK_CALL` has wrapped. Its library is never unloaded.
pub struct HostFunction {
    name: String,
    wrapper: unsafe extern "C" fn(*mut *mut c_void) -> *const c_char,
}

impl HostFunction {
    /// Loads `library`, which wraps the functions `names`.
    pub fn load_all(library: &Path, names: &[String]) -> Result<Vec<Self>, Error> {
        let library = Library::open(library)?;
        // Memory from one runtime means nothing to the other.
        if let [one, other, ..] = &mapped_files(&["libamdhip64"])[..] {
            return Err(Error::recoverable(format!(
                "the library brings in a second HIP runtime ({} beside {}); build it with the ROCm that --rocm names",
                one.display(),
                other.display()
            )));
        }
        let function = |(index, name): (usize, &String)| {
            let address = library.symbol(&[&format!("wavecheck_call_{index}")])?;
            // SAFETY: wavecheck/call.h gives the symbol this type.
            let wrapper = unsafe {
                std::mem::transmute::<*const c_void, unsafe extern "C" fn(*mut *mut c_void) -> *const c_char>(
                    address,
                )
            };
            Ok(Self { name: name.clone(), wrapper })
        };
        names.iter().enumerate().map(function).collect()
    }

    /// # Safety
    /// `arguments` points to a value of the right type for each of its parameters.
    pub unsafe fn call(&self, arguments: &mut [*mut c_void]) -> Result<(), Error> {
        // SAFETY: the caller vouches for the arguments, and the wrapper returns a C string.
        match unsafe { text_at((self.wrapper)(arguments.as_mut_ptr())) } {
            failure if failure.is_empty() => Ok(()),
            failure => Err(Error::recoverable(format!("`{}` {failure}", self.name))),
        }
    }
}

impl Stream {
    /// The default stream. Its work waits for that of every blocking stream, and theirs waits for it.
    pub fn default_of(context: Context) -> Self {
        Self { context, handle: Handle::default() }
    }

    pub fn blocking(context: Context) -> Result<Self, Error> {
        // SAFETY: it writes one handle.
        let handle =
            context.api.get("create a stream", |out| unsafe { (context.api.calls.stream_create)(out, 0) })?;
        Ok(Self { context, handle })
    }

    /// Its handle, as a host function's argument.
    pub fn address(&self) -> u64 {
        self.handle.expose_provenance() as u64
    }
}
