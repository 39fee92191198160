//! Runs the kernels of one process, and reports what they do wrong.

use super::code::{Code, Loaded, Origins};
use super::events::Events;
use super::hostcall;
use super::log::{Log, locked};
use super::settings::Settings;
use super::space::{Space, Unmapped};
use super::unwritten::{Launch, Note, Notes, touched_hosts};
use crate::emulator::checks::{Cause, Finding};
use crate::emulator::launch::{self, Arguments, Dispatch, MOST_ARGUMENT_BYTES, Options, Outcome, explain};
use crate::emulator::memory::Allocation;
use crate::model::diagnosis::Diagnosis;
use crate::model::status::Fault;
use crate::support::random::Random;
use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A kernel that has looked at flags this often is put off, so that the host and other queues can set them.
/// Each new try has twice as long, up to the last number.
const FIRST_POLLS: u64 = 1 << 16;
const MOST_POLLS: u64 = 1 << 24;
const NEVER_SET: &str = "wait: the kernel spins on a flag that nothing sets. Kernels run one at a time here, and the host \
    sees their stores only when they end";

/// Hand-written kernels may not say how many bytes their arguments take.
const UNSTATED_ARGUMENT_BYTES: usize = 256;

/// Why a queue cannot go on.
pub enum Halt {
    /// As a card would, it tells the runtime of a memory fault at this address.
    Fault(u64),
    Trap,
    /// The emulator cannot do what the program asks, so the program must end.
    Unsupported,
    /// The process has ended.
    Cancelled,
}

/// A dispatch packet's fields.
pub struct Packet {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub descriptor: u64,
    pub arguments: u64,
}

/// What runs one process's kernels and copies.
pub struct Executor {
    pub space: Space,
    pub code: Code,
    pub events: Arc<Events>,
    settings: Arc<Settings>,
    log: Arc<Log>,
    origins: Origins,
    process: u64,
    has_ended: Arc<AtomicBool>,
    notes: Notes,
    launches: u64,
}

impl Executor {
    pub fn new(
        space: Space,
        origins: Origins,
        (process, has_ended): (u64, Arc<AtomicBool>),
        settings: Arc<Settings>,
        log: Arc<Log>,
    ) -> Self {
        let (code, events, notes) = (Code::default(), Arc::default(), Notes::default());
        Self { space, code, events, settings, log, origins, process, has_ended, notes, launches: 0 }
    }

    /// Reports something that the emulator lacks.
    pub fn unsupported(&self, what: String) -> Halt {
        self.log.found_fault(Fault::error(format!("unsupported {what}")));
        Halt::Unsupported
    }

    /// Reports that a queue itself, and no kernel, has met an address outside every allocation.
    pub fn outside(&self, Unmapped(address): Unmapped) -> Halt {
        let place = self.space.memory.describe(address);
        self.log.found_fault(Fault::fail(format!(
            "out of bounds: a copy or a packet of the runtime's touches {place}"
        )));
        Halt::Fault(address)
    }

    /// Reports a packet that its process did not wait for, if it launches one of the program's kernels.
    pub fn abandon(&mut self, packet: &Packet) {
        let mapping = self.space.mapping(packet.descriptor).ok();
        let loaded = mapping.and_then(|mapping| {
            self.code.kernel(packet.descriptor, mapping, &self.settings.target.processor).ok()
        });
        if loaded.as_ref().is_none_or(|loaded| !loaded.is_runtimes()) {
            let name = loaded.map(|loaded| loaded.kernel.name.clone()).unwrap_or_default();
            let message = format!(
                "unfinished: a process ended before its launch of `{name}` did, so that went unchecked"
            );
            self.log.found((name, "unfinished".to_owned(), Vec::new()), || Fault::error(message));
        }
    }

    /// Follows up the unknown bits that a copy has moved.
    pub fn review_copy(&mut self) {
        let hosts = touched_hosts(&self.space);
        self.notes.review_copy(&mut self.space);
        self.review_arrivals(&hosts);
    }

    fn review_arrivals(&mut self, hosts: &[u64]) {
        let arrived = self.notes.review_arrivals(&mut self.space, hosts);
        arrived.iter().for_each(|Note { finding, launch, .. }| self.report(finding, launch));
    }

