//! The functions of libdrm that ROCr calls. A buffer's handle is the one that KFD gave it.
#![allow(non_snake_case)]

use crate::files::{borrowed, open_card};
use crate::{libc, link, protocol};
use std::ffi::{c_char, c_int, c_ulong};
use std::io::Seek;
use std::os::fd::AsRawFd;

/// The words of `amdgpu_gpu_info`, and the two that ROCr reads.
const INFO_WORDS: usize = 104;
const FAMILY: usize = 3;
const COUNTER_KHZ: usize = 18;

const MAP: u32 = 1;

/// libdrm returns an `errno` below zero, as the card does.
fn ask(call: u64, arguments: [u64; 4]) -> i64 {
    link::current().map_or((-libc::ENODEV).into(), |link| link.call(call, arguments))
}

#[unsafe(no_mangle)]
extern "C" fn drmOpenRender(_minor: c_int) -> c_int {
    open_card()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn drmClose(file: c_int) -> c_int {
    // SAFETY: the caller owns the descriptor.
    unsafe { libc::close(file) }
}

/// ROCr sends only one command this way. It asks where a buffer is, in order to map it.
#[unsafe(no_mangle)]
extern "C" fn drmCommandWriteRead(_file: c_int, _command: c_ulong, data: &mut u64, _size: c_ulong) -> c_int {
    let offset = ask(protocol::BUFFER_OFFSET, [(*data as u32).into(), 0, 0, 0]);
    *data = offset as u64;
    offset.min(0) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_initialize(
    _file: c_int,
    major: &mut u32,
    minor: &mut u32,
    device: &mut usize,
) -> c_int {
    (*major, *minor, *device) = (3, 57, 1);
    0
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_get_fd(_device: usize) -> c_int {
    link::current().map_or(-1, |link| link.memory.as_raw_fd())
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_get_marketing_name(_device: usize) -> *const c_char {
    c"wavecheck virtual card".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_query_gpu_info(_device: usize, info: &mut [u32; INFO_WORDS]) -> c_int {
    *info = [0; INFO_WORDS];
    (info[FAMILY], info[COUNTER_KHZ]) = (ask(protocol::FAMILY, [0; 4]) as u32, 100_000);
    0
}

/// Another process's buffer is refused.
#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_import(_device: usize, _kind: c_int, file: c_int, result: &mut [u64; 2]) -> c_int {
    let own = borrowed(file).filter(|file| link::current().is_some_and(|link| link.owns(file)));
    let Some(handle) = own.and_then(|mut file| file.stream_position().ok()) else { return -libc::EINVAL };
    let size = ask(protocol::BUFFER_SIZE, [handle, 0, 0, 0]);
    *result = [handle, size as u64];
    size.min(0) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_export(buffer: u64, _kind: c_int, handle: &mut u32) -> c_int {
    *handle = buffer as u32;
    0
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_va_op(
    buffer: u64,
    offset: u64,
    size: u64,
    address: u64,
    _flags: u64,
    what: u32,
) -> c_int {
    ask(if what == MAP { protocol::MAP } else { protocol::UNMAP }, [address, size, buffer, offset]) as c_int
}

/// Defines functions that have nothing to do, whatever their arguments are.
macro_rules! always {
    ($result:expr => $($name:ident)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            $result
        }
    )+};
}

always!(0 => amdgpu_device_deinitialize amdgpu_bo_free);
// The real ones would crash on this library's handles.
always!(-libc::EINVAL => amdgpu_query_info amdgpu_bo_cpu_map amdgpu_bo_query_info amdgpu_bo_set_metadata);
