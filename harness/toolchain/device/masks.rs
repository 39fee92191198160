//! The visibility masks, applied as ROCr (`amd_filter_device.cpp`) and then HIP (`rocdevice.cpp`) do.

use super::Snapshot;

pub const ROCR: &str = "ROCR_VISIBLE_DEVICES";
pub const HIP: &str = "HIP_VISIBLE_DEVICES";
pub const CUDA: &str = "CUDA_VISIBLE_DEVICES";
pub const VARIABLES: [&str; 3] = [ROCR, HIP, CUDA];

/// What the masks make of one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// HIP gives it this number.
    Ordinal(u32),
    HiddenBy(&'static str),
}

/// The variable that HIP applies after ROCr's.
pub fn second_mask(snapshot: &Snapshot) -> &'static str {
    if snapshot.variable(HIP).is_some() { HIP } else { CUDA }
}

/// The masks that show only the GPU at `index` in ROCr's order. OpenMP and other HSA programs obey only ROCr's mask.
pub fn only(index: usize) -> Vec<(&'static str, String)> {
    vec![(ROCR, index.to_string()), (HIP, "0".to_owned()), (CUDA, "0".to_owned())]
}

/// The visibility of each GPU, given their UUIDs in topology order.
pub fn apply(snapshot: &Snapshot, uuids: &[Option<String>]) -> Vec<Visibility> {
    let first = snapshot.variable(ROCR).map_or_else(|| (0..uuids.len()).collect(), |mask| rocr(mask, uuids));
    let left: Vec<Option<String>> = first.iter().map(|gpu| uuids[*gpu].clone()).collect();
    let name = second_mask(snapshot);
    let second = snapshot.variable(name).map_or_else(|| (0..left.len()).collect(), |mask| hip(mask, &left));
    let visibility = |gpu: usize| match first.iter().position(|kept| *kept == gpu) {
        None => Visibility::HiddenBy(ROCR),
        Some(rank) => match second.iter().position(|kept| *kept == rank) {
            None => Visibility::HiddenBy(name),
            Some(ordinal) => Visibility::Ordinal(ordinal as u32),
        },
    };
    (0..uuids.len()).map(visibility).collect()
}

/// ROCr trims entries, takes any unambiguous start of a UUID, and stops at a repeat.
fn rocr(mask: &str, uuids: &[Option<String>]) -> Vec<usize> {
    let mut kept = Vec::new();
    for entry in mask.split(',').map(|entry| entry.trim().to_uppercase()) {
        let gpu = if entry.starts_with('G') {
            let starts = |uuid: &String| entry.len() >= 5 && uuid.to_uppercase().starts_with(&entry);
            let mut matches = (0..uuids.len()).filter(|gpu| uuids[*gpu].as_ref().is_some_and(starts));
            matches.next().filter(|_| matches.next().is_none())
        } else {
            c_integer(&entry)
        };
        match gpu {
            Some(gpu) if gpu < uuids.len() && !kept.contains(&gpu) => kept.push(gpu),
            _ => break,
        }
    }
    kept
}

/// HIP drops quotes around the list, wants plain decimal, takes the first GPU that a UUID matches, and passes over a repeat.
fn hip(mask: &str, uuids: &[Option<String>]) -> Vec<usize> {
    let mask =
        mask.trim_matches(' ').strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(mask);
    let mut kept = Vec::new();
    for entry in mask.split(',') {
        let gpu = if entry.contains("GPU-") {
            uuids.iter().position(|uuid| uuid.as_deref().unwrap_or("GPU-XX").contains(entry))
        } else {
            entry.parse().ok().filter(|gpu: &usize| gpu.to_string() == entry)
        };
        match gpu {
            Some(gpu) if kept.contains(&gpu) => {}
            Some(gpu) if gpu < uuids.len() => kept.push(gpu),
            _ => break,
        }
    }
    kept
}

/// An upper-case entry as `strtol` reads it in base 0.
fn c_integer(entry: &str) -> Option<usize> {
    match entry.strip_prefix("0X") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => usize::from_str_radix(entry, if entry.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each GPU's ordinal, or the first letter of the variable that hides it.
    fn outcome(variables: &[(&str, &str)]) -> String {
        let environment =
            variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let uuids =
            [Some("GPU-aa00000000000001"), Some("GPU-ab00000000000002"), None, Some("GPU-c000000000000003")];
        let shown =
            apply(&Snapshot { environment, ..Snapshot::default() }, &uuids.map(|u| u.map(str::to_owned)));
        let letter = |visibility: &Visibility| match visibility {
            Visibility::Ordinal(ordinal) => ordinal.to_string(),
            Visibility::HiddenBy(name) => name[..1].to_owned(),
        };
        shown.iter().map(letter).collect()
    }

    #[test]
    fn applies_masks_in_the_runtime_s_order() {
        for (variables, expected) in [
            (&[][..], "0123"),
            (&[(ROCR, "3,1")], "R1R0"),
            (&[(ROCR, "3,1"), (HIP, "1")], "R0RH"),
            (&[(ROCR, "2"), (HIP, "2")], "RRHR"),
            (&[(HIP, "2"), (CUDA, "0")], "HH0H"),
            (&[(CUDA, "1,0")], "10CC"),
            (&[(ROCR, "")], "RRRR"),
            (&[(HIP, ""), (CUDA, "0")], "HHHH"),
            (&[(CUDA, "")], "CCCC"),
            (&[(HIP, "1,-1,2")], "H0HH"),
            (&[(HIP, "1,9,2")], "H0HH"),
            (&[(HIP, "0, 1")], "0HHH"),
            (&[(HIP, "\"2,1\"")], "H10H"),
            (&[(ROCR, "0, 0x3,01")], "02R1"),
            (&[(HIP, "1,1,2")], "H01H"),
            (&[(ROCR, "1,1,2")], "R0RR"),
            (&[(ROCR, "gpu-C0,0")], "1RR0"),
            (&[(ROCR, "GPU-a,0")], "RRRR"),
            (&[(HIP, "GPU-a")], "0HHH"),
            (&[(HIP, "GPU-C0")], "HHHH"),
            (&[(ROCR, "1,3"), (HIP, "GPU-c000000000000003")], "RHR0"),
        ] {
            assert_eq!(outcome(variables), expected, "{variables:?}");
        }
    }
}
