//! The checks that follow from a survey alone, and so can be made again from a capture.

use super::finding::{Finding, Level};
use crate::model::chip::{Table, Vendor};
use crate::toolchain::device::{Gpu, OVERRIDE, Obstacle, Reply, Survey, listed, masks};
use crate::toolchain::driver::Runtime;
use std::collections::BTreeSet;

pub fn diagnose(survey: &Survey, gpus: &[Gpu], table: &Table) -> Vec<Finding> {
    let mut findings = presence(gpus);
    findings.extend(visibility(survey, gpus));
    findings.extend(overrides(survey, gpus));
    findings.extend(unsupported(survey, gpus, table));
    for (check, vendor, reply) in [("hip", Vendor::Amd, &survey.hip), ("cuda", Vendor::Nvidia, &survey.cuda)]
    {
        let needed = gpus.iter().any(|gpu| gpu.vendor == vendor);
        findings.extend(reply.iter().flat_map(|reply| runtime(check, reply, needed)));
    }
    findings
}

pub fn labels<'a>(gpus: impl IntoIterator<Item = &'a Gpu>) -> String {
    gpus.into_iter().map(Gpu::label).collect::<Vec<_>>().join(", ")
}

/// Lists the usable GPUs, and each distinct problem of the unusable ones.
fn presence(gpus: &[Gpu]) -> Vec<Finding> {
    if gpus.is_empty() {
        let cure = "use `--device sim` or `--device emu`; if there is a card, give the container `--device /dev/kfd --device /dev/dri` (AMD) or `--gpus all` (NVIDIA)";
        return vec![Finding::error("gpus", "no GPU: this machine shows none from AMD or NVIDIA", cure)];
    }
    let usable: Vec<&Gpu> = gpus.iter().filter(|gpu| gpu.device.is_some()).collect();
    let level = if usable.is_empty() { Level::Error } else { Level::Warning };
    let mut findings = Vec::new();
    if !usable.is_empty() {
        findings.push(Finding::ok("gpus", format!("usable: {}", labels(usable.iter().copied()))));
    }
    // A GPU that is hidden while another works was hidden on purpose.
    let troubled = || gpus.iter().filter(|gpu| usable.is_empty() || gpu.hidden_by.is_none());
    let mut reported: Vec<&Obstacle> = Vec::new();
    for problem in troubled().flat_map(|gpu| &gpu.problems) {
        if !reported.contains(&problem) {
            reported.push(problem);
            let affected = labels(troubled().filter(|gpu| gpu.problems.contains(problem)));
            findings.push(Finding::of(
                "gpus",
                level,
                Obstacle::new(format!("{affected}: {}", problem.cause), &problem.cure),
            ));
        }
    }
    findings
}

fn visibility(survey: &Survey, gpus: &[Gpu]) -> Option<Finding> {
    let set = masks::VARIABLES
        .iter()
        .filter_map(|name| Some(format!("{name}=\"{}\"", survey.snapshot.variable(name)?)));
    let set = set.collect::<Vec<_>>().join(" ");
    let hidden: Vec<&Gpu> = gpus.iter().filter(|gpu| gpu.hidden_by.is_some()).collect();
    let left = gpus.iter().any(|gpu| gpu.hidden_by.is_none() && gpu.ordinal.is_some());
    if gpus.is_empty() {
        None
    } else if hidden.is_empty() {
        Some(Finding::ok(
            "masks",
            if set.is_empty() { "none is set".to_owned() } else { format!("{set} hides no GPU") },
        ))
    } else if left {
        Some(Finding::ok("masks", format!("{set} hides {}", labels(hidden))))
    } else {
        let culprits: BTreeSet<&str> = hidden.iter().filter_map(|gpu| gpu.hidden_by).collect();
        let cure = format!(
            "unset {}: an empty value hides everything, and so does an invalid first entry; in a batch job, ask for a GPU",
            Vec::from_iter(culprits).join(" and ")
        );
        Some(Finding::error("masks", format!("{set} hides every GPU"), cure))
    }
}

fn overrides(survey: &Survey, gpus: &[Gpu]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, value) in survey.snapshot.environment.iter().filter(|(name, _)| name.starts_with(OVERRIDE)) {
        let under =
            || gpus.iter().filter(|gpu| gpu.overridden.as_ref().is_some_and(|set| set.variable == *name));
        let disguised: Vec<&Gpu> = under().filter(|gpu| gpu.is_passed_off_as_another()).collect();
        let finding = match (under().next(), disguised.first()) {
            (None, _) => Finding::warning(
                "override",
                format!("the stale override {name}={value} applies to no GPU"),
                format!(
                    "unset it; the number in {OVERRIDE}_<node> counts CPU nodes too, and ROCm 6.2 and older ignore that form"
                ),
            ),
            (Some(gpu), None) if gpu.overridden.as_ref().is_some_and(|set| set.claim.is_none()) => continue,
            (Some(gpu), None) if gpu.physical_target.is_none() => Finding::warning(
                "override",
                format!("{name}={value} hides which chip {} really is", labels(under())),
                "unset it, unless the runtime does not support the real chip",
            ),
            (Some(_), None) => Finding::warning(
                "override",
                format!("the stale override {name}={value} changes nothing for {}", labels(under())),
                "unset it, or it will disguise the next card that is fitted",
            ),
            (_, Some(first)) => Finding::warning(
                "override",
                format!(
                    "{name}={value} passes {} off as {}, so code is built for a chip that is not here",
                    labels(disguised.iter().copied()),
                    first.target.as_deref().unwrap_or_default()
                ),
                "unset it, unless a library that you need has no code for the real chip",
            ),
        };
        findings.push(finding);
    }
    findings
}

