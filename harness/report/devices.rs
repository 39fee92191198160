//! A machine's GPUs, as a table and as JSON.

use super::table::Grid;
use crate::toolchain::device::Gpu;
use serde_json::{Value, json};

pub fn record(gpu: &Gpu) -> Value {
    json!({
        "id": gpu.id,
        "target": gpu.target,
        "physical_target": gpu.physical_target,
        "usable": gpu.device.is_some(),
        "problem": gpu.problem(),
        "default": gpu.is_default,
        "vendor": gpu.vendor,
        "name": gpu.name,
        "integrated": gpu.integrated,
        "cus": gpu.cus,
        "memory_bytes": gpu.memory_bytes,
        "pci_address": gpu.pci_address,
        "pci_id": gpu.pci_id.map(|id| format!("{id:04x}")),
        "simulated": emulated_because(gpu).is_some(),
        "simulated_because": emulated_because(gpu),
        "kfd_node": gpu.kfd_node,
        "hidden_by": gpu.hidden_by,
        "override": gpu.overridden.as_ref().map(|set| format!("{}={}", set.variable, set.value)),
    })
}

fn emulated_because(gpu: &Gpu) -> Option<&str> {
    gpu.device.as_ref()?.emulated_because.as_deref()
}

/// One row for each GPU. The problems follow as notes, since many GPUs tend to share one.
pub fn table(gpus: &[Gpu]) -> String {
    let mut notes: Vec<String> = Vec::new();
    let mut grid = Grid::new(["id", "target", "name", "CUs", "memory", "PCI", "state"]).right_aligned([3, 4]);
    for gpu in gpus {
        let mut state = match gpu.problem() {
            None if gpu.is_default => "usable, default".to_owned(),
            None => "usable".to_owned(),
            Some(problem) => {
                if !notes.contains(&problem) {
                    notes.push(problem.clone());
                }
                format!("unusable [{}]", 1 + notes.iter().take_while(|note| **note != problem).count())
            }
        };
        if gpu.integrated {
            state += ", integrated";
        }
        if let Some(sign) = emulated_because(gpu) {
            state += &format!(", simulated ({sign})");
        }
        let target = match (&gpu.target, &gpu.physical_target) {
            (Some(claim), Some(chip)) if gpu.is_passed_off_as_another() => {
                Some(format!("{claim} (really {chip})"))
            }
            (target, _) => target.clone(),
        };
        let memory = gpu.memory_bytes.map(|bytes| format!("{:.0} GiB", bytes as f64 / f64::from(1 << 30)));
        let cus = gpu.cus.map(|cus| cus.to_string());
        let cells = [
            Some(gpu.id.clone()),
            target,
            gpu.name.clone(),
            cus,
            memory,
            gpu.pci_address.clone(),
            Some(state),
        ];
        grid.row(cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())));
    }
    let notes = (1..).zip(&notes).map(|(number, note)| format!("\n[{number}] {note}"));
    grid.to_string() + &notes.collect::<String>()
}
