//! A job whose kernels are on the device.

use super::Inputs;
use crate::backend::limits::{KernelLimits, check_launches};
use crate::backend::{Arguments, Image, Subject};
use crate::model::chip::{Platform, TargetId};
use crate::model::problem::Coverage;
use crate::model::status::Fault;
use crate::plan::{Job, Launch};
use crate::toolchain::compile::{Signature, check_job};
use crate::toolchain::driver::{Context, Dimensions, Error, Function, HostFunction, Memory, Stream};
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// Each image starts on a multiple of this.
const ALIGNMENT: usize = 4096;
/// No more device memory than this is held only to save time.
pub(super) const MOST_BYTES_KEPT: usize = 1 << 30;
/// Of a uniform buffer, this much is sent. The card repeats it a hundred times as fast.
const SENT_IF_UNIFORM: usize = 1 << 20;

/// What every job on the GPU uses.
pub(super) struct Shared {
    pub context: Context,
    pub own_stream: Stream,
    /// While host functions are under test, all else goes on this. Copies and events then wait for each of their
    /// launches, even one that ignores the stream which it was given.
    pub default_stream: Stream,
    pub calls_host: Cell<bool>,
    /// Holds the images of one case after another: allocating costs more than a small case does.
    pub memory: Cell<Option<Memory>>,
    pub is_emulated: bool,
    /// The next run is to leave a copy of its buffers in `inputs`.
    pub keeps_inputs: Cell<bool>,
    pub inputs: Cell<Option<Inputs>>,
}

impl Shared {
    pub fn stream(&self) -> &Stream {
        if self.calls_host.get() { &self.default_stream } else { &self.own_stream }
    }

    /// Puts the segments of `image` into `memory` at `offset`.
    fn upload(&self, image: &Image, memory: &Memory, offset: usize) -> Result<(), Error> {
        let (stream, Range { start, end }) = (self.stream(), image.buffer.clone());
        self.context.pin(&image.bytes);
        if !image.is_uniform || end - start < 4 * SENT_IF_UNIFORM || self.is_emulated {
            return image.stored().try_for_each(|(at, bytes)| stream.upload(memory, offset + at, bytes));
        }
        stream.upload(memory, offset, &image.bytes[..start + SENT_IF_UNIFORM])?;
        stream.repeat(memory, offset + start..offset + end, SENT_IF_UNIFORM)?;
        stream.upload(memory, offset + end, &image.bytes[end..])
    }
}

/// What a program's launches start.
pub(super) enum Functions {
    Kernels(Vec<Function>, Vec<KernelLimits>),
    /// With the stream that they are given.
    Host(Vec<HostFunction>, Stream),
}

/// A program on the device. Its lists run parallel to `Program::kernels`.
pub(super) struct Kernels {
    pub functions: Functions,
    pub signatures: Vec<Signature>,
    pub prebuilt_for: Option<TargetId>,
}

/// A job that is built and checked. Any number can be held at once.
pub struct Loaded {
    job: Job,
    kernels: Rc<Kernels>,
    shared: Rc<Shared>,
}

impl Loaded {
    pub(super) fn new(
        job: &Job,
        platform: &Platform,
        kernels: Rc<Kernels>,
        shared: Rc<Shared>,
    ) -> Result<Self, Fault> {
        check_job(job, &kernels.signatures)?;
        if let Functions::Kernels(functions, limits) = &kernels.functions {
            check_launches(job, platform, |kernel| limits[kernel])?;
            for launch in job.prepare.iter().chain(&job.launches) {
                functions[launch.kernel].admit(dimensions(launch))?;
            }
        }
        Ok(Self { job: job.clone(), kernels, shared })
    }

    /// Enqueues the `prepare` launches. `places` has the bytes of `memory` that each of `Problem::buffers` takes.
    pub fn prepare(&self, stream: &Stream, memory: &Memory, places: &[Range<usize>]) -> Result<(), Error> {
        for (buffer, entries) in self.job.pointer_arrays() {
            let array = Arguments::pointer_array(entries, &addresses(memory, places));
            stream.upload(memory, places[buffer].start, &array)?;
        }
        self.enqueue(&self.job.prepare, stream, memory, places)
    }

