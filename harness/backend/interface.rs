//! What every back end provides.

use super::{Image, Observed, WaveChoice};
use crate::model::chip::TargetId;
use crate::model::status::Fault;
use crate::plan::Job;
use crate::toolchain::compile::{Cache, Options};
use crate::toolchain::device::Device;
use std::any::Any;
use std::path::Path;
use std::time::Duration;

/// A way to execute kernels. Other code calls these methods, and never checks which back end it has.
pub trait Backend {
    /// As a message names it, such as `the simulator`.
    fn name(&self) -> &'static str;

    /// Whether it occupies a card.
    /// A card is locked, takes one case at a time, and is checked for a response after a hang.
    fn occupies_a_card(&self) -> bool;

    /// Whether the time that a kernel takes on it means anything.
    fn can_be_timed(&self) -> bool;

    /// Whether the host's C++ compiler builds its code, so that `--compiler` and `--profile` do not apply.
    fn builds_with_host_compiler(&self) -> bool;

    /// Whether a result on it is evidence for a physical card. If not, the result is marked `simulated`.
    fn is_hardware(&self) -> bool;

    /// Whether a `command` test finds a GPU on it.
    fn runs_programs(&self) -> bool;

    /// Whether it steps through machine code itself. It then stops a hang, survives a crash, and can trace a wave.
    fn interprets(&self) -> bool {
        false
    }

    /// Checks, before any case starts, that this machine has what it needs.
    fn check_host(&self) -> Result<(), Fault>;

    /// Opens `device`. Only a worker may call this, since it loads libraries that can crash.
    fn open(&self, device: &Device, rocm: Option<&Path>, cache: &Cache) -> Result<Box<dyn Session>, Fault>;
}

/// An open device. A fault with the status `not-run`, from here or from opening, means that no case can run on it.
pub trait Session: Any {
    /// Builds the job's program, or finds it built, and checks each launch against its kernel.
    fn load(&mut self, job: &Job, options: &Options) -> Result<Box<dyn Subject>, Fault>;

    /// Makes the next `load` of the job's program start afresh, with no `__device__` variable as a failed case left it.
    fn reset(&mut self, job: &Job);
}

/// A variant that is built, checked against its declared signature, and ready to run.
pub trait Subject {
    /// Copies the segments of `images` (one image for each of `Problem::buffers`) to the device, runs `prepare`,
    /// clears the `zero` buffers, runs the launches, and copies every segment back.
    ///
    /// A back end that chooses the order in which waves run derives it from `seed`.
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault>;

    /// The target of the code object that was chosen from a prebuilt file.
    fn code_target(&self) -> Option<&TargetId> {
        None
    }

    /// From now, later runs have `limit` in all. A back end that cannot stop a kernel leaves that to the supervisor.
    fn allow(&mut self, _limit: Duration) {}

    /// Chooses the wave that later runs trace, if the back end interprets.
    fn trace(&mut self, _wave: Option<WaveChoice>) {}

    /// What the last run showed.
    fn take_observed(&mut self) -> Observed {
        Observed::default()
    }

    /// Adds source lines to the fault that ended the last run, where finding them takes a compilation.
    fn add_source_lines(&self, _fault: &mut Fault) {}
}
