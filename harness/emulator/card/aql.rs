//! Carries out the packets of a compute queue, as the HSA specification and AMD's extensions define them.

use super::dispatch::{Executor, Halt, Packet};
use super::queue::{PutOff, Queue, field};
use super::signal::{Signal, ticks};
use super::space::{Space, Unmapped};
use std::time::{Duration, Instant};

const PACKET_BYTES: u64 = 64;

const VENDOR: u8 = 0;
const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;

/// The formats of a vendor's packet.
const COMMAND_BUFFER: u8 = 1;
const BARRIER_VALUE: u8 = 2;

/// The commands in such a buffer that only pad it or flush caches.
const IDLE_COMMANDS: [u64; 2] = [0x10, 0x58];

const LONGEST_REST: Duration = Duration::from_secs(1);

/// Takes one packet, and says whether there was one that could be finished.
/// With `runs_kernels` off, dispatches are completed without being run.
pub fn step(queue: &mut Queue, executor: &mut Executor, runs_kernels: bool) -> Result<bool, Halt> {
    let next = fetch(queue, &executor.space).map_err(|unmapped| executor.outside(unmapped))?;
    let Some((slot, packet)) = next else { return Ok(false) };
    let started = ticks();
    let is_done = match (packet[0], packet[2]) {
        (DISPATCH, _) if !runs_kernels => true,
        (DISPATCH, _) => try_kernel(queue, &dispatch(&packet), executor)?,
        (BARRIER_AND | BARRIER_OR, _) | (VENDOR, BARRIER_VALUE) => {
            is_open(&packet, &executor.space).map_err(|unmapped| executor.outside(unmapped))?
        }
        (VENDOR, COMMAND_BUFFER) => match busy_command(&packet, &executor.space) {
            Ok(None) => true,
            Ok(Some(command)) => {
                return Err(executor.unsupported(format!("PM4 command {command:#x}, as profilers send")));
            }
            Err(unmapped) => return Err(executor.outside(unmapped)),
        },
        (kind, format) => {
            return Err(executor.unsupported(format!("AQL packet of type {kind} and format {format}")));
        }
    };
    if is_done {
        queue.put_off = None;
        retire(queue, slot, &packet, started, executor).map_err(|unmapped| executor.outside(unmapped))?;
    }
    Ok(is_done)
}

/// A kernel that has waited in vain leaves the host and the other queues as much time as it took, before its next try.
fn try_kernel(queue: &mut Queue, packet: &Packet, executor: &mut Executor) -> Result<bool, Halt> {
    let start = Instant::now();
    if queue.put_off.is_some_and(|put_off| start < put_off.until) {
        return Ok(false);
    }
    let tries = queue.put_off.map_or(0, |put_off| put_off.tries.saturating_add(u32::from(!put_off.has_hope)));
    let is_done = executor.dispatch(packet, tries)?;
    let until = Instant::now() + start.elapsed().min(LONGEST_REST);
    queue.put_off = (!is_done).then_some(PutOff { until, tries, has_hope: false });
    Ok(is_done)
}

/// Reports the launches that are left in a queue whose process has ended.
pub fn abandon(queue: &mut Queue, executor: &mut Executor) -> Result<(), Unmapped> {
    while let Some((slot, packet)) = fetch(queue, &executor.space)? {
        if packet[0] == DISPATCH {
            executor.abandon(&dispatch(&packet));
        }
        take(queue, slot, &executor.space)?;
    }
    Ok(())
}

/// The next packet, with its address.
fn fetch(queue: &mut Queue, space: &Space) -> Result<Option<(u64, [u8; 64])>, Unmapped> {
    // The doorbell gets the index of the last packet.
    let (read, last) = queue.indexes(space)?;
    let (slot, mut packet) = (queue.ring.wrapping_add(read.wrapping_mul(PACKET_BYTES) % queue.size), [0; 64]);
    if read.cast_signed() > last || space.load(slot)? as u8 == INVALID {
        return Ok(None);
    }
    space.read(slot, &mut packet).map(|()| Some((slot, packet)))
}

fn take(queue: &Queue, slot: u64, space: &Space) -> Result<(), Unmapped> {
    space.update(slot, |first| first & !0xffff | u64::from(INVALID))?;
    space.update(queue.read_index, |read| read.wrapping_add(1))
}

fn retire(
    queue: &Queue,
    slot: u64,
    packet: &[u8],
    started: u64,
    executor: &Executor,
) -> Result<(), Unmapped> {
    let Executor { space, events, .. } = executor;
    take(queue, slot, space)?;
    Signal::at(field(packet, 56, 8)).map_or(Ok(()), |signal| signal.complete(space, events, started))
}

fn dispatch(packet: &[u8]) -> Packet {
    Packet {
        block: [4, 6, 8].map(|offset| field(packet, offset, 2) as u32),
        grid: [12, 16, 20].map(|offset| field(packet, offset, 4) as u32),
        shared_bytes: field(packet, 28, 4) as u32,
        descriptor: field(packet, 32, 8),
        arguments: field(packet, 40, 8),
    }
}

/// Whether a barrier's condition holds.
fn is_open(packet: &[u8], space: &Space) -> Result<bool, Unmapped> {
    let signals = (1..=if packet[0] == VENDOR { 1 } else { 5 })
        .filter_map(|word| Signal::at(field(packet, 8 * word, 8)));
    let values: Vec<i64> = signals.map(|signal| signal.value(space)).collect::<Result<_, _>>()?;
    Ok(match (packet[0], &values[..]) {
        (_, []) => true,
        (BARRIER_AND, _) => values.iter().all(|value| *value == 0),
        (BARRIER_OR, _) => values.contains(&0),
        (_, [value, ..]) => {
            let (value, other) =
                (value & field(packet, 24, 8).cast_signed(), field(packet, 16, 8).cast_signed());
            [value == other, value != other, value < other, value >= other][field(packet, 32, 4) as usize & 3]
        }
    })
}

/// The first command in the buffer that `packet` names which would do something.
fn busy_command(packet: &[u8], space: &Space) -> Result<Option<u64>, Unmapped> {
    let (mut at, words) = (field(packet, 8, 6) & !3, field(packet, 16, 4) & 0xf_ffff);
    let (end, mut header) = (at + 4 * words, [0; 4]);
    while at < end {
        space.read(at, &mut header)?;
        if !IDLE_COMMANDS.contains(&header[1].into()) {
            return Ok(Some(header[1].into()));
        }
        at += 4 * ((field(&header, 2, 2) & 0x3fff) + 2);
    }
    Ok(None)
}
