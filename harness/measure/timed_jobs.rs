//! Jobs set up on the GPU for timing: their buffers, their graphs, and the events around them.

use super::head_start::HeadStart;
use super::method::{Launches, Method};
use super::sample_layout::{Caches, JobFacts, SampleLayout};
use super::sampling::Clock;
use super::statistics::median;
use crate::backend::gpu::{Gpu, Inputs, Loaded};
use crate::model::problem::Role;
use crate::model::status::Fault;
use crate::plan::Job;
use crate::toolchain::driver::{Error, Event, Graph, Memory};
use std::ops::Range;
use std::time::{Duration, Instant};

const ALIGNMENT: usize = 256;
/// If the device may have waited for the host in more than this share of the samples, the host may have set the median.
const MOST_LATE: f64 = 0.25;
/// How often one batch of samples is taken again with a longer head start.
const MOST_RETAKES: usize = 3;
/// A pause of the host lengthens a short kernel's rough time, which would change how its samples are laid out. So that
/// time is the least of this many, or of those that fit in the limit.
const ROUGH_TRIES: usize = 4;
const ROUGH_LIMIT: Duration = Duration::from_micros(400);

/// The jobs to time, and the first set of their buffers. The jobs share the test's `args`, and each has its own
/// scratch.
pub struct UploadedJobs<'a> {
    gpu: &'a Gpu,
    contenders: Vec<Contender>,
    memory: Memory,
    touched_bytes: usize,
    /// The first element of an `out` buffer, which shows whether the timed launches wrote anything.
    sentinel: Option<Range<usize>>,
}

struct Contender {
    loaded: Loaded,
    /// Its buffers within a set.
    places: Vec<Range<usize>>,
}

impl Contender {
    fn in_set(&self, start: usize) -> Vec<Range<usize>> {
        self.places.iter().map(|place| start + place.start..start + place.end).collect()
    }
}

impl<'a> UploadedJobs<'a> {
    /// Puts the inputs on the device. Every job must have the same `args`, whose buffers come first in `inputs`.
    pub fn upload(gpu: &'a Gpu, jobs: Vec<(&Job, Loaded)>, inputs: &Inputs) -> Result<Self, Fault> {
        gpu.release_memory();
        let problem = &jobs[0].0.problem;
        let shared = problem.buffers().count() - problem.scratch.len();
        let mut size = 0;
        let mut place = |bytes: usize| {
            let start = size;
            size += bytes.next_multiple_of(ALIGNMENT);
            start..start + bytes
        };
        let args: Vec<Range<usize>> = (0..shared).map(|index| place(inputs.bytes_in(index))).collect();
        let touched_bytes = problem.buffers().take(shared).map(|buffer| buffer.touched_bytes()).sum();
        let output = problem
            .buffers()
            .zip(&args)
            .find(|(buffer, _)| buffer.role == Role::Out && buffer.elements() > 0);
        let sentinel = output.map(|(buffer, place)| place.start..place.start + buffer.dtype.size());
        let contender = |(job, loaded): (&Job, Loaded)| {
            let scratch = job.problem.scratch.iter().map(|buffer| place(buffer.span_bytes()));
            Contender { loaded, places: args.iter().cloned().chain(scratch).collect() }
        };
        let contenders = jobs.into_iter().map(contender).collect();
        let memory = Memory::new(gpu.context(), size)?;
        for (index, (buffer, place)) in problem.buffers().zip(&args).enumerate() {
            if buffer.role.is_input() {
                inputs.put(index, gpu.stream(), &memory, place.start)?;
            }
        }
        Ok(Self { gpu, contenders, memory, touched_bytes, sentinel })
    }

    /// The slowest job's time for one iteration outside a graph, in microseconds.
    fn rough_time(&self, fenced: bool) -> Result<f64, Error> {
        let (context, stream) = (self.gpu.context(), self.gpu.stream());
        let mut slowest = 1.0_f64;
        for Contender { loaded, places } in &self.contenders {
            let (start, end) = (Event::new(context, fenced)?, Event::new(context, fenced)?);
            loaded.prepare(stream, &self.memory, places)?;
            loaded.iterate(stream, &self.memory, places)?;
            let (mut least, began) = (f64::INFINITY, Instant::now());
            for _ in 0..ROUGH_TRIES {
                stream.record(&start)?;
                loaded.iterate(stream, &self.memory, places)?;
                stream.record(&end)?;
                least = least.min(f64::from(end.milliseconds_since(&start)?) * 1e3);
                if began.elapsed() > ROUGH_LIMIT {
                    break;
                }
            }
            slowest = slowest.max(least);
        }
        Ok(slowest)
    }
}

