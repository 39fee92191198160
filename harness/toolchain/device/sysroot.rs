//! Reads a snapshot from `/sys` and `/dev`, or from their copies under another root.

use super::snapshot::{Access, KFD, PciGpu, Snapshot, WSL};
use super::topology::Node;
use super::{masks, overrides};
use crate::model::chip::Vendor;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, Gid, Group, access};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The kernel's files are at most a page long.
const LARGEST_FILE: u64 = 1 << 20;
/// Copies of sysfs often keep only one of these two paths; the first is a link to the second.
const TOPOLOGIES: [&str; 2] =
    ["sys/class/kfd/kfd/topology/nodes", "sys/devices/virtual/kfd/kfd/topology/nodes"];

/// The folder or capture that `WAVECHECK_SYSROOT` names, to be read instead of this machine.
pub fn named() -> Option<PathBuf> {
    std::env::var_os("WAVECHECK_SYSROOT").filter(|root| !root.is_empty()).map(PathBuf::from)
}

/// Where this machine's `/sys` and `/dev` are. Under `wavecheck exec` they are the virtual card's.
pub fn root() -> PathBuf {
    named().unwrap_or_else(|| std::env::var_os(crate::emulator::card::FOLDER).unwrap_or("/".into()).into())
}

/// The machine under `root`, with this process's environment.
pub fn read(root: &Path) -> Snapshot {
    let mut nodes = TOPOLOGIES
        .iter()
        .map(|folder| nodes(&root.join(folder)))
        .find(|nodes| !nodes.is_empty())
        .unwrap_or_default();
    nodes.sort_by_key(|node| node.id);
    let bus = root.join("sys/bus/pci/devices");
    let pci = names(&bus).into_iter().filter_map(|address| pci_gpu(&bus.join(&address), address)).collect();

    let render = names(&root.join("dev/dri")).into_iter().filter(|name| name.starts_with("renderD"));
    let nvidia = names(&root.join("dev")).into_iter().filter(|name| name.starts_with("nvidia"));
    let device_files = [KFD.to_owned(), WSL.to_owned()]
        .into_iter()
        .chain(render.map(|name| format!("/dev/dri/{name}")))
        .chain(nvidia.map(|name| format!("/dev/{name}")))
        .filter_map(|path| Some((path.clone(), device_file(root, &root.join(&path[1..]))?)))
        .collect();

    let environment = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into_owned())))
        .filter(|(name, _)| {
            masks::VARIABLES.contains(&name.as_str()) || name.starts_with(overrides::VARIABLE)
        })
        .collect();
    Snapshot { nodes, pci, device_files, environment }
}

/// The number by which KFD's calls name the GPU at a PCI `address`.
pub fn gpu_id(root: &Path, address: &str) -> Option<u32> {
    TOPOLOGIES.iter().map(|folder| root.join(folder)).find_map(|folder| {
        let node = nodes(&folder).into_iter().find(|node| node.pci_address().as_deref() == Some(address))?;
        text(&folder.join(node.id.to_string()).join("gpu_id"))?.trim().parse().ok()
    })
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

fn text(path: &Path) -> Option<String> {
    path.is_file().then(|| crate::support::files::read_text(path, LARGEST_FILE).ok())?
}

fn nodes(folder: &Path) -> Vec<Node> {
    let node = |name: String| {
        Some(Node::parse(
            name.parse().ok()?,
            &text(&folder.join(name).join("properties")).unwrap_or_default(),
        ))
    };
    names(folder).into_iter().filter_map(node).collect()
}

fn pci_gpu(folder: &Path, address: String) -> Option<PciGpu> {
    let number =
        |name: &str| u64::from_str_radix(text(&folder.join(name))?.trim().trim_start_matches("0x"), 16).ok();
    let vendor = match number("vendor")? {
        0x1002 => Vendor::Amd,
        0x10de => Vendor::Nvidia,
        _ => return None,
    };
    // Display controllers, and processing accelerators such as MI300. A card's audio function is neither.
    if !matches!(number("class")? >> 16, 0x03 | 0x12) {
        return None;
    }
    let link = fs::read_link(folder.join("driver")).ok();
    let driver = link.and_then(|link| Some(link.file_name()?.to_str()?.to_owned()));
    Some(PciGpu { address, vendor, device_id: number("device").unwrap_or(0), driver })
}

/// Checks access without opening the file: opening wakes the card, and can block on a hung one.
fn device_file(root: &Path, path: &Path) -> Option<Access> {
    let found = fs::metadata(path).ok().filter(|found| !found.is_dir())?;
    // In a copy of `/dev`, a plain file with no permissions means "denied", even when root reads it.
    let closed_copy = found.is_file() && found.mode() & 0o666 == 0;
    Some(match access(path, AccessFlags::R_OK | AccessFlags::W_OK) {
        Ok(()) | Err(Errno::EROFS) if !closed_copy => Access::Granted,
        Err(Errno::EPERM) => Access::Withheld,
        _ => {
            let group_may = (closed_copy || found.mode() & 0o060 == 0o060) && found.gid() != 0;
            Access::Denied { group: group_may.then(|| group_name(root, found.gid())) }
        }
    })
}

fn group_name(root: &Path, gid: u32) -> String {
    let number = gid.to_string();
    let listed = text(&root.join("etc/group")).and_then(|groups| {
        let line = groups.lines().find(|line| line.split(':').nth(2) == Some(&number))?;
        line.split(':').next().map(str::to_owned)
    });
    listed.or_else(|| Some(Group::from_gid(Gid::from_raw(gid)).ok()??.name)).unwrap_or(number)
}
