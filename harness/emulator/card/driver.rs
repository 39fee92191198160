//! Answers a process's calls, as the kernel driver would.

use super::events::{self, Awaited};
use super::process::Process;
use super::queue::Queue;
use super::signal::nanoseconds;
use super::space::{Buffer, DOORBELL_BYTES, DOORBELLS, Kind};
use super::topology::{self, GPU_ID};
use super::{kfd, protocol};
use crate::emulator::decode::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::model::diagnosis::Diagnosis;
use bytemuck::Pod;
use nix::errno::Errno;
use std::os::unix::fs::FileExt;
use std::time::Duration;

const MOST_AWAITED: u32 = 1 << 16;

pub fn answer(process: &Process, call: u64, [first, second, third, fourth]: [u64; 4]) -> Result<i64, Errno> {
    let buffer = |handle| process.state().executor.space.buffer(handle);
    match call {
        protocol::IOCTL => ioctl(process, first as u8, second)?,
        protocol::ALLOCATED => {
            let mut exemptions = process.settings.unchecked.iter();
            let is_off = exemptions.any(|off| off.diagnosis == Diagnosis::Unwritten && off.kernel.is_none());
            process.state().executor.space.allocated(first, second, !is_off);
        }
        protocol::FREEING => return Ok(process.state().executor.space.freeing(first).cast_signed()),
        protocol::FAMILY => return Ok(topology::drm_family(&process.settings.target)),
        protocol::BUFFER_SIZE => return Ok(buffer(first)?.size.cast_signed()),
        protocol::BUFFER_OFFSET => return Ok(buffer(first)?.offset.cast_signed()),
        protocol::MAP => {
            let buffer = buffer(third)?;
            process.state().executor.space.map(first, second, buffer, fourth)?;
        }
        protocol::UNMAP => unmap(process, first, second),
        _ => return Err(Errno::EINVAL),
    }
    Ok(0)
}

fn read<T: Pod>(process: &Process, address: u64, into: &mut [T]) -> Result<(), Errno> {
    process.memory.read_exact_at(bytemuck::cast_slice_mut(into), address).map_err(|_| Errno::EFAULT)
}

fn write<T: Pod>(process: &Process, address: u64, from: &[T]) -> Result<(), Errno> {
    process.memory.write_all_at(bytemuck::cast_slice(from), address).map_err(|_| Errno::EFAULT)
}

/// Lets `change` work on the value at `address` in the process.
fn edit<T: Pod>(
    process: &Process,
    address: u64,
    change: impl FnOnce(&mut T) -> Result<(), Errno>,
) -> Result<(), Errno> {
    let mut value = [T::zeroed()];
    read(process, address, &mut value)?;
    change(&mut value[0])?;
    write(process, address, &value)
}

fn ioctl(process: &Process, request: u8, at: u64) -> Result<(), Errno> {
    let events = &process.events;
    let with_id = |action: &dyn Fn(u32)| {
        let mut id = [0];
        read(process, at, &mut id).map(|()| action(id[0]))
    };
    match request {
        kfd::GET_VERSION => write(process, at, &kfd::VERSION),
        kfd::GET_CLOCK_COUNTERS => {
            let now = nanoseconds();
            write(
                process,
                at,
                &[kfd::Clocks { gpu: now / 10, cpu: now, system: now, frequency: 1_000_000_000 }],
            )
        }
        kfd::GET_PROCESS_APERTURES => edit(process, at, |arguments| apertures(process, arguments)),
        kfd::SET_XNACK_MODE => write(
            process,
            at,
            &[u32::from(topology::feature(&process.settings.target, "xnack") == Some(true))],
        ),
        kfd::RUNTIME_ENABLE => edit(process, at, |arguments: &mut kfd::RuntimeEnable| {
            arguments.capabilities = kfd::WRITES_CORE_FILES;
            Ok(())
        }),
        kfd::AVAILABLE_MEMORY => write(process, at, &[process.state().executor.space.free_bytes]),
        kfd::ALLOCATE => edit(process, at, |arguments| allocate(process, arguments)),
        kfd::FREE => edit(process, at, |handle: &mut u64| {
            let buffer = process.state().executor.space.buffer(*handle)?;
            unmap(process, buffer.address, if buffer.address == 0 { 0 } else { buffer.size });
            process.state().executor.space.free(*handle)
        }),
        kfd::MAP | kfd::UNMAP => edit(process, at, |arguments: &mut kfd::Map| {
            let buffer = process.state().executor.space.buffer(arguments.handle)?;
            arguments.done = arguments.count;
            match request {
                kfd::MAP => process.state().executor.space.map(buffer.address, buffer.size, buffer, 0)?,
                _ => unmap(process, buffer.address, buffer.size),
            }
            Ok(())
        }),
        kfd::CREATE_QUEUE => edit(process, at, |arguments| create_queue(process, arguments)),
        kfd::DESTROY_QUEUE => with_id(&|id| process.state().queues.retain(|queue| queue.id != id)),
        kfd::CREATE_EVENT => edit(process, at, |arguments: &mut kfd::CreateEvent| {
            let id = events.create(arguments.kind, arguments.resets_itself != 0)?;
            let page_offset = if arguments.kind == events::SIGNAL { 4096 } else { 0 };
            *arguments = kfd::CreateEvent { id, trigger: id, slot: id, page_offset, ..*arguments };
            Ok(())
        }),
        kfd::DESTROY_EVENT => with_id(&|id| events.destroy(id)),
        kfd::SET_EVENT => with_id(&|id| events.set(id)),
        kfd::RESET_EVENT => with_id(&|id| events.reset(id)),
        kfd::WAIT_EVENTS => edit(process, at, |arguments| wait(process, arguments)),
        _ if kfd::NEEDLESS.contains(&request) => Ok(()),
        _ => Err(Errno::EINVAL),
    }
}