/// Everything that a sample launches.
pub struct TimedJobs<'a> {
    /// One for each contender, or none where the launches go on the stream. Dropped before what they launch.
    graphs: Vec<Graph>,
    pub why_no_graphs: Option<String>,
    method: Method,
    set: UploadedJobs<'a>,
    set_bytes: usize,
    layout: SampleLayout,
    flush: Option<Memory>,
    /// The offset of the sentinel, and the inverted bytes there that an iteration must overwrite.
    inverted: Option<(usize, Vec<u8>)>,
    /// Under HIP, it marks the start of a batch, which relates the host's clock to the device's.
    origin: Option<Event>,
    head_start: Option<HeadStart>,
    events: Vec<Event>,
    rounds: usize,
    /// The samples in which the device may have waited for the host.
    late: usize,
    start: Instant,
}

/// Samples that were enqueued together.
struct Batch {
    /// The time of each, which is NaN if it is longer than the wall clock allows.
    microseconds: Vec<f64>,
    /// For each in which the device may have waited for the host, how long the host took to enqueue it.
    late_us: Vec<f64>,
}

impl<'a> TimedJobs<'a> {
    pub fn new(
        mut set: UploadedJobs<'a>,
        method: Method,
        cache_bytes: usize,
        hot: bool,
    ) -> Result<Self, Error> {
        let (context, stream, set_bytes) = (set.gpu.context(), set.gpu.stream(), set.memory.size());
        let (rough_us, room) = (set.rough_time(method.fenced)?, context.free_bytes()? / 10 * 9);
        let layout = SampleLayout::for_job(&JobFacts {
            set_bytes,
            touched_bytes: set.touched_bytes,
            cache_bytes,
            room,
            rough_us,
            hot,
        });
        if layout.sets > 1 {
            let all = Memory::new(context, layout.sets * set_bytes)?;
            stream.copy(&all, 0, &set.memory, 0..set_bytes)?;
            stream.repeat(&all, 0..all.size(), set_bytes)?;
            // What `prepare` made may point into its own set, so it is run for each instead of copied.
            for (contender, start) in set
                .contenders
                .iter()
                .flat_map(|one| (0..layout.sets).map(move |index| (one, index * set_bytes)))
            {
                contender.loaded.prepare(stream, &all, &contender.in_set(start))?;
            }
            stream.wait()?;
            set.memory = all;
        }
        let flush = if let Caches::Flushed(bytes) = layout.caches {
            Some(Memory::new(context, bytes)?)
        } else {
            None
        };
        let origin = context.hip_version()?.map(|_| Event::new(context, method.fenced)).transpose()?;
        let (graphs, events, start) = (Vec::new(), Vec::new(), Instant::now());
        let mut timed = Self {
            graphs,
            why_no_graphs: None,
            method,
            set,
            set_bytes,
            layout,
            flush,
            inverted: None,
            origin,
            head_start: None,
            events,
            rounds: 0,
            late: 0,
            start,
        };
        if method.launches == Launches::Graph {
            let contenders = 0..timed.set.contenders.len();
            match contenders.map(|index| stream.capture(|| timed.enqueue(index))).collect() {
                Ok(graphs) => timed.graphs = graphs,
                Err(error @ Error { sticky: true, .. }) => return Err(error),
                Err(error) => {
                    (timed.method, timed.why_no_graphs) = (method.without_graphs(), Some(error.message))
                }
            }
        }
        // After the capture, so that launches which ran at once instead of joining the graph do not count.
        timed.inverted = timed.invert_sentinel()?;
        Ok(timed)
    }

    pub fn method_name(&self) -> String {
        format!("{}-{}", self.method, self.layout.caches.name())
    }

    pub fn doubt_about_host(&self) -> Option<String> {
        let samples = self.rounds * self.set.contenders.len();
        (self.late as f64 > MOST_LATE * samples as f64).then(|| {
            format!(
                "the host may have set this time: it fell behind the device in {} of {samples} samples",
                self.late
            )
        })
    }

    pub fn iterations_in_a_sample(&self) -> usize {
        self.layout.iterations
    }

