//! Asks a vendor's runtime about its GPUs. A worker does this, since a broken driver can hang or abort the process.

use super::Device;
use crate::model::chip::Vendor;
use crate::model::status::Fault;
use crate::support::process::{Channel, Worker, WorkerError};
use crate::toolchain::driver::{self, Properties, Runtime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const ROLE: &str = "probe";
/// Starting a driver on a machine of eight idle cards takes many seconds.
const DEFAULT_LIMIT: Duration = Duration::from_secs(30);

/// What a runtime says of itself, or why it could not be loaded. Captures store it in this form.
pub type Reply = Result<Runtime, String>;

/// Why a worker gave no answer, or what it said instead of one.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("no worker could be started: {0}")]
    NoWorker(#[from] std::io::Error),
    #[error("the worker {lost}{}", .last_line.as_ref().map(|line| format!(" ({line})")).unwrap_or_default())]
    WorkerError { lost: WorkerError, last_line: Option<String> },
    #[error("{}", .0.message)]
    Driver(Fault),
}

#[derive(Serialize, Deserialize)]
struct Request {
    vendor: Vendor,
    rocm: Option<PathBuf>,
    /// The ordinal of a GPU to try a small operation on, instead of listing all GPUs.
    exercise: Option<u32>,
}

/// Asks for the list of GPUs, with `variables` added to the worker's environment.
pub fn ask(vendor: Vendor, rocm: Option<&Path>, variables: &[(&str, String)]) -> Reply {
    let request = Request { vendor, rocm: rocm.map(Path::to_owned), exercise: None };
    ask_worker(ROLE, rocm, variables, &request, limit()).map_err(|error| error.to_string())
}

/// The GPUs in a reply by ordinal, or why there are none.
pub fn listed(reply: &Reply) -> Result<&[Properties], &str> {
    reply.as_ref().and_then(|runtime| runtime.gpus.as_deref()).map_err(String::as_str)
}

/// Checks that the card can fill a little memory within the time limit, in a new worker. It never resets the card.
pub fn exercise(device: &Device, rocm: Option<&Path>) -> Result<(), ProbeError> {
    let Some((vendor, ordinal)) = device.card() else { return Ok(()) };
    let request = Request { vendor, rocm: rocm.map(Path::to_owned), exercise: Some(ordinal) };
    ask_worker(ROLE, rocm, &[], &request, limit())
}

/// Whether the card still works, as after a hang.
pub fn responds(device: &Device, rocm: Option<&Path>) -> bool {
    exercise(device, rocm).is_ok()
}

/// Puts one request to a fresh worker that answers with a `Result<T, Fault>`.
pub fn ask_worker<T: DeserializeOwned>(
    role: &str,
    rocm: Option<&Path>,
    variables: &[(&str, String)],
    request: &impl Serialize,
    limit: Duration,
) -> Result<T, ProbeError> {
    let mut environment = driver::worker_environment(rocm);
    environment.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
    let mut worker = Worker::spawn(role, &environment)?;
    match worker.send(request).and_then(|()| worker.receive::<Result<T, Fault>>(limit)) {
        Ok(answer) => answer.map_err(ProbeError::Driver),
        Err(lost) => Err(ProbeError::WorkerError {
            lost,
            last_line: worker.take_output().lines().next_back().map(str::to_owned),
        }),
    }
}

fn limit() -> Duration {
    let seconds = std::env::var("WAVECHECK_PROBE_TIMEOUT").ok().and_then(|text| text.parse().ok());
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(DEFAULT_LIMIT)
}

/// Serves `role` if it is the probe's.
pub fn serve(role: &str, channel: &Channel) {
    if role == ROLE
        && let Some(Request { vendor, rocm, exercise }) = channel.receive()
    {
        let rocm = rocm.as_deref();
        match exercise {
            None => channel.send(&driver::probe(vendor, rocm).map_err(|error| Fault::error(error.message))),
            Some(ordinal) => channel
                .send(&driver::exercise(vendor, ordinal, rocm).map_err(|error| Fault::error(error.message))),
        }
    }
}
