//! One block's waves, and its barrier.

use super::grid::Grid;
use crate::emulator::checks::{Knowledge, Site, Stamps};
use crate::emulator::memory::View;
use crate::emulator::value::Space;
use crate::emulator::wave::{Device, Interrupt, Pause, Shared, Surroundings, Wave};
use crate::support::random::Random;

pub struct Block<'a> {
    waves: Vec<Wave>,
    shared: Shared<'a>,
    /// The order of its waves depends on nothing but the seed and its number.
    random: Random,
    turns: usize,
    /// How many times its barrier has opened.
    opened: u32,
}

/// On most turns, a wave that has reached an atomic or a flag waits for the others to reach theirs, so that they
/// collide there. The rest let it go on, since the others may be spinning until it does.
pub fn keeps_step(draw: u64) -> bool {
    draw >> 59 != 0
}

impl<'a> Block<'a> {
    pub fn start(grid: &'a Grid, number: u32) -> Self {
        let waves = grid.waves(number);
        let shared = Shared {
            memory: View::new(&grid.shared, Space::Shared),
            stamps: Stamps::default(),
            is_contended: waves.len() > 1,
            has_touched_global: false,
            takes_short_turns: false,
        };
        Self { waves, shared, random: Random(grid.options.seed).branch(number as usize), turns: 0, opened: 0 }
    }

    pub fn has_ended(&self) -> bool {
        self.waves.iter().all(|wave| wave.pause == Pause::Ended)
    }

    /// Whether it has a wave that is not waiting for others.
    pub fn is_ready(&self) -> bool {
        self.waves.iter().any(|wave| wave.pause == Pause::Ready)
    }

    /// Runs one of its waves for a while, and says why that wave stopped.
    pub fn turn(&mut self, device: &mut Device<'a>) -> Result<Pause, Interrupt> {
        let draw = self.random.at(self.turns) as usize;
        self.turns += 1;
        self.shared.takes_short_turns = keeps_step(draw as u64);
        let holds_back = self.shared.takes_short_turns && self.is_ready();
        let can_run =
            |wave: &&mut Wave| wave.pause == Pause::Ready || (wave.pause == Pause::Yielded && !holds_back);
        let count = self.waves.iter_mut().filter(can_run).count();
        let Some(wave) = self.waves.iter_mut().filter(can_run).nth(draw % count.max(1)) else {
            return Ok(Pause::AtBarrier);
        };
        // Short turns split a wave's neighbouring accesses, and long ones let it get far ahead.
        let budget = 4 << if count == 1 && device.is_apart { 10 } else { (draw >> 32) % 11 };
        wave.run(&mut Surroundings { device, block: &mut self.shared }, budget)?;
        let pause = wave.pause;
        if pause != Pause::Ready {
            self.open_barrier(device);
        }
        Ok(pause)
    }

    /// The barrier counts only the waves that are still running.
    fn open_barrier(&mut self, device: &mut Device) {
        let running = self.waves.iter().filter(|wave| wave.pause != Pause::Ended);
        let Some(arrived) = running.map(|wave| wave.arrived).min() else { return };
        let opens = arrived > self.opened;
        self.opened = arrived;
        let passes = |wave: &Wave| wave.pause == Pause::AtBarrier && wave.passed < arrived;
        if !self.waves.iter().any(passes) {
            return;
        }
        let pooled =
            self.waves.iter().fold(Knowledge::default(), |all, wave| device.order.pool(all, wave.knowledge));
        for wave in self.waves.iter_mut().filter(|wave| passes(wave)) {
            (wave.pause, wave.passed, wave.knowledge) = (Pause::Ready, wave.passed + 1, pooled);
        }
        if opens || self.waves.iter().all(|wave| wave.pause != Pause::AtBarrier) {
            let running = self.waves.iter().filter(|wave| wave.pause != Pause::Ended);
            self.shared.stamps.settle(running.map(|wave| wave.passed).min().unwrap_or(0));
        }
    }

    /// Where each wave that has not ended is.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        self.waves.iter().filter(|wave| wave.pause != Pause::Ended).map(|wave| Site {
            role: if wave.pause == Pause::AtBarrier { "waiting at a barrier before" } else { "running" },
            address: wave.address(),
            wave: Some(wave.id),
            calls: wave.callers(),
        })
    }

    pub fn take_trace(&mut self) -> impl Iterator<Item = String> {
        self.waves.iter_mut().filter_map(|wave| wave.trace.take()).flatten()
    }
}
