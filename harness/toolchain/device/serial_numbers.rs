//! Takes out of a survey whatever identifies the hardware.

use super::{Survey, masks};

/// Serial numbers are replaced by this plus 1, 2 and so on.
const STAND_IN: u64 = 0xaaaa_0000_0000_0000;

impl Survey {
    /// Replaces serial numbers in the topology and in the masks alike, so that the masks pick the same GPUs.
    pub fn without_serial_numbers(mut self) -> Self {
        let uuids =
            |survey: &Self| survey.snapshot.nodes.iter().filter_map(|node| node.uuid()).collect::<Vec<_>>();
        let real = uuids(&self);
        let mut seen: Vec<u64> = Vec::new();
        for (name, value) in self.snapshot.nodes.iter_mut().flat_map(|node| &mut node.properties) {
            if ["unique_id", "hive_id"].contains(&name.as_str()) && *value != 0 {
                if !seen.contains(value) {
                    seen.push(*value);
                }
                *value = STAND_IN + 1 + seen.iter().take_while(|known| *known != value).count() as u64;
            }
        }
        let pairs: Vec<(String, String)> = real.into_iter().zip(uuids(&self)).collect();
        for (name, mask) in &mut self.snapshot.environment {
            if masks::VARIABLES.contains(&name.as_str()) {
                let entries = mask.split(',').map(|entry| stand_in(entry, name == masks::ROCR, &pairs));
                *mask = entries.collect::<Vec<_>>().join(",");
            }
        }
        self
    }
}

/// A mask's entry, with a UUID replaced by the placeholder UUID of the GPU that it selects.
fn stand_in(entry: &str, is_rocr: bool, pairs: &[(String, String)]) -> String {
    let upper = entry.trim().to_uppercase();
    if !upper.starts_with("GPU-") && !upper.starts_with("MIG-") {
        return entry.to_owned();
    }
    let picks =
        |real: &str| if is_rocr { real.to_uppercase().starts_with(&upper) } else { real.contains(entry) };
    match pairs.iter().filter(|(real, _)| picks(real)).collect::<Vec<_>>()[..] {
        [(_, only)] => only.clone(),
        [(_, first), ..] if !is_rocr => first.clone(),
        _ => "GPU-unmatched".to_owned(),
    }
}
