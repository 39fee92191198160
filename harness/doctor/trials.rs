//! The checks that try something on this machine, each in a worker with a deadline.

use super::diagnosis::labels;
use super::finding::Finding;
use super::{compilers, openmp, virtual_card};
use crate::emulator::Family;
use crate::model::chip::{Target, Vendor};
use crate::model::status::Fault;
use crate::support::process::Channel;
use crate::toolchain::compile::{HostCompiler, OfflineCompiler};
use crate::toolchain::device::{self, Gpu, ProbeError, Search, Survey, listed, masks};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

const ROLE: &str = "doctor";
/// The limit is long because linking an OpenMP program optimises its whole device runtime.
const LIMIT: Duration = Duration::from_secs(120);

/// What a worker is asked to try.
#[derive(Serialize, Deserialize)]
enum Trial {
    HostCompiler,
    Emulator,
    VirtualCard(Vec<Target>),
    Rtc(Vendor, String),
    OfflineCompiler(Vendor),
    DeviceLibraries(Vec<String>),
    LinkerWrapper,
    Native(compilers::Chips),
    OpenMp(Option<openmp::TrialGpu>),
}

impl Trial {
    fn check(&self) -> &'static str {
        match self {
            Self::HostCompiler => "simulator",
            Self::Emulator => "emulator",
            Self::VirtualCard(_) => "virtual-card",
            Self::Rtc(..) => "rtc",
            Self::OfflineCompiler(_) => "offline-compiler",
            Self::DeviceLibraries(_) => "device-libraries",
            Self::LinkerWrapper => "linker-wrapper",
            Self::Native(_) => "native-arch",
            Self::OpenMp(_) => "openmp",
        }
    }

    /// hipRTC ends its process on a target that it does not know, so a worker's death is reported as a finding.
    fn failed(&self, cause: &ProbeError) -> String {
        match self {
            Self::Rtc(_, target) => format!("cannot build for {target}: {cause}"),
            _ => cause.to_string(),
        }
    }

    fn run(&self, rocm: Option<&Path>) -> Finding {
        let check = self.check();
        let with_compiler = |vendor, trial: &dyn Fn(&OfflineCompiler) -> Finding| {
            OfflineCompiler::find(vendor, rocm).map_or_else(
                |_| Finding::skipped(check, "there is no offline compiler"),
                |found| trial(&found),
            )
        };
        match self {
            Self::HostCompiler => match HostCompiler::find() {
                Ok(found) => {
                    Finding::ok(check, format!("builds with {}", found.command().get_program().display()))
                }
                Err(cause) => {
                    Finding::warning(check, cause.message, "`--device sim` and C++ references need one")
                }
            },
            Self::Emulator => compilers::emulator(check, rocm),
            Self::VirtualCard(targets) => virtual_card::trial(check, targets, rocm),
            Self::Rtc(vendor, target) => compilers::rtc(check, *vendor, target, rocm),
            Self::OfflineCompiler(vendor) => compilers::offline(check, *vendor, rocm),
            Self::DeviceLibraries(chips) => {
                with_compiler(Vendor::Amd, &|found| compilers::device_libraries(check, found, chips))
            }
            Self::LinkerWrapper => {
                with_compiler(Vendor::Amd, &|found| compilers::linker_wrapper(check, found))
            }
            Self::Native(chips) => {
                with_compiler(Vendor::Amd, &|found| compilers::native(check, found, chips))
            }
            Self::OpenMp(gpu) => {
                with_compiler(Vendor::Amd, &|found| openmp::trial(check, found, rocm, gpu.as_ref()))
            }
        }
    }
}

/// Serves `role` if it is the doctor's.
pub fn serve(role: &str, channel: &Channel) {
    if role == ROLE
        && let Some((trial, rocm)) = channel.receive::<(Trial, Option<PathBuf>)>()
    {
        channel.send(&Ok::<_, Fault>(trial.run(rocm.as_deref())));
    }
}

