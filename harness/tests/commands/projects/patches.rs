//! `wavecheck check`.

use super::project::{launching, project, under};
use crate::support::double::{Card, axpy_test};
use crate::support::{Ran, Sandbox, column};
use serde_json::{Value, json};

pub const KERNEL: &str = "src/k.hip";

pub fn suite(more: &str) -> String {
    launching("t", "twice", &format!("source = '../../src/k.hip'\n{more}"))
}

pub fn committed() -> Sandbox {
    let files = [
        (KERNEL, include_str!("patched.hip")),
        ("src/factor.h", "__device__ float factor() { return 2; }"),
        ("src/unused.h", "__device__ int unused();"),
        ("README.md", ""),
    ];
    let sandbox = project(&suite(""), &files);
    sandbox.commit();
    sandbox
}

pub fn edit(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    assert!(sandbox.read(file).contains(old));
    sandbox.write(file, sandbox.read(file).replace(old, new));
}

pub fn git(sandbox: &Sandbox, line: &str) {
    Ran::of(sandbox.program("git", &[]).args(line.split(' '))).exits(0);
}

pub fn check(sandbox: &Sandbox, flags: &str) -> Ran {
    under("ROCM", sandbox, format!("check --arch gfx90a --json - {flags}").trim_end())
}

/// The kind of each objection.
pub fn kinds(ran: &Ran) -> Vec<String> {
    let mut kinds = column(&ran.json()["objections"], "kind");
    kinds.dedup();
    kinds
}

pub fn with_no_compiler(sandbox: &Sandbox) -> Ran {
    Ran::of(
        sandbox
            .command(&["check", "--arch", "gfx90a", "--json", "-"])
            .env("ROCM_PATH", sandbox.path("sysroot")),
    )
}

