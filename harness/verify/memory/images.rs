//! Lays a case's buffers out between guard zones, and finds what a kernel changed that it should not have.

use super::{Array, Content, Poison, Random, Zone, coordinates, poison, sparse};
use crate::backend::{Digest, Image};
use crate::model::problem::{Buffer, Coverage, Problem, Role};
use crate::model::status::Fault;
use crate::support::pages::Pages;
use crate::support::wording;
use crate::verify::parallel;
use rayon::prelude::*;
use std::ops::Range;

/// A guard zone spans two steps of the buffer's second-last axis, within these sizes in bytes.
const SMALLEST_GUARD: usize = 4096;
const LARGEST_GUARD: usize = 1 << 18;

/// Every buffer of a case, in the order of `Problem::buffers`.
pub struct Memory<'a> {
    pub images: Vec<Image>,
    slots: Vec<Slot<'a>>,
    poison: Poison,
}

struct Slot<'a> {
    buffer: &'a Buffer,
    /// The guard zones and what the image's segments hold of the gaps, in bytes of the image.
    outside: Vec<Range<usize>>,
    source: Option<(Content, Random)>,
    /// An `inout` buffer before the kernel ran.
    before: Option<Image>,
    /// An `in` buffer's hash before the kernel ran, which takes no memory as a copy would.
    digest: Option<Digest>,
    /// That hash, if the last run left the buffer as it was and another poison will not change it either.
    next_digest: Option<Digest>,
}

impl Slot<'_> {
    /// Whether the poison of the outside lies anywhere between the buffer's first element and its last.
    fn is_broken_up(&self, Image { buffer: span, .. }: &Image) -> bool {
        self.buffer.valid.is_some()
            || self.outside.iter().any(|zone| zone.start < span.end && span.start < zone.end)
    }
}

impl<'a> Memory<'a> {
    pub fn new(problem: &'a Problem) -> Result<Self, Fault> {
        let footprint =
            |buffer: &Buffer, bytes: f64| if buffer.role == Role::InOut { 2.0 * bytes } else { bytes };
        // The estimate comes first, since even the list of a huge buffer's gaps may not fit.
        let estimates = problem.buffers().map(|buffer| footprint(buffer, sparse::estimate(buffer)));
        check_room(estimates.sum(), "the case's buffers")?;
        let mut needed = 0.0;
        let mut memory = Self { images: Vec::new(), slots: Vec::new(), poison: Poison::Nan };
        for buffer in problem.buffers() {
            let coverage = Coverage::of(buffer);
            if coverage.overlaps && buffer.role.is_output() {
                return Err(Fault::error(format!(
                    "the strides {:?} give elements of the output `{}` the same address; only an input may overlap itself",
                    buffer.strides, buffer.name
                )));
            }
            let row = buffer
                .strides
                .iter()
                .rev()
                .nth(1)
                .map_or(0, |row| row.saturating_mul(2 * buffer.dtype.size()));
            let guard = row.clamp(SMALLEST_GUARD, LARGEST_GUARD).next_multiple_of(512);
            let span = guard..guard + buffer.span_bytes();
            let shifted = |range: &Range<usize>| guard + range.start..guard + range.end;
            let mut segments: Vec<_> = sparse::kept(buffer).iter().map(shifted).collect();
            let last = segments.len() - 1;
            (segments[0].start, segments[last].end) = (0, span.end + guard);
            let outside = without(&segments, coverage.runs.iter().map(shifted));
            needed += footprint(buffer, segments.iter().map(Range::len).sum::<usize>() as f64);
            memory.images.push(Image::new(span, segments)?);
            memory.slots.push(Slot {
                buffer,
                outside,
                source: None,
                before: None,
                digest: None,
                next_digest: None,
            });
        }
        check_room(needed, "the case's buffers")?;
        Ok(memory)
    }

    /// Fills the inputs. `contents` has an entry for each buffer, which is `None` unless it is an input.
    pub fn load(&mut self, contents: &[Option<Content>], random: Random) -> Result<(), Fault> {
        for (index, content) in contents.iter().enumerate() {
            self.slots[index].source = content.clone().map(|content| (content, random.branch(index)));
            self.slots[index].before = None;
            self.slots[index].next_digest = None;
            self.refill(index)?;
            self.clear_invalid(index);
        }
        Ok(())
    }

