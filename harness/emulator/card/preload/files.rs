//! Leads every path to a GPU into the card's folder, and answers the calls on the card's device files.

use crate::libc::{self, original};
use crate::{link, protocol};
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong};
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;

const MOVED: [&str; 8] = [
    "/dev/kfd",
    "/dev/dri",
    "/dev/dxg",
    "/dev/nvidia",
    "/sys/class/kfd",
    "/sys/class/drm",
    "/sys/devices/virtual/kfd",
    "/sys/module/amdgpu",
];

/// KFD's request for a buffer as a file.
const EXPORT_DMABUF: c_ulong = 0x24;

/// Where `path` leads instead, if it is one of those that are moved.
///
/// # Safety
/// `path` is null, or a C string.
unsafe fn moved(path: *const c_char) -> Option<CString> {
    // SAFETY: as the caller promises.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes())?;
    // This runs inside allocators too, so other paths must cost no allocation.
    let is_moved = MOVED.iter().any(|start| path.starts_with(start.as_bytes()));
    CString::new(is_moved.then(|| [link::folder().as_os_str().as_bytes(), path].concat())?).ok()
}

/// A new descriptor for the card.
pub fn open_card() -> c_int {
    descriptor(link::attach().and_then(|link| link.memory.try_clone()))
}

fn descriptor(file: io::Result<File>) -> c_int {
    file.map_or_else(|error| libc::fail(error.raw_os_error().unwrap_or(libc::ENODEV)), File::into_raw_fd)
}

/// A descriptor that someone else closes.
pub fn borrowed(file: c_int) -> Option<ManuallyDrop<File>> {
    // SAFETY: it is never closed, and a call on a descriptor that is not open only fails.
    (file >= 0).then(|| ManuallyDrop::new(unsafe { File::from_raw_fd(file) }))
}

/// Defines functions that take a path. `$card` is what one returns for a device file of the card.
/// Variadic ones are declared with all their arguments, which Linux passes in the same registers.
macro_rules! taking_a_path {
    ($($name:ident($($before:ident: $type:ty,)? @$(, $after:ident: $other:ty)*) -> $result:ty $(= $card:expr)?;)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($before: $type,)? path: *const c_char $(, $after: $other)*) -> $result {
            let original = original!(hidden, $name($($type,)? *const c_char $(, $other)*) -> $result);
            // SAFETY: the caller keeps the original's contract, and the new path is a C string too.
            unsafe {
                let Some(new) = moved(path) else { return original($($before,)? path $(, $after)*) };
                $(if protocol::DEVICE_FILES.iter().any(|file| file.as_bytes() == CStr::from_ptr(path).to_bytes()) {
                    return $card;
                })?
                original($($before,)? new.as_ptr() $(, $after)*)
            }
        }
    )+};
}

taking_a_path! {
    open(@, flags: c_int, mode: c_uint) -> c_int = open_card();
    open64(@, flags: c_int, mode: c_uint) -> c_int = open_card();
    __open_2(@, flags: c_int) -> c_int = open_card();
    __open64_2(@, flags: c_int) -> c_int = open_card();
    openat(folder: c_int, @, flags: c_int, mode: c_uint) -> c_int = open_card();
    openat64(folder: c_int, @, flags: c_int, mode: c_uint) -> c_int = open_card();
    fopen(@, mode: usize) -> usize;
    fopen64(@, mode: usize) -> usize;
    opendir(@) -> usize;
    access(@, mode: c_int) -> c_int;
    faccessat(folder: c_int, @, mode: c_int, flags: c_int) -> c_int;
    stat(@, into: usize) -> c_int;
    stat64(@, into: usize) -> c_int;
    lstat(@, into: usize) -> c_int;
    lstat64(@, into: usize) -> c_int;
    fstatat(folder: c_int, @, into: usize, flags: c_int) -> c_int;
    fstatat64(folder: c_int, @, into: usize, flags: c_int) -> c_int;
    statx(folder: c_int, @, flags: c_int, mask: c_uint, into: usize) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(file: c_int, request: c_ulong, arguments: *mut u64) -> c_int {
    let link = (request >> 8 & 0xff == b'K'.into()).then(link::current).flatten();
    let Some(link) = link.filter(|link| borrowed(file).is_some_and(|file| link.owns(&file))) else {
        let original = original!(hidden, ioctl(c_int, c_ulong, *mut u64) -> c_int);
        // SAFETY: the caller keeps the original's contract.
        return unsafe { original(file, request, arguments) };
    };
    if request & 0xff == EXPORT_DMABUF {
        // A buffer as a file is the card's memory opened once more, with the buffer's handle as its position.
        let exported = File::open(format!("/proc/self/fd/{}", link.memory.as_raw_fd()));
        // SAFETY: the arguments are the handle, the flags and a place for the descriptor.
        let (handle, result) = unsafe { (*arguments, &mut *arguments.cast::<c_int>().add(3)) };
        *result = descriptor(exported.and_then(|mut file| file.seek(SeekFrom::Start(handle)).map(|_| file)));
        return (*result).min(0);
    }
    match link.call(protocol::IOCTL, [request, arguments as u64, 0, 0]) {
        errno @ ..0 => libc::fail(-errno as c_int),
        _ => 0,
    }
}
