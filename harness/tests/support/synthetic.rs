//! Synthesised machines: no capture of a gfx1030, a gfx1101 or an integrated GPU beside a card is public.

use crate::support::{Ran, Sandbox};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

pub const NODES: &str = "sysroot/sys/class/kfd/kfd/topology/nodes";

/// Gives the sandbox one CPU and `chips`, all accessible. GPU `i` is KFD node `1 + i`, on PCI bus `3 + i`,
/// with the render file `128 + i` and the UUID `GPU-c0ffee000000000i`.
pub fn install(sandbox: &Sandbox, chips: &[&str]) {
    sandbox.write("sysroot/dev/kfd", "");
    sandbox
        .write(&format!("{NODES}/0/properties"), "cpu_cores_count 16\nsimd_count 0\ngfx_target_version 0\n");
    for (index, chip) in (0u64..).zip(chips) {
        let (major, rest) = chip["gfx".len()..].split_at(chip.len() - "gfx00".len());
        let rest = u32::from_str_radix(rest, 16).unwrap();
        let version = major.parse::<u32>().unwrap() * 10_000 + rest / 16 * 100 + rest % 16;
        let properties = format!(
            "cpu_cores_count 0\nsimd_count 120\nsimd_per_cu 2\ngfx_target_version {version}\nvendor_id 4098\n\
             location_id {}\ndomain 0\ndrm_render_minor {}\nunique_id {}\n",
            (3 + index) << 8,
            128 + index,
            0xc0ff_ee00_0000_0000 + index,
        );
        sandbox.write(&format!("{NODES}/{}/properties", 1 + index), properties);
        sandbox.write(&format!("sysroot/dev/dri/renderD{}", 128 + index), "");
    }
}

pub fn machine(chips: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    install(&sandbox, chips);
    sandbox
}

/// Puts a PCI function on bus `bus`.
pub fn plug(sandbox: &Sandbox, bus: u8, vendor: u16, class: u32, driver: Option<&str>) {
    let folder = format!("sysroot/sys/bus/pci/devices/0000:{bus:02x}:00.0");
    sandbox.write(&format!("{folder}/vendor"), format!("{vendor:#06x}\n"));
    sandbox.write(&format!("{folder}/class"), format!("{class:#08x}\n"));
    if let Some(driver) = driver {
        let link = sandbox.path(&format!("{folder}/driver"));
        std::os::unix::fs::symlink(format!("../../drivers/{driver}"), link).unwrap();
    }
}

/// Takes all permissions from a device file.
pub fn deny(sandbox: &Sandbox, path: &str) {
    std::fs::set_permissions(sandbox.path(&format!("sysroot{path}")), Permissions::from_mode(0o000)).unwrap();
}

/// Runs with no mask or override but `variables`.
pub fn run_with(sandbox: &Sandbox, args: &[&str], variables: &[(&str, &str)]) -> Ran {
    let mut command = sandbox.command(args);
    for name in
        ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION"]
    {
        command.env_remove(name);
    }
    Ran::of(command.envs(variables.iter().copied()))
}
