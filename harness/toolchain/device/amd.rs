//! The AMD GPUs of a snapshot: what the runtime should see, compared with what it reports.

use super::Obstacle;
use super::found::{Gpu, processor};
use super::masks::{self, Visibility};
use super::overrides::{self, Override};
use super::probe::{Reply, listed};
use super::snapshot::{Access, KFD, PciGpu, Snapshot, same_card};
use super::topology::{Node, chip_of_device};
use crate::model::chip::{Table, Vendor};
use crate::toolchain::driver::{Properties, Runtime};

/// Every AMD GPU. `trust_runtime` is false if the snapshot is of a different machine than the runtime saw.
/// A GPU then keeps the problems that the snapshot shows, even if the runtime lists it.
pub fn gpus(snapshot: &Snapshot, reply: Option<&Reply>, trust_runtime: bool, table: &Table) -> Vec<Gpu> {
    let mut gpus = expect(snapshot);
    let mut confirmed = Vec::new();
    if let Some(Ok(runtime @ Runtime { gpus: Ok(all), .. })) = reply {
        let pairs = pair(&gpus, all);
        for ((ordinal, listed), index) in (0..).zip(all).zip(pairs) {
            let index = match index {
                Some(index) if trust_runtime || gpus[index].problems.is_empty() => index,
                None if trust_runtime => {
                    let mut gpu = Gpu::new(String::new(), Vendor::Amd);
                    gpu.overridden = Override::named(snapshot, overrides::VARIABLE);
                    gpus.push(gpu);
                    gpus.len() - 1
                }
                _ => continue,
            };
            let gpu = &mut gpus[index];
            gpu.hidden_by = None;
            let (expected, chip) = (gpu.overridden.take(), gpu.physical_target.as_deref());
            gpu.overridden = Override::in_effect(snapshot, expected, chip, processor(&listed.target));
            gpu.problems = gpu.override_problem().into_iter().collect();
            gpu.confirm(ordinal, listed, runtime, table);
            confirmed.push(index);
        }
    }
    let taken: Vec<String> = confirmed.iter().map(|index| gpus[*index].id.clone()).collect();
    for (_, gpu) in gpus.iter_mut().enumerate().filter(|(index, _)| !confirmed.contains(index)) {
        if gpu.problems.is_empty() {
            gpu.problems.push(unlisted(gpu, reply));
        }
        // The runtime skipped this GPU and gave its ordinal to the next one, so it is named by its KFD node.
        if let Some(node) = gpu.kfd_node.filter(|_| taken.contains(&gpu.id)) {
            (gpu.ordinal, gpu.id) = (None, format!("kfd:{node}"));
        }
    }
    gpus.sort_by_key(|gpu| gpu.ordinal.unwrap_or(u32::MAX));
    let has_refused_node = snapshot.nodes.iter().any(|node| !node.is_readable());
    for card in snapshot.pci.iter().filter(|card| card.vendor == Vendor::Amd) {
        let known =
            gpus.iter().filter_map(|gpu| gpu.pci_address.as_ref()).any(|at| same_card(at, &card.address));
        // An unreadable node has no PCI address to match with this card, but is already in the list.
        if !(known || has_refused_node && card.driver.as_deref() == Some("amdgpu")) {
            gpus.push(without_node(card));
        }
    }
    if gpus.is_empty() && snapshot.shows(Vendor::Amd) {
        let mut gpu = Gpu::new("amd".to_owned(), Vendor::Amd);
        gpu.problems.push(Obstacle::new(
            format!("{KFD} is here, but the KFD topology under /sys is not, and ROCm reads it"),
            "mount /sys in the container or sandbox",
        ));
        gpus.push(gpu);
    }
    gpus
}

