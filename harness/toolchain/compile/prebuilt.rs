//! Chooses a device's code object from a prebuilt file.

use crate::binary::{FormatError, Kernel};
use crate::model::chip::{Fit, Table, Target, TargetId, Vendor};
use crate::model::status::Fault;
use crate::support::wording;
use std::path::Path;

/// Why a prebuilt file has no code to load on a device.
#[derive(Debug, thiserror::Error)]
pub(super) enum PrebuiltError {
    #[error("there is no such file")]
    NoFile,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("it has code for {has}, and the device needs {needs}")]
    OtherTargets { has: String, needs: String },
    #[error(
        "it has code for {has}, and the device needs {needs}; --allow-sibling would load the code for {sibling}"
    )]
    SiblingNotAllowed { has: String, needs: String, sibling: TargetId },
    #[error("no ELF machine number is known for {processor}")]
    NoMachineNumber { processor: String },
}

/// The best code in `path` for `device`, and the target that it was built for.
pub(super) fn load(
    path: &Path,
    device: &Target,
    allow_sibling: bool,
) -> Result<(TargetId, Vec<u8>), PrebuiltError> {
    if !path.is_file() {
        return Err(PrebuiltError::NoFile);
    }
    let mut objects = crate::binary::code_objects(&std::fs::read(path)?)?;
    let targets: Vec<TargetId> = objects.iter().map(|(target, _)| target.clone()).collect();
    let (target, mut code) = objects.swap_remove(choose(&targets, device, allow_sibling)?);
    if device.processor.vendor == Vendor::Amd && fit(&target, device).is_none() {
        relabel(&mut code, &device.id.processor)?;
    }
    Ok((target, code))
}

fn fit(code: &TargetId, device: &Target) -> Option<Fit> {
    code.fit(&device.id, device.processor.generic.as_deref())
}

/// Prefers code for the exact target, then code with compatible features, then generic code. Another chip's code
/// comes last, and only with `allow_sibling`.
fn choose(targets: &[TargetId], device: &Target, allow_sibling: bool) -> Result<usize, PrebuiltError> {
    let unset_features =
        |code: &TargetId| code.features().iter().filter(|(_, setting)| setting.is_none()).count();
    let fitting = targets
        .iter()
        .enumerate()
        .filter_map(|(index, code)| Some((fit(code, device)?, unset_features(code), index)));
    if let Some((.., index)) = fitting.min() {
        return Ok(index);
    }
    let sibling = targets.iter().position(|code| is_sibling(code, device));
    if let (Some(index), true) = (sibling, allow_sibling) {
        return Ok(index);
    }
    let has = targets.iter().map(TargetId::to_string).collect::<Vec<_>>().join(", ");
    let has = if has.is_empty() { "no GPU".to_owned() } else { has };
    let generic = device.processor.generic.as_ref().map(|name| format!(" or {name}")).unwrap_or_default();
    let needs = format!("{}{generic}", device.id);
    Err(match sibling {
        Some(index) => PrebuiltError::SiblingNotAllowed { has, needs, sibling: targets[index].clone() },
        None => PrebuiltError::OtherTargets { has, needs },
    })
}

/// Whether `code` is for another chip whose instructions and registers the device also has.
fn is_sibling(code: &TargetId, device: &Target) -> bool {
    let Some(built) = Table::builtin().processor(&code.processor).cloned() else { return false };
    let own = &device.processor;
    let as_own = TargetId { processor: own.name.clone(), ..code.clone() };
    let alike = match own.vendor {
        Vendor::Amd => {
            // These three have 1.5 times the registers of the rest of their family, and their code may use them
            // all.
            let large = |name: &str| ["gfx1100", "gfx1101", "gfx1151"].contains(&name);
            built.generic.is_some()
                && built.generic == own.generic
                // A later minor version adds instructions that no capability names, such as gfx115x's scalar floats.
                && built.version() / 100 <= own.version() / 100
                && (large(&own.name) || !large(&built.name))
        }
        Vendor::Nvidia => built.version() / 100 == own.version() / 100 && built.version() <= own.version(),
    };
    alike && built.capabilities.is_subset(&own.capabilities) && fit(&as_own, device).is_some()
}