    /// Inverts the bits of the sentinel in the last set.
    fn invert_sentinel(&self) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let Some(sentinel) = &self.set.sentinel else { return Ok(None) };
        let (stream, at) = (self.set.gpu.stream(), (self.layout.sets - 1) * self.set_bytes + sentinel.start);
        let mut bytes = vec![0; sentinel.len()];
        stream.download(&self.set.memory, at, &mut bytes)?;
        bytes.iter_mut().for_each(|byte| *byte = !*byte);
        stream.upload(&self.set.memory, at, &bytes)?;
        Ok(Some((at, bytes)))
    }

    /// Fails if the timed launches left the sentinel as it was. An empty graph would otherwise pass as a very fast
    /// kernel.
    pub fn check_work_was_done(&self) -> Result<(), Fault> {
        if self.was_overwritten(self.inverted.as_ref())?
            && (self.set.contenders.len() == 1 || self.writes_alone(0)?)
        {
            return Ok(());
        }
        Err(Fault::fail("the timed launches did not write their output, although the first launch did"))
    }

    /// Whether one more sample of this contender writes the sentinel. A pair shares its outputs, so either may have
    /// done the writing so far.
    pub fn writes_alone(&self, contender: usize) -> Result<bool, Error> {
        let Some(inverted) = self.invert_sentinel()? else { return Ok(true) };
        self.launch(contender)?;
        self.was_overwritten(Some(&inverted))
    }

    fn was_overwritten(&self, inverted: Option<&(usize, Vec<u8>)>) -> Result<bool, Error> {
        let Some((at, inverted)) = inverted else { return Ok(true) };
        let mut found = vec![0; inverted.len()];
        self.set.gpu.stream().download(&self.set.memory, *at, &mut found)?;
        Ok(found != *inverted)
    }

    fn enqueue(&self, index: usize) -> Result<(), Error> {
        let contender = &self.set.contenders[index];
        (0..self.layout.iterations).try_for_each(|iteration| {
            let places = contender.in_set(iteration % self.layout.sets * self.set_bytes);
            contender.loaded.iterate(self.set.gpu.stream(), &self.set.memory, &places)
        })
    }

    fn launch(&self, index: usize) -> Result<(), Error> {
        self.graphs
            .get(index)
            .map_or_else(|| self.enqueue(index), |graph| self.set.gpu.stream().replay(graph))
    }

    /// Takes one sample of each contender in `order`.
    fn take(&mut self, order: &[usize]) -> Result<Batch, Error> {
        let stream = self.set.gpu.stream();
        while self.events.len() < 2 * order.len() {
            self.events.push(Event::new(self.set.gpu.context(), self.method.fenced)?);
        }
        let pairs = self.events.as_chunks().0;
        let began = Instant::now();
        let host_us = || began.elapsed().as_secs_f64() * 1e6;
        self.origin.iter().try_for_each(|origin| stream.record(origin))?;
        // This keeps the device busy while the host enqueues the rest.
        self.launch(self.set.contenders.len() - 1 - order[0])?;
        let mut enqueued = Vec::new();
        for (contender, [start, end]) in order.iter().zip(pairs) {
            if let Some(head_start) = self.head_start.as_ref().filter(|head_start| head_start.has_length()) {
                head_start.enqueue(stream)?;
                // The sample then finds the caches as it would with no head start.
                self.launch(*contender)?;
            }
            self.flush.iter().try_for_each(|flush| stream.fill(flush, 0..flush.size(), 0))?;
            let from = host_us();
            stream.record(start)?;
            self.launch(*contender)?;
            stream.record(end)?;
            enqueued.push(from..host_us());
        }
        stream.wait()?;
        let longest_us = host_us() + 1e6;
        let mut batch = Batch { microseconds: Vec::new(), late_us: Vec::new() };
        for (host, [start, end]) in enqueued.iter().zip(pairs) {
            let microseconds = f64::from(end.milliseconds_since(start)?) * 1e3;
            batch.microseconds.push(if microseconds <= longest_us { microseconds } else { f64::NAN });
            // The device cannot have waited if the host enqueues far faster than it runs, or if the whole sample was
            // enqueued before it began. It reached `origin` after `began`, so the second test errs toward doubt.
            let is_slow = microseconds > 0.0 && host.end - host.start > microseconds / 2.0;
            if let Some(origin) = self.origin.as_ref().filter(|_| is_slow)
                && host.end > f64::from(start.milliseconds_since(origin)?) * 1e3
            {
                batch.late_us.push(host.end - host.start);
            }
        }
        Ok(batch)
    }

    /// Gives the host a longer head start, if it was late for `batch` and the method allows one.
    fn get_further_ahead(&mut self, batch: &Batch) -> Result<bool, Error> {
        let was_late = batch.late_us.len() as f64 > MOST_LATE * batch.microseconds.len() as f64;
        if !was_late || self.method.launches != Launches::StreamAhead {
            return Ok(false);
        }
        let head_start = match &mut self.head_start {
            Some(head_start) => head_start,
            none => none.insert(HeadStart::new(self.set.gpu, self.method.fenced)?),
        };
        // The host enqueues each sample twice, once untimed. The third part is to spare.
        Ok(head_start.lengthen(3.0 * median(&batch.late_us)))
    }
}

impl Clock for TimedJobs<'_> {
    fn rounds(&mut self, count: usize) -> Result<Vec<Vec<f64>>, Fault> {
        let contenders = self.set.contenders.len();
        // A pair takes turns at going first, so that neither always follows the other.
        let order: Vec<usize> = (self.rounds..self.rounds + count)
            .flat_map(|round| (0..contenders).map(move |turn| (round + turn) % contenders))
            .collect();
        let mut batch = self.take(&order)?;
        for _ in 0..MOST_RETAKES {
            if !self.get_further_ahead(&batch)? {
                break;
            }
            batch = self.take(&order)?;
        }
        self.rounds += count;
        self.late += batch.late_us.len();
        let mut rounds = vec![vec![f64::NAN; contenders]; count];
        for (index, (contender, microseconds)) in order.iter().zip(batch.microseconds).enumerate() {
            rounds[index / contenders][*contender] = microseconds / self.layout.iterations as f64;
        }
        Ok(rounds)
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }
}
