//! Where suites come from, and `wavecheck.toml`.

use super::sample::{FILE, SUITE, edited, project};
use crate::support::{Ran, Sandbox, column};

#[test]
fn the_bundled_suites_stand_in_only_outside_a_project() {
    let sandbox = Sandbox::new();
    sandbox.run(&["plan", "gemm/f16"]).exits(0).says("suites: bundled");
    sandbox.write("wavecheck.toml", "").run(&["plan"]).exits(2).says("--bundled");
    sandbox.run(&["plan", "gemm/f16", "--bundled"]).exits(0);
    project(SUITE).run(&["plan", "gemm/f16"]).exits(3).says("no id");
    let linked = Sandbox::new();
    std::os::unix::fs::symlink("gone.toml", linked.path("wavecheck.toml")).unwrap();
    linked.run(&["plan"]).exits(2).says("wavecheck.toml");
}

#[test]
fn a_project_adds_a_chip_and_names_its_fleet_from_any_folder_inside_it() {
    let sandbox = project(SUITE);
    sandbox.run(&["plan", "--arch", "gfx999"]).exits(2).says("[[target]]");
    sandbox.write(
        "wavecheck.toml",
        "[fleet]\ntargets = ['gfx999']\n[[target]]\nname = 'gfx999'\nlike = 'gfx942'",
    );
    let ran =
        Ran::of(sandbox.command(&["plan", "n=100", "--json", "-"]).current_dir(sandbox.path("suites/demo")));
    let plan = &ran.exits(0).json()["plan"];
    assert_eq!([column(plan, "target"), column(plan, "variant")], [["gfx999"], ["fast"]]);
    sandbox
        .write("wavecheck.toml", "\nbaseline = 'b'")
        .run(&["plan"])
        .exits(2)
        .says("wavecheck.toml:2:")
        .says("`baselines`");
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn changed_follows_declarations_sources_and_included_headers() {
    let sandbox = project(&format!("include = ['../../include']\n{SUITE}"));
    let source = format!("#include <extra.h>\n{}", sandbox.read("suites/demo/sample.hip"));
    sandbox.write("include/extra.h", "// one").write("suites/demo/sample.hip", source).commit();
    let run = || sandbox.run(&["run", "--device", "sim:gfx90a", "--changed", "HEAD"]);
    sandbox.write(FILE, format!("# A comment changes nothing.\ninclude = ['../../include']\n{SUITE}"));
    run().exits(3).says("none of these tests differs from HEAD");
    let mut hook = sandbox.command(&["run", "--device", "sim:gfx90a", "--changed"]);
    Ran::of(hook.env("GIT_DIR", sandbox.path(".git"))).exits(3).says("none of these tests differs");
    sandbox.write("include/extra.h", "// two");
    run().exits(0);
    sandbox.commit().write(FILE, format!("include = ['../../include']\n{}", edited(&[("100", "99")])));
    run().exits(0);
    sandbox.run(&["run", "--device", "sim", "--changed", "nonesuch"]).exits(2).says("names no commit");
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn a_header_that_only_a_define_names_counts_for_changed_and_the_cache() {
    let sandbox =
        project(&edited(&[("kernel =", "defines = { HEADER = '\"../../far/factor.h\"' }\nkernel =")]));
    let source =
        format!("#include HEADER\n{}", sandbox.read("suites/demo/sample.hip").replace("2.0f", "FACTOR"));
    sandbox.write("far/factor.h", "#define FACTOR 2.0f").write("suites/demo/sample.hip", source).commit();
    sandbox.run(&["run", "--device", "sim:gfx90a"]).exits(0);
    sandbox.write("far/factor.h", "#define FACTOR 3.0f");
    sandbox.run(&["run", "--device", "sim:gfx90a", "--changed"]).exits(1).says("constant factor of 1.5");
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn changed_follows_how_headers_are_found_and_the_settings_of_the_project() {
    let define = "flags = ['-Iflagged']\nparams = { which = 'two' }\ndefines = { HEADER = '\"../../far/{which}.h\"' }\nkernel =";
    let suite = |folders: &str| format!("include = [{folders}]\n{}", edited(&[("kernel =", define)]));
    let sandbox = project(&suite("'../../a', '../../b'"));
    let link = |target: &str| {
        let _ = std::fs::remove_file(sandbox.path("a/link.h"));
        std::os::unix::fs::symlink(target, sandbox.path("a/link.h")).unwrap();
    };
    sandbox.write(
        "suites/demo/sample.hip",
        "#include HEADER\n#include <f.h>\n#include <link.h>\n#include <g.h>",
    );
    sandbox.write("flagged/g.h", "");
    sandbox.write("a/f.h", "1").write("b/f.h", "2").write("far/two.h", "").write("wavecheck.toml", "");
    link("f.h");
    // No such device exists, so a run that has chosen its tests ends there and builds nothing.
    let chooses_none = || {
        let ran = sandbox.run(&["run", "--device", "hip:7", "--changed"]).exits(3);
        ran.stderr.contains("none of these tests differs")
    };
    let edits: [&dyn Fn(); 6] = [
        &|| _ = sandbox.write("flagged/g.h", "// edited"),
        &|| _ = sandbox.write(FILE, suite("'../../b', '../../a'")),
        &|| _ = sandbox.write("far/two.h", "// edited"),
        &|| link("../b/f.h"),
        &|| _ = sandbox.write("wavecheck.toml", "harsh = false"),
        &|| {
            _ = sandbox.write("wavecheck.toml", "harsh = false\n[[target]]\nname = 'gfx999'\nlike = 'gfx942'")
        },
    ];
    for (index, edit) in edits.iter().enumerate() {
        sandbox.commit();
        assert!(chooses_none(), "{index}");
        edit();
        assert!(!chooses_none(), "{index}");
    }
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn an_untracked_suite_is_dirty_however_git_is_set_up() {
    let sandbox = Sandbox::new();
    sandbox.write("README", "").commit();
    sandbox.write(".git/config", sandbox.read(".git/config") + "[status]\nshowUntrackedFiles = no\n");
    sandbox.write(FILE, "[[test]]\nname = 'old'\non_simulator = true\ncommand = ['true']");
    sandbox.run_json(&["run", "--device", "sim:gfx90a"]).exits(0).says("-dirty");
}

#[test]
fn a_run_of_a_few_cases_joins_the_history_of_the_project_only_under_a_name() {
    for (flags, is_kept) in [
        (&[][..], true),
        (&["--exact", "demo/old/"], false),
        (&["old", "--label", "6.4"], true),
        (&["old", "--history", "kept"], true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("wavecheck.toml", "history = 'kept'");
        sandbox.write(FILE, "[[test]]\nname = 'old'\non_simulator = true\ncommand = ['true']");
        sandbox.run(&[&["run", "--device", "sim:gfx90a"], flags].concat()).exits(0);
        assert_eq!(sandbox.path("kept").exists(), is_kept, "{flags:?}");
    }
}