    /// Runs a kernel, and says whether it has ended. If not, it is waiting for a flag, and has changed nothing.
    /// `tries` counts how often that has happened to this packet, with nothing else going on.
    pub fn dispatch(&mut self, packet: &Packet, tries: u32) -> Result<bool, Halt> {
        let launch = self.prepare(packet).map_err(|unmapped| self.outside(unmapped))??;
        let (loaded, is_own) = (&launch.loaded, !launch.loaded.is_runtimes());
        if is_own && self.settings.skips_kernels {
            return Ok(true);
        }
        let exemptions = self.settings.unchecked.iter().filter(|exemption| exemption.covers(&loaded.kernel));
        let mut options = Options {
            seed: Random(self.settings.seed).at(launch.number as usize),
            unchecked: exemptions.map(|exemption| exemption.diagnosis).collect(),
            cancelled: Some(Arc::clone(&self.has_ended)),
            most_polls: Some(MOST_POLLS.min(FIRST_POLLS << tries.min(16))),
            ..Options::default()
        };
        if !is_own {
            // The program can send the runtime's kernels out of bounds, and can do nothing about the rest.
            options
                .unchecked
                .extend(Diagnosis::ALL.into_iter().filter(|check| *check != Diagnosis::OutOfBounds));
        }
        self.log.running(self.process, Some(&loaded.kernel.name));
        let (mut outcome, bugs) = self.run(&launch, &mut options);
        if let Some(finding) = outcome.finding.as_mut().filter(|finding| finding.cause == Cause::Timeout) {
            if self.has_ended.load(Relaxed) {
                bugs.iter().for_each(|bug| self.report(bug, &launch));
                return Err(Halt::Cancelled);
            }
            // The runtime's own kernel for `hipStreamWaitValue` may rightly wait for ever.
            if !is_own || options.most_polls < Some(MOST_POLLS) {
                return Ok(false);
            }
            (finding.cause, finding.text) = (Cause::Unsupported, NEVER_SET.to_owned());
        }
        self.log.running(self.process, None);
        self.launches += u64::from(is_own);
        bugs.iter().for_each(|bug| self.report(bug, &launch));
        let is_printed = self.print(&launch, &outcome.messages).map_err(|unmapped| self.outside(unmapped))?;
        if !is_printed && !self.has_ended.load(Relaxed) {
            return Err(self.unsupported(
                "wait: the program has taken none of a kernel's output for a minute".to_owned(),
            ));
        }
        if let Some(finding) = outcome.finding {
            // A wild access has been reported already, as out of bounds.
            if finding.fault.is_none() || !bugs.iter().any(|bug| bug.sites.first() == finding.sites.first()) {
                self.report(&finding, &launch);
            }
            return Err(match (finding.cause, finding.fault) {
                (Cause::Crash, Some(address)) => Halt::Fault(address),
                (Cause::Crash, None) => Halt::Trap,
                _ => Halt::Unsupported,
            });
        }
        if is_own {
            self.log.ran(&loaded.kernel.name, outcome.cost);
            if self.settings.announces_launches {
                let (name, instructions) = (&loaded.kernel.name, outcome.cost.instructions);
                (self.settings.announce)(&format!(
                    "{}: {instructions} instructions of `{name}`",
                    self.title(&launch)
                ));
            }
            let hosts = touched_hosts(&self.space);
            let stored = self.notes.review_launch(&mut self.space, &launch, &options.unchecked);
            stored.iter().for_each(|note| self.report(&note.finding, &launch));
            self.review_arrivals(&hosts);
        } else {
            self.review_copy();
        }
        Ok(true)
    }

    fn prepare(&mut self, packet: &Packet) -> Result<Result<Launch, Halt>, Unmapped> {
        let mapping = self.space.mapping(packet.descriptor)?;
        let loaded = match self.code.kernel(packet.descriptor, mapping, &self.settings.target.processor) {
            Ok(loaded) => loaded,
            Err(error) => {
                self.log.found_fault(Fault::error(error));
                return Ok(Err(Halt::Unsupported));
            }
        };
        let mut bytes = Vec::new();
        if packet.arguments != 0 {
            let mapping = self.space.mapping(packet.arguments)?;
            let stated = Some(loaded.kernel.argument_bytes()).filter(|size| *size > 0);
            let room = (mapping.address + mapping.size - packet.arguments) as usize;
            bytes.resize(stated.unwrap_or(UNSTATED_ARGUMENT_BYTES).min(room).min(MOST_ARGUMENT_BYTES), 0);
            self.space.read(packet.arguments, &mut bytes)?;
        }
        let shared = packet.shared_bytes.saturating_sub(loaded.kernel.descriptor.shared_bytes);
        let dispatch =
            Dispatch { grid: packet.grid, block: packet.block, shared, arguments: Arguments::LaidOut(bytes) };
        Ok(Ok(Launch { loaded, number: self.launches + 1, dispatch: Arc::new(dispatch) }))
    }