/// Chips that recent runtimes refuse. Some releases then fail to start for every GPU.
fn unsupported(survey: &Survey, gpus: &[Gpu], table: &Table) -> Vec<Finding> {
    let started = survey.hip.as_ref().is_some_and(|reply| listed(reply).is_ok());
    let finding = |gpu: &Gpu| {
        let why = match gpu.physical_target.as_deref() {
            Some(chip) if chip.starts_with("gfx7") || chip.starts_with("gfx8") => {
                "is older than recent ROCm supports"
            }
            Some(chip) if table.processor(chip).is_none() => "is a chip that ROCm may not support yet",
            _ => return None,
        };
        let cause =
            format!("{} {why}, and one unsupported card can stop the runtime for every GPU", gpu.label());
        Some(Finding::warning("unsupported-card", cause, REMOVE_CARD))
    };
    gpus.iter().filter(|gpu| !started && gpu.kfd_node.is_some()).filter_map(finding).collect()
}

/// ROCr initialises a masked GPU too, so a mask is not always enough.
const REMOVE_CARD: &str = "leave it out of ROCR_VISIBLE_DEVICES; if that does not help, leave its /dev/dri file out of the container, unbind it from amdgpu, or use a ROCm release that supports it";

/// Which libraries were loaded from where.
fn runtime(check: &str, reply: &Reply, needed: bool) -> Vec<Finding> {
    let Runtime { version, libraries, driver, .. } = match reply {
        Ok(runtime) => runtime,
        Err(cause) if needed => {
            let cure = match check {
                "hip" => "install ROCm's HIP runtime, or name its folder with --rocm PATH",
                _ => "install NVIDIA's driver",
            };
            return vec![Finding::warning(check, cause, cure)];
        }
        Err(cause) => return vec![Finding::skipped(check, cause)],
    };
    let files: String = libraries.iter().map(|file| format!("\n{}", file.display())).collect();
    let mut findings = vec![Finding::ok(check, format!("version {version}, loaded from{files}"))];
    // Only HIP is checked for mixed folders, since NVIDIA's driver and toolkit are always installed apart.
    let folders: BTreeSet<String> =
        libraries.iter().filter_map(|file| Some(file.parent()?.display().to_string())).collect();
    if check == "hip" && folders.len() > 1 {
        findings.push(Finding::warning(
            check,
            format!("the libraries come from more than one place: {}", Vec::from_iter(folders).join(" and ")),
            "complete one installation, and take the other out of LD_LIBRARY_PATH, LD_PRELOAD and ld.so.conf",
        ));
    }
    let major = |driver: &str| driver.strip_prefix("CUDA ")?.split('.').next()?.parse::<u32>().ok();
    if let Some(driver) =
        driver.as_deref().filter(|driver| major(driver).is_some_and(|own| own < version.0[0]))
    {
        findings.push(Finding::warning(
            check,
            format!(
                "NVRTC is {version} and the driver supports {driver}, so it may refuse what NVRTC builds"
            ),
            "update the driver, or name a toolkit of its major version with CUDA_PATH",
        ));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Version;

    #[test]
    fn warns_of_rocm_libraries_from_two_installations() {
        let levels = |check, second: &str| {
            let reply = Ok(Runtime {
                version: Version([6, 3, 42134]),
                driver: None,
                libraries: vec!["/opt/rocm/lib/libamdhip64.so.6".into(), second.into()],
                compiler_problem: None,
                emulated_because: None,
                gpus: Ok(Vec::new()),
            });
            runtime(check, &reply, true).iter().map(|finding| finding.status).collect::<Vec<_>>()
        };
        assert_eq!(levels("hip", "/opt/rocm/lib/libhsa-runtime64.so.1"), [Level::Ok]);
        assert_eq!(levels("hip", "/usr/lib/libhsa-runtime64.so.1"), [Level::Ok, Level::Warning]);
    }

    #[test]
    fn warns_of_an_nvrtc_of_a_later_major_version_than_the_driver() {
        for (nvrtc, warns) in [([11, 8, 0], false), ([12, 9, 0], false), ([13, 0, 0], true)] {
            let reply = Ok(Runtime {
                version: Version(nvrtc),
                driver: Some("CUDA 12.4".to_owned()),
                libraries: Vec::new(),
                compiler_problem: None,
                emulated_because: None,
                gpus: Ok(Vec::new()),
            });
            assert_eq!(runtime("cuda", &reply, true).last().unwrap().status == Level::Warning, warns);
        }
    }
}
