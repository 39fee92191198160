//! Executes loads, stores and atomics.

use super::addresses::Resolved;
use super::registers::Word;
use super::services::{MAILBOXES, withheld_at};
use super::state::{Pause, Wave};
use super::surroundings::{Interrupt, Surroundings};
use crate::emulator::checks::{Cause, Finding, Kind, Race, Visitor, bank_conflicts};
use crate::emulator::decode::{Access, Address, Field, Scope, Stream, Transfer};
use crate::emulator::isa::Format;
use crate::emulator::memory::{FAULTING_DISTANCE, Request};
use crate::emulator::program::Step;
use crate::emulator::value::{Space, Value, each_lane};
use crate::model::diagnosis::Diagnosis;

/// The place in the workspace of the values that are stored.
const DATA: usize = 2;

/// One access of an instruction, to one address space.
struct Visit<'a> {
    step: &'a Step,
    access: &'a Access,
    /// Its place in the instruction.
    turn: usize,
    space: Space,
    stream: Stream,
    request: Request<'a>,
}

impl Wave {
    #[inline(never)]
    pub(super) fn access(
        &mut self,
        step: &Step,
        accesses: &[Access],
        around: &mut Surroundings,
    ) -> Result<(), Interrupt> {
        let (first, format) = (&accesses[0], step.instruction.format);
        let (stream, lanes) = match format {
            // Each word of a scalar load is treated as a lane.
            Format::Smem => (Stream::Scalar, (1 << first.bytes.div_ceil(4)) - 1),
            Format::Ds => (Stream::Shared, self.registers.exec()),
            _ if first.result.is_some() || accesses.len() > 1 => (Stream::Load, self.registers.exec()),
            _ => (self.stores(), self.registers.exec()),
        };
        self.accesses += 1;
        let mut to = Resolved { addresses: [0; 64], lanes: [0; 3], clipped: [0; 3], narrowed: None };
        let mut streams = [Some(stream), None];
        for (turn, access) in accesses.iter().enumerate() {
            self.resolve(access, lanes, around, &mut to)?;
            if format == Format::Flat {
                // CDNA's two counters do not fall in order for a flat access, so only the one that it uses counts.
                let is_counted = |lanes: u64| lanes != 0 || !self.family.is_cdna();
                streams = [
                    is_counted(to.lanes[0] | to.lanes[2]).then_some(stream),
                    is_counted(to.lanes[1]).then_some(Stream::Shared),
                ];
            }
            streams
                .into_iter()
                .flatten()
                .filter(|_| turn == 0)
                .for_each(|stream| _ = self.counters.issue(stream));
            // A spill on either side of a branch is harmless.
            self.stage(access, turn, lanes & !to.lanes[Space::Scratch as usize], around);
            let bytes =
                if format == Format::Smem { access.bytes.min(4) } else { to.element(access).0 }.into();
            let whole = [Space::Global, Space::Shared, Space::Scratch]
                .map(|space| (space, to.lanes[space as usize], bytes));
            let clipped = [0, 1, 2].map(|index| (Space::Global, to.clipped[index], 4 * index + 4));
            let is_atomic = matches!(access.transfer, Transfer::Atomic(_));
            let pieces = [whole, clipped];
            for &(space, lanes, bytes) in
                &pieces.as_flattened()[..if is_atomic || to.clipped == [0; 3] { 3 } else { 6 }]
            {
                if lanes != 0 {
                    let stream = if space == Space::Shared && format == Format::Flat {
                        Stream::Shared
                    } else {
                        stream
                    };
                    let request = Request { addresses: &to.addresses, lanes, bytes };
                    self.visit(&Visit { step, access, turn, space, stream, request }, around)?;
                }
            }
        }
        if format == Format::Flat && to.lanes[1] == 0 {
            streams[1] = None;
        }
        for (access, values) in accesses.iter().zip(&mut around.device.work.values) {
            let Some(result) = &access.result else { continue };
            self.deliver(access, to.element(access), values, lanes);
            streams
                .into_iter()
                .flatten()
                .for_each(|stream| self.counters.expect(stream, result, lanes, step.instruction.address));
        }
        Ok(())
    }