/// The topology's GPUs as the runtime should see them, from the snapshot alone.
pub fn expect(snapshot: &Snapshot) -> Vec<Gpu> {
    let nodes: Vec<&Node> = snapshot.nodes.iter().filter(|node| node.is_gpu()).collect();
    // The runtime skips a node that it cannot access, and numbers the rest without it.
    // If it can access none, they get the numbers that they will have once access is fixed.
    let none_in_reach = nodes.iter().all(|node| out_of_reach(snapshot, node).is_some());
    let counts =
        |node: &Node| node.is_readable() && (none_in_reach || out_of_reach(snapshot, node).is_none());
    let uuids: Vec<_> = nodes.iter().filter(|node| counts(node)).map(|node| node.uuid()).collect();
    let mut visibility = masks::apply(snapshot, &uuids).into_iter().enumerate();

    let mut passed_over = 0;
    let mut gpus: Vec<Gpu> = Vec::new();
    for node in &nodes {
        let mut gpu = Gpu::new(format!("kfd:{}", node.id), Vendor::Amd);
        gpu.kfd_node = Some(node.id);
        gpu.physical_target = node.chip();
        gpu.pci_address = node.pci_address();
        gpu.pci_id = node.pci_id();
        gpu.integrated = node.is_integrated();
        gpu.cus = node.cus();
        gpu.problems.extend(kfd_problem(snapshot));
        gpu.problems.extend(out_of_reach(snapshot, node));

        if counts(node) {
            gpu.overridden = Override::of(snapshot, node.id.saturating_sub(passed_over));
            let (index, visibility) = visibility.next().expect("each node that counts has a visibility");
            gpu.rocr_index = Some(index);
            match visibility {
                Visibility::Ordinal(ordinal) => gpu.number(ordinal),
                Visibility::HiddenBy(mask) => gpu.hidden_by = Some(mask),
            }
        } else {
            passed_over += 1;
        }
        gpu.target = gpu.overridden.as_ref().and_then(|set| set.claim.clone()).or_else(|| node.chip());
        gpu.problems.extend(gpu.hidden_by.map(|mask| hidden(snapshot, mask)));
        gpu.problems.extend(gpu.override_problem());
        gpus.push(gpu);
    }

    // If one render file exists but is denied, the runtime stops enumerating and finds no GPU.
    let denied = nodes.iter().filter_map(|node| node.render_file()).find_map(|path| {
        let access =
            snapshot.device_files.get(&path).filter(|access| matches!(access, Access::Denied { .. }))?;
        Obstacle::of_file(&path, access)
    });
    for gpu in gpus.iter_mut().filter(|gpu| gpu.ordinal.is_some()) {
        gpu.problems.extend(denied.clone());
    }
    gpus
}

/// For each GPU that the runtime lists, its index in `expected`.
fn pair(expected: &[Gpu], listed: &[Properties]) -> Vec<Option<usize>> {
    let mut free: Vec<usize> = (0..expected.len()).collect();
    free.sort_by_key(|index| expected[*index].ordinal.unwrap_or(u32::MAX));
    let at = |index: usize, listed: &Properties| match (&expected[index].pci_address, &listed.pci_address) {
        (Some(ours), Some(theirs)) => same_card(ours, theirs),
        _ => false,
    };
    let mut pairs: Vec<Option<usize>> = listed
        .iter()
        .map(|listed| free.iter().position(|index| at(*index, listed)).map(|place| free.remove(place)))
        .collect();
    // Where PCI addresses give no match, as in some virtual machines, match by order and chip.
    for (pair, listed) in pairs.iter_mut().zip(listed).filter(|(pair, _)| pair.is_none()) {
        let fits = |index: &usize| {
            let gpu = &expected[*index];
            gpu.ordinal.is_some()
                && gpu.target.as_deref().is_none_or(|chip| processor(&listed.target) == chip)
        };
        *pair = free.iter().position(fits).map(|place| free.remove(place));
    }
    pairs
}

fn kfd_problem(snapshot: &Snapshot) -> Option<Obstacle> {
    match snapshot.device_files.get(KFD) {
        Some(access) => Obstacle::of_file(KFD, access),
        None => Some(Obstacle::new(
            format!("{KFD} is missing"),
            "start the container with `--device /dev/kfd --device /dev/dri`, or on a host run `sudo modprobe amdgpu`",
        )),
    }
}

