//! Python references and fills, golden files, empty cases, and the forms of `pass`.

use super::sample::{ON_GFX90A, statuses};
use crate::support::{Ran, Sandbox, column, resource};

const SUITE: &str = "suites/s/suite.toml";
const COPY: &str = r#"
    args = ["in f32 x[n]", "out f32 y[n]", "i32 n"]
    variant = { name = "v", source = "k.hip", kernel = "copy", grid = ["max(1, ceil_div(n, 64))"], block = [64] }"#;

/// Makes a test of each function, which is ignored without NumPy.
macro_rules! with_numpy {
    ($($test:item)+) => {$(
        #[test]
        #[cfg_attr(not(has_numpy), ignore = "WAVECHECK_TEST_NUMPY is unset")]
        $test
    )+};
}

fn project(test: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(SUITE, format!("[[test]]\nname = 't'\n{test}"));
    sandbox.write("suites/s/k.hip", include_str!("signatures.hip"));
    sandbox
}

fn python_project(test: &str) -> Sandbox {
    let sandbox = project(test);
    sandbox.write("wavecheck.toml", format!("python = {:?}", resource("NUMPY").join("bin/python")));
    sandbox.write("suites/s/ref.py", include_str!("references.py"));
    sandbox
}

fn reference(function: &str) -> String {
    format!("\nreference = {{ source = 'ref.py', function = '{function}' }}\ntolerance = {{ ulps = 0 }}\n")
}

#[track_caller]
fn edit<'a>(sandbox: &'a Sandbox, old: &str, new: &str) -> &'a Sandbox {
    let text = sandbox.read(SUITE);
    assert!(text.contains(old), "the suite has no `{old}`");
    sandbox.write(SUITE, text.replace(old, new))
}

fn gather() -> Sandbox {
    let test = r#"
        args = ["in u8 blocks[nb, 6]", "in i32 rows[m]", "in i32 bias[7]", "out i32 y[m, 4]"]
        fill = { blocks = { source = "ref.py", function = "make_blocks" }, rows = { uniform = [0, "nb - 1"] } }
        cases = { nb = 9, m = 5, biased = 0 }
        [[test.variant]]
        name = "v"
        source = "k.hip"
        kernel = "gather"
        pass = ["blocks as Block", "rows", "null", "y"]
        grid = ["m"]
        block = [4]"#;
    python_project(&(reference("gather") + test))
}

