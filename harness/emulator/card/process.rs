//! One process that has opened the card, and the thread that works through its queues.

use super::code::Origins;
use super::dispatch::{Executor, Halt};
use super::events::Events;
use super::log::{Log, locked};
use super::queue::Queue;
use super::settings::Settings;
use super::space::Space;
use super::{aql, sdma};
use crate::emulator::isa::Family;
use crate::model::status::Fault;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// A doorbell is a plain store, so it is polled: often while there is work, and more rarely the longer there is none.
const SHORTEST_PAUSE: Duration = Duration::from_micros(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

/// After a fault the runtime has this long to end the process. Its queues are then drained, so that it cannot hang.
const TIME_TO_ABORT: Duration = Duration::from_secs(2);

pub struct State {
    pub executor: Executor,
    pub queues: Vec<Queue>,
    /// When a kernel faulted or trapped. No other runs after that.
    halted: Option<Instant>,
}

pub struct Process {
    pub number: u64,
    pub settings: Arc<Settings>,
    /// Its own memory.
    pub memory: Arc<File>,
    pub events: Arc<Events>,
    pid: Pid,
    log: Arc<Log>,
    state: Mutex<State>,
    /// How many of its calls are waiting for `state`.
    callers: AtomicUsize,
    has_ended: Arc<AtomicBool>,
    worker: OnceLock<Thread>,
}

impl Process {
    /// `files` are the card's memory and the process's. `code_objects` is the address of ROCr's list of them.
    pub fn new(
        pid: Pid,
        [card, own]: [File; 2],
        code_objects: u64,
        settings: &Arc<Settings>,
        log: &Arc<Log>,
    ) -> std::io::Result<Self> {
        let (memory, number, has_ended) = (Arc::new(own), log.attached(), Arc::<AtomicBool>::default());
        let space = Space::new(card, Arc::clone(&memory), settings.memory_bytes)?;
        let origins = Origins { process: Arc::clone(&memory), list: code_objects };
        let executor = Executor::new(
            space,
            origins,
            (number, Arc::clone(&has_ended)),
            Arc::clone(settings),
            Arc::clone(log),
        );
        Ok(Self {
            number,
            settings: Arc::clone(settings),
            memory,
            events: Arc::clone(&executor.events),
            pid,
            log: Arc::clone(log),
            state: Mutex::new(State { executor, queues: Vec::new(), halted: None }),
            callers: AtomicUsize::new(0),
            has_ended,
            worker: OnceLock::new(),
        })
    }

    /// Waits until the packet that is being carried out is done.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.callers.fetch_add(1, SeqCst);
        let state = locked(&self.state);
        self.callers.fetch_sub(1, SeqCst);
        state
    }

    /// Has the queues looked at now, since the process is about to wait for them.
    pub fn wake(&self) {
        self.worker.get().into_iter().for_each(Thread::unpark);
    }

    /// Gives up whatever is running.
    pub fn end(&self) {
        self.has_ended.store(true, SeqCst);
        self.events.close();
        self.wake();
    }

    /// Ends the process, since the card has a fault of its own.
    pub fn abandon(&self) {
        self.log.found_fault(Fault::error("the virtual card has crashed, which is a bug in wavecheck"));
        self.kill();
    }

    fn kill(&self) {
        if !self.has_ended.load(SeqCst) {
            let _ = kill(self.pid, Signal::SIGKILL);
        }
        self.end();
    }

    /// Serves the queues until the process ends.
    pub fn work(&self) {
        self.worker.get_or_init(std::thread::current);
        let mut last_busy = Instant::now();
        while !self.has_ended.load(SeqCst) {
            let is_busy = self.round(&mut locked(&self.state));
            if is_busy {
                last_busy = Instant::now();
            }
            if !is_busy || self.callers.load(SeqCst) > 0 {
                std::thread::park_timeout((last_busy.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
            }
        }
        self.log.running(self.number, None);
        let State { executor, queues, halted } = &mut *locked(&self.state);
        for queue in queues.iter_mut().filter(|queue| !queue.copies && halted.is_none()) {
            // A ring that has been unmapped holds no launch.
            let _ = aql::abandon(queue, executor);
        }
    }

    /// Gives each queue one turn, and says whether any got further.
    fn round(&self, State { executor, queues, halted }: &mut State) -> bool {
        let is_gfx12 = Family::of(&self.settings.target.processor) == Some(Family::Rdna4);
        let mut is_busy = false;
        for queue in &mut *queues {
            if halted.is_some_and(|since| since.elapsed() < TIME_TO_ABORT) {
                break;
            }
            let stepped = match queue.copies {
                true => sdma::step(queue, executor, is_gfx12),
                false => aql::step(queue, executor, halted.is_none()),
            };
            match stepped {
                Ok(has_moved) => is_busy |= has_moved,
                Err(Halt::Cancelled) => break,
                Err(Halt::Fault(address)) if halted.is_none() => {
                    *halted = Some(Instant::now());
                    self.events.report_fault(address);
                }
                Err(Halt::Trap) if queue.report_trap(&executor.space, &self.events, &self.memory).is_ok() => {
                    *halted = Some(Instant::now());
                }
                Err(_) => {
                    *halted = Some(Instant::now());
                    self.kill();
                    break;
                }
            }
        }
        if is_busy || self.callers.load(SeqCst) > 0 {
            queues
                .iter_mut()
                .flat_map(|queue| &mut queue.put_off)
                .for_each(|put_off| put_off.has_hope = true);
        }
        is_busy
    }
}
