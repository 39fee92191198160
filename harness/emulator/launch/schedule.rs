//! Decides which block runs when.
//!
//! Blocks are first run *apart*: each to its end, on every core, in copies of memory. If they turn out to touch the
//! same bytes, to use an atomic or a flag, or to have a bug, that run is dropped. They then run *interleaved* on one
//! core, in an order that the seed chooses. So the outcome does not depend on the number of cores.

use super::arguments::{self, RESERVED};
use super::block::{Block, keeps_step};
use super::grid::Grid;
use super::host::{self, Host};
use super::request::{Dispatch, Options, Outcome};
use crate::emulator::checks::{Cause, Finding, Order};
use crate::emulator::memory::{Allocation, Changes, Memory};
use crate::emulator::program::Kernel;
use crate::emulator::wave::{Device, Interrupt, Pause};
use crate::model::record::Cost;
use crate::support::random::Random;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// How many blocks are interleaved, until they wait for more.
const FIRST_RESIDENT: usize = 4;
/// After this many looks at a flag with no block ending, one more block is started.
const PATIENCE: u64 = 64;
/// The most blocks that a compute unit holds at once.
const BLOCKS_PER_UNIT: usize = 8;
/// A launch of fewer instructions than this is not worth more threads.
const WORTH_SHARING: u64 = 10_000;

/// Runs `kernel`. Unless something is found, its stores are in `memory` afterwards.
pub fn launch(kernel: &Kernel, dispatch: &Dispatch, memory: &mut Memory, options: &Options) -> Outcome {
    let grid = match Grid::new(kernel, dispatch, options) {
        Ok(grid) => grid,
        Err(finding) => return Outcome { finding: Some(finding), ..Outcome::default() },
    };
    arguments::allocations(kernel, dispatch, &grid.arguments)
        .into_iter()
        .chain(host::allocations(kernel, most_waves(&grid)))
        .for_each(|allocation| memory.insert(allocation));
    let outcome = loop {
        let mut outcome = Outcome::default();
        match attempt(&grid, memory, &mut outcome) {
            Ok(changes) => changes.into_iter().for_each(|changes| changes.apply(memory)),
            Err(Interrupt::Stores(address)) => {
                memory.containing_mut(address).into_iter().for_each(Allocation::watch);
                continue;
            }
            Err(Interrupt::Found(finding)) => outcome.finding = Some(finding),
            Err(Interrupt::Communicates) => unreachable!("interleaved blocks may communicate"),
        }
        break outcome;
    };
    memory.remove(RESERVED);
    outcome
}

/// Runs the blocks apart, and then interleaved if that is needed.
fn attempt(grid: &Grid, memory: &Memory, outcome: &mut Outcome) -> Result<Vec<Changes>, Interrupt> {
    let has_found = match apart(grid, memory, rayon::current_num_threads() as u64, outcome) {
        Err(Interrupt::Communicates) => false,
        Err(Interrupt::Found(finding)) if finding.cause != Cause::Timeout => true,
        ran => return ran,
    };
    *outcome = Outcome::default();
    let changes = interleaved(grid, memory, outcome)?;
    if has_found {
        // The new order of waves has hidden the bug, unless it came from a block that missed another thread's stores.
        // One thread tells which.
        let mut alone = Outcome::default();
        match apart(grid, memory, 1, &mut alone) {
            Ok(_) | Err(Interrupt::Communicates) => {}
            Err(interrupt) => {
                *outcome = alone;
                return Err(interrupt);
            }
        }
    }
    Ok(changes)
}

/// The most blocks that run at once.
fn most_blocks(grid: &Grid) -> usize {
    (grid.kernel.program.processor.cus as usize * BLOCKS_PER_UNIT).max(FIRST_RESIDENT)
}

fn most_waves(grid: &Grid) -> u64 {
    let threads = grid.dispatch.block.iter().product::<u32>() as usize;
    (most_blocks(grid).min(grid.blocks as usize) * threads.div_ceil(grid.kernel.descriptor.lanes)) as u64
}

fn check_time<'a, 'b: 'a>(
    grid: &Grid,
    blocks: impl IntoIterator<Item = &'a Block<'b>>,
    polls: u64,
) -> Result<(), Box<Finding>> {
    let Options { deadline, cancelled, most_polls, .. } = grid.options;
    if deadline.is_some_and(|deadline| Instant::now() > deadline)
        || cancelled.as_ref().is_some_and(|cancelled| cancelled.load(Relaxed))
        || most_polls.is_some_and(|most| polls > most)
    {
        let sites = blocks.into_iter().flat_map(Block::sites).collect();
        return Err(Box::new(Finding {
            sites,
            ..*Finding::new(Cause::Timeout, "the kernel did not end in time")
        }));
    }
    Ok(())
}

/// What one thread has made of its blocks.
struct Share {
    changes: Changes,
    cost: Cost,
    trace: Vec<String>,
    /// With the number of its block.
    interrupt: Option<(u64, Interrupt)>,
}