fn out_of_reach(snapshot: &Snapshot, node: &Node) -> Option<Obstacle> {
    if !node.is_readable() {
        return Some(Obstacle::new(
            "its node in the KFD topology cannot be read, as when a container or job was not given the GPU",
            "start the container with `--device /dev/dri`, or ask the scheduler for it",
        ));
    }
    let path = node.render_file()?;
    match snapshot.device_files.get(&path) {
        Some(Access::Granted | Access::Denied { .. }) => None,
        Some(withheld) => Obstacle::of_file(&path, withheld),
        None => Some(Obstacle::new(
            "its render file under /dev/dri is missing",
            "start the container with `--device /dev/dri`",
        )),
    }
}

fn hidden(snapshot: &Snapshot, mask: &str) -> Obstacle {
    let value = snapshot.variable(mask).unwrap_or_default();
    let cure = if mask != masks::ROCR && snapshot.variable(masks::ROCR).is_some() {
        format!("unset {mask}, or number GPUs in it from 0 among those that {} leaves", masks::ROCR)
    } else {
        format!("unset {mask}, or list the GPU in it")
    };
    Obstacle::new(format!("{mask}=\"{value}\" hides it"), cure)
}

/// Why the runtime does not list a GPU for which the snapshot shows no problem.
fn unlisted(gpu: &Gpu, reply: Option<&Reply>) -> Obstacle {
    match reply.map(listed) {
        Some(Err(failure)) => Obstacle::new(
            format!("the HIP runtime fails: {failure}"),
            "install a ROCm that supports the GPU, or name one with --rocm PATH",
        ),
        _ => Obstacle::new(
            format!("the HIP runtime does not list this {}", gpu.target.as_deref().unwrap_or("GPU")),
            "use a ROCm release that supports the chip (--rocm PATH)",
        ),
    }
}

