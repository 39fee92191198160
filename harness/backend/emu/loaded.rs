//! A job whose code object is in the emulator.

use super::buffers::{self, Placed};
use crate::backend::limits::{KernelLimits, check_launches};
use crate::backend::{Arguments, Image, Subject};
use crate::emulator::{self, Dispatch, Kernel, Memory, Options, explain, unwritten_output};
use crate::model::chip::{Platform, TargetId};
use crate::model::diagnosis::Diagnosis;
use crate::model::problem::{Coverage, Role};
use crate::model::status::Fault;
use crate::plan::{Code, Job, Launch, Program};
use crate::toolchain::compile::{Built, Signature, check_job};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

/// Where a code object is loaded, below every buffer.
const CODE_BASE: u64 = 1 << 36;

/// A loaded code object. Its lists run parallel to `Program::kernels`.
pub struct Module {
    kernels: Vec<Kernel>,
    signatures: Vec<Signature>,
    prebuilt_for: Option<TargetId>,
    /// As on a card, `__device__` variables keep their values from run to run.
    memory: RefCell<Memory>,
}

impl Module {
    pub fn load(built: Built, program: &Program, platform: &Platform) -> Result<Self, Fault> {
        let mut memory = Memory::default();
        let loaded = emulator::Program::load(built.code, &platform.target.processor, CODE_BASE, &mut memory);
        let loaded = Arc::new(loaded.map_err(Fault::error)?);
        let kernels = built.symbols.iter().map(|symbol| Kernel::new(&loaded, symbol).map_err(Fault::error));
        Ok(Self {
            kernels: kernels.collect::<Result<_, _>>()?,
            signatures: built.signatures,
            prebuilt_for: matches!(program.code, Code::Binary(_)).then_some(built.target),
            memory: RefCell::new(memory),
        })
    }
}

pub struct Loaded {
    job: Job,
    module: Rc<Module>,
}

impl Loaded {
    pub fn new(job: &Job, platform: &Platform, module: Rc<Module>) -> Result<Self, Fault> {
        check_job(job, &module.signatures)?;
        check_launches(job, platform, |index| {
            let kernel = &module.kernels[index];
            KernelLimits {
                static_shared_bytes: kernel.descriptor.shared_bytes,
                largest_block: kernel.metadata.largest_block.map(u64::from),
            }
        })?;
        Ok(Self { job: job.clone(), module })
    }
}

fn dispatch(launch: &Launch, addresses: &[u64]) -> Dispatch {
    Dispatch {
        grid: [0, 1, 2].map(|axis| launch.grid[axis] * launch.block[axis]),
        block: launch.block,
        shared: launch.shared,
        arguments: Arguments::pack(&launch.pass, addresses).values(),
    }
}

impl Subject for Loaded {
    fn code_target(&self) -> Option<&TargetId> {
        self.module.prebuilt_for.as_ref()
    }

    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        let (job, memory) = (&self.job, &mut *self.module.memory.borrow_mut());
        let placed: Vec<Placed> =
            job.problem.buffers().enumerate().map(|(index, buffer)| Placed::new(index, buffer)).collect();
        let addresses: Vec<u64> = placed.iter().map(|place| place.address).collect();
        memory.remove(buffers::ALL);
        let guarded = job.unchecked.contains(&Diagnosis::OutOfBounds);
        placed.iter().zip(&*images).for_each(|(place, image)| place.upload(image, guarded, memory));

        let mut ran = Vec::new();
        for (step, launch) in job.prepare.iter().chain(&job.launches).enumerate() {
            if step == job.prepare.len() {
                job.zero.iter().for_each(|index| placed[*index].clear(memory));
            }
            let (kernel, dispatch) = (&self.module.kernels[launch.kernel], dispatch(launch, &addresses));
            let options = Options {
                seed: seed ^ (step as u64) << 48,
                unchecked: job.unchecked.clone(),
                ..Options::default()
            };
            let outcome = emulator::launch(kernel, &dispatch, memory, &options);
            if let Some(finding) = outcome.finding {
                return Err(explain(&finding, kernel, &dispatch, |_| Vec::new()));
            }
            ran.push((kernel, dispatch));
        }
        for place in placed.iter().filter(|place| matches!(place.buffer.role, Role::Out | Role::InOut)) {
            let runs = std::cell::LazyCell::new(|| Coverage::of(place.buffer).runs);
            let compared = |address: u64| {
                let offset = address.wrapping_sub(place.address) as usize;
                runs.get(runs.partition_point(|run| run.end <= offset))
                    .is_some_and(|run| run.contains(&offset))
            };
            let launches: Vec<_> = ran.iter().map(|(kernel, dispatch)| (*kernel, dispatch)).collect();
            let mut found = place
                .allocations(memory)
                .filter_map(|output| unwritten_output(output, compared, memory, &launches, &job.unchecked));
            if let Some((finding, step)) = found.next() {
                return Err(explain(&finding, launches[step].0, launches[step].1, |_| Vec::new()));
            }
        }
        placed.iter().zip(images).for_each(|(place, image)| place.download(image, memory));
        Ok(())
    }
}