/// Of several interrupts, this gives the one that a single thread would meet: that of the first block.
fn apart(
    grid: &Grid,
    memory: &Memory,
    threads: u64,
    outcome: &mut Outcome,
) -> Result<Vec<Changes>, Interrupt> {
    let blocks = u64::from(grid.blocks);
    // An interrupt brings the end forward to its block.
    let (next, end) = (AtomicU64::new(0), AtomicU64::new(blocks));
    let is_wanted = |number: &u64| *number < end.load(Relaxed);
    // Neighbouring blocks touch the same pages, so a thread takes several.
    let stretch = (blocks / (16 * threads)).max(1);
    let work = |progress: &mut dyn FnMut(u64)| {
        let mut device = Device::new(grid.kernel, memory, &grid.options.unchecked, true);
        let mut trace = Vec::new();
        let starts = std::iter::repeat_with(|| next.fetch_add(stretch, Relaxed));
        let mut numbers = starts.flat_map(|start| start..start + stretch).take_while(is_wanted);
        let interrupt = numbers.find_map(|number| {
            let mut block = Block::start(grid, number as u32);
            device.order = Order::default();
            let mut run = || {
                while !block.has_ended() && is_wanted(&number) {
                    block.turn(&mut device)?;
                    check_time(grid, [&block], 0)?;
                    progress(device.cost.instructions);
                }
                Ok::<(), Interrupt>(())
            };
            let interrupt = run().err();
            trace.extend(block.take_trace());
            interrupt.inspect(|_| _ = end.fetch_min(number, Relaxed)).map(|interrupt| (number, interrupt))
        });
        Share { changes: device.memory.into_changes(), cost: device.cost, trace, interrupt }
    };
    let mut shares: Vec<Share> = std::thread::scope(|scope| {
        let mut helpers = Vec::new();
        let own = work(&mut |executed| {
            if helpers.is_empty() && executed > WORTH_SHARING {
                helpers.extend((1..threads.min(blocks)).map(|_| scope.spawn(|| work(&mut |_| ()))));
            }
        });
        let joined = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [own].into_iter().chain(joined).collect()
    });
    for share in &mut shares {
        outcome.cost += share.cost;
        outcome.trace.append(&mut share.trace);
    }
    let interrupts = shares.iter_mut().filter_map(|share| share.interrupt.take());
    if let Some((_, interrupt)) = interrupts.min_by_key(|(number, _)| *number) {
        return Err(interrupt);
    }
    let mut all: Vec<Changes> = Vec::new();
    for Share { changes, .. } in shares {
        if all.iter().any(|other| other.clash_with(&changes) || changes.clash_with(other)) {
            return Err(Interrupt::Communicates);
        }
        all.push(changes);
    }
    Ok(all)
}

/// Blocks start in order, as on a card, where look-back scans count on that.
fn interleaved(grid: &Grid, memory: &Memory, outcome: &mut Outcome) -> Result<Vec<Changes>, Interrupt> {
    let mut device = Device::new(grid.kernel, memory, &grid.options.unchecked, false);
    device.order.grid_counter = arguments::grid_counter(grid.kernel, &grid.arguments).unwrap_or_default();
    let (most, mut host) = (most_blocks(grid), Host::new(grid.kernel, most_waves(grid)));
    let (mut waiting, mut resident, random) = (0..grid.blocks, Vec::new(), Random(!grid.options.seed));
    let mut run = || {
        for turn in 0.. {
            while resident.len() < FIRST_RESIDENT || (device.polls > PATIENCE && resident.len() < most) {
                let Some(number) = waiting.next() else { break };
                resident.push(Block::start(grid, number));
                device.polls = 0;
            }
            let draw = random.at(turn);
            let Some(drawn) = (draw as usize).checked_rem(resident.len()) else { break };
            let mut near = (drawn..drawn + FIRST_RESIDENT).map(|index| index % resident.len());
            let index = near.find(|index| keeps_step(draw) && resident[*index].is_ready()).unwrap_or(drawn);
            if resident[index].turn(&mut device)? == Pause::Yielded {
                host.serve(&mut device.memory)?;
            }
            if resident[index].has_ended() {
                outcome.trace.extend(resident.swap_remove(index).take_trace());
                device.polls = 0;
            }
            check_time(grid, &resident, device.polls)?;
        }
        Ok::<(), Interrupt>(())
    };
    let mut ran = run();
    let finding = if let Err(Interrupt::Found(finding)) = &mut ran { Some(&mut **finding) } else { None };
    outcome.messages = std::mem::take(&mut host.messages);
    outcome.printed = host.finish(&mut device.memory, finding);
    outcome.trace.extend(resident.iter_mut().flat_map(Block::take_trace));
    outcome.cost = device.cost;
    ran.map(|()| vec![device.memory.into_changes()])
}
