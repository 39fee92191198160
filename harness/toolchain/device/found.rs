//! A GPU that is present, usable or not.

use super::overrides::Override;
use super::{Device, Obstacle};
use crate::model::chip::{Platform, Table, Vendor};
use crate::model::record::BackendKind;
use crate::toolchain::driver::{Properties, Runtime};

/// One GPU, or one partition of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Gpu {
    /// Its selector. A GPU with no ordinal is named `kfd:NODE`, `pci:ADDRESS`, `amd` or `nvidia`.
    pub id: String,
    pub vendor: Vendor,
    /// The number that its runtime gives it, or would if it worked.
    pub ordinal: Option<u32>,
    /// The target that the runtime reports for it, or would if it worked.
    pub target: Option<String>,
    pub physical_target: Option<String>,
    pub overridden: Option<Override>,
    pub name: Option<String>,
    pub pci_address: Option<String>,
    /// The PCI device id of an AMD card.
    pub pci_id: Option<u64>,
    pub kfd_node: Option<u32>,
    /// Its number in `ROCR_VISIBLE_DEVICES`.
    pub rocr_index: Option<usize>,
    pub integrated: bool,
    pub cus: Option<u32>,
    pub memory_bytes: Option<u64>,
    /// The visibility mask that leaves it out.
    pub hidden_by: Option<&'static str>,
    /// Empty exactly when `device` is `Some`.
    pub problems: Vec<Obstacle>,
    pub device: Option<Device>,
    /// `--device gpu` picks it.
    pub is_default: bool,
}

impl Gpu {
    /// A GPU of which nothing is known yet.
    pub(super) fn new(id: String, vendor: Vendor) -> Self {
        Self {
            id,
            vendor,
            ordinal: None,
            target: None,
            physical_target: None,
            overridden: None,
            name: None,
            pci_address: None,
            pci_id: None,
            kfd_node: None,
            rocr_index: None,
            integrated: false,
            cus: None,
            memory_bytes: None,
            hidden_by: None,
            problems: Vec::new(),
            device: None,
            is_default: false,
        }
    }

    pub(super) fn number(&mut self, ordinal: u32) {
        (self.ordinal, self.id) = (Some(ordinal), id(self.vendor, ordinal));
    }

    /// Adds the properties that the runtime reports. The GPU is then usable, unless it has a problem.
    pub(super) fn confirm(&mut self, ordinal: u32, listed: &Properties, runtime: &Runtime, table: &Table) {
        self.number(ordinal);
        self.target = Some(listed.target.clone());
        self.name = Some(listed.name.clone()).filter(|name| !name.is_empty());
        self.pci_address = self.pci_address.take().or_else(|| listed.pci_address.clone());
        self.integrated |= listed.integrated;
        // On RDNA, HIP counts pairs of compute units. `cus` counts single ones, as it does in a plan.
        let cus = self.cus.filter(|cus| *cus == listed.cus.saturating_mul(2)).unwrap_or(listed.cus);
        self.cus = Some(cus);
        self.memory_bytes = Some(listed.memory_bytes);
        if self.physical_target.is_none() && self.overridden.is_none() {
            self.physical_target = self.processor().map(str::to_owned);
        }
        match table.target(&listed.target) {
            Ok(target) if self.problems.is_empty() => {
                self.device = Some(Device {
                    id: self.id.clone(),
                    backend: BackendKind::Gpu,
                    ordinal: Some(ordinal),
                    platform: Platform { target, cus, toolchain: Some(runtime.version) },
                    physical_target: self.physical_target.clone(),
                    name: self.name.clone(),
                    pci_address: self.pci_address.clone(),
                    pci_id: self.pci_id,
                    emulated_because: runtime.emulated_because.clone(),
                    memory_bytes: self.memory_bytes,
                    driver: runtime.driver.clone(),
                });
            }
            Ok(_) => {}
            Err(_) => self.problems.push(Obstacle::new(
                format!("wavecheck does not know the target {}", listed.target),
                "add it as a [[target]] in wavecheck.toml, with `like` naming the nearest chip",
            )),
        }
    }

    pub fn processor(&self) -> Option<&str> {
        self.target.as_deref().map(processor)
    }

    /// Why no code may be run on it under its override.
    pub fn override_problem(&self) -> Option<Obstacle> {
        self.overridden.as_ref()?.problem(self.physical_target.as_deref())
    }

    /// Whether an override makes the runtime report it as another chip.
    pub fn is_passed_off_as_another(&self) -> bool {
        self.physical_target.is_some() && self.processor() != self.physical_target.as_deref()
    }

    /// Every problem with its fix, on one line.
    pub fn problem(&self) -> Option<String> {
        let problems: Vec<String> = self.problems.iter().map(Obstacle::to_string).collect();
        (!problems.is_empty()).then(|| problems.join(". Also, "))
    }

    /// Such as `hip:0 (gfx90a)`.
    pub fn label(&self) -> String {
        match self.physical_target.as_ref().or(self.target.as_ref()) {
            Some(chip) => format!("{} ({chip})", self.id),
            None => self.id.clone(),
        }
    }
}

/// The selector of the GPU that `vendor`'s runtime numbers `ordinal`.
pub fn id(vendor: Vendor, ordinal: u32) -> String {
    match vendor {
        Vendor::Amd => format!("hip:{ordinal}"),
        Vendor::Nvidia => format!("cuda:{ordinal}"),
    }
}

/// A runtime's target without its features.
pub fn processor(target: &str) -> &str {
    target.split_once(':').map_or(target, |(processor, _)| processor)
}
