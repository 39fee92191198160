//! The timing of a result. Times are of one iteration, in microseconds.

use serde::{Deserialize, Serialize};

/// How a time compares with its baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Slower,
    Faster,
    Same,
    Inconclusive,
    #[default]
    NoBaseline,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Same => "same",
            Self::Inconclusive => "inconclusive",
            Self::NoBaseline => "no-baseline",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub median_us: f64,
    /// The ends of the median's confidence interval.
    pub low_us: f64,
    pub high_us: f64,
    /// Times taken by different methods are never compared.
    pub method: String,
    pub verdict: Verdict,
    /// A digest of the buffers' types, shapes and fills. Times on different inputs are never compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
    /// Wall time spent timing, from setting up the rotating buffers to the last sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gb_per_s: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gflop_per_s: Option<f64>,
    /// `gb_per_s` over the rate of a large copy on this device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy_share: Option<f64>,
    /// The vendor's library on the same case, timed in the same run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<VendorTime>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<Ceiling>,
    /// Beside a sustained time, the median in the burst before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub burst_us: Option<f64>,
    /// The test's own threshold, in percent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
    /// Why this time cannot be trusted: the card was throttled, drifting or shared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
    /// What else bears on the verdict, such as a change of toolchain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sensors: Option<SensorReading>,
}

/// The time of the variant that calls the vendor's library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VendorTime {
    pub variant: String,
    pub median_us: f64,
    /// This result's rate over the library's, so 1 is as fast.
    pub share: f64,
}

/// The most that this card was measured to do, and how near to it a result comes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ceiling {
    /// The rate of a large copy, counting what it reads and what it writes.
    pub bytes_per_second: f64,
    /// The rate of the matrix units on the case's type of input. Absent if the case has no more
    /// `flops` than `bytes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flops_per_second: Option<f64>,
    /// The ceiling at which the case's work takes longer.
    pub limit: Limit,
    /// That time over the result's, so 1 is at the ceiling.
    pub share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Memory,
    Matrix,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Matrix => "matrix",
        }
    }
}

/// A time against an older one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The older time.
    pub median_us: f64,
    /// New over old, and the ends of its interval.
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    /// In percent.
    pub threshold: f64,
}

/// What a card's sensors showed at one moment. Any sensor may be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SensorReading {
    pub core_mhz: Option<u32>,
    pub memory_mhz: Option<u32>,
    pub celsius: Option<u32>,
    pub watts: Option<u32>,
    /// What holds the clocks down.
    pub throttled_by: Option<String>,
    /// Processes with work on the card, this one among them.
    pub processes: Option<u32>,
    /// AMD's `power_dpm_force_performance_level`.
    pub performance_level: Option<String>,
}
