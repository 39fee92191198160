//! What the preloaded library asks of the card. Both are built from this file.
//!
//! A request is six words: the call, the number of the process, and four arguments. The answer is one word, which is
//! an `errno` below zero if the call failed.

/// Names the folder that holds the card's socket and its stand-ins for `/sys` and `/dev`.
pub const FOLDER: &str = "WAVECHECK_VIRTUAL_CARD";
pub const SOCKET: &str = "socket";
pub const DEVICE_FILES: [&str; 2] = ["/dev/kfd", "/dev/dri/renderD128"];

pub type Request = [u64; 6];

/// Comes with two open files: the card's memory and the process's. The argument is the address of ROCr's list of code
/// objects. The answer is the process's number, and the process has ended when this connection closes.
pub const ATTACH: u64 = 0;
/// The request's code, and the address of its arguments.
pub const IOCTL: u64 = 1;
/// The address and the exact size of what the program has just allocated.
pub const ALLOCATED: u64 = 2;
/// The address of what it is about to free. The answer is its size.
pub const FREEING: u64 = 3;
/// The answer is the chip's family, as libdrm numbers them.
pub const FAMILY: u64 = 4;
/// A buffer's handle. The answers are its size, and its place in the card's memory.
pub const BUFFER_SIZE: u64 = 5;
pub const BUFFER_OFFSET: u64 = 6;
/// An address, a size, a buffer's handle, and an offset in that buffer.
pub const MAP: u64 = 7;
/// An address and a size.
pub const UNMAP: u64 = 8;
