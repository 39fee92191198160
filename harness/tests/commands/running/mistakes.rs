//! A mistake in a suite exits 2 with its file, its line and the nearest valid word.

use super::sample::{FILE, SUITE, edited, project};
use crate::support::Ran;

#[test]
fn each_mistake_is_placed_and_explained() {
    let rule = |body: &str| format!("block = [64]\n[[test.rule]]\n{body}");
    for (old, new, line, explanation) in [
        ("reference", "refrence", 4, "did you mean `reference`?"),
        ("\"scale\"", "\"scael\"", 4, "`scale`"),
        ("in f32 x", "in f33 x", 3, "did you mean `f32`?"),
        ("in f32 x", "in float x", 3, "did you mean `f32`?"),
        ("out f32 y", "in f32 y", 3, "no output to check"),
        ("[1, 100]", "[0]", 5, "no output element"),
        ("cases", "fill = { x = { valid = ['n', 1] } }\ncases", 5, "a length for each axis"),
        ("cases", "fill = { x = { valid = [300] } }\ncases", 5, "has 300, and this axis of `x` only"),
        ("cases", "fill = { x = { uniform = [0, 'nn'] } }\ncases", 5, "did you mean `n`?"),
        ("cases", "fill = { x = { uniform = ['n', 0] } }\ncases", 5, "is above the highest"),
        ("cases", "fill = { x = { normal = [0, 0] } }\ncases", 5, "must be above 0"),
        ("cases", "fill = { x = { valid = ['n'] } }\ncases", 5, "a reference of your own"),
        ("cases", "fill = { x = { choice = [] } }\ncases", 5, "is empty"),
        ("cases", "domain = { x = [1, 500] }\nfill = { x = 'iota' }\ncases", 5, "reaches 0"),
        ("cases", "fill = { x = { source = 'sample.hip', function = 'f' } }\ncases", 5, "a .py file"),
        ("[1, 100]", "[1, -4]", 3, "must be at least 0"),
        ("[1, 100]", "[1, 3000000000]", 3, "does not fit in i32"),
        ("[1, 100]", "[1, 2.5]", 3, "i32 holds integers"),
        ("y[n]", "y[n] strides [0]", 3, "overlap"),
        ("y[n]", "y[n, 1000000, 1000000]", 3, "larger than the limit"),
        ("\"mfma\"", "\"mfna\"", 10, "did you mean `mfma`?"),
        ("\"sample.hip\"", "\"sampel.hip\"", 11, "did you mean `sample.hip`?"),
        ("(n, wave)", "(n, wav)", 13, "did you mean `wave`?"),
        ("(n, 64)", "(n, 64", 21, "expected `)`"),
        ("(n, wave)", "(n, wave - 64)", 13, "division by zero"),
        ("[\"wave\"]", "[0]", 14, "must be at least 1"),
        ("\"plain\"", "\"fast\"", 16, "two variants are named"),
        ("fallback = true", "fallback = \"yes\"", 18, "expected true or false"),
        ("name = \"twice\"", "name = double", 2, "quoted"),
        ("name = ", "name\u{a0}= ", 2, "no-break"),
        ("\"twice\"", "“twice”", 2, "curly quotes"),
        ("[[test]]", "format = 2\nnovel = 1\n[[test]]", 1, "has format 2"),
        (
            "{ builtin = \"scale\", alpha = 2 }",
            "{ source = \"sample.hip\", function = \"f\" }",
            4,
            "add a `tolerance`",
        ),
        ("cases", "fill = { z = \"zeros\" }\ncases", 5, "did you mean `x`?"),
        ("block = [64]", "block = [64]\npass = [\"x\", \"yy\", \"n\"]", 23, "did you mean `y`?"),
        ("block = [64]", &rule("then = \"skip\""), 23, "`reason` is missing"),
        ("block = [64]", &rule("then = \"xfial\"\nreason = \"r\""), 24, "did you mean `xfail`?"),
        ("block = [64]", &rule("variant = \"fats\""), 24, "did you mean `fast`?"),
        ("block = [64]", &rule("hip = \"< 6.3.3\""), 24, "42134"),
    ] {
        let sandbox = project(&edited(&[(old, new)]));
        // With no GPU and no simulator asked for, the mistake still comes first.
        for command in [&["plan", "--arch", "gfx90a"][..], &["run"]] {
            sandbox.run(command).exits(2).says(&format!("{FILE}:{line}:")).says(explanation);
        }
    }
}

#[test]
fn a_file_means_the_same_however_an_editor_saved_it() {
    let plan = |bytes: Vec<u8>| project("").write(FILE, bytes).run_json(&["plan"]).exits(0).stdout;
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(SUITE.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let shouted = edited(&[
        ("[[test]]", "[[test]]  "),
        ("args", "Args"),
        ("in f32 x[n]", "IN  F32 x [ n ]"),
        ("\"mfma\"", "\" MFMA\""),
    ]);
    let expected = plan(SUITE.into());
    for saved in [format!("\u{feff}{}", SUITE.replace('\n', "\r\n")).into(), utf16, shouted.into()] {
        assert_eq!(plan(saved), expected);
    }
}

#[test]
fn bad_usage_names_its_cause() {
    let sandbox = project(SUITE);
    for (args, code, cause) in [
        (&["plan", "--arch", "gfx90"][..], 2, "did you mean"),
        (&["plan", "--suites", "nowhere"], 2, "nowhere"),
        (&["plan", "--suites", "sysroot"], 2, "holds a suite.toml"),
        (&["plan", "--assume-hip", "6.3.3"], 2, "42134"),
        (&["run", "--device", "sim", "--variant", "fsat"], 2, "did you mean `fast`?"),
        (&["run", "--device", "sim", "--shard", "0/2"], 2, "from 1 to N"),
        (&["run", "--device", "sim", "--resume"], 2, "--history"),
        (&["run", "--device", "sim", "twice", "demo/twcie"], 3, "did you mean `demo/twice`?"),
        (&["run"], 3, "--device sim"),
        (&["bench", "--device", "sim"], 2, "needs a real GPU"),
        (&["bench", "--device", "any"], 3, "needs a real GPU"),
    ] {
        sandbox.run(args).exits(code).says(cause);
    }
}

#[test]
fn a_cache_size_that_is_no_size_stops_every_command_that_builds() {
    let sandbox = project(SUITE);
    for words in ["run --device sim", "hunt --device sim", "bench", "build --out code", "fleet --dry-run"] {
        let mut command = sandbox.command(&Vec::from_iter(words.split(' ')));
        Ran::of(command.env("WAVECHECK_CACHE_SIZE", "lots")).exits(2).says("WAVECHECK_CACHE_SIZE is `lots`");
    }
}

#[test]
fn more_cases_than_the_memory_holds_are_refused_in_words() {
    let (values, word) = (format!("{:?}", Vec::from_iter(0..300)), "w".repeat(50_000));
    let sandbox = project(&format!(
        "[[test]]\nname = 't'\ncommand = ['true']\ncases = [{{ a = {values}, b = {values}, c = '{word}' }}]"
    ));
    let script = ["-c", "ulimit -v 1000000; exec \"$0\" plan", env!("CARGO_BIN_EXE_wavecheck")];
    Ran::of(&mut sandbox.program("bash", &script)).exits(2).says("90000 cases would take about");
}