fn apertures(process: &Process, arguments: &mut kfd::GetApertures) -> Result<(), Errno> {
    let [shared, scratch] =
        [SHARED_APERTURE, PRIVATE_APERTURE].map(|start| [start, start + u64::from(u32::MAX)]);
    let own = kfd::Apertures { shared, scratch, global: [0x1_0000, (1 << 47) - 1], gpu: GPU_ID, pad: 0 };
    let has_room = std::mem::replace(&mut arguments.count, 1) > 0;
    if has_room { write(process, arguments.list, &[own]) } else { Ok(()) }
}

fn allocate(process: &Process, arguments: &mut kfd::Allocate) -> Result<(), Errno> {
    let kinds = [
        (kfd::DOORBELLS, Kind::Doorbells),
        (kfd::USER_POINTER, Kind::Pinned),
        (kfd::DEVICE_MEMORY, Kind::Device),
    ];
    let kind =
        kinds.into_iter().find(|(flag, _)| arguments.flags & flag != 0).map_or(Kind::Host, |(_, kind)| kind);
    let buffer = Buffer { kind, address: arguments.address, size: arguments.size, offset: arguments.offset };
    if kind == Kind::Pinned {
        // The runtime counts on pinning to fail for memory that is not there, and then copies another way.
        let last = buffer.offset.saturating_add(buffer.size.saturating_sub(1));
        [buffer.offset, last].into_iter().try_for_each(|address| read(process, address, &mut [0u8]))?;
    }
    (arguments.handle, arguments.offset) = process.state().executor.space.allocate(buffer)?;
    Ok(())
}

fn unmap(process: &Process, address: u64, size: u64) {
    let (executor, addresses) = (&mut process.state().executor, address..address.saturating_add(size));
    executor.code.forget(addresses.clone());
    executor.space.unmap(addresses);
}

fn create_queue(process: &Process, arguments: &mut kfd::CreateQueue) -> Result<(), Errno> {
    let state = &mut *process.state();
    let mut ids = 0..DOORBELL_BYTES as u32 / 8;
    let queue = Queue {
        id: ids.find(|id| state.queues.iter().all(|queue| queue.id != *id)).ok_or(Errno::ENOSPC)?,
        copies: arguments.kind != kfd::AQL_QUEUE,
        ring: arguments.ring,
        size: Some(arguments.ring_size).filter(|size| size.is_power_of_two()).ok_or(Errno::EINVAL)?.into(),
        read_index: arguments.read_index,
        saved_waves: arguments.saved_waves,
        rung: -1,
        put_off: None,
    };
    state.executor.space.doorbells.update(queue.doorbell(), |_| u64::MAX);
    (arguments.id, arguments.doorbell_offset) = (queue.id, DOORBELLS + queue.doorbell() as u64);
    state.queues.push(queue);
    Ok(())
}

fn wait(process: &Process, arguments: &mut kfd::Wait) -> Result<(), Errno> {
    let count = Some(arguments.count).filter(|count| *count <= MOST_AWAITED).ok_or(Errno::EINVAL)?;
    let mut list: Vec<kfd::EventData> = vec![bytemuck::Zeroable::zeroed(); count as usize];
    read(process, arguments.events, &mut list)?;
    let mut awaited: Vec<Awaited> =
        list.iter().map(|data| Awaited { id: data.id, age: data.first, fired: None }).collect();
    process.wake();
    let limit = Duration::from_millis(arguments.milliseconds.into());
    let in_time = process.events.wait(&mut awaited, arguments.all != 0, limit)?;
    arguments.result = if in_time { 0 } else { kfd::TIMED_OUT };
    for (data, one) in list.iter_mut().zip(awaited) {
        match one.fired {
            Some(events::SIGNAL) => data.first = one.age,
            Some(events::MEMORY) => {
                *data = kfd::EventData {
                    first: 1,
                    fault_address: process.events.fault_address(),
                    gpu: GPU_ID,
                    ..*data
                };
            }
            _ => {}
        }
    }
    write(process, arguments.events, &list)
}
