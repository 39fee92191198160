//! A build's `occupancy`, against what clang remarks of the same code.

use super::project::{launching, project, under};
use crate::support::{Ran, column, resource};
use regex::Regex;

with_compilers! {
    fn occupancy_is_what_the_compiler_remarks() {
        let sandbox = project("", &[("suites/s/hungry.hip", include_str!("hungry.hip"))]);
        let remark = Regex::new(r"Function Name: (k(\d+)\w+)(?s:.*?)Occupancy \[waves/SIMD\]: (\d+)").unwrap();
        let builds = ["gfx906", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1030 -mcumode", "gfx1101", "gfx1101 -mwavefrontsize64", "gfx1102", "gfx1151", "gfx1201"];
        for build in builds {
            let (chip, mut clang) = (build.split(' ').next().unwrap(), sandbox.program(resource("CLANG"), &[]));
            let flags = format!("-nogpuinc -nogpulib --cuda-device-only -O2 -Rpass-analysis=kernel-resource-usage hungry.hip -o k.co --offload-arch={build}");
            let log = Ran::of(clang.args(flags.split(' ')).current_dir(sandbox.path("suites/s"))).exits(0).stderr;
            let remarks: Vec<[&str; 3]> = remark.captures_iter(&log).map(|found| found.extract().1).collect();
            assert_eq!(remarks.len(), 16, "{log}");
            let test = |[name, threads, _]: &[&str; 3]| launching(name, name, "binary = 'k.co'").replace("block = [128]", &format!("block = [{threads}]"));
            sandbox.write("suites/s/suite.toml", remarks.iter().map(test).collect::<String>());
            let record = under("ROCM", &sandbox, &format!("build --arch {chip} --out out --json -")).exits(0).json();
            for (built, [name, _, waves]) in record["builds"].as_array().unwrap().iter().zip(remarks) {
                assert_eq!(column(&built["kernels"], "occupancy"), [waves], "{name} on {build}");
            }
        }
    }

    fn dynamic_shared_memory_counts_and_compare_fails_on_the_loss() {
        let suite = |shared: u32| launching("t", "plain", &format!("source = 'kernels.hip'\nshared = {shared}"));
        let sandbox = project(&suite(2048), &[("suites/s/kernels.hip", include_str!("kernels.hip"))]);
        under("ROCM", &sandbox, "build --arch gfx90a --out out --json before.json").exits(0);
        under("ROCM", sandbox.write("suites/s/suite.toml", suite(49 * 1024)), "build --arch gfx90a --out out --json after.json").exits(0);
        sandbox.run(&["compare", "before.json", "after.json"]).exits(1).says("1 for the worse");
    }
}
