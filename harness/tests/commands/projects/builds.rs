//! A project's own options, assembly sources, and the advice where a compiler cannot take a source.

use super::project::{assert_outcomes, launching, project, under};
use crate::support::{Ran, column};

const KERNELS: (&str, &str) = ("suites/s/kernels.hip", include_str!("kernels.hip"));
const OWN_KERNEL: &str = "#include <vector>\n#include <factor.h>\n\
    __global__ void twice(const float* x, float* y) { y[threadIdx.x] = FACTOR * SIGN * x[threadIdx.x]; }";

fn both_ways(suite: &str, expected: &[(&str, &str)]) {
    let sandbox = project(suite, &[KERNELS]);
    for device in ["sim:gfx90a", "emu:gfx1101"] {
        assert_outcomes(&under("ROCM", &sandbox, &format!("run --device {device} --json -")), expected);
    }
}

with_compilers! {
    fn a_listed_source_is_built_with_its_entry_by_the_offline_compiler() {
        let suite = format!("compile_commands = '../../build/compile_commands.json'\n{}", launching("t", "twice", "source = '../../src/k.hip'"));
        let sandbox = project(&suite, &[("src/k.hip", OWN_KERNEL), ("include/factor.h", "#define FACTOR 2")]);
        under("DEBIAN_ROCM", &sandbox, "plan").exits(2).says("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
        let configure = |sign: &str| {
            let command = format!("hipcc -DSIGN={sign} -I../include --offload-arch=gfx906 -MD -MF k.d -o k.o -c ../src/k.hip");
            let entries = serde_json::json!([{ "directory": sandbox.path("build"), "file": "../src/k.hip", "command": command }]);
            sandbox.write("build/compile_commands.json", entries.to_string());
        };
        configure("1");
        let ran = under("DEBIAN_ROCM", &sandbox, "run --device emu:gfx90a,sim:gfx90a --json -").exits(0);
        assert_eq!(column(&ran.json()["results"], "compiler"), ["offline", "host"]);
        configure("-1");
        assert_outcomes(&under("DEBIAN_ROCM", &sandbox, "run --device emu:gfx90a --json -"), &[("fail", "")]);
    }

    fn a_host_header_names_its_cure_and_a_relative_folder_lies_beside_the_suite() {
        let variant = "source = 'k.hip'\nflags = ['-Iinc', '-DSIGN=1']";
        let files = [("suites/s/k.hip", OWN_KERNEL), ("suites/s/inc/factor.h", "#define FACTOR 2"), ("inc/factor.h", "#define FACTOR 3")];
        let sandbox = project(&launching("t", "twice", variant), &files);
        under("ROCM", &sandbox, "run --device emu:gfx90a").exits(1).says("give the variant `compiler = \"offline\"`");
        sandbox.write("suites/s/suite.toml", launching("t", "twice", &format!("{variant}\ncompiler = 'offline'")));
        let ran = under("DEBIAN_ROCM", &sandbox, "run --device emu:gfx90a --compiler rtc,offline --json -").exits(0);
        assert_eq!(column(&ran.json()["results"], "compiler"), ["offline"]);
    }

    fn assembly_is_built_and_follows_its_includes() {
        let test = |name, waits| launching(name, "twice", &format!("source = 'twice.s'\ndefines = {{ WAITS = {waits} }}"));
        let files = [("suites/s/twice.s", include_str!("twice.s")), ("suites/s/factor.inc", ".set FACTOR, 0x40000000")];
        let sandbox = project(&(test("a", 1) + &test("b", 0)), &files);
        let run = |device: &str| under("ROCM", &sandbox, &format!("run --device {device} --json -"));
        assert_outcomes(&run("emu:gfx90a").says("twice.s:15"), &[("pass", ""), ("fail", "missing wait")]);
        assert_outcomes(&run("sim:gfx90a"), &[("error", "`--device emu`, which can"); 2]);

        under("ROCM", &sandbox, "build s/a --arch gfx90a --out suites/s/out").exits(0);
        sandbox.write("suites/s/factor.inc", ".set FACTOR, 0x40400000");
        sandbox.write("suites/s/suite.toml", test("a", 1) + &launching("c", "twice", "binary = 'out/s.a.v.{target}.co'"));
        assert_outcomes(&run("emu:gfx90a"), &[("fail", ""), ("pass", "")]);
        under("ROCM", &sandbox, "run s/c --device emu:gfx1030").exits(1).says("s.a.v.gfx1030.co: there is no such file");
    }

    fn an_array_of_pointers_is_filled_in_and_its_type_is_checked() {
        let test = |name, first: &str| {
            let pass = format!("source = 'kernels.hip'\nscratch = ['i32 w[4]']\npass = [{{ pointers = [{first}, 'null'] }}, {{ pointers = ['y', 'y + 64'] }}]");
            launching(name, "halves", &pass)
        };
        let suite = [test("a", "'x', 'x + 64'"), test("b", "'x + 64', 'x'"), test("c", "'x', 'w'")];
        both_ways(&suite.concat(), &[("pass", ""), ("fail", ""), ("error", "pointers to f32 x[], i32 w[], null")]);
    }

    fn bf16_converts_both_as_templates_and_as_conditionals_need() {
        let test = |name, flags| launching(name, "narrow", &format!("source = 'kernels.hip'\nflags = {flags}")).replace("f32", "bf16");
        both_ways(&(test("a", "[]") + &test("b", "['-DCHOOSES']")), &[("pass", ""); 2]);
    }
}

#[test]
fn assembly_in_one_kernel_does_not_block_its_neighbour_in_the_simulator() {
    let suite = ["plain", "with_assembly"].map(|kernel| launching(kernel, kernel, "source = 'kernels.hip'"));
    let sandbox = project(&suite.concat(), &[KERNELS]);
    let ran = Ran::of(&mut sandbox.command(&["run", "--device", "sim:gfx90a", "--json", "-"]));
    assert_outcomes(&ran, &[("pass", ""), ("error", "inline assembly; run it with `--device emu`")]);
}