with_compilers! {
    fn a_patch_that_touches_no_test_builds_nothing_and_names_what_is_uncovered() {
        let sandbox = committed();
        sandbox.write("README.md", "more").write("src/new.hip", "").write("src/host.cpp", "int main() {}");
        let ran = with_no_compiler(&sandbox).exits(0).says("the patch touches no test");
        assert_eq!((&ran.json()["uncovered"], &ran.json()["unchecked"]), (&json!(["src/new.hip"]), &json!([])));
    }

    fn a_right_patch_passes_with_its_cost_and_with_what_no_test_reaches() {
        let sandbox = committed();
        edit(&sandbox, KERNEL, "= x[127 - threadIdx.x]", "= x[127 - threadIdx.x] / 2 + x[127 - threadIdx.x] / 2");
        edit(&sandbox, KERNEL, "y[0] = 1", "y[0] = 2");
        edit(&sandbox, "src/unused.h", "int", "long");
        edit(&sandbox, "src/factor.h", "2", "2.0f");
        let ran = check(&sandbox, "--markdown report.md").exits(0).says("The code of `neighbour` has changed");
        let (record, cost) = (ran.json(), &ran.json()["costs"][0]);
        assert!(cost["new"]["instructions"].as_u64() > cost["old"]["instructions"].as_u64(), "{cost}");
        assert_eq!((&record["uncovered"], &record["tests"][0]["ran_on"]), (&json!(["src/unused.h"]), &json!(["emu:gfx90a"])));
        assert!(sandbox.read("report.md").ends_with("1 touched test, on no card.\n"));
    }

    fn a_bug_fails_wherever_the_branch_has_it() {
        let sandbox = committed();
        git(&sandbox, "branch -M main");
        git(&sandbox, "checkout -b feature");
        edit(&sandbox, "src/factor.h", "2", "3");
        sandbox.commit();
        // Pushing the branch must not hide its commits.
        git(&sandbox, "remote add origin .");
        git(&sandbox, "update-ref refs/remotes/origin/feature HEAD");
        git(&sandbox, "branch --set-upstream-to origin/feature");
        assert_eq!(kinds(&check(&sandbox, "").exits(1).says("rerun: wavecheck run")), ["result"]);
        check(&sandbox, "--against HEAD").exits(0).says("touches no test");
        check(&sandbox, "--against nowhere").exits(2).says("names no commit");
        assert_eq!(column(&with_no_compiler(&sandbox).exits(1).json()["objections"], "on"), ["sim:gfx90a"]);

        git(&sandbox, "checkout main");
        edit(&sandbox, KERNEL, "__syncthreads();", "");
        check(&sandbox, "").exits(1).says("race on shared memory");
        git(&sandbox, "checkout .");
        std::fs::remove_file(sandbox.path("src/factor.h")).unwrap();
        assert_eq!(kinds(&check(&sandbox, "").exits(1).says("src/factor.h changed")), ["build"]);
    }

    fn lower_occupancy_and_new_spills_fail_until_they_are_accepted() {
        let sandbox = committed();
        edit(&sandbox, KERNEL, "staged[128]", "staged[12544]");
        edit(&sandbox, KERNEL, "__syncthreads();", "volatile float kept[64]; kept[threadIdx.x % 64] = 0; __syncthreads();");
        let ran = check(&sandbox, "").exits(1).says("occupancy went from 8 to 1");
        assert_eq!(kinds(&ran), ["spills", "occupancy"]);
        check(&sandbox, "--accept occupancy").exits(1);
        check(&sandbox, "--accept occupancy,spills").exits(0).says("(accepted)");
        check(&sandbox, "--accept result").exits(2);
    }

    fn coverage_that_a_patch_removes_fails_it() {
        let sandbox = committed();
        sandbox.write("suites/other/suite.toml", suite("")).commit();
        sandbox.write("suites/s/suite.toml", suite("fallback = true"));
        assert_eq!(kinds(&check(&sandbox, "").exits(1).says("now falls back")), ["coverage"]);
        sandbox.write("suites/s/suite.toml", suite("requires = ['wmma']"));
        check(&sandbox, "").exits(1).says("is now skipped");
        check(&sandbox, "--accept coverage").exits(3).says("s/t could be run nowhere");
        sandbox.write("suites/s/suite.toml", format!("# A comment.\n{}", suite("")));
        check(&sandbox, "").exits(0).says("touches no test");
        std::fs::remove_dir_all(sandbox.path("suites/other")).unwrap();
        check(&sandbox, "").exits(1).says("is now missing");
    }

    fn what_this_machine_cannot_check_is_said_and_never_passed_off() {
        let sandbox = committed();
        edit(&sandbox, "src/factor.h", "2", "2.0f");
        let ran = with_no_compiler(&sandbox).exits(0).says("Nothing was built for gfx90a");
        assert_eq!(ran.json()["tests"][0]["ran_on"], json!(["sim:gfx90a"]));
        // HIP 5.2 does not know this chip, which is no fault of the patch.
        under("DEBIAN_ROCM", &sandbox, "check --arch gfx1101").exits(0).says("Nothing was built for gfx1101");

        edit(&sandbox, KERNEL, "__syncthreads();", "asm volatile(\"s_nop 0\"); __syncthreads();");
        sandbox.commit();
        edit(&sandbox, "src/factor.h", "2.0f", "3");
        with_no_compiler(&sandbox).exits(3).says("could be run nowhere");
    }

    fn a_command_is_touched_unless_it_lists_its_files() {
        let command = |more: &str| format!("[[test]]\nname = 'c'\ncommand = ['sh', '../../bin/test.sh']\non_simulator = true\n{more}");
        let sandbox = project(&command(""), &[("bin/test.sh", "true"), ("README.md", "")]);
        sandbox.commit().write("README.md", "more");
        check(&sandbox, "").exits(0).says("no \\`depends\\`");
        sandbox.write("suites/s/suite.toml", command("depends = ['../../bin']")).commit().write("README.md", "again");
        check(&sandbox, "").exits(0).says("touches no test");
        sandbox.write("bin/test.sh", "false");
        check(&sandbox, "").exits(1);
        sandbox.write("suites/s/suite.toml", command("depends = ['../../bim']"));
        check(&sandbox, "").exits(2).says("bim does not exist");
    }

    fn a_simulated_night_fails_on_source_that_amds_compiler_rejects() {
        let sandbox = committed();
        sandbox.write("wavecheck.toml", "harsh = false\n[[fleet.machine]]\ndevice = 'sim:gfx90a'");
        edit(&sandbox, "src/factor.h", "__device__ ", "");
        under("ROCM", &sandbox, "run --device sim:gfx90a").exits(0);
        under("ROCM", &sandbox, "fleet --local").exits(1).says("did not compile");
        let mut night = sandbox.command(&["fleet", "--local"]);
        Ran::of(night.env("ROCM_PATH", sandbox.path("sysroot"))).exits(0).says("only simulated, and not built for gfx90a");
    }
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_slowdown_on_the_card_fails_until_it_is_accepted() {
    let card = Card::new().suite(&axpy_test("a", "axpy").replace("[100, 1000]", "100"));
    card.sandbox.write("wavecheck.toml", "harsh = false").write(".gitignore", "calls").commit();
    edit(&card.sandbox, "suites/card/kernels.hip", "AXPY(axpy)", "AXPY(axpy)\n__device__ int percent_110;");
    let check = |flags: &[&str]| card.run(&[&["check", "--arch", "gfx90a"], flags].concat(), &[]);
    assert_eq!(kinds(&check(&[]).exits(1).says("it takes 10.0% longer")), ["slower"]);
    check(&["--accept", "slower"]).exits(0);
    assert_eq!(check(&["--no-card"]).exits(0).json()["timed"], Value::Null);
}
