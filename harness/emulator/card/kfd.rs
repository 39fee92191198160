//! The requests of the kernel driver's compute interface, KFD, as Linux's `kfd_ioctl.h` lays them out.
//! Each structure ends with the last field that the card uses.

use bytemuck::{Pod, Zeroable};

/// Virtual memory needs 1.15.
pub const VERSION: [u32; 2] = [1, 16];

pub const GET_VERSION: u8 = 0x01;
pub const CREATE_QUEUE: u8 = 0x02;
pub const DESTROY_QUEUE: u8 = 0x03;
pub const GET_CLOCK_COUNTERS: u8 = 0x05;
pub const CREATE_EVENT: u8 = 0x08;
pub const DESTROY_EVENT: u8 = 0x09;
pub const SET_EVENT: u8 = 0x0a;
pub const RESET_EVENT: u8 = 0x0b;
pub const WAIT_EVENTS: u8 = 0x0c;
pub const GET_PROCESS_APERTURES: u8 = 0x14;
pub const ALLOCATE: u8 = 0x16;
pub const FREE: u8 = 0x17;
pub const MAP: u8 = 0x18;
pub const UNMAP: u8 = 0x19;
pub const SET_XNACK_MODE: u8 = 0x21;
pub const AVAILABLE_MEMORY: u8 = 0x23;
pub const RUNTIME_ENABLE: u8 = 0x25;

/// Requests about hardware that the emulator does without: the cache policy, a queue's priority, scratch memory, the
/// tiling, the trap handler, the page tables, the mask of compute units, and the barrier across a grid.
pub const NEEDLESS: [u8; 8] = [0x04, 0x07, 0x11, 0x12, 0x13, 0x15, 0x1a, 0x1e];

/// The flags of `Allocate`.
pub const DEVICE_MEMORY: u32 = 1;
pub const USER_POINTER: u32 = 1 << 2;
pub const DOORBELLS: u32 = 1 << 3;

pub const AQL_QUEUE: u32 = 2;
pub const TIMED_OUT: u32 = 1;
/// A driver that claims to write core files keeps the runtime from trying to.
pub const WRITES_CORE_FILES: u32 = 1 << 31;

macro_rules! structures {
    ($($name:ident { $($field:ident: $type:ty),+ })+) => {$(
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),+ }
    )+};
}

structures! {
    CreateQueue {
        ring: u64, write_index: u64, read_index: u64, doorbell_offset: u64, ring_size: u32, gpu: u32, kind: u32,
        percentage: u32, priority: u32, id: u32, end_of_pipe: [u64; 2], saved_waves: u64
    }
    Clocks { gpu: u64, cpu: u64, system: u64, frequency: u64 }
    CreateEvent { page_offset: u64, trigger: u32, kind: u32, resets_itself: u32, node: u32, id: u32, slot: u32 }
    Wait { events: u64, count: u32, all: u32, milliseconds: u32, result: u32 }
    // For a signal, `first` is the age. For a memory fault, it is 1 for a page that is not present.
    EventData { first: u64, second: u64, fault_address: u64, gpu: u32, error: u32, extension: u64, id: u32, pad: u32 }
    GetApertures { list: u64, count: u32, pad: u32 }
    Apertures { shared: [u64; 2], scratch: [u64; 2], global: [u64; 2], gpu: u32, pad: u32 }
    Allocate { address: u64, size: u64, handle: u64, offset: u64, gpu: u32, flags: u32 }
    Map { handle: u64, gpus: u64, count: u32, done: u32 }
    RuntimeEnable { code_objects: u64, mode: u32, capabilities: u32 }
}
