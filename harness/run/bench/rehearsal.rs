//! `bench --rehearse`: goes through every way of timing, to check the runtime's part in it, and keeps no time.

use crate::measure::{Method, Request, Sampling};
use crate::model::chip::Vendor;
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::run::{Executor, PlannedCase};
use crate::toolchain::device::Device;
use std::time::Duration;

/// The result gets a note for each method, or else the fault of the first that failed.
pub fn rehearse(
    executor: &mut Executor<'_>,
    planned: &PlannedCase,
    device: &Device,
    hot: bool,
) -> Vec<CaseResult> {
    if planned.work().is_none() {
        return executor.run(planned);
    }
    let hip = device.platform.toolchain.filter(|_| device.platform.target.processor.vendor == Vendor::Amd);
    let methods = Method::all().filter(|method| hip.map_or(method.fenced, |hip| method.works_with(hip)));
    let (mut result, mut notes) = (planned.result.clone(), Vec::new());
    for method in methods {
        let sampling = Sampling {
            method: Some(method),
            hot,
            sustained: false,
            allow_power_limit: true,
            budget: Duration::ZERO,
            risk: 0.5,
            rival: None,
        };
        let measured;
        (result, measured) = executor.run_kernel(planned, Some(Request::Sample(Box::new(sampling))));
        if result.status != Status::Pass {
            break;
        }
        notes.extend(measured.map(|measured| format!("rehearsed {}", measured.method)));
    }
    result.notes.extend(notes);
    vec![result]
}
