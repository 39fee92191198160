//! The options that each GPU compiler is given.

use super::{Compiler, Profile};
use crate::model::chip::{TargetId, Vendor};
use std::path::{Path, PathBuf};

/// Clang's flags, what NVIDIA's compilers call them, and `None` where they have no such switch and need none.
const NVIDIA_SPELLINGS: &[(&str, Option<&str>)] = &[
    ("-ffast-math", Some("--use_fast_math")),
    ("-ffp-contract=off", Some("--fmad=false")),
    ("-ffp-contract=fast", Some("--fmad=true")),
    ("-fgpu-flush-denormals-to-zero", Some("--ftz=true")),
    ("-munsafe-fp-atomics", None),
    ("-O2", None),
    ("-O3", None),
    ("-fPIC", None),
    ("-fPIE", None),
];

/// The starts of options in a HIP project's build that mean nothing to nvcc.
const ONLY_FOR_CLANG: [&str; 6] = ["-W", "-D__HIP_", "--rocm-", "--hip-", "-fvisibility", "-fcolor-"];

/// A project's own options, as the compiler is to be given them before the variant's.
pub fn project_flags(vendor: Vendor, profile: Profile, flags: &[String]) -> Vec<String> {
    let is_wanted = |flag: &&String| {
        let undoes_profile = profile == Profile::Debug && flag.starts_with("-O");
        !undoes_profile
            && (vendor == Vendor::Amd || !ONLY_FOR_CLANG.iter().any(|start| flag.starts_with(start)))
    };
    let spelt = |flag: &String| {
        if vendor == Vendor::Amd { flag.clone() } else { flag.replace("-std=gnu++", "-std=c++") }
    };
    flags.iter().filter(is_wanted).map(spelt).collect()
}

/// Every option but the target: the language, the profile, the header folders, and then the variant's `own` flags.
pub fn flags(
    vendor: Vendor,
    compiler: Compiler,
    profile: Profile,
    headers: &Path,
    include: &[PathBuf],
    own: &[String],
) -> Vec<String> {
    let (fixed, shims): (&[&str], &[&str]) = match (vendor, compiler) {
        (Vendor::Amd, Compiler::Rtc) => (&[], &["hiprtc", "standard", "amd"]),
        (Vendor::Amd, Compiler::Offline) => (&[], &["amd"]),
        (Vendor::Nvidia, Compiler::Rtc) => {
            (&["--device-as-default-execution-space"], &["nvidia", "standard"])
        }
        (Vendor::Nvidia, Compiler::Offline) => (&["--expt-relaxed-constexpr"], &["nvidia"]),
    };
    let optimisation: &[&str] = match (vendor, profile) {
        (Vendor::Amd, Profile::Release) => &["-O3"],
        (Vendor::Amd, Profile::Debug) => &["-O0", "-g"],
        (Vendor::Nvidia, Profile::Release) => &[],
        (Vendor::Nvidia, Profile::Debug) => &["-G"],
    };
    // NVIDIA's compilers object to an option that is given twice.
    let standard =
        (!own.iter().any(|flag| flag.trim_start_matches('-').starts_with("std="))).then_some("-std=c++17");
    let folders =
        ["common"].iter().chain(shims).map(|name| headers.join(name)).chain(include.iter().cloned());
    let mut flags: Vec<String> =
        standard.iter().chain(fixed).chain(optimisation).map(|flag| flag.to_string()).collect();
    flags.extend(folders.map(|folder| format!("-I{}", folder.display())));
    let mut own = own.iter();
    while let Some(flag) = own.next() {
        match (vendor, NVIDIA_SPELLINGS.iter().find(|(clang, _)| clang == flag)) {
            (Vendor::Nvidia, Some((_, spelling))) => flags.extend(spelling.map(str::to_owned)),
            (Vendor::Nvidia, None) if flag == "-mllvm" => _ = own.next(),
            // NVRTC takes a value only when it is joined to its option.
            _ if ["-I", "-D", "-U"].contains(&flag.as_str()) => {
                flags.push(flag.clone() + own.next().map_or("", String::as_str))
            }
            _ => flags.push(flag.clone()),
        }
    }
    flags
}

/// What to ask the compiler for: `target`, or its form with the chip's own instructions if a flag such as
/// `-arch=sm_90a` names that. The flag is removed, since a compiler takes only one.
pub fn take_architecture(flags: &mut Vec<String>, target: &TargetId) -> TargetId {
    let own = TargetId::bare(&format!("{target}a"));
    let taken = flags.extract_if(.., |flag| *flag == format!("-arch={own}")).count();
    if taken > 0 { own } else { target.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn translates_clang_flags_for_nvidia_alone() {
        let own = ["-ffast-math", "-mllvm", "-unroll", "-D", "A=1", "-O3", "-std=c++20"].map(str::to_owned);
        let given = |vendor| {
            flags(vendor, Compiler::Offline, Profile::Debug, Path::new("h"), &["s".into()], &own).join(" ")
        };
        assert_eq!(
            given(Vendor::Amd),
            "-O0 -g -Ih/common -Ih/amd -Is -ffast-math -mllvm -unroll -DA=1 -O3 -std=c++20"
        );
        assert_eq!(
            given(Vendor::Nvidia),
            "--expt-relaxed-constexpr -G -Ih/common -Ih/nvidia -Is --use_fast_math -DA=1 -std=c++20"
        );
    }
}
