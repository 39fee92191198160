//! Patches that `check` could pass without having tested them.

use super::patches::{KERNEL, check, committed, edit, git, kinds, suite, with_no_compiler};
use super::project::{project, under};
use crate::support::{Ran, Sandbox};
use serde_json::json;

const SUITE: &str = "suites/s/suite.toml";

fn second_variant(source: &str, more: &str) -> String {
    format!(
        "[[test.variant]]\nname = 'two'\nsource = '{source}'\nkernel = 'twice'\ngrid = [1]\nblock = [128]\n{more}"
    )
}

fn with_keys(sandbox: &Sandbox, keys: &str) {
    sandbox.write(SUITE, suite("").replace("reference =", &format!("{keys}\nreference =")));
}

with_compilers! {
    fn a_clone_with_no_merge_base_is_refused() {
        let sandbox = committed();
        git(&sandbox, "branch -M feature");
        check(&sandbox, "").exits(0).says("against HEAD");
        git(&sandbox, "update-ref refs/remotes/origin/feature HEAD");
        check(&sandbox, "").exits(2).says("--against");
        git(&sandbox, "checkout --orphan fresh");
        check(&sandbox, "--against HEAD").exits(2).says("no commit yet");
    }

    fn a_hook_does_not_vouch_for_a_staged_version_that_it_has_not_run() {
        let sandbox = committed();
        edit(&sandbox, "src/factor.h", "2", "3");
        git(&sandbox, "add src");
        edit(&sandbox, "src/factor.h", "3", "2");
        let mut hook = sandbox.command(&["check", "--against", "HEAD", "--arch", "gfx90a"]);
        Ran::of(hook.env("GIT_INDEX_FILE", ".git/index")).exits(3).says("--keep-index");
    }

    fn a_later_variant_cannot_lose_a_case_or_come_in_untried() {
        let sandbox = committed();
        let both = |more: &str| suite("") + &second_variant("../../src/k.hip", more);
        sandbox.write(SUITE, suite("") + &second_variant("new.hip", "")).write("suites/s/new.hip", "this is not C++");
        with_no_compiler(&sandbox).exits(3).says("s/t (two) could be run nowhere");
        sandbox.write(SUITE, both("")).commit();
        sandbox.write(SUITE, both("[[test.rule]]\nvariant = 'two'\nthen = 'xfail'\nreason = 'known'"));
        check(&sandbox, "").exits(1).says("its variant two is now xfail");
        sandbox.write(SUITE, both("when = 'wave == 32'"));
        check(&sandbox, "").exits(1).says("its variant two no longer takes it").says("two of s/t was run nowhere");
    }

    fn a_milder_test_is_lost_coverage() {
        let sandbox = committed();
        for (keys, message) in [("tolerance = { rtol = 0.5 }", "tolerance is looser"), ("domain = { x = [0, 1] }", "narrower domain")] {
            with_keys(&sandbox, keys);
            assert_eq!(kinds(&check(&sandbox, "").exits(1).says(message)), ["coverage"]);
        }
        with_keys(&sandbox, "special = ['nan']");
        check(&sandbox, "").exits(0);
        sandbox.commit().write(SUITE, suite(""));
        check(&sandbox, "").exits(1).says("fewer `special` values");
        sandbox.commit().write(SUITE, suite("unchecked = ['race on shared memory']"));
        check(&sandbox, "").exits(1).says("turns off a check");
        sandbox.write(SUITE, suite("").replace("alpha = 2", "alpha = 3"));
        edit(&sandbox, "src/factor.h", "2", "3");
        check(&sandbox, "").exits(0).says("changes what s/t takes for right");
    }

    fn the_projects_file_cannot_take_tests_away_unseen() {
        let sandbox = committed();
        let file = |suites: &str, targets: &str| format!("suites = [{suites}]\n[fleet]\ntargets = [{targets}]");
        sandbox.write("more/m/suite.toml", suite("")).write("wavecheck.toml", file("'suites', 'more'", "'gfx90a', 'gfx1030'")).commit();
        sandbox.write("wavecheck.toml", file("'suites'", "'gfx90a', 'gfx1030'"));
        check(&sandbox, "").exits(1).says("is now missing");
        check(&sandbox, "--accept coverage").exits(0).says("its losses are accepted");
        sandbox.commit().write("wavecheck.toml", file("'suites'", "'gfx90a'"));
        check(&sandbox, "").exits(1).says("the fleet no longer has this target");
        sandbox.commit().write("wavecheck.toml", file("'suites'", "'gfx90a', 'gfx1101'"));
        assert_eq!(under("ROCM", &sandbox, "check --json -").exits(0).json()["tests"][0]["ran_on"], json!(["emu:gfx90a", "emu:gfx1101"]));
        sandbox.write("wavecheck.toml", format!("harsh = false\n{}", file("'suites'", "'gfx90a'")));
        check(&sandbox, "").exits(1).says("harsh inputs are turned off");
    }

    fn occupancy_is_compared_across_regrouped_cases_and_through_a_submodule() {
        let sandbox = committed();
        sandbox.write("src/inner/factor.h", sandbox.read("src/factor.h")).write("src/factor.h", "#include \"inner/factor.h\"");
        for line in ["init", "add .", "-c user.name=a -c user.email=a@example.org commit -m a"] {
            git(&sandbox, &format!("-C src/inner {line}"));
        }
        let cases = |values: &str| suite("defines = { MARK = 'n' }").replace("reference =", &format!("cases = [{{ n = {values} }}]\nreference ="));
        sandbox.write(SUITE, cases("1")).commit().write(SUITE, cases("[0, 1]"));
        edit(&sandbox, KERNEL, "staged[128]", "staged[12544]");
        assert_eq!(kinds(&check(&sandbox, "").exits(1)), ["occupancy"]);
    }

    fn what_the_build_generates_must_be_newer_than_its_recipe() {
        let sandbox = committed();
        let header = sandbox.read("src/factor.h");
        git(&sandbox, "mv src/factor.h src/factor.h.in");
        sandbox.write(".gitignore", "factor.h\nbuild").write("src/factor.h", &header).commit();
        sandbox.write("src/factor.h.in", header.replace('2', "3"));
        check(&sandbox, "").exits(3).says("generate it again");
        sandbox.write("src/factor.h", header.replace('2', "3"));
        check(&sandbox, "").exits(1).says("128 of 128");

        let database = json!([{ "directory": sandbox.path("src"), "file": "k.hip", "command": "hipcc -c k.hip" }]).to_string();
        sandbox.write("src/factor.h", header).write("build/compile_commands.json", &database);
        sandbox.write(SUITE, format!("compile_commands = '../../build'\n{}", suite(""))).commit().write("CMakeLists.txt", "");
        let check = || under("DEBIAN_ROCM", &sandbox, "check --arch gfx90a");
        check().exits(3).says("configure the project again");
        sandbox.write("build/compile_commands.json", &database);
        check().exits(0).says("both versions get today's options");
    }

    fn a_commands_own_script_counts_among_its_files() {
        let command = "[[test]]\nname = 'c'\ncommand = ['sh', '../../t.sh']\non_simulator = true\ndepends = ['../../data']";
        let sandbox = project(command, &[("t.sh", "true"), ("data", "")]);
        sandbox.commit().write("t.sh", "false");
        check(&sandbox, "").exits(1).says("t.sh changed");
    }
}