with_numpy! {
    fn each_way_in_which_a_python_reference_fails_is_named_and_spoils_no_later_case() {
        let expected = [
            ("raise", "error", "ZeroDivisionError"),
            ("import", "error", "needs the module `no_such_module`"),
            ("shape", "error", "returned the shape [1] for `y`, which has [8]"),
            ("nothing", "error", "returned None for `y`"),
            ("key", "error", "returned one with ['z']"),
            ("exit", "error", "did not return, since Python exited"),
            ("masked", "error", "returned a masked array"),
            ("wrong", "fail", "constant factor of 0.5"),
            ("tensor", "pass", ""),
        ];
        let cases = format!("cases = {{ n = 8, how = {:?} }}", expected.map(|row| row.0));
        let sandbox = python_project(&format!("{COPY}{}{cases}", reference("misbehave")));
        sandbox.write("suites/s/random.py", "");
        let results = &sandbox.run_json(&[&ON_GFX90A[..], &["-j", "1"]].concat()).exits(1).json()["results"];
        for (index, (how, status, cause)) in expected.into_iter().enumerate() {
            let message = results[index]["message"].as_str().unwrap_or_default();
            assert!(results[index]["status"] == status && message.contains(cause), "{how}: {}", results[index]);
        }
        let hang = edit(&sandbox, &cases, "timeout = 2\ncases = { n = 8, how = 'hang' }").run_json(&ON_GFX90A);
        assert_eq!(statuses(&hang.exits(1).says("had not returned when the case's time ran out")), ["error"]);
        edit(&sandbox, "misbehave", "misspelt").run(&ON_GFX90A).exits(1).says("did you mean `x`?");
        edit(&sandbox, "misspelt", "absent").run(&ON_GFX90A).exits(1).says("does not exist").says("misspelt");
        sandbox.write("wavecheck.toml", "");
        let unchosen = Ran::of(sandbox.command(&ON_GFX90A).env("WAVECHECK_PYTHON", "no-such-python"));
        unchosen.exits(1).says("`no-such-python` cannot be started");
    }

    fn several_outputs_come_as_a_dict_and_integers_keep_every_bit() {
        let test = r#"
            args = ["in i64 x[3]", "out i64 y[3]", "inout f32 total[3]"]
            fill = { x = { source = "ref.py", function = "huge" } }
            cases = { step = [1, 2], limit = inf }
            variant = { name = "v", source = "k.hip", kernel = "count_up", grid = [1], block = [3] }"#;
        let sandbox = python_project(&(reference("count_up") + test));
        assert_eq!(statuses(&sandbox.run_json(&ON_GFX90A).exits(1).says("4611686018427387907")), ["pass", "fail"]);
        edit(&sandbox, "i64 x", "i32 x");
        edit(&sandbox, "block = [3]", "block = [3], pass = ['y', 'y', 'total']").run(&ON_GFX90A).exits(1).says("the fill of `x`").says("range of i32");
    }

    fn two_suites_keep_their_own_modules_and_each_counts_for_changed() {
        let sandbox = python_project(&format!("{COPY}{}cases = {{ n = 8 }}", reference("scaled")));
        for (suite, factor) in [("s", 1), ("t", 2), ("u", 1)] {
            let write = |name: &str, text: &str| _ = sandbox.write(&format!("suites/{suite}/{name}"), text);
            write("suite.toml", &sandbox.read(SUITE));
            write("k.hip", include_str!("signatures.hip"));
            write("ref.py", "\u{feff}def scaled(x):\r\n    from helpers import FACTOR\r\n    return FACTOR * x\r\n");
            write("helpers.py", "import os, sys\nsys.path.insert(0, os.getcwd() + '/lib')\nimport far\nsys.path.pop(0)\nFACTOR = far.FACTOR");
            write("lib/far.py", "FACTOR = int(open('factor').read())");
            write("factor", &factor.to_string());
        }
        let run = |flags: &[&str]| sandbox.run_json(&[&ON_GFX90A[..], flags].concat());
        assert_eq!(statuses(&run(&["-j", "1"])), ["pass", "fail", "pass"]);
        assert!(!sandbox.path("suites/s/__pycache__").exists());
        sandbox.commit().write("suites/t/helpers.py", "FACTOR = 1");
        assert_eq!(column(&run(&["--changed"]).exits(0).json()["results"], "case"), ["t/t/n=8"]);
    }

    fn a_pointer_may_be_null_or_offset_or_of_the_projects_own_type() {
        let sandbox = gather();
        sandbox.run(&ON_GFX90A).exits(0);
        edit(&sandbox, "biased = 0", "biased = 1").run(&ON_GFX90A).exits(1);
        edit(&sandbox, "\"null\"", "\"bias + 1 + 2\"").run(&ON_GFX90A).exits(0);
        edit(&sandbox, "uniform = [0, \"nb - 1\"]", "source = 'ref.py', function = 'make_rows'").run(&ON_GFX90A).exits(0);
        edit(&sandbox, "as Block", "as Bloc").run(&ON_GFX90A).exits(1).says("declared `blocks as Bloc`").says("demo::Block");
        edit(&sandbox, "blocks as Bloc", "blocks + 2 as const demo::Block*").run(&ON_GFX90A).exits(1).says("elements of 6 bytes");
        edit(&sandbox, "1 + 2", "8").run(&ON_GFX90A).exits(2).says("spans only 7 elements");
        edit(&sandbox, "bias + 8", "bais + 1").run(&ON_GFX90A).exits(2).says("did you mean `bias`?");
    }

    fn what_lies_beyond_the_valid_part_may_be_read_but_not_used() {
        let test = r#"
            args = ["in f32 w[len]", "in f32 cache[slots, 8]", "out f32 o[8]", "i32 len", "i32 slots = ceil_div(len, 4) * 4"]
            reference = { source = "ref.py", function = "mix" }
            tolerance = { rtol = 1e-4, atol = 1e-4 }
            fill = { cache = { normal = [0, 1], valid = ["len", 8] }, w = { choice = [0.5, 2] } }
            cases = { len = [4, 5] }
            variant = { name = "v", source = "k.hip", kernel = "mix<true>", grid = [1], block = [8] }"#;
        let sandbox = python_project(test);
        sandbox.run(&ON_GFX90A).exits(0);
        let careless = edit(&sandbox, "<true>", "<false>").run_json(&ON_GFX90A).exits(1).says("`valid` part of `cache`");
        assert_eq!(statuses(&careless), ["pass", "fail"]);
    }
}

