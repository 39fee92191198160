//! Asks a vendor's runtime about its GPUs, in a worker: a broken driver can hang or abort the asker.

use super::{Backend, Device};
use crate::model::chip::Vendor;
use crate::support::process::{Channel, Worker};
use crate::toolchain::driver::{self, Properties, Runtime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const ROLE: &str = "probe";
/// Starting a driver on a machine of eight idle cards takes many seconds.
const DEFAULT_LIMIT: Duration = Duration::from_secs(30);

/// What a runtime says of itself, or why it could not be loaded.
pub type Reply = Result<Runtime, String>;

#[derive(Serialize, Deserialize)]
struct Request {
    vendor: Vendor,
    rocm: Option<PathBuf>,
    /// Make this GPU work, instead of listing all.
    exercise: Option<u32>,
}

/// Asks for the list of GPUs, with `variables` added to the worker's environment.
pub fn ask(vendor: Vendor, rocm: Option<&Path>, variables: &[(&str, String)]) -> Reply {
    let request = Request { vendor, rocm: rocm.map(Path::to_owned), exercise: None };
    ask_worker(ROLE, rocm, variables, &request, limit())
}

/// The GPUs in a reply by ordinal, or why there are none.
pub fn listed(reply: &Reply) -> Result<&[Properties], &str> {
    reply.as_ref().and_then(|runtime| runtime.gpus.as_deref()).map_err(String::as_str)
}

/// Has the card fill a little memory for a fresh worker, in time. Nothing is ever reset.
pub fn exercise(device: &Device, rocm: Option<&Path>) -> Result<(), String> {
    let Backend::Gpu { vendor, ordinal } = device.backend else { return Ok(()) };
    let request = Request { vendor, rocm: rocm.map(Path::to_owned), exercise: Some(ordinal) };
    ask_worker(ROLE, rocm, &[], &request, limit())
}

/// Whether the card still works, as after a hang.
pub fn responds(device: &Device, rocm: Option<&Path>) -> bool {
    exercise(device, rocm).is_ok()
}

/// Puts one request to a fresh worker that answers with a `Result<T, String>`.
pub fn ask_worker<T: DeserializeOwned>(
    role: &str,
    rocm: Option<&Path>,
    variables: &[(&str, String)],
    request: &impl Serialize,
    limit: Duration,
) -> Result<T, String> {
    let mut environment = driver::worker_environment(rocm);
    environment.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
    let mut worker =
        Worker::spawn(role, &environment).map_err(|error| format!("no worker could be started: {error}"))?;
    worker.send(request).and_then(|()| worker.receive(limit)).unwrap_or_else(|lost| {
        let last_words = worker.take_output().lines().next_back().map(|line| format!(" ({line})"));
        Err(format!("the worker {lost}{}", last_words.unwrap_or_default()))
    })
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
            None => channel.send(&driver::probe(vendor, rocm).map_err(|error| error.message)),
            Some(ordinal) => {
                channel.send(&driver::exercise(vendor, ordinal, rocm).map_err(|error| error.message))
            }
        }
    }
}
