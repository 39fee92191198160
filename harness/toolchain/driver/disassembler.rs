//! AMD's disassembler, which every ROCm has inside its code object manager.
#![allow(unsafe_code)]

use super::api::Api;
use super::library::{Library, text_at};
use super::locate::mapped_files;
use super::table::ComgrCalls;
use super::{Error, Installation};
use crate::model::chip::{TargetId, Vendor};
use std::ffi::{CString, c_char, c_void};
use std::path::Path;

/// A disassembler for one target.
pub struct Disassembler {
    calls: ComgrCalls,
    handle: u64,
}

/// What the callbacks share.
struct CallbackState<'a> {
    code: &'a [u8],
    text: String,
}

impl Disassembler {
    pub fn new(target: &TargetId, rocm: Option<&Path>) -> Result<Self, Error> {
        let library = comgr(rocm)?;
        let calls = ComgrCalls::load(&library, 0)?;
        let isa =
            CString::new(format!("amdgcn-amd-amdhsa--{}", target.processor)).map_err(Error::recoverable)?;
        let mut handle = 0;
        // SAFETY: it writes one handle, the name is terminated, and the callbacks have the declared types.
        match unsafe { (calls.create)(isa.as_ptr(), read, print, annotate, &mut handle) } {
            0 => Ok(Self { calls, handle }),
            _ => Err(Error::recoverable(format!("{} does not know {target}", library.path.display()))),
        }
    }

    /// Each instruction in `code`, with the offset of its end. Words that are no instruction are passed over.
    pub fn instructions(&self, code: &[u8]) -> Vec<(u64, String)> {
        let (mut found, mut offset) = (Vec::new(), 0);
        while offset < code.len() as u64 {
            let (mut state, mut size) = (CallbackState { code, text: String::new() }, 0);
            // SAFETY: it writes one size, and hands `state` to the callbacks only during this call.
            let status =
                unsafe { (self.calls.disassemble)(self.handle, offset, (&raw mut state).cast(), &mut size) };
            offset += if status == 0 { size.max(4) } else { 4 };
            if status == 0 {
                found.push((offset, state.text.trim().to_owned()));
            }
        }
        found
    }
}

/// Opens the installation's comgr. Where each package has its own prefix, it takes the copy that the HIP runtime
/// loads.
fn comgr(rocm: Option<&Path>) -> Result<Library, Error> {
    const STEM: &str = "libamd_comgr";
    Library::find(&Installation::find(Vendor::Amd, rocm), STEM, &["3", "2"]).or_else(|missing| {
        let linked = Api::load(Vendor::Amd, rocm).ok().and_then(|_| mapped_files(&[STEM]).pop());
        Library::open(&linked.ok_or(missing)?)
    })
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: this owns the handle.
        unsafe { (self.calls.destroy)(self.handle) };
    }
}

unsafe extern "C" fn read(from: u64, to: *mut c_char, size: u64, state: *mut c_void) -> u64 {
    // SAFETY: comgr passes back the pointer that `instructions` gave it.
    let code = unsafe { &*state.cast::<CallbackState>() }.code.get(from as usize..).unwrap_or_default();
    let count = code.len().min(size as usize);
    // SAFETY: comgr's buffer holds `size` bytes.
    unsafe { std::ptr::copy_nonoverlapping(code.as_ptr(), to.cast(), count) };
    count as u64
}

unsafe extern "C" fn print(text: *const c_char, state: *mut c_void) {
    // SAFETY: comgr passes a terminated string, and the pointer that `instructions` gave it.
    unsafe { (*state.cast::<CallbackState>()).text = text_at(text) };
}

unsafe extern "C" fn annotate(_address: u64, _reading: *mut c_void) {}
