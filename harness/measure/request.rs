//! What `bench` asks of a worker, and what it gets back.

use super::{Estimate, Method};
use crate::model::record::SensorReading;
use crate::plan::Job;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Sample until the median is known.
    Sample(Box<Sampling>),
    /// Set up, then time whatever numbers of iterations the supervisor sends.
    OnDemand,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampling {
    /// The method of the time that this one will be compared with. Without it, the runtime's best is used.
    pub method: Option<Method>,
    /// Leave the inputs in the caches.
    pub hot: bool,
    /// Time the case under a load that lasts, after timing its burst.
    pub sustained: bool,
    /// Reaching the power limit raises no doubt.
    pub allow_power_limit: bool,
    /// How long sampling may go on while the interval is still wide.
    pub budget: Duration,
    /// The chance that an interval misses the true median.
    pub risk: f64,
    /// A verified job with the same arguments, to time in turns with this one on the same buffers.
    pub rival: Option<Job>,
}

impl Sampling {
    /// For a comparison with `rival`, which whatever slows the card slows alike.
    pub fn in_turns(rival: Option<Job>) -> Self {
        Self {
            method: None,
            hot: false,
            sustained: false,
            allow_power_limit: true,
            budget: Duration::from_millis(500),
            risk: 0.01,
            rival,
        }
    }
}

/// Times are of one iteration, in microseconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub time: Estimate,
    pub rival: Option<Paired>,
    /// Beside a sustained time, the median in a burst, if nothing put that in doubt.
    pub burst: Option<f64>,
    /// The name of a [`Method`], then `-cold`, `-hot`, or `-warm` where memory was too short for cold caches.
    /// A sustained time then has `-sustained`.
    pub method: String,
    pub samples: usize,
    pub seconds: f64,
    /// The rate of a large copy on this device, reads and writes together.
    pub copy_gb_per_s: Option<f64>,
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
    pub sensors: Option<SensorReading>,
}

/// The rival's time, and the ratio of ours to it taken pair by pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paired {
    pub time: Estimate,
    pub ratio: Estimate,
}

/// A time from a few samples, and its ratio to a rival's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glance {
    pub us: f64,
    pub ratio: f64,
}
