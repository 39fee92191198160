//! The emulator in the place of a card. It gets the card's own job, and so its code object from the cache.

use crate::emulator::Family;
use crate::model::record::BackendKind;
use crate::run::planned::{Action, PlannedCase};
use crate::toolchain::device::Device;

/// `None` unless `card` is a card whose chip can be emulated.
pub fn emulator_for(card: &Device) -> Option<Device> {
    let (platform, target) = (card.platform.clone(), card.platform.target.clone());
    let is_known = card.card().is_some() && Family::of(&target.processor).is_some();
    is_known.then(|| Device { platform, ..Device::without_card(BackendKind::Emu, target) })
}

/// `planned` for an executor whose only device is `emulator`. No rule expects a failure there.
pub fn on_emulator(planned: &PlannedCase, emulator: &Device) -> PlannedCase {
    let mut twin = PlannedCase { device: 0, ..planned.clone() };
    twin.result.device.clone_from(&emulator.id);
    if let Action::Kernel(work) = &mut twin.action {
        work.choice.expected.clear();
    }
    twin
}
