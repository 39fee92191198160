//! hipRTC and NVRTC.
#![allow(unsafe_code)]

use super::api::{Api, HIP_RELEASES};
use super::library::{Library, text_at, text_in};
use super::table::{CUDA, HIP, Handle, NvrtcCalls, RtcCalls};
use super::{Error, Installation};
use crate::model::chip::{Vendor, Version};
use std::ffi::{CString, NulError, c_char, c_int};
use std::path::{Path, PathBuf};
use std::ptr::null;

/// A run-time compiler.
pub struct Rtc {
    calls: RtcCalls,
    nvrtc: Option<NvrtcCalls>,
    version: Version,
    file: PathBuf,
}

/// What a run-time compiler made.
#[derive(Default)]
pub struct Output {
    /// A code object or a cubin.
    pub code: Vec<u8>,
    /// From NVRTC only.
    pub ptx: String,
    /// The mangled name of each kernel, from NVRTC only.
    pub symbols: Vec<String>,
}

/// Why a run-time compiler made no code. Every message reads as a compiler's log.
#[derive(Debug, thiserror::Error)]
pub enum RtcError {
    #[error("{log}")]
    Rejected { log: String },
    #[error("error: {code_name}")]
    CallFailed { code_name: String },
    #[error("error: a flag or a name holds a NUL character")]
    Nul(#[from] NulError),
}

impl Rtc {
    pub fn load(vendor: Vendor, rocm: Option<&Path>) -> Result<Self, Error> {
        let installation = Installation::find(vendor, rocm);
        if vendor == Vendor::Amd {
            // `hiprtcVersion` is the same in every release.
            let version = Api::load(vendor, rocm)?.version()?;
            // Early releases have hipRTC inside the runtime.
            let stem = if version.0[0] < 6 && installation.library("libhiprtc").is_none() {
                "libamdhip64"
            } else {
                "libhiprtc"
            };
            let library = Library::find(&installation, stem, HIP_RELEASES)?;
            return Ok(Self {
                calls: RtcCalls::load(&library, HIP)?,
                nvrtc: None,
                version,
                file: library.file(),
            });
        }
        // Every release from 11.2 to 11.8 goes by 11.2.
        let library = Library::find(&installation, "libnvrtc", &["14", "13", "12", "11.2"])?;
        let nvrtc = NvrtcCalls::load(&library, 0)?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two ints.
        unsafe { (nvrtc.version)(&mut major, &mut minor) };
        // NVRTC asks the loader for this by name, which finds it outside the loader's path only if it is loaded already.
        let _ =
            Library::open(&library.file().with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}")));
        let version = Version([major.cast_unsigned(), minor.cast_unsigned(), 0]);
        Ok(Self { calls: RtcCalls::load(&library, CUDA)?, nvrtc: Some(nvrtc), version, file: library.file() })
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// The library's file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Compiles `source`, in which `kernels` are C++ expressions.
    /// hipRTC ends the process on some inputs, such as a target that it does not know.
    pub fn compile(&self, source: &str, options: &[String], kernels: &[String]) -> Result<Output, RtcError> {
        let all =
            |texts: &[String]| texts.iter().map(|text| CString::new(&**text)).collect::<Result<Vec<_>, _>>();
        let (source, options, kernels) = (CString::new(source)?, all(options)?, all(kernels)?);
        let options: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();

        let mut program = Program { rtc: self, handle: Handle::default() };
        // SAFETY: it writes one handle, the strings are terminated, and no headers are given.
        self.check(unsafe {
            (self.calls.create)(&mut program.handle, source.as_ptr(), c"unit.hip".as_ptr(), 0, null(), null())
        })?;
        if let Some(nvrtc) = &self.nvrtc {
            for kernel in &kernels {
                // SAFETY: the program is live and the name terminated.
                self.check(unsafe { (nvrtc.add_name)(program.handle, kernel.as_ptr()) })?;
            }
        }
        // SAFETY: the list holds that many terminated strings.
        let code = unsafe { (self.calls.compile)(program.handle, options.len() as c_int, options.as_ptr()) };
        if let Err(cause) = self.check(code) {
            let log = program
                .read(self.calls.log_size, self.calls.log)
                .map(|log| text_in(&log))
                .unwrap_or_default();
            return Err(if log.trim().is_empty() { cause } else { RtcError::Rejected { log } });
        }

        let mut output =
            Output { code: program.read(self.calls.code_size, self.calls.code)?, ..Output::default() };
        if let Some(nvrtc) = &self.nvrtc {
            output.ptx = text_in(&program.read(nvrtc.ptx_size, nvrtc.ptx)?);
            for kernel in &kernels {
                let mut symbol = null();
                // SAFETY: it writes one pointer.
                self.check(unsafe { (nvrtc.lowered_name)(program.handle, kernel.as_ptr(), &mut symbol) })?;
                // SAFETY: that is a terminated string, which the program owns.
                output.symbols.push(unsafe { text_at(symbol) });
            }
        }
        Ok(output)
    }

    fn check(&self, code: c_int) -> Result<(), RtcError> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: it takes any number, and gives a static string.
        Err(RtcError::CallFailed { code_name: unsafe { text_at((self.calls.error_name)(code)) } })
    }
}

struct Program<'a> {
    rtc: &'a Rtc,
    handle: Handle,
}

impl Program<'_> {
    fn read(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
        copy: unsafe extern "C" fn(Handle, *mut c_char) -> c_int,
    ) -> Result<Vec<u8>, RtcError> {
        let mut size = 0;
        // SAFETY: it writes one size.
        self.rtc.check(unsafe { measure(self.handle, &mut size) })?;
        // One byte more, for a terminator that the size may not count.
        let mut bytes = vec![0_u8; size + 1];
        // SAFETY: it writes what was just measured.
        self.rtc.check(unsafe { copy(self.handle, bytes.as_mut_ptr().cast()) })?;
        bytes.truncate(size);
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: this owns the program.
            unsafe { (self.rtc.calls.destroy)(&mut self.handle) };
        }
    }
}