/// The runtime refuses code whose ELF header names another processor, so a copy is given the device's name.
fn relabel(code: &mut [u8], processor: &str) -> Result<(), PrebuiltError> {
    /// The low byte of `e_flags`.
    const MACHINE: usize = 48;
    let names_device = |number| {
        code[MACHINE] = number;
        crate::binary::code_objects(code)
            .is_ok_and(|found| found.iter().any(|(id, _)| id.processor == processor))
    };
    (0..=u8::MAX)
        .any(names_device)
        .then_some(())
        .ok_or(PrebuiltError::NoMachineNumber { processor: processor.to_owned() })
}

/// The kernel that `name` means: its symbol, or its C++ name, with or without parameters.
pub(super) fn kernel_named<'a>(name: &str, kernels: &'a [Kernel]) -> Result<&'a Kernel, Fault> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let named = |kernel: &&Kernel| {
        kernel.symbol == name
            || [true, false]
                .into_iter()
                .any(|bare| squeezed(&demangled(&kernel.symbol, bare)) == squeezed(name))
    };
    match &kernels.iter().filter(named).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Fault::error(wording::unknown(
            "kernel",
            name,
            kernels.iter().map(|kernel| demangled(&kernel.symbol, true)),
        ))),
        several => {
            let symbols: Vec<&str> = several.iter().map(|kernel| kernel.symbol.as_str()).collect();
            Err(Fault::error(format!(
                "the kernel `{name}` is overloaded; name one of {}",
                symbols.join(", ")
            )))
        }
    }
}

/// The C++ name of `symbol`, without its parameters if `bare`.
pub fn demangled(symbol: &str, bare: bool) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    let options = if bare { options.no_params() } else { options };
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(file: &str, device: &str, allow_sibling: bool) -> String {
        let targets: Vec<TargetId> = file.split(' ').map(|text| text.parse().unwrap()).collect();
        let device = Table::builtin().target(device).unwrap();
        choose(&targets, &device, allow_sibling)
            .map_or_else(|error| error.to_string(), |index| targets[index].to_string())
    }

    #[test]
    fn prefers_exact_to_compatible_to_generic_to_sibling() {
        let ranked = ["gfx900", "gfx9-generic", "gfx906", "gfx906:xnack-", "gfx906:sramecc+:xnack-"];
        for count in 1..=ranked.len() {
            let file = format!("gfx906:xnack+ {} gfx908", ranked[..count].join(" "));
            assert_eq!(chosen(&file, "gfx906:sramecc+:xnack-", true), ranked[count - 1]);
        }
    }

    #[test]
    fn says_what_the_file_has_and_the_device_needs() {
        assert_eq!(
            chosen("gfx90a:xnack+ gfx908", "gfx90a:xnack-", true),
            "it has code for gfx90a:xnack+, gfx908, and the device needs gfx90a:xnack-"
        );
        assert!(
            chosen("gfx1030", "gfx1035", false)
                .ends_with("gfx10-3-generic; --allow-sibling would load the code for gfx1030")
        );
    }

    #[test]
    fn a_sibling_has_the_same_instructions_and_no_more_registers() {
        for (code, device, loads) in [
            ("gfx1030", "gfx1035", true),
            ("gfx1100", "gfx1101", true),
            ("gfx1102", "gfx1101", true),
            ("gfx1100", "gfx1102", false),
            ("gfx1100", "gfx1151", true),
            ("gfx1150", "gfx1101", false),
            ("gfx1030", "gfx1010", false),
            ("gfx906", "gfx900", false),
            ("gfx908", "gfx90a", false),
            ("gfx942", "gfx950", false),
            ("sm_80", "sm_86", true),
            ("sm_80", "sm_90", false),
        ] {
            assert_eq!(chosen(code, device, true) == code, loads, "{code} on {device}");
        }
    }
}