    fn refill(&mut self, index: usize) -> Result<(), Fault> {
        let (Slot { buffer, source, .. }, (others, rest)) =
            (&self.slots[index], self.images.split_at_mut(index));
        let (Some((content, random)), image) = (source, &mut rest[0]) else { return Ok(()) };
        let inputs = self.slots.iter().zip(&*others).filter(|(slot, _)| slot.buffer.role.is_input());
        let earlier: Vec<_> = inputs
            .map(|(slot, image)| Array::new(slot.buffer, slot.before.as_ref().unwrap_or(image).span()))
            .collect();
        content
            .write(buffer, *random, &earlier, &mut image.bytes[image.buffer.clone()])
            .map_err(|error| error.for_buffer(buffer))
    }

    /// Poisons everything but the inputs' valid elements.
    pub fn poison(&mut self, poison: Poison) {
        for (index, (slot, image)) in self.slots.iter().zip(&mut self.images).enumerate() {
            let dtype = slot.buffer.dtype;
            if !slot.buffer.role.is_input() {
                let element = poison.element(dtype, index, Zone::Elements);
                image.is_uniform = image.segments.len() == 1 && !slot.is_broken_up(image);
                for segment in &image.segments {
                    parallel::pieces_mut(&mut image.bytes[segment.clone()], dtype.size())
                        .for_each(|(_, piece)| poison::spread(&element, piece));
                }
            }
        }
        self.poison_outside(poison);
    }

    /// Poisons the guard zones, the gaps, and what `valid` leaves out.
    pub fn poison_outside(&mut self, poison: Poison) {
        self.poison = poison;
        for (index, (slot, image)) in self.slots.iter().zip(&mut self.images).enumerate() {
            let element = poison.element(slot.buffer.dtype, index, Zone::Outside);
            slot.outside.iter().for_each(|zone| poison::spread(&element, &mut image.bytes[zone.clone()]));
            cover_invalid(slot.buffer, image, &element);
        }
    }

    /// Makes the images ready for a run, whatever an earlier run on the same inputs left in them.
    pub fn prepare_run(&mut self, poison: Poison) -> Result<(), Fault> {
        for (slot, image) in self.slots.iter_mut().zip(&mut self.images) {
            image.fetched = None;
            match &slot.before {
                Some(before) => copy(before, image),
                None if slot.buffer.role == Role::InOut => slot.before = Some(duplicate(image)?),
                None => {}
            }
        }
        self.poison(poison);
        for (slot, image) in self.slots.iter_mut().zip(&self.images) {
            let known = slot.next_digest.take();
            slot.digest = known.or_else(|| (slot.buffer.role == Role::In).then(|| image.digest()));
        }
        Ok(())
    }

    /// A line for each place where the run wrote and should not have. Changed inputs are put back.
    pub fn illegal_writes(&mut self) -> Result<Vec<String>, Fault> {
        let mut found = Vec::new();
        for index in 0..self.slots.len() {
            let buffer = self.buffer(index);
            found.extend(self.stray_writes(index));
            if self.slots[index].digest.is_some_and(|before| before != digest_after_run(&self.images[index]))
            {
                let after = duplicate(&self.images[index])?;
                self.refill(index)?;
                let poison = self.poison.element(buffer.dtype, index, Zone::Outside);
                cover_invalid(buffer, &mut self.images[index], &poison);
                found.extend(changes(self.input(index), Array::new(buffer, after.span())));
            } else if !self.slots[index].is_broken_up(&self.images[index]) {
                self.slots[index].next_digest = self.slots[index].digest;
            }
            self.clear_invalid(index);
        }
        Ok(found)
    }

    /// For references and later fills. If a reference saw the poison too, it could agree with a kernel that uses it.
    fn clear_invalid(&mut self, index: usize) {
        let buffer = self.buffer(index);
        cover_invalid(buffer, &mut self.images[index], &vec![0; buffer.dtype.size()]);
    }

    fn stray_writes(&self, index: usize) -> Option<String> {
        let (Slot { buffer, outside, .. }, image) = (&self.slots[index], &self.images[index]);
        let (element, size) = (self.poison.element(buffer.dtype, index, Zone::Outside), buffer.dtype.size());
        let mut changed = outside
            .iter()
            .filter(|zone| !poison::intact(&element, &image.bytes[(*zone).clone()]))
            .flat_map(|zone| zone.clone().step_by(size))
            .filter(|at| !image.bytes[*at..].starts_with(&element));
        let first = changed.next()?;
        let place = match first {
            _ if first < image.buffer.start => "before its start",
            _ if first < image.buffer.end => "in the gaps that its strides leave",
            _ => "past its end",
        };
        Some(format!(
            "wrote outside `{}`: {} changed, the first {place} (offset {} of a buffer that spans {})",
            buffer.name,
            wording::count(1 + changed.count(), "element"),
            (first as i64 - image.buffer.start as i64) / size as i64,
            image.buffer.len() / size,
        ))
    }

