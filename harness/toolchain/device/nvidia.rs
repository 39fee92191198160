//! The NVIDIA GPUs of a snapshot. The driver's list decides: a container's `/sys` shows the host's cards, or none.

use super::Obstacle;
use super::found::Gpu;
use super::masks::CUDA;
use super::probe::{Reply, listed};
use super::snapshot::{PciGpu, Snapshot, same_card};
use crate::model::chip::{Table, Vendor};
use crate::toolchain::driver::Runtime;

pub fn gpus(snapshot: &Snapshot, reply: Option<&Reply>, table: &Table) -> Vec<Gpu> {
    let mut gpus = Vec::new();
    if let Some(Ok(runtime @ Runtime { gpus: Ok(all), .. })) = reply {
        for (ordinal, listed) in (0..).zip(all) {
            let mut gpu = Gpu::new(String::new(), Vendor::Nvidia);
            gpu.confirm(ordinal, listed, runtime, table);
            gpus.push(gpu);
        }
    }
    let unusable = |id: String, card: Option<&PciGpu>| {
        let mut gpu = Gpu::new(id, Vendor::Nvidia);
        gpu.pci_address = card.map(|card| card.address.clone());
        let problem = fault(snapshot, reply, card).unwrap_or_else(|| match snapshot.variable(CUDA) {
            Some(mask) => {
                gpu.hidden_by = Some(CUDA);
                Obstacle::new(
                    format!("{CUDA}=\"{mask}\" hides it"),
                    format!("unset {CUDA}, or list the GPU in it"),
                )
            }
            None => Obstacle::new(
                "the CUDA driver does not list it",
                "check it with `nvidia-smi`, and start a container with `--gpus all`",
            ),
        });
        gpu.problems.push(problem);
        gpu
    };
    for card in snapshot.pci.iter().filter(|card| card.vendor == Vendor::Nvidia) {
        if !gpus.iter().filter_map(|gpu| gpu.pci_address.as_ref()).any(|at| same_card(at, &card.address)) {
            gpus.push(unusable(format!("pci:{}", card.address), Some(card)));
        }
    }
    if gpus.is_empty() && snapshot.shows(Vendor::Nvidia) {
        gpus.push(unusable("nvidia".to_owned(), None));
    }
    gpus
}

/// What would keep the driver from listing a GPU even with no mask.
fn fault(snapshot: &Snapshot, reply: Option<&Reply>, card: Option<&PciGpu>) -> Option<Obstacle> {
    if let Some(other) = card.and_then(|card| card.driver.as_deref()).filter(|driver| *driver != "nvidia") {
        return Some(Obstacle::new(
            format!("it is bound to {other}, and CUDA needs NVIDIA's own driver"),
            "install that driver and restart",
        ));
    }
    let control = "/dev/nvidiactl";
    snapshot.device_files.get(control).and_then(|access| Obstacle::of_file(control, access)).or_else(|| {
        // The driver also fails to start when the mask leaves it nothing.
        let failure = listed(reply?).err().filter(|_| !matches!(snapshot.variable(CUDA), Some("" | "-1")))?;
        Some(Obstacle::new(
            format!("the CUDA driver fails: {failure}"),
            "install NVIDIA's driver, check it with `nvidia-smi`, and start a container with `--gpus all`",
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Version;
    use crate::toolchain::device::snapshot::Access;
    use crate::toolchain::driver::Properties;

    fn states(snapshot: &Snapshot, reply: Reply) -> Vec<(String, bool)> {
        let found = gpus(snapshot, Some(&reply), &Table::builtin());
        found.into_iter().map(|gpu| (gpu.id, gpu.device.is_some())).collect()
    }

    #[test]
    fn the_driver_decides_whatever_the_bus_shows() {
        let card = |address: &str| PciGpu {
            address: address.to_owned(),
            vendor: Vendor::Nvidia,
            device_id: 0,
            driver: None,
        };
        let reply = Ok(Runtime {
            version: Version([13, 0, 0]),
            driver: None,
            libraries: Vec::new(),
            compiler_problem: None,
            emulated_because: None,
            gpus: Ok(vec![Properties {
                name: "NVIDIA H200".to_owned(),
                target: "sm_90".to_owned(),
                cus: 132,
                wave: 32,
                memory_bytes: 1,
                l2_bytes: 1,
                pci_address: Some("0000:4c:00.0".to_owned()),
                integrated: false,
            }]),
        });
        let ours = ("cuda:0".to_owned(), true);
        assert_eq!(states(&Snapshot::default(), reply.clone()), std::slice::from_ref(&ours));
        let shared_host =
            Snapshot { pci: vec![card("0000:19:00.0"), card("0000:4c:00.0")], ..Snapshot::default() };
        assert_eq!(states(&shared_host, reply), [ours, ("pci:0000:19:00.0".to_owned(), false)]);
    }

    #[test]
    fn a_device_file_alone_shows_that_a_gpu_is_present() {
        let failure = || Err("no libcuda was found".to_owned());
        assert_eq!(states(&Snapshot::default(), failure()), []);
        let device_files = [("/dev/nvidia3".to_owned(), Access::Granted)].into();
        assert_eq!(
            states(&Snapshot { device_files, ..Snapshot::default() }, failure()),
            [("nvidia".to_owned(), false)]
        );
    }
}