#[test]
#[cfg_attr(not(all(has_numpy, has_rocm)), ignore = "WAVECHECK_TEST_NUMPY or WAVECHECK_TEST_ROCM is unset")]
fn the_emulator_takes_the_same_pointers() {
    let (sandbox, rocm) = (gather(), resource("ROCM"));
    let emulated = ["run", "--device", "emu:gfx1101", "--rocm", rocm.to_str().unwrap()];
    sandbox.run(&emulated).exits(0);
    edit(edit(&sandbox, "biased = 0", "biased = 1"), "\"null\"", "\"bias + 3\"").run(&emulated).exits(0);
}

#[test]
fn an_empty_case_must_launch_and_must_write_nothing() {
    let sandbox = project(&format!("{COPY}\nreference = 'copy'\ncases = {{ n = [0, 5] }}"));
    sandbox.run_json(&ON_GFX90A).exits(0).says("no output has an element");
    let eager = edit(&sandbox, "\"copy\"", "\"eager\"").run_json(&ON_GFX90A).exits(1);
    assert_eq!(statuses(&eager), ["fail", "pass"]);
    edit(edit(&sandbox, "\"eager\"", "\"copy\""), "max(1,", "max(0,");
    assert_eq!(statuses(&sandbox.run_json(&ON_GFX90A).exits(1).says("the grid [0, 1, 1]")), ["fail", "pass"]);
    edit(&sandbox, "block = [64]", "block = [64], when = 'n % 64 == 0'")
        .run(&ON_GFX90A)
        .exits(3)
        .says("takes only empty cases");
}

#[test]
fn golden_files_are_named_by_the_case() {
    let sandbox =
        project(&format!("{COPY}\nreference = 'copy'\nfill = {{ x = 'iota' }}\ncases = {{ n = [3, 4] }}"));
    sandbox.run(&[&ON_GFX90A[..], &["--dump", "dump"]].concat()).exits(0);
    for folder in std::fs::read_dir(sandbox.path("dump")).unwrap().map(|folder| folder.unwrap().path()) {
        let n = if folder.to_str().unwrap().contains("n-3") { 3 } else { 4 };
        sandbox.write(&format!("suites/s/{n}/y.npy"), std::fs::read(folder.join("y.reference.npy")).unwrap());
    }
    edit(&sandbox, "'copy'", "{ files = { y = '{n}/y.npy' } }\ntolerance = 'exact'").run(&ON_GFX90A).exits(0);
    edit(&sandbox, "'iota'", "'ones'").run(&ON_GFX90A).exits(1).says("wrong");
    edit(&sandbox, "'ones'", "'iota'");
    edit(&sandbox, "[3, 4]", "[3, 5]").run(&ON_GFX90A).exits(1).says("cannot read").says("5/y.npy");
    edit(&sandbox, "'iota'", "'permutation'").run(&ON_GFX90A).exits(2).says("`x` is random");
}