/// Tries the cards and then the toolchains, and reports each finding as it is made.
pub fn try_all(survey: &Survey, gpus: &[Gpu], search: &Search, report: &mut impl FnMut(Finding)) {
    for device in gpus.iter().filter_map(|gpu| gpu.device.as_ref()) {
        report(match device::exercise(device, search.rocm) {
            Ok(()) => Finding::ok("card", format!("{} fills its memory and gives it back", device.id)),
            Err(cause) => Finding::error(
                "card",
                format!("{} is listed but does no work: {cause}", device.id),
                "read `sudo dmesg`, and end whatever else holds the card; a wedged one needs a restart of the machine",
            ),
        });
    }
    isolate(survey, gpus, search).into_iter().for_each(&mut *report);

    let mut attempt = |trial: Trial| {
        let outcome = device::ask_worker(ROLE, search.rocm, &[], &(&trial, search.rocm), LIMIT);
        let cure = "repair or update the toolchain, or name another with --rocm PATH";
        report(outcome.unwrap_or_else(|cause| Finding::warning(trial.check(), trial.failed(&cause), cure)));
    };
    attempt(Trial::HostCompiler);
    let fleet = |prefix| search.fleet.iter().filter(|target| target.starts_with(prefix)).cloned().collect();
    let nvidia: Vec<String> = if gpus.is_empty() { fleet("sm_") } else { targets(gpus, Vendor::Nvidia) };
    if !nvidia.is_empty() {
        nvidia.into_iter().for_each(|target| attempt(Trial::Rtc(Vendor::Nvidia, target)));
        attempt(Trial::OfflineCompiler(Vendor::Nvidia));
        if !gpus.is_empty() && gpus.iter().all(|gpu| gpu.vendor == Vendor::Nvidia) {
            return;
        }
    }
    // A machine with no AMD GPU can still be the one that builds for the fleet.
    let here = targets(gpus, Vendor::Amd);
    let wanted: Vec<String> = if here.is_empty() { fleet("gfx") } else { here };
    attempt(Trial::Emulator);
    attempt(Trial::VirtualCard(emulated(search)));
    wanted.iter().for_each(|target| attempt(Trial::Rtc(Vendor::Amd, target.clone())));
    attempt(Trial::OfflineCompiler(Vendor::Amd));
    attempt(Trial::DeviceLibraries(wanted));
    attempt(Trial::LinkerWrapper);
    attempt(Trial::Native(compilers::Chips::of(gpus)));
    attempt(Trial::OpenMp(openmp::TrialGpu::among(gpus)));
}

/// The fleet's chips that a virtual card can be, or else one that every HIP knows.
fn emulated(search: &Search) -> Vec<Target> {
    let is_chip =
        |target: &Target| Family::of(&target.processor).is_some() && target.processor.version() != 0;
    let chips: Vec<Target> =
        search.fleet.iter().flat_map(|name| search.table.target(name)).filter(is_chip).collect();
    if chips.is_empty() { search.table.target("gfx90a").into_iter().collect() } else { chips }
}

/// The processors that `vendor`'s runtime takes the visible GPUs for, each once.
fn targets(gpus: &[Gpu], vendor: Vendor) -> Vec<String> {
    let visible = gpus.iter().filter(|gpu| gpu.vendor == vendor && gpu.ordinal.is_some());
    let mut targets: Vec<String> = visible.filter_map(|gpu| gpu.processor().map(str::to_owned)).collect();
    targets.sort();
    targets.dedup();
    targets
}

/// When HIP fails with several GPUs visible, tries each chip alone, to find the one that causes the failure.
fn isolate(survey: &Survey, gpus: &[Gpu], search: &Search) -> Option<Finding> {
    if survey.hip.as_ref().is_none_or(|reply| listed(reply).is_ok()) {
        return None;
    }
    // Only a GPU that the inherited masks leave visible is tried, so they are never widened.
    let visible: Vec<&Gpu> =
        gpus.iter().filter(|gpu| gpu.rocr_index.is_some() && gpu.hidden_by.is_none()).collect();
    let chips: BTreeSet<_> = visible.iter().map(|gpu| &gpu.physical_target).collect();
    if chips.len() < 2 {
        return None;
    }
    let (mut good, mut bad) = (Vec::new(), Vec::new());
    for chip in chips {
        let alike: Vec<&Gpu> = visible.iter().copied().filter(|gpu| gpu.physical_target == *chip).collect();
        let alone = masks::only(alike[0].rocr_index?);
        let works =
            listed(&device::ask(Vendor::Amd, search.rocm, &alone)).is_ok_and(|found| !found.is_empty());
        if works { &mut good } else { &mut bad }.extend(alike);
    }
    let mask: Vec<String> = good.iter().filter_map(|gpu| Some(gpu.rocr_index?.to_string())).collect();
    (!good.is_empty() && !bad.is_empty()).then(|| {
        Finding::error(
            "unsupported-card",
            format!("{} stops the runtime: without it, {} works", labels(bad), labels(good)),
            format!("export {}={} and unset {} and {}", masks::ROCR, mask.join(","), masks::HIP, masks::CUDA),
        )
    })
}
