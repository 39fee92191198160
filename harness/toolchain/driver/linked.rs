//! HIP as a link dependency, under the `hip-link` feature.
#![allow(unsafe_code)]

use super::locate::mapped_files;
use super::{Error, Installation};
use hip_runtime_sys as sys;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;

/// Whether the linked HIP library belongs to `wanted`. One from another installation is an error: a process cannot
/// hold two runtimes.
pub(super) fn serves(wanted: &Installation) -> Result<bool, Error> {
    let Some(linked) = mapped_files(&["libamdhip64"]).pop() else { return Ok(false) };
    if wanted.library("libamdhip64").and_then(|path| path.canonicalize().ok()).as_ref() == Some(&linked) {
        return Ok(true);
    }
    let wanted = wanted.root.as_deref().unwrap_or(Path::new("another")).display();
    Err(Error::recoverable(format!(
        "this wavecheck is linked to {}, so it cannot use the ROCm in {wanted}; one built without `hip-link` can",
        linked.display()
    )))
}

/// A type of the bindings that is passed in a call exactly as `T` is.
pub(super) trait PassedAs<T> {}

macro_rules! passed_as {
    ($($plain:ty: $($bound:ty),+;)+) => {
        $($(impl PassedAs<$plain> for $bound {})+)+
    };
}

// The table takes an enum as an int, because a newer runtime returns values that these bindings lack.
passed_as! {
    c_int: c_int, sys::hipError_t, sys::hipDeviceAttribute_t, sys::hipFunction_attribute, sys::hipStreamCaptureMode;
    c_uint: c_uint;
    u8: u8;
    u64: u64, sys::hipDeviceptr_t;
    usize: usize;
    *mut c_void: *mut c_void, sys::hipModule_t, sys::hipFunction_t, sys::hipStream_t, sys::hipEvent_t, sys::hipGraph_t,
        sys::hipGraphExec_t, *mut sys::hipDeviceProp_t;
    *mut *mut c_void: *mut *mut c_void, *mut sys::hipModule_t, *mut sys::hipFunction_t, *mut sys::hipStream_t,
        *mut sys::hipEvent_t, *mut sys::hipGraph_t, *mut sys::hipGraphExec_t;
    *mut u64: *mut sys::hipDeviceptr_t;
    *const c_void: *const c_void, *mut c_void;
    *const c_char: *const c_char;
    *mut c_char: *mut c_char;
    *mut c_int: *mut c_int;
    *mut usize: *mut usize;
    *mut f32: *mut f32;
}

/// A function of the bindings that can be called as `F`.
pub(super) trait Linked<F> {
    fn plain(self) -> F;
}

/// Implements `Linked` for as many parameters as there are pairs, and for every smaller number.
macro_rules! linked {
    () => {};
    ($first:ident $plain_first:ident $(, $bound:ident $plain:ident)*) => {
        impl<R: PassedAs<PlainR>, PlainR, $first: PassedAs<$plain_first>, $plain_first $(, $bound: PassedAs<$plain>, $plain)*>
            Linked<unsafe extern "C" fn($plain_first $(, $plain)*) -> PlainR> for unsafe extern "C" fn($first $(, $bound)*) -> R
        {
            fn plain(self) -> unsafe extern "C" fn($plain_first $(, $plain)*) -> PlainR {
                // SAFETY: the bounds say that every parameter, and the result, is passed alike in both.
                unsafe { std::mem::transmute::<Self, unsafe extern "C" fn($plain_first $(, $plain)*) -> PlainR>(self) }
            }
        }
        linked!($($bound $plain),*);
    };
}

linked!(A A1, B B1, C C1, D D1, E E1, F F1, G G1, H H1, I I1, J J1, K K1);