    /// Clears the place for what is loaded, and gathers what is stored.
    /// What `lanes` store is unknown if unknown bits made them active.
    fn stage(&self, access: &Access, turn: usize, lanes: u64, around: &mut Surroundings) {
        let (loaded, [data]) = around.device.work.values.split_at_mut(DATA) else { return };
        if let Transfer::Forward = access.transfer {
            data[0] = loaded[0][0].clone();
            return;
        }
        if !matches!(access.transfer, Transfer::Store) {
            for value in loaded[turn].iter_mut().take(access.bytes.div_ceil(4).into()) {
                value.trust();
                if matches!(access.address, Address::Buffer { .. } | Address::Uniform { .. }) {
                    value.bits = [0; 64];
                }
            }
        }
        let is_steered = match access.transfer {
            Transfer::Load => return,
            Transfer::Atomic(atomic) => {
                data.iter_mut().for_each(Value::trust);
                atomic.accumulates
            }
            _ => true,
        };
        for (operand, first) in access.data.iter().zip([0, 2]) {
            for (index, value) in operand.vectors().zip(&mut data[first..]) {
                value.trust();
                value.merge(&self.registers.vectors[index], self.registers.all_lanes(), 0);
                if operand.field != Field::Whole {
                    value.bits.iter_mut().chain(&mut value.unknown).for_each(|word| *word >>= 16);
                }
                if is_steered {
                    each_lane(self.steered.unknown & lanes)
                        .for_each(|lane| value.doubt(lane, u32::MAX, self.steered.origin));
                }
            }
        }
    }

    /// Moves what was loaded into the result's registers.
    fn deliver(&mut self, access: &Access, (bytes, signed): (u8, bool), values: &mut [Value; 4], lanes: u64) {
        let Some(result) = &access.result else { return };
        let first = &mut values[0];
        if signed || result.field != Field::Whole {
            let width = Field::Bits { shift: 0, bits: 8 * bytes.min(4), signed };
            let words = first.bits.iter_mut().chain(first.unknown.iter_mut().filter(|_| first.doubted != 0));
            words.for_each(|word| *word = result.field.place(width.extract(*word)));
        }
        for word in 0..result.scalars().len() {
            let value = Word {
                bits: first.bits[word].into(),
                unknown: first.unknown[word].into(),
                origin: first.origin,
            };
            self.registers.set_word(&result.slice(word as u8, 1), value);
        }
        for (index, value) in result.vectors().zip(&*values) {
            self.registers.vectors[index].merge(value, lanes, result.field.kept());
        }
    }

    fn visit(&mut self, visit: &Visit, around: &mut Surroundings) -> Result<(), Interrupt> {
        let Visit { access, request, space, .. } = visit;
        if *space != Space::Scratch {
            return self.visit_watched(visit, around);
        }
        let values = &mut around.device.work.values;
        let stored = match access.transfer {
            Transfer::Load => {
                self.scratch.load(request, &mut values[visit.turn], visit.step.instruction.address);
                Ok(())
            }
            Transfer::Store | Transfer::Forward => self.scratch.store(request, &values[DATA]),
            Transfer::Atomic(_) => {
                return Err(Finding::new(Cause::Unsupported, "atomic on scratch memory").into());
            }
        };
        let size = self.scratch.size;
        let beyond = |offset| {
            format!("a store to byte {offset} of the thread's scratch memory (which has {size} bytes)")
        };
        match stored {
            Err(offset) if around.device.checks(Diagnosis::OutOfBounds) => {
                Err(Finding::bug(Diagnosis::OutOfBounds, beyond(offset)).into())
            }
            _ => Ok(()),
        }
    }

