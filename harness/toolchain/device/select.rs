//! Resolves `--device` and `--arch native` against the machine.

use super::Device;
use super::found::{Gpu, id};
use super::selector::{self, Selector};
use super::survey::{Origin, Search, Survey};
use crate::model::chip::{Target, Vendor};
use crate::model::record::BackendKind;
use crate::support::exit::ExitError;

const SIMULATE: &str =
    "to run on the CPU instead, pass --device sim (the kernels' logic) or --device emu (AMD's machine code)";

/// The devices that `selectors` name, in that order and each once. If none needs a card, no runtime is loaded.
pub fn select(selectors: &str, search: &Search, note: &dyn Fn(String)) -> Result<Vec<Device>, ExitError> {
    let selectors = selector::parse_list(selectors, search.table).map_err(ExitError::usage)?;
    let mut gpus = Vec::new();
    let mut captured = false;
    if selectors.iter().any(|selector| !matches!(selector, Selector::Modelled(..) | Selector::Fleet(_))) {
        let survey = Survey::take(search.rocm)?;
        (gpus, captured) = (survey.gpus(search.table), matches!(survey.origin, Origin::Capture(_)));
    }
    let mut devices: Vec<Device> = Vec::new();
    for selector in &selectors {
        for device in resolve(selector, &gpus, search)? {
            if devices.iter().all(|known| known.id != device.id) {
                devices.push(device);
            }
        }
    }
    if captured && devices.iter().any(|device| device.card().is_some()) {
        return Err(ExitError::machine(format!(
            "WAVECHECK_SYSROOT names a capture, whose GPUs can be diagnosed but not used; unset it, or, {SIMULATE}"
        )));
    }
    if selectors.contains(&Selector::All) {
        // One that a mask hides was left out on purpose.
        for gpu in gpus.iter().filter(|gpu| gpu.device.is_none() && gpu.hidden_by.is_none()) {
            let (label, problem) = (gpu.label(), gpu.problem().unwrap_or_default());
            note(format!("warning: --device all leaves out {label}: {problem}"));
        }
    }
    Ok(devices)
}

/// The targets of the GPUs that no mask hides. Building needs no access to them.
pub fn native(search: &Search) -> Result<Vec<Target>, ExitError> {
    let gpus = Survey::take(search.rocm)?.gpus(search.table);
    let any_usable = gpus.iter().any(|gpu| gpu.device.is_some());
    let wanted = |gpu: &&Gpu| if any_usable { gpu.device.is_some() } else { gpu.hidden_by.is_none() };
    let mut targets = Vec::new();
    for name in gpus.iter().filter(wanted).filter_map(|gpu| gpu.target.as_ref()) {
        let target = search.table.target(name).map_err(ExitError::machine)?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    if targets.is_empty() {
        let why = if gpus.is_empty() { ": this machine has none".to_owned() } else { listing(&gpus) };
        return Err(ExitError::machine(format!(
            "`native` needs a GPU{why}\nname the targets instead, such as gfx90a"
        )));
    }
    Ok(targets)
}

fn resolve(selector: &Selector, gpus: &[Gpu], search: &Search) -> Result<Vec<Device>, ExitError> {
    let (wanted, candidates): (String, Vec<&Gpu>) = match selector {
        Selector::Modelled(backend, target) => {
            return Ok(vec![Device::without_card(*backend, target.clone())]);
        }
        Selector::Fleet(backend) => return fleet(*backend, search),
        Selector::Any if gpus.is_empty() => return fleet(BackendKind::Sim, search),
        _ if gpus.is_empty() => {
            return Err(ExitError::machine(format!(
                "no GPU: this machine has none from AMD or NVIDIA\n{SIMULATE}"
            )));
        }
        Selector::First | Selector::Any => {
            ("GPU".to_owned(), gpus.iter().filter(|gpu| gpu.is_default).collect())
        }
        Selector::All => ("GPU".to_owned(), gpus.iter().collect()),
        Selector::Ordinal(vendor, ordinal) => {
            let id = id(*vendor, *ordinal);
            (id.clone(), gpus.iter().filter(|gpu| gpu.id == id).collect())
        }
        Selector::Chip(target) => {
            (target.id.to_string(), gpus.iter().filter(|gpu| is_chip(gpu, target)).collect())
        }
    };
    let mut usable: Vec<&Gpu> = candidates.into_iter().filter(|gpu| gpu.device.is_some()).collect();
    if usable.is_empty() {
        return Err(ExitError::machine(format!(
            "no usable {wanted}{}\n`wavecheck doctor` looks further; {SIMULATE}",
            listing(gpus)
        )));
    }
    if *selector != Selector::All {
        usable.truncate(1);
    }
    Ok(usable.into_iter().filter_map(|gpu| gpu.device.clone()).collect())
}

/// Compares the physical chip and ignores an override, or a pass would be credited to hardware that never ran.
fn is_chip(gpu: &Gpu, wanted: &Target) -> bool {
    let features_agree = |device: &Device| {
        let actual = device.platform.target.id.features();
        wanted
            .id
            .features()
            .iter()
            .zip(actual)
            .all(|(wanted, actual)| wanted.1.is_none() || *wanted == actual)
    };
    gpu.physical_target.as_ref() == Some(&wanted.id.processor)
        && gpu.device.as_ref().is_some_and(features_agree)
}

/// The state of every GPU, with those in the same state on one line.
fn listing(gpus: &[Gpu]) -> String {
    let state = |gpu: &Gpu| match (gpu.problem(), &gpu.overridden, &gpu.target) {
        (Some(problem), ..) => problem,
        (None, Some(set), Some(target)) => format!("usable, and passed off as {target} by {}", set.variable),
        (None, _, target) => format!("usable as {}", target.as_deref().unwrap_or_default()),
    };
    let mut lines: Vec<(String, Vec<String>)> = Vec::new();
    for gpu in gpus {
        let state = state(gpu);
        match lines.iter_mut().find(|(known, _)| *known == state) {
            Some((_, labels)) => labels.push(gpu.label()),
            None => lines.push((state, vec![gpu.label()])),
        }
    }
    let lines: Vec<String> =
        lines.iter().map(|(state, labels)| format!("{}: {state}", labels.join(", "))).collect();
    format!("; this machine has\n  {}", lines.join("\n  "))
}

fn fleet(backend: BackendKind, search: &Search) -> Result<Vec<Device>, ExitError> {
    let targets = search.fleet.iter().map(|name| search.table.target(name));
    let mut targets: Vec<Target> = targets
        .collect::<Result<_, _>>()
        .map_err(|error| ExitError::usage(format!("in the fleet: {error}")))?;
    targets.retain(|target| target.processor.vendor == Vendor::Amd);
    let name = backend.name();
    if targets.is_empty() {
        return Err(ExitError::usage(format!(
            "the fleet has no AMD target to simulate; name one, as in --device {name}:gfx90a"
        )));
    }
    targets.iter().try_for_each(|target| selector::check_modelled(backend, target)).map_err(|error| {
        ExitError::usage(format!(
            "{error}\nit is in the fleet; name the others, as in --device {name}:gfx90a"
        ))
    })?;
    Ok(targets.into_iter().map(|target| Device::without_card(backend, target)).collect())
}
