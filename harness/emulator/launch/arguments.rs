//! The memory that a runtime prepares for a launch: the arguments, the dispatch packet and the queue.

use super::host;
use super::request::Dispatch;
use crate::emulator::checks::{Cause, Finding};
use crate::emulator::decode::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::emulator::memory::{Allocation, Use};
use crate::emulator::program::Kernel;
use std::ops::Range;

/// The addresses that a launch takes for itself.
pub const RESERVED: Range<u64> = 0x7e00_0000_0000..0x7f00_0000_0000;
pub const ARGUMENTS: u64 = RESERVED.start;
pub const PACKET: u64 = ARGUMENTS + (1 << 32);
pub const QUEUE: u64 = PACKET + (1 << 32);

const MOST_ARGUMENT_BYTES: usize = 1 << 20;

fn put(bytes: &mut [u8], offset: usize, value: &[u8]) {
    bytes[offset..][..value.len()].copy_from_slice(value);
}

/// Lays the arguments out as the kernel's metadata says.
pub fn arguments(kernel: &Kernel, dispatch: &Dispatch) -> Result<Vec<u8>, Box<Finding>> {
    let fields = &kernel.metadata.arguments;
    let ends = fields.iter().map(|field| field.offset.saturating_add(field.size));
    let size = ends
        .chain([kernel.descriptor.argument_bytes as usize, 4 * kernel.descriptor.preloaded.end])
        .max()
        .unwrap_or(0);
    if size > MOST_ARGUMENT_BYTES {
        return Err(Finding::new(Cause::Unsupported, format!("size of the arguments: {size} bytes")));
    }
    let (mut bytes, mut given) = (vec![0; size.next_multiple_of(16)], dispatch.arguments.iter());
    for field in fields {
        let hidden = field.kind.strip_prefix("hidden_").map(|name| hidden(name, dispatch).to_le_bytes());
        let value = hidden
            .as_ref()
            .map(|value| &value[..])
            .or_else(|| given.next().map(Vec::as_slice))
            .unwrap_or_default();
        put(&mut bytes, field.offset, &value[..value.len().min(field.size)]);
    }
    Ok(bytes)
}

fn hidden(name: &str, dispatch: &Dispatch) -> u64 {
    let Dispatch { grid, block, shared, .. } = dispatch;
    let axis = ["_x", "_y", "_z"].iter().position(|suffix| name.ends_with(suffix));
    match axis.map_or((name, 0), |axis| (&name[..name.len() - 2], axis)) {
        ("block_count", axis) => (grid[axis] / block[axis]).into(),
        ("group_size", axis) => block[axis].into(),
        ("remainder", axis) => (grid[axis] % block[axis]).into(),
        ("grid_dims", _) => 3,
        ("dynamic_lds_size", _) => (*shared).into(),
        ("shared_base", _) => SHARED_APERTURE >> 32,
        ("private_base", _) => PRIVATE_APERTURE >> 32,
        ("queue_ptr", _) => QUEUE,
        _ => host::pointer(name).unwrap_or(0),
    }
}

pub fn allocations(kernel: &Kernel, dispatch: &Dispatch, arguments: &[u8]) -> [Allocation; 3] {
    let (mut packet, mut queue) = (vec![0; 64], vec![0; 256]);
    put(&mut packet, 0, &[2, 0, 3, 0]);
    for axis in 0..3 {
        put(&mut packet, 4 + 2 * axis, &(dispatch.block[axis] as u16).to_le_bytes());
        put(&mut packet, 12 + 4 * axis, &dispatch.grid[axis].to_le_bytes());
    }
    put(&mut packet, 24, &kernel.descriptor.scratch_bytes.to_le_bytes());
    put(&mut packet, 28, &(kernel.descriptor.shared_bytes + dispatch.shared).to_le_bytes());
    put(&mut packet, 40, &ARGUMENTS.to_le_bytes());
    put(&mut queue, 0x40, &(SHARED_APERTURE >> 32 | PRIVATE_APERTURE).to_le_bytes());
    [
        Allocation::new("the kernel's arguments", ARGUMENTS, arguments.to_vec(), Use::Constant),
        Allocation::new("the dispatch packet", PACKET, packet, Use::Constant),
        Allocation::new("the queue", QUEUE, queue, Use::Constant),
    ]
}