    /// An access to global or shared memory, where other waves may meet it.
    fn visit_watched(&mut self, visit: &Visit, around: &mut Surroundings) -> Result<(), Interrupt> {
        let (&Visit { step, access, space, stream, ref request, .. }, Surroundings { device, block }) =
            (visit, &mut *around);
        let is_global = space == Space::Global;
        let kind = match access.transfer {
            Transfer::Load => Kind::Load,
            Transfer::Store => Kind::Store,
            Transfer::Forward => Kind::Delivery,
            Transfer::Atomic(atomic) => {
                Kind::Atomic { accumulates: atomic.accumulates, returns: access.result.is_some() }
            }
        };
        let is_plain = !matches!(kind, Kind::Atomic { .. });
        if !is_plain
            && let Some(lane) = each_lane(request.lanes)
                .find(|lane| !request.addresses[*lane].is_multiple_of(request.bytes as u64))
        {
            let place = around.describe(space, request.addresses[lane]);
            return Err(Finding::new(Cause::Crash, format!("a misaligned atomic on {place}")).into());
        }
        let scope = match step.synchronises {
            Some(scope) if is_global => access.scope.max(scope),
            Some(_) => Scope::Block,
            None => access.scope,
        };
        if is_global {
            device.cost.global_bytes += u64::from(request.lanes.count_ones()) * request.bytes as u64;
            if !is_plain || (kind == Kind::Load && (scope == Scope::Device || step.synchronises.is_some())) {
                device.polls += u64::from(access.result.is_some());
                if device.is_apart {
                    return Err(Interrupt::Communicates);
                }
            }
        } else {
            device.cost.shared_conflicts += bank_conflicts(request.addresses, request.lanes, request.bytes);
            block.is_contended |= kind == Kind::Delivery;
        }

        let mut stamp = self.stamp(kind, scope, step.instruction.address, stream);
        stamp.releases = is_plain
            || stamp.learnt != 0
            || if is_global { block.has_touched_global } else { self.has_touched };
        let (memory, stamps) = if is_global {
            (&mut device.memory, &mut device.stamps)
        } else {
            (&mut block.memory, &mut block.stamps)
        };
        let is_recorded = match kind {
            _ if !is_global && !block.is_contended => false,
            _ if MAILBOXES.contains(&request.addresses[request.lanes.trailing_zeros() as usize & 63]) => {
                false
            }
            Kind::Load => scope != Scope::Device && step.synchronises.is_none() && memory.is_watched(request),
            _ => true,
        };
        let id = if is_recorded { stamps.add(stamp) } else { 0 };
        if is_recorded && is_plain {
            (self.has_touched, block.has_touched_global) = (true, block.has_touched_global || is_global);
        }
        if is_recorded && !is_global && kind != Kind::Load {
            self.prune();
            self.unfinished.push((stream, stamp.sequence, id));
        } else if is_recorded && kind == Kind::Store && device.kernel.descriptor.spans_units {
            self.prune();
            self.unsent.push_back((stamp.sequence, id));
        }

        let work = &mut *device.work;
        work.suspects.clear();
        let mut visitor = Visitor::new(stamps, &stamp, id, is_recorded, &mut work.suspects);
        let (loaded, [data]) = work.values.split_at_mut(DATA) else { return Ok(()) };
        let outside = match access.transfer {
            Transfer::Load => memory.load(request, &mut loaded[visit.turn], &mut visitor),
            Transfer::Store | Transfer::Forward => memory.store(request, data, &mut visitor).err(),
            Transfer::Atomic(atomic) => {
                memory.update(request, atomic, data, &mut loaded[visit.turn], &mut visitor).err()
            }
        };
        let mut lost = None;
        let is_between_blocks = is_global && !device.is_apart && memory.is_watched(request);
        let is_between_waves = !is_global && access.result.is_some() && (scope != Scope::Wave || !is_plain);
        if block.takes_short_turns && (is_between_blocks || is_between_waves) {
            self.pause = Pause::Yielded;
        }
        if is_between_blocks {
            let operation = step.instruction.operation;
            if access.result.is_none() && operation.contains("swap") && !operation.contains("cmpswap") {
                lost = self.looked_at.and_then(|look| Race::lost_update(stamps, &work.suspects, look));
            }
            let address = request.addresses[request.lanes.trailing_zeros() as usize];
            self.looked_at = access.result.map(|_| (address, stamps.newest()));
        }
        if !work.suspects.is_empty() {
            let is_foreign = |id| stamps.get(id).is_some_and(|other| other.wave.block != stamp.wave.block);
            if device.is_apart && work.suspects.iter().any(|suspect| is_foreign(suspect.stamp)) {
                return Err(Interrupt::Communicates);
            }
            let arrived = self.counters.done(Stream::Load);
            let race =
                device.order.judge((space, stamps), &stamp, &work.suspects, &mut self.knowledge, arrived)?;
            if let Some(race) = race.or(lost).filter(|race| device.checks(race.diagnosis())) {
                return Err(race.finding(&stamp, |address| around.describe(space, address)).into());
            }
        }
        outside.map_or(Ok(()), |address| refuse(visit, address, around))
    }
}

/// Judges an access to an address that is outside its space, or that cannot be written.
#[cold]
fn refuse(visit: &Visit, address: u64, around: &Surroundings) -> Result<(), Interrupt> {
    let (global, is_global) = (&around.device.memory, visit.space == Space::Global);
    if let Some(service) = withheld_at(address) {
        return Err(Finding::new(Cause::Unsupported, service).into());
    }
    let what = match visit.access.transfer {
        Transfer::Load if !is_global || global.memory.distance(address) < FAULTING_DISTANCE => return Ok(()),
        Transfer::Load => "a load from",
        _ if is_global && global.needs_watching(address) => return Err(Interrupt::Stores(address)),
        Transfer::Store | Transfer::Forward => "a store to",
        Transfer::Atomic(_) => "an atomic on",
    };
    let text = format!("{what} {}", around.describe(visit.space, address));
    let bytes = address..address.saturating_add(visit.request.bytes as u64);
    let is_constant = is_global && bytes.into_iter().all(|byte| global.memory.containing(byte).is_some());
    let fault =
        |text| Err(Box::new(Finding { fault: Some(address), ..*Finding::new(Cause::Crash, text) }).into());
    match around.device.checks(Diagnosis::OutOfBounds) {
        _ if is_constant => fault(format!("{text}, which can only be read")),
        true => Err(Finding::bug(Diagnosis::OutOfBounds, text).into()),
        false if is_global && !global.memory.tolerates(address) => fault(format!("a memory fault: {text}")),
        false => Ok(()),
    }
}
