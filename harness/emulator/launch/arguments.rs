//! The memory that a runtime prepares for a launch: the arguments, the dispatch packet and the queue.

use super::host;
use super::request::{Arguments, Dispatch};
use crate::emulator::checks::{Cause, Finding};
use crate::emulator::decode::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::emulator::memory::{Allocation, Use};
use crate::emulator::program::Kernel;
use std::ops::Range;

/// The addresses that a launch takes for itself. They lie above those of any program on the virtual card.
pub const RESERVED: Range<u64> = 0xfe00_0000_0000..0xff00_0000_0000;
pub const ARGUMENTS: u64 = RESERVED.start;
pub const PACKET: u64 = ARGUMENTS + (1 << 32);
pub const QUEUE: u64 = PACKET + (1 << 32);

pub const MOST_ARGUMENT_BYTES: usize = 1 << 20;

fn put(bytes: &mut [u8], offset: usize, value: &[u8]) {
    bytes[offset..][..value.len()].copy_from_slice(value);
}

/// The hidden arguments that lead to what the emulator provides itself, even under a real runtime.
const OWN: [&str; 4] = ["hostcall_buffer", "queue_ptr", "shared_base", "private_base"];

/// Lays the arguments out as the kernel's metadata says.
pub fn arguments(kernel: &Kernel, dispatch: &Dispatch) -> Result<Vec<u8>, Box<Finding>> {
    let (mut bytes, mut given) = match &dispatch.arguments {
        Arguments::Listed(values) => (Vec::new(), Some(values.iter())),
        Arguments::LaidOut(bytes) => (bytes.clone(), None),
    };
    let size = kernel.argument_bytes().max(bytes.len());
    if size > MOST_ARGUMENT_BYTES {
        return Err(Finding::new(Cause::Unsupported, format!("size of the arguments: {size} bytes")));
    }
    bytes.resize(size.next_multiple_of(16), 0);
    for field in &kernel.metadata.arguments {
        let name = field.kind.strip_prefix("hidden_").filter(|name| given.is_some() || OWN.contains(name));
        let hidden = name.map(|name| hidden(name, dispatch).to_le_bytes());
        let value = hidden
            .as_ref()
            .map(|value| &value[..])
            .or_else(|| given.as_mut()?.next().map(Vec::as_slice))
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

/// The runtime's record of a cooperative launch, in which chips with no barrier across the grid count the arrivals.
pub fn grid_counter(kernel: &Kernel, arguments: &[u8]) -> Option<std::ops::Range<u64>> {
    const RECORD_BYTES: u64 = 48;
    let field = kernel.metadata.arguments.iter().find(|field| field.kind == "hidden_multigrid_sync_arg")?;
    let start = u64::from_le_bytes(*arguments.get(field.offset..)?.first_chunk()?);
    Some(start..start.saturating_add(RECORD_BYTES))
}