fn without_node(card: &PciGpu) -> Gpu {
    let mut gpu = Gpu::new(format!("pci:{}", card.address), Vendor::Amd);
    gpu.pci_address = Some(card.address.clone());
    gpu.pci_id = Some(card.device_id).filter(|id| *id != 0);
    gpu.physical_target = chip_of_device(card.device_id);
    gpu.target.clone_from(&gpu.physical_target);
    gpu.problems.push(match card.driver.as_deref() {
        None => Obstacle::new(
            format!("no kernel driver is bound to it, so it is not behind {KFD}"),
            "run `sudo modprobe amdgpu`, and read `sudo dmesg | grep amdgpu` if that fails",
        ),
        Some("amdgpu") => Obstacle::new(
            format!("amdgpu drives it, but gave it no compute node behind {KFD}"),
            "read `sudo dmesg | grep -i kfd`: the kernel may be too old for the chip, or the slot lack PCIe atomics",
        ),
        Some(other) => Obstacle::new(
            format!("it is bound to {other}, and ROCm needs amdgpu"),
            format!("unbind it from {other} and load amdgpu, if amdgpu supports the chip"),
        ),
    });
    gpu
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Version;

    /// Each GPU as `id target/chip`, starred if usable, where the topology has `versions` on
    /// PCI buses 3, 4 and so on, and the runtime lists `listed` as targets with their buses.
    fn survey(
        versions: &[u32],
        variables: &[(&str, &str)],
        listed: &[(&str, u32)],
        trust: bool,
    ) -> Vec<String> {
        let node = |(id, version): (u32, _)| {
            Node::parse(id, &format!("gfx_target_version {version}\nlocation_id {}", (2 + id) << 8))
        };
        let snapshot = Snapshot {
            nodes: (1..).zip(versions).map(node).collect(),
            device_files: [(KFD.to_owned(), Access::Granted)].into(),
            environment: variables
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            ..Snapshot::default()
        };
        let properties = |(target, bus): &(&str, u32)| Properties {
            name: String::new(),
            target: target.to_string(),
            cus: 1,
            wave: 32,
            memory_bytes: 1,
            l2_bytes: 1,
            pci_address: Some(format!("0000:{bus:02x}:00.0")),
            integrated: false,
        };
        let reply = Ok(Runtime {
            version: Version([6, 3, 0]),
            driver: None,
            libraries: Vec::new(),
            compiler_problem: None,
            emulated_because: None,
            gpus: Ok(listed.iter().map(properties).collect()),
        });
        let line = |gpu: &Gpu| {
            assert_eq!(gpu.device.is_some(), gpu.problems.is_empty());
            let [target, chip] =
                [&gpu.target, &gpu.physical_target].map(|name| name.as_deref().unwrap_or("?"));
            format!("{} {target}/{chip}{}", gpu.id, if gpu.device.is_some() { "*" } else { "" })
        };
        gpus(&snapshot, Some(&reply), trust, &Table::builtin()).iter().map(line).collect()
    }

    const AS_GFX1030: (&str, &str) = ("HSA_OVERRIDE_GFX_VERSION", "10.3.0");

    #[test]
    fn a_gpu_that_the_runtime_drops_gives_up_its_number() {
        let found = survey(&[100_306, 100_301], &[AS_GFX1030], &[("gfx1030", 4)], true);
        assert_eq!(found, ["hip:0 gfx1030/gfx1031*", "kfd:1 gfx1030/gfx1036"]);
        let found = survey(&[80_003, 130_000], &[], &[("gfx1300", 4)], true);
        assert_eq!(found, ["hip:0 gfx1300/gfx1300", "kfd:1 gfx803/gfx803"]);
    }

    #[test]
    fn a_listed_gpu_is_still_unusable_under_a_stale_override_or_with_an_unknown_target() {
        assert_eq!(survey(&[110_001], &[AS_GFX1030], &[("gfx1030", 3)], true), ["hip:0 gfx1030/gfx1101"]);
        assert_eq!(survey(&[130_000], &[], &[("gfx1300", 3)], true), ["hip:0 gfx1300/gfx1300"]);
    }

    #[test]
    fn where_addresses_differ_the_chip_must_agree() {
        assert_eq!(survey(&[90_010], &[], &[("gfx90a:xnack-", 9)], false), ["hip:0 gfx90a:xnack-/gfx90a*"]);
        assert_eq!(survey(&[90_010], &[], &[("gfx1030", 9)], false), ["hip:0 gfx90a/gfx90a"]);
    }

    #[test]
    fn with_no_topology_an_override_leaves_the_chip_unknown() {
        assert_eq!(survey(&[], &[], &[("gfx1101", 3)], true), ["hip:0 gfx1101/gfx1101*"]);
        for variable in [AS_GFX1030, ("HSA_OVERRIDE_GFX_VERSION_1", "10.3.0")] {
            assert_eq!(survey(&[], &[variable], &[("gfx1030", 3)], true), ["hip:0 gfx1030/?*"]);
        }
    }

    #[test]
    fn the_override_that_counts_is_the_one_that_the_runtime_obeyed() {
        let both = [AS_GFX1030, ("HSA_OVERRIDE_GFX_VERSION_1", "11.0.0")];
        assert_eq!(survey(&[110_001], &both, &[("gfx1100", 3)], true), ["hip:0 gfx1100/gfx1101*"]);
        assert_eq!(survey(&[110_001], &both, &[("gfx1030", 3)], true), ["hip:0 gfx1030/gfx1101"]);
        let ignored = [("HSA_OVERRIDE_GFX_VERSION_1", "10.3.0")];
        assert_eq!(survey(&[110_001], &ignored, &[("gfx1101", 3)], true), ["hip:0 gfx1101/gfx1101*"]);
    }

    #[test]
    fn this_machine_s_runtime_does_not_clear_another_s_problems() {
        let hidden = [("HIP_VISIBLE_DEVICES", "")];
        assert_eq!(survey(&[100_300], &hidden, &[("gfx1030", 3)], false), ["kfd:1 gfx1030/gfx1030"]);
    }
}
