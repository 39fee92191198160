//! The parts of the C library that Rust's own does not offer.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};

pub const EINVAL: c_int = 22;
pub const ENODEV: c_int = 19;
/// `MFD_CLOEXEC | MFD_ALLOW_SEALING`.
pub const SEALABLE: c_uint = 3;

const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
/// `RTLD_LAZY | RTLD_NOLOAD`.
const IF_LOADED: c_int = 5;

#[repr(C)]
pub struct MessageHeader {
    pub name: usize,
    pub name_size: c_uint,
    pub pieces: *const [usize; 2],
    pub piece_count: usize,
    pub control: *const Rights,
    pub control_size: usize,
    pub flags: c_int,
}

/// A control message that carries two open files.
#[repr(C)]
pub struct Rights {
    pub size: usize,
    pub level: c_int,
    pub kind: c_int,
    pub files: [c_int; 2],
}

unsafe extern "C" {
    safe fn __errno_location() -> *mut c_int;
    pub safe fn _exit(code: c_int) -> !;
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn close(file: c_int) -> c_int;
    pub fn memfd_create(name: *const c_char, flags: c_uint) -> c_int;
    pub fn mmap(at: usize, size: usize, access: c_int, flags: c_int, file: c_int, offset: c_long) -> usize;
    pub fn munmap(at: usize, size: usize) -> c_int;
    pub fn sendmsg(socket: c_int, message: *const MessageHeader, flags: c_int) -> isize;
}

/// Sets `errno`, and gives the -1 that says so.
pub fn fail(errno: c_int) -> c_int {
    // SAFETY: the pointer is to this thread's `errno`.
    unsafe { *__errno_location() = errno };
    -1
}

/// The definition of `name` that this library hides.
pub fn hidden(name: &CStr) -> usize {
    // SAFETY: the name ends in a NUL.
    unsafe { dlsym(RTLD_NEXT, name.as_ptr()) as usize }
}

/// A symbol of ROCr's. Python and others load that privately, where `hidden` does not look.
pub fn of_rocr(name: &CStr) -> usize {
    of_loaded(&[c"libhsa-runtime64.so.1"], name)
}

/// The same for HIP.
pub fn of_hip(name: &CStr) -> usize {
    of_loaded(&[c"libamdhip64.so.7", c"libamdhip64.so.6", c"libamdhip64.so.5", c"libamdhip64.so"], name)
}

fn of_loaded(libraries: &[&CStr], name: &CStr) -> usize {
    // SAFETY: all names end in a NUL, and nothing is loaded.
    unsafe {
        let mut handles = libraries.iter().map(|library| dlopen(library.as_ptr(), IF_LOADED));
        handles
            .find(|handle| !handle.is_null())
            .map_or_else(|| hidden(name), |handle| dlsym(handle, name.as_ptr()) as usize)
    }
}

/// The function `$name` that this library hides, as `$find` finds it. It takes the listed types.
macro_rules! original {
    ($find:ident, $name:ident($($type:ty),*) -> $result:ty) => {{
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        static ADDRESS: AtomicUsize = AtomicUsize::new(0);
        if ADDRESS.load(Relaxed) == 0 {
            let name = std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
            ADDRESS.store(crate::libc::$find(name.unwrap_or_default()), Relaxed);
        }
        // SAFETY: the symbol is a function of that type, and no symbol gives `None`.
        let found = unsafe {
            std::mem::transmute::<usize, Option<unsafe extern "C" fn($($type),*) -> $result>>(ADDRESS.load(Relaxed))
        };
        found.expect(concat!("the program calls ", stringify!($name), ", which no library defines"))
    }};
}
pub(crate) use original;