    /// A bug ends a launch with nothing stored. It is then run again with that check off, so that the program can go on.
    fn run(&mut self, launch: &Launch, options: &mut Options) -> (Outcome, Vec<Finding>) {
        let (Loaded { kernel, outputs }, memory) = (&*launch.loaded, &mut self.space.memory);
        let pointers: Vec<u64> =
            laid_out(launch).as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        // A launch starts again at its first store to each allocation that is not watched. This spares most of that.
        memory.allocations_mut().for_each(Allocation::settle);
        let outputs = &mut *locked(outputs);
        for pointer in outputs.iter().filter_map(|word| pointers.get(*word)) {
            memory.containing_mut(*pointer).into_iter().for_each(Allocation::watch);
        }
        let mut bugs = Vec::new();
        let outcome = loop {
            let mut outcome = launch::launch(kernel, &launch.dispatch, memory, options);
            let is_new_bug = |finding: &mut Box<Finding>| {
                finding.diagnosis().is_some_and(|diagnosis| !options.unchecked.contains(&diagnosis))
            };
            let Some(bug) = outcome.finding.take_if(is_new_bug) else { break outcome };
            options.unchecked.extend(bug.diagnosis());
            bugs.push(*bug);
        };
        let is_output = |word: &usize| memory.containing(pointers[*word]).is_some_and(Allocation::is_watched);
        *outputs = (0..pointers.len()).filter(is_output).collect();
        (outcome, bugs)
    }

    fn print(&self, launch: &Launch, messages: &[Vec<u8>]) -> Result<bool, Unmapped> {
        let mut fields = launch.loaded.kernel.metadata.arguments.iter();
        let field =
            fields.find(|field| field.kind == "hidden_hostcall_buffer").filter(|_| !messages.is_empty());
        match field.and_then(|field| laid_out(launch).get(field.offset..)?.first_chunk()) {
            Some(buffer) => hostcall::replay(
                &self.space,
                &self.events,
                u64::from_le_bytes(*buffer),
                messages,
                &self.has_ended,
            ),
            None => Ok(true),
        }
    }

    fn report(&self, finding: &Finding, launch: &Launch) {
        let instructions =
            finding.sites.iter().map(|site| site.address).collect::<std::collections::BTreeSet<_>>();
        let name = Some(launch.loaded.kernel.name.as_str()).filter(|name| !name.is_empty());
        let kind = format!("{:?}", finding.cause);
        let identity =
            (name.unwrap_or("the runtime's copy").to_owned(), kind, instructions.into_iter().collect());
        self.log.found(identity, || self.explain(finding, launch));
    }

    fn title(&self, Launch { loaded, number, dispatch }: &Launch) -> String {
        let ([x, y, z], [width, height, depth]) = (dispatch.blocks(), dispatch.block);
        let which = if loaded.is_runtimes() { "a copy or fill before launch" } else { "launch" };
        format!(
            "{which} {number} of process {}, with grid ({x}, {y}, {z}) and block ({width}, {height}, {depth})",
            self.process
        )
    }

    fn explain(&self, finding: &Finding, launch: &Launch) -> Fault {
        let Launch { loaded, dispatch, .. } = launch;
        let file = LazyCell::new(|| self.origins.file_of(&loaded.kernel.program));
        let lines =
            |stack: &[u32]| file.clone().map(|file| (self.settings.lines)(file, stack)).unwrap_or_default();
        let mut fault = explain(finding, &loaded.kernel, dispatch, lines);
        fault.message += &format!("\nin {}", self.title(launch));
        if let Some(Note { finding, launch, .. }) = finding.note.map(|note| self.notes.get(note)) {
            let earlier = self.explain(finding, launch).message;
            fault.message +=
                &format!("\nthat value was stored earlier: {}", earlier.trim_start_matches("unwritten: "));
        }
        fault
    }
}

fn laid_out(launch: &Launch) -> &[u8] {
    if let Arguments::LaidOut(bytes) = &launch.dispatch.arguments { bytes } else { &[] }
}
