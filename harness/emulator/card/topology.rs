//! The files in which the kernel driver would describe a machine with one such card.

use super::protocol::DEVICE_FILES;
use super::settings::Settings;
use crate::emulator::isa::Family;
use crate::model::chip::Target;
use std::fs;
use std::io;
use std::path::Path;

/// The card's number in KFD's calls.
pub const GPU_ID: u32 = 1;

const TOPOLOGY: &str = "sys/devices/virtual/kfd/kfd/topology";

/// Watchpoints, doorbells of the current kind, and firmware that can report a trap.
const CAPABILITIES: u64 = 0x2007_a280;
const CORRECTS_ERRORS: u64 = 1 << 26;

/// Memory that the host cannot address. Every write to it is then a copy, which the card sees.
const PRIVATE_HEAP: u64 = 2;
const FIRST_SIMD: u64 = 0x8000_1000;

type Properties = Vec<(&'static str, u64)>;

/// The setting of a target-id feature such as `xnack`, if the target gives one.
pub fn feature(target: &Target, name: &str) -> Option<bool> {
    target.id.features().iter().find(|(feature, _)| *feature == name)?.1
}

/// The chip's family, as libdrm numbers them.
pub fn drm_family(target: &Target) -> i64 {
    match target.processor.version() / 100 {
        ..1000 => 141,
        1000..1100 => 143,
        1105 => 150,
        1100..1200 => 145,
        _ => 152,
    }
}

fn cpu() -> Properties {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    vec![
        ("cpu_cores_count", cores),
        ("simd_count", 0),
        ("mem_banks_count", 1),
        ("max_engine_clk_ccompute", 2000),
    ]
}

fn gpu(target: &Target) -> Properties {
    let processor = &target.processor;
    let is_cdna = Family::of(processor).is_some_and(Family::is_cdna);
    let (simds, waves, arrays_per_engine) = if is_cdna { (4, 8, 1) } else { (2, 16, 2) };
    let cus = u64::from(processor.cus);
    let corrects = processor.features.contains("sramecc") && feature(target, "sramecc") != Some(false);
    vec![
        ("cpu_cores_count", 0),
        ("simd_count", cus * simds),
        ("mem_banks_count", 1),
        ("caches_count", 2),
        ("io_links_count", 1),
        ("simd_id_base", FIRST_SIMD),
        ("max_waves_per_simd", waves),
        ("lds_size_in_kb", processor.shared_kib.into()),
        ("num_gws", 64),
        ("wave_front_size", processor.wave.into()),
        ("array_count", arrays_per_engine),
        ("simd_arrays_per_engine", arrays_per_engine),
        ("cu_per_simd_array", cus / arrays_per_engine),
        ("simd_per_cu", simds),
        ("max_slots_scratch_cu", 32),
        ("gfx_target_version", processor.version().into()),
        ("vendor_id", 0x1002),
        // No product has this id, so the runtime goes by the version above.
        ("device_id", 0xffff),
        ("location_id", 0xff00),
        ("drm_render_minor", 128),
        ("num_sdma_engines", 2),
        ("num_sdma_queues_per_engine", 8),
        ("num_cp_queues", 24),
        ("max_engine_clk_fcompute", 1700),
        // The runtime turns features off for old firmware.
        ("fw_version", 1000),
        ("sdma_fw_version", 1000),
        ("capability", CAPABILITIES | if corrects { CORRECTS_ERRORS } else { 0 }),
        ("unique_id", 1),
        ("num_xcc", 1),
    ]
}

/// Writes the stand-ins for `/sys` and `/dev` under `root`.
pub fn write(root: &Path, settings: &Settings) -> io::Result<()> {
    let put = |path: &str, text: String| {
        let path = root.join(path.trim_start_matches('/'));
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text))
    };
    let bank = |heap, bytes| {
        vec![("heap_type", heap), ("size_in_bytes", bytes), ("width", 256), ("mem_clk_max", 1600)]
    };
    let cache = |level, kib| {
        vec![
            ("processor_id_low", FIRST_SIMD),
            ("level", level),
            ("size", kib),
            ("cache_line_size", 128),
            ("type", 9),
        ]
    };
    for (file, properties) in [
        ("system_properties", vec![("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)]),
        ("nodes/0/properties", cpu()),
        ("nodes/0/mem_banks/0/properties", bank(0, 8 * settings.memory_bytes)),
        ("nodes/1/properties", gpu(&settings.target)),
        ("nodes/1/mem_banks/0/properties", bank(PRIVATE_HEAP, settings.memory_bytes)),
        ("nodes/1/caches/0/properties", cache(1, 16)),
        ("nodes/1/caches/1/properties", cache(2, 4096)),
        (
            "nodes/1/io_links/0/properties",
            vec![("type", 2), ("node_from", 1), ("node_to", 0), ("weight", 20), ("flags", 1)],
        ),
    ] {
        let lines = properties.iter().map(|(name, value)| format!("{name} {value}\n"));
        put(&format!("{TOPOLOGY}/{file}"), lines.collect())?;
    }
    for (file, value) in [("generation_id", 1), ("nodes/0/gpu_id", 0), ("nodes/1/gpu_id", GPU_ID)] {
        put(&format!("{TOPOLOGY}/{file}"), format!("{value}\n"))?;
    }
    put("sys/module/amdgpu/initstate", "live\n".to_owned())?;
    DEVICE_FILES.iter().try_for_each(|file| put(file, String::new()))?;
    fs::create_dir(root.join("sys/class"))?;
    std::os::unix::fs::symlink("../devices/virtual/kfd", root.join("sys/class/kfd"))
}
