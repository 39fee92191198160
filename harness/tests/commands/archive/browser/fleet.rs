//! A made-up history of four machines and 60 nights. No card gave any of these figures.

use super::chromium::Browser;
use crate::archive::records::{files, history, report, result, with};
use serde_json::{Value, json};

pub const FORGE: &str = "https://forge.invalid/kernels";
pub const MESSAGE: &str = "3 of 4096 elements of `y` are wrong, the first of them far along one line that no phone is wide enough for";

const MACHINES: [(&str, &str, f64); 4] = [
    ("cdna", "gfx90a", 1.0),
    ("navi2", "gfx1030", 4.0),
    ("navi3", "gfx1101", 2.0),
    ("navi4", "gfx1201", 1.5),
];

pub fn commit(night: usize) -> String {
    format!("c0de{night:02}abcd")
}

pub fn label(night: usize) -> String {
    match night {
        20 => "1.0".to_owned(),
        40 => "1.1".to_owned(),
        _ => commit(night),
    }
}

/// - Night 25: the products get twice as fast everywhere.
/// - Night 31: the copies get 12% slower on `cdna`, under a new driver.
/// - Night 35: a slow sort is added.
/// - Night 50: `navi2` skips the scan.
/// - Night 57: the scan fails on `cdna`, and only the code has changed.
/// - Night 59: `navi3` falls from `wmma` to `tiled`, and its products take three times as long.
fn record(night: usize, (machine, target, scale): (&str, &str, f64)) -> Value {
    let timed = |case: &str, variant: &str, time: f64, bytes: f64, flops: Option<f64>| {
        let time = time * scale * [1.0, 1.002, 0.999][night % 3];
        let timing = json!({
            "median_us": time, "low_us": time * 0.998, "high_us": time * 1.002, "method": "graph", "verdict": "no-baseline",
            "gb_per_s": bytes / time / 1e3, "gflop_per_s": flops.map(|flops| flops / time / 1e3),
            "vendor": flops.filter(|_| machine == "cdna").map(|_| json!({"variant": "blas", "median_us": time * 0.8, "share": 0.8})),
            "ceiling": flops.filter(|_| machine == "cdna").map(|flops| {
                json!({"bytes_per_second": 1e12, "flops_per_second": 1e14, "limit": "matrix", "share": flops / 1e8 / time})
            }),
        });
        let accuracy = json!({"elements": 9, "max_error": 1e-6, "bound_used": 0.25});
        with(result(case, "pass"), json!({"variant": variant, "timing": timing, "accuracy": accuracy}))
    };
    let has_fallen = machine == "navi3" && night >= 59;
    let mut results = Vec::new();
    for (side, time) in [(1000.0_f64, 200.0), (2000.0, 800.0), (4000.0, 4000.0)] {
        let time = time * if night >= 25 { 0.5 } else { 1.0 } * if has_fallen { 3.0 } else { 1.0 };
        let (case, variant) =
            (format!("gemm/f16/k={side},m={side},n={side}"), if has_fallen { "tiled" } else { "wmma" });
        results.push(timed(&case, variant, time, 6.0 * side.powi(2), Some(2.0 * side.powi(3))));
    }
    let driver = if machine == "cdna" && night >= 31 { "6.12" } else { "6.8" };
    for count in [1e6, 8e6] {
        let time = count / 1e5 * if driver == "6.12" { 1.12 } else { 1.0 };
        results.push(timed(&format!("copy/f32/n={count}"), "wide", time, 8.0 * count, None));
    }
    results.extend((night >= 35).then(|| timed("sort/i32/n=1000", "radix", 90_000.0, 8000.0, None)));
    let scan = "scan/i32/n=4096";
    results.push(match (machine, night) {
        ("navi2", 50..) => with(result(scan, "skip"), json!({"variant": null, "message": "needs dpp, which the rule says it lacks"})),
        ("cdna", 57..) => with(result(scan, "fail"), json!({
            "message": MESSAGE, "rerun": format!("wavecheck bench --exact {scan} --device hip:0 --variant tiled --seed 7"),
            "emulated": {"status": "fail", "message": "race on shared memory"},
        })),
        _ => timed(scan, "tiled", 5.0, 32768.0, None),
    });
    json!({
        "format": 1, "command": "bench", "machine": machine, "label": label(night), "commit": commit(night),
        "date": format!("{}T02:00:00Z", jiff::civil::date(2025, 2, 28) + jiff::Span::new().days(night as i64)),
        "devices": [{"id": "hip:0", "target": target, "simulated": false, "toolchain": "HIP 6.3.42134", "driver": driver}],
        "results": results,
    })
}

pub fn open() -> Browser {
    let sandbox = history((1..=60).flat_map(|night| MACHINES.map(|machine| record(night, machine))));
    report(sandbox.write("wavecheck.toml", format!("forge = \"{FORGE}\"")), &[]);
    Browser::open(sandbox)
}

impl Browser {
    /// The site's pages whose paths start with `start`.
    pub fn pages(&self, start: &str) -> Vec<String> {
        let paths = files(&self.sandbox, start).into_iter();
        let pages =
            paths.map(|path| path.strip_prefix(self.sandbox.path("site")).unwrap().display().to_string());
        pages.filter(|page| page.ends_with(".html")).collect()
    }

    pub fn visit_first(&mut self, start: &str) {
        self.visit(&self.pages(start)[0]);
    }
}
