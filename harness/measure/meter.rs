//! Takes a measurement from start to finish, and keeps what later ones on the same card reuse.

use super::sampling::{Limits, sample, sustain, take_rounds};
use super::sensors::{Sensors, doubts, throttling};
use super::statistics::median;
use super::timed_jobs::{TimedJobs, UploadedJobs};
use super::{Glance, Measurement, Method, Paired, SUSTAINED, Sampling};
use crate::backend::gpu::{Gpu, Inputs, Loaded};
use crate::model::chip::{Vendor, Version};
use crate::model::record::SensorReading;
use crate::model::status::Fault;
use crate::plan::Job;
use crate::toolchain::device::Device;
use crate::toolchain::driver::{Error, Event, Memory};
use std::time::{Duration, Instant};

/// The copy that measures the card's memory bandwidth is this many times the size of its caches.
const COPY_OVER_CACHE: usize = 16;
const LARGEST_COPY: usize = 1 << 30;

/// A card still reports throttling for a while after its load ends. This is how long a case waits for that to stop.
const PATIENCE: Duration = Duration::from_millis(300);
const PATIENCE_IF_SUSTAINED: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(15);

/// Times jobs on one GPU.
pub struct GpuTimer {
    sensors: Option<Sensors>,
    /// `None` for CUDA.
    hip: Option<Version>,
    cache_bytes: usize,
    window: Duration,
    copy_gb_per_s: Option<f64>,
}

impl GpuTimer {
    pub fn open(gpu: &Gpu, device: &Device) -> Result<Self, Fault> {
        let processor = &device.platform.target.processor;
        // Where a runtime reports no L2, the largest on an AMD card is assumed.
        let l2 =
            Some(gpu.context().properties()?.l2_bytes as usize).filter(|bytes| *bytes > 0).unwrap_or(8 << 20);
        Ok(Self {
            sensors: Sensors::open(device),
            hip: gpu.context().hip_version()?,
            cache_bytes: l2 + ((processor.infinity_cache_mib as usize) << 20),
            // Radeon clocks ramp slowly, and a short window would take a pause in the ramp for its end.
            window: Duration::from_millis(if processor.vendor == Vendor::Amd { 100 } else { 1 }),
            copy_gb_per_s: None,
        })
    }