    /// Enqueues one iteration: clearing the `zero` buffers, then the launches. It can be captured in a graph.
    pub fn iterate(&self, stream: &Stream, memory: &Memory, places: &[Range<usize>]) -> Result<(), Error> {
        for (index, buffer) in
            self.job.problem.buffers().enumerate().filter(|(index, _)| self.job.zero.contains(index))
        {
            let start = places[index].start;
            Coverage::on_device(buffer)
                .into_iter()
                .try_for_each(|run| stream.fill(memory, start + run.start..start + run.end, 0))?;
        }
        self.enqueue(&self.job.launches, stream, memory, places)
    }

    #[allow(unsafe_code)]
    fn enqueue(
        &self,
        launches: &[Launch],
        stream: &Stream,
        memory: &Memory,
        places: &[Range<usize>],
    ) -> Result<(), Error> {
        let addresses = addresses(memory, places);
        launches.iter().try_for_each(|launch| match &self.kernels.functions {
            Functions::Kernels(functions, _) => {
                let arguments = Arguments::pack(&launch.pass, &addresses);
                // SAFETY: `new` checked the number and sizes of these arguments against the kernel's parameters.
                unsafe {
                    functions[launch.kernel].launch(stream, dimensions(launch), &mut arguments.pointers())
                }
            }
            Functions::Host(functions, given) => {
                let arguments = Arguments::pack_with_stream(&launch.pass, &addresses, given.address());
                // SAFETY: `new` checked these arguments against the function's parameters.
                unsafe { functions[launch.kernel].call(&mut arguments.pointers()) }
            }
        })
    }
}

fn addresses(memory: &Memory, places: &[Range<usize>]) -> Vec<u64> {
    places.iter().map(|place| memory.address() + place.start as u64).collect()
}

impl Subject for Loaded {
    fn code_target(&self) -> Option<&TargetId> {
        self.kernels.prebuilt_for.as_ref()
    }

    fn execute(&mut self, images: &mut [Image], _seed: u64) -> Result<(), Fault> {
        let (mut offsets, mut places, mut size) = (Vec::new(), Vec::new(), 0);
        for image in images.iter() {
            offsets.push(size);
            places.push(size + image.buffer.start..size + image.buffer.end);
            size += image.bytes.len().next_multiple_of(ALIGNMENT);
        }
        let (Shared { context, memory: kept, .. }, stream) = (&*self.shared, self.shared.stream());
        // A kept allocation that is too small is freed before a larger one is made.
        let roomy = kept.take().filter(|memory| memory.size() >= size);
        let memory = roomy.map_or_else(|| Memory::new(*context, size.next_multiple_of(4 << 20)), Ok)?;

        for (image, offset) in images.iter().zip(&offsets) {
            self.shared.upload(image, &memory, *offset)?;
        }
        if self.shared.keeps_inputs.take() && size <= MOST_BYTES_KEPT.min(context.free_bytes()? / 4) {
            let copy = Memory::new(*context, size)?;
            stream.copy(&copy, 0, &memory, 0..size)?;
            stream.wait()?;
            self.shared.inputs.set(Some(Inputs::OnCard(copy, places.clone())));
        }
        let enqueued =
            self.prepare(stream, &memory, &places).and_then(|()| self.iterate(stream, &memory, &places));
        // Wait even if a launch was refused: an earlier one may still be running, and its fault is reported first.
        stream.wait().and(enqueued)?;
        for (image, offset) in images.iter_mut().zip(&offsets) {
            image.fetch(|at, bytes| stream.download(&memory, offset + at, bytes))?;
        }
        kept.set(Some(memory));
        Ok(())
    }
}

fn dimensions(launch: &Launch) -> Dimensions {
    Dimensions { grid: launch.grid, block: launch.block, shared: launch.shared }
}