    pub fn buffer(&self, index: usize) -> &'a Buffer {
        self.slots[index].buffer
    }

    pub fn buffers(&self) -> impl Iterator<Item = (usize, &'a Buffer)> {
        self.slots.iter().map(|slot| slot.buffer).enumerate()
    }

    pub fn outputs(&self) -> impl Iterator<Item = usize> {
        self.buffers().filter(|(_, buffer)| buffer.role.is_output()).map(|(index, _)| index)
    }

    /// The poison of the current run.
    pub fn poisoned_with(&self) -> Poison {
        self.poison
    }

    /// A buffer as it was before the run.
    pub fn input(&self, index: usize) -> Array<'_> {
        Array::new(
            self.buffer(index),
            self.slots[index].before.as_ref().unwrap_or(&self.images[index]).span(),
        )
    }

    /// A buffer as it is now.
    pub fn output(&self, index: usize) -> Array<'_> {
        Array::new(self.buffer(index), self.images[index].span())
    }

    /// Equal for two runs only if they gave the same outputs.
    pub fn outputs_digest(&self) -> Vec<Digest> {
        self.outputs().map(|index| digest_after_run(&self.images[index])).collect()
    }
}

/// Puts `element` into the part of an input that its fill's `valid` leaves out.
fn cover_invalid(buffer: &Buffer, image: &mut Image, element: &[u8]) {
    let (Some(valid), Some(&length @ 1..)) = (&buffer.valid, buffer.shape.last()) else { return };
    let span = &mut image.bytes[image.buffer.clone()];
    for first in (0..buffer.elements()).step_by(length) {
        let is_inside = coordinates(&buffer.shape, first).iter().zip(valid).all(|(at, end)| at < end);
        for index in first + if is_inside { valid[valid.len() - 1] } else { 0 }..first + length {
            span[buffer.offset(index) * element.len()..][..element.len()].copy_from_slice(element);
        }
    }
}

fn changes(before: Array, after: Array) -> Option<String> {
    let Buffer { name, shape, .. } = before.buffer;
    let total = before.buffer.elements();
    let mut changed = (0..total).filter(|index| before.element(*index) != after.element(*index));
    let first = changed.next()?;
    Some(format!(
        "changed the input `{name}`: {} of {total} elements differ, first {name}{:?} from {:?} to {:?}",
        1 + changed.count(),
        coordinates(shape, first),
        before.value(first),
        after.value(first),
    ))
}

/// What is left of `segments` without `runs`. Both are in order, and each run lies inside a segment.
fn without(segments: &[Range<usize>], runs: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let (mut left, mut runs) = (Vec::new(), runs.peekable());
    for segment in segments {
        let mut start = segment.start;
        while let Some(run) = runs.next_if(|run| run.end <= segment.end) {
            left.push(start..run.start);
            start = run.end;
        }
        left.push(start..segment.end);
    }
    left
}

fn copy(from: &Image, to: &mut Image) {
    for (offset, bytes) in from.stored() {
        parallel::pieces_mut(&mut to.bytes[offset..][..bytes.len()], 8)
            .for_each(|(start, piece)| piece.copy_from_slice(&bytes[8 * start..][..piece.len()]));
    }
}

fn duplicate(image: &Image) -> Result<Image, Fault> {
    let mut twin = Image::new(image.buffer.clone(), image.segments.clone())?;
    copy(image, &mut twin);
    Ok(twin)
}

/// The hash of a buffer as it came back from the last run.
fn digest_after_run(image: &Image) -> Digest {
    image.fetched.unwrap_or_else(|| image.digest())
}

/// Refuses to take more memory than the machine has free, which would get some process killed.
pub fn check_room(bytes: f64, what: &str) -> Result<(), Fault> {
    const GIB: f64 = (1 << 30) as f64;
    if bytes < GIB / 4.0 {
        return Ok(());
    }
    let known = sysinfo::System::new().ok().map(|mut system| {
        system.refresh_memory();
        system.available_memory().min(system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory))
    });
    // If the free memory is unknown, refuse only more than 1 TiB.
    let free = known.filter(|free| *free > 0).map_or(1024.0 * GIB, |free| free as f64);
    if bytes <= free {
        return Ok(());
    }
    if Pages::release_spares() {
        return check_room(bytes, what);
    }
    Err(Fault::error(format!(
        "{what} need {:.1} GiB of host memory and {:.1} GiB is free; make the case smaller",
        bytes / GIB,
        free / GIB
    )))
}