    /// Sets `job` up, and returns what gives the device time of any number of its iterations.
    pub fn on_demand<'a>(
        &self,
        gpu: &'a Gpu,
        job: (&Job, Loaded),
        inputs: &Inputs,
    ) -> Result<impl FnMut(u64) -> Result<Duration, Fault> + use<'a>, Fault> {
        let set = UploadedJobs::upload(gpu, vec![job], inputs)?;
        let mut timed = TimedJobs::new(set, Method::best(self.hip), self.cache_bytes, false)?;
        Ok(move |iterations: u64| {
            let samples = (iterations as usize).div_ceil(timed.iterations_in_a_sample());
            let rounds = take_rounds(&mut timed, samples.max(1))?;
            let microseconds = rounds.iter().map(|round| round[0]).sum::<f64>() / rounds.len() as f64;
            timed.check_work_was_done()?;
            Ok(Duration::from_secs_f64(microseconds * iterations as f64 / 1e6))
        })
    }

    /// Takes `rounds` samples of `jobs` in turns, with no warm-up and no interval. Gives the median time of the first,
    /// and that of its ratio to the last. `has_run` is called once each job has run, which shows that none hangs.
    pub fn glance(
        &self,
        gpu: &Gpu,
        jobs: Vec<(&Job, Loaded)>,
        inputs: &Inputs,
        rounds: usize,
        has_run: impl FnOnce(),
    ) -> Result<Glance, Fault> {
        let set = UploadedJobs::upload(gpu, jobs, inputs)?;
        let mut timed = TimedJobs::new(set, Method::best(self.hip), self.cache_bytes, false)?;
        has_run();
        let rounds = take_rounds(&mut timed, rounds)?;
        timed.check_work_was_done()?;
        let middle = |of: fn(&Vec<f64>) -> f64| median(&Vec::from_iter(rounds.iter().map(of)));
        Ok(Glance { us: middle(|round| round[0]), ratio: middle(|round| round[0] / round[round.len() - 1]) })
    }

    fn read_when_calm(&self, request: &Sampling) -> Option<SensorReading> {
        let (sensors, start) = (self.sensors.as_ref()?, Instant::now());
        let patience = if request.sustained { PATIENCE_IF_SUSTAINED } else { PATIENCE };
        loop {
            let reading = sensors.read();
            if throttling(&reading, request.allow_power_limit).is_none() || start.elapsed() > patience {
                return Some(reading);
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// Times the first of `jobs`, in turns with the second if there is one.
    pub fn measure(
        &mut self,
        gpu: &Gpu,
        jobs: Vec<(&Job, Loaded)>,
        request: &Sampling,
        inputs: Inputs,
    ) -> Result<Measurement, Fault> {
        let set = UploadedJobs::upload(gpu, jobs, &inputs)?;
        drop(inputs);
        let before = self.read_when_calm(request);

        let start = Instant::now();
        let wanted = request.method.unwrap_or(Method::best(self.hip));
        let mut timed = TimedJobs::new(set, wanted, self.cache_bytes, request.hot)?;
        let limits = Limits {
            window: self.window,
            budget: request.budget,
            risk: request.risk,
            may_slow_down: request.allow_power_limit,
        };
        let (mut sampled, mut burst) = (sample(&mut timed, &limits)?, None);
        if request.sustained {
            let was_calm = before.as_ref().is_none_or(|before| before.throttled_by.is_none());
            burst = (was_calm && sampled.doubts.is_empty()).then_some(sampled.times[0].median);
            sampled = sustain(&mut timed, request.risk)?;
        }
        let seconds = start.elapsed().as_secs_f64();

        let after = self.sensors.as_ref().map(Sensors::read);
        timed.check_work_was_done()?;
        let rival_idled = sampled.ratio.is_some() && !timed.writes_alone(1)?;
        let (method, from_host) = (timed.method_name(), timed.doubt_about_host());
        let notes = [
            rival_idled.then(|| {
                "not compared: the other version's timed launches did not write their output".to_owned()
            }),
            wanted.note_on_keeping(self.hip),
            timed.why_no_graphs.take().map(|why| format!("timed without graphs: {why}")),
            method.ends_with("warm").then(|| "memory was too short to keep the caches cold".to_owned()),
            (sampled.rejected > 0).then(|| "some samples were impossible, and were taken again".to_owned()),
        ];
        drop(timed);
        if self.copy_gb_per_s.is_none() && !gpu.is_emulated() {
            // Measured now, while the clocks are up.
            self.copy_gb_per_s = copy_rate(gpu, self.cache_bytes, wanted.fenced)?;
        }
        let from_sensors = before
            .zip(after.as_ref())
            .map(|(before, after)| doubts(&before, after, request.allow_power_limit || request.sustained))
            .unwrap_or_default();
        Ok(Measurement {
            time: sampled.times[0],
            rival: sampled
                .ratio
                .filter(|_| !rival_idled)
                .map(|ratio| Paired { time: sampled.times[1], ratio }),
            burst,
            method: method + if request.sustained { SUSTAINED } else { "" },
            samples: sampled.count,
            seconds,
            copy_gb_per_s: self.copy_gb_per_s,
            doubts: [sampled.doubts, from_sensors, Vec::from_iter(from_host)].concat(),
            notes: notes.into_iter().flatten().collect(),
            sensors: after,
        })
    }
}

/// `None` where there is no room for a copy that outgrows the caches.
fn copy_rate(gpu: &Gpu, cache_bytes: usize, fenced: bool) -> Result<Option<f64>, Error> {
    let (context, stream) = (gpu.context(), gpu.stream());
    let size = (COPY_OVER_CACHE * cache_bytes)
        .min(LARGEST_COPY)
        .min(context.free_bytes()? / 4)
        .next_multiple_of(4096);
    if size < 2 * cache_bytes {
        return Ok(None);
    }
    let (from, to) = (Memory::new(context, size)?, Memory::new(context, size)?);
    stream.fill(&from, 0..size, 0xa7)?;
    let events: Vec<Event> = (0..6).map(|_| Event::new(context, fenced)).collect::<Result<_, _>>()?;
    for event in &events {
        stream.copy(&to, 0, &from, 0..size)?;
        stream.record(event)?;
    }
    let mut times = Vec::new();
    for pair in events.windows(2) {
        times.extend(
            Some(f64::from(pair[1].milliseconds_since(&pair[0])?))
                .filter(|time| time.is_finite() && *time > 0.0),
        );
    }
    Ok((!times.is_empty()).then(|| 2.0 * size as f64 / median(&times) / 1e6))
}
