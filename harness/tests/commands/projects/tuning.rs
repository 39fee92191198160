//! `wavecheck tune`. The double's clock is counted, so these are no timed tests.

use super::project::{launching, project, under};
use crate::support::double::{Card, MICROSECONDS, axpy_test};
use crate::support::{Ran, column};

const SPACE: &str = "params = { KERNEL = 'axpy', COST = 100, THREADS = 256 }
    tune = { KERNEL = ['axpy', 'wrong'], COST = [50, 90, 91, 150], THREADS = [256, 2048] }
    when = \"(COST != 50 || KERNEL == 'wrong') && (THREADS == 256 || (COST == 90 && KERNEL == 'axpy'))\"";

/// Each combination that was not excluded, with its outcome.
fn outcomes(ran: &Ran) -> Vec<String> {
    let all = &ran.json()["tunings"][0]["combinations"];
    let spelt = |one: &serde_json::Value| {
        Vec::from_iter(
            one["params"].as_object().unwrap().values().map(|value| value.to_string().replace('"', "")),
        )
        .join(" ")
    };
    let lines = all
        .as_array()
        .unwrap()
        .iter()
        .zip(column(all, "outcome"))
        .map(|(one, outcome)| format!("{} {outcome}", spelt(one)));
    lines.filter(|line| !line.ends_with("excluded")).collect()
}

/// The steps that took any time.
fn steps(ran: &Ran) -> Vec<String> {
    let seconds = ran.json()["tunings"][0]["seconds"].take();
    let taken = seconds.as_object().unwrap().iter().filter(|(_, seconds)| seconds.as_f64().unwrap() > 0.0);
    let mut steps = Vec::from_iter(taken.map(|(step, _)| step.clone()));
    steps.sort();
    steps
}

/// A card whose test launches `KERNEL` in blocks of `THREADS`, at `COST` percent of the usual time.
fn card(space: &str) -> Card {
    let test = axpy_test("a", "{KERNEL}").replace("block = [256]", "block = ['THREADS']");
    let card = Card::new().suite(&format!("{test}{space}\ndefines = {{ MARK = 'percent_{{COST}}' }}"));
    card.sandbox.write(
        "suites/card/kernels.hip",
        card.sandbox.read("suites/card/kernels.hip") + "__device__ int MARK;",
    );
    card
}

on_the_double! {
    fn the_fastest_right_combination_is_confirmed_saved_and_used() {
        let card = card(SPACE);
        let ran = card
            .run(&["tune", "--save"], &[])
            .exits(1)
            .says("best: COST=90,KERNEL=axpy,THREADS=256, in 10.0% less time");
        assert_eq!(steps(&ran), ["brief_timing", "compiling", "finalists", "verifying"]);
        let mut found = outcomes(&ran);
        assert_eq!(found.extract_if(.., |line| line.ends_with("wrong 256 wrong")).count(), 4);
        assert_eq!(
            found,
            [
                "100 axpy 256 timed",
                "90 axpy 256 timed",
                "90 axpy 2048 refused",
                "91 axpy 256 dropped",
                "150 axpy 256 dropped"
            ]
        );

        let result = card.run(&["bench"], &[]).exits(0).says("tuned: COST=90").json()["results"][0].take();
        assert!((result["timing"]["median_us"].as_f64().unwrap() / MICROSECONDS - 0.9).abs() < 1e-4, "{result}");
        let hurried = card
            .run(&["tune", "--seconds", "0.001"], &[])
            .exits(0)
            .says("the present choice; no other is confirmed");
        assert_eq!(outcomes(&hurried)[..1], ["90 axpy 256 timed"]);

        card.sandbox
            .write("suites/card/tuned.toml", card.sandbox.read("suites/card/tuned.toml").replace("COST", "CAST"));
        card.run(&["run"], &[]).exits(2).says("did you mean `COST`");
    }

    fn a_card_that_slows_down_does_not_favour_the_first_to_be_timed() {
        let card = card("params = { KERNEL = 'axpy', COST = 100, THREADS = 256 }\ntune = { COST = [92, 96, 120, 90] }");
        let fading = |words: &[&str]| card.run(words, &[("DOUBLE_MODE", "fading")]).exits(0).says("best: COST=90,");
        let quick = fading(&["tune"]);
        assert_eq!(outcomes(&quick), ["100 timed", "92 dropped", "96 dropped", "120 dropped", "90 timed"]);
        let ratio = quick.json()["tunings"][0]["combinations"][3]["ratio"].as_f64().unwrap();
        assert!((ratio - 1.2).abs() < 0.01, "{ratio}");

        let full = fading(&["tune", "--full"]);
        assert!(outcomes(&full).iter().all(|line| line.ends_with(" timed")));
        assert_eq!(steps(&full), ["compiling", "confirming", "finalists", "verifying"]);
    }

    fn a_combination_that_fails_late_is_not_chosen_and_has_no_other_blamed() {
        // `narrow` is right on the small cases and looks the fastest. `tires` fails only while it is timed.
        let card = card("params = { KERNEL = 'tires', COST = 100, THREADS = 256 }
            tune = { KERNEL = ['axpy', 'narrow'], COST = [100, 80] }");
        let ran = card.run(&["tune"], &[]).exits(1).says("best: COST=80,KERNEL=axpy; the present choice does not pass");
        let mut found = outcomes(&ran);
        found.sort();
        assert_eq!(found, ["100 axpy timed", "100 narrow wrong", "100 tires wrong", "80 axpy timed", "80 narrow wrong"]);
    }

    fn a_yardstick_that_fails_late_is_replaced() {
        // So slow a kernel is launched too seldom to fail before the others are timed.
        let card = card("params = { KERNEL = 'tires', COST = 5000, THREADS = 256 }
            tune = { KERNEL = ['axpy'], COST = [4500, 4000, 6000] }");
        let ran = card.run(&["tune"], &[]).exits(1).says("best: COST=4000").says("COST=4500,KERNEL=axpy (yardstick)");
        assert_eq!(outcomes(&ran), ["5000 tires wrong", "4500 axpy timed", "4000 axpy timed", "6000 axpy dropped"]);
        let ratio = ran.json()["tunings"][0]["combinations"][2]["ratio"].as_f64().unwrap();
        assert!((ratio - 40.0 / 45.0).abs() < 1e-3, "{ratio}");
    }

    fn those_that_a_flaky_yardstick_got_blamed_are_cleared() {
        let card = card("params = { KERNEL = 'tires', COST = 5000, THREADS = 256 }
            tune = { KERNEL = ['axpy'], COST = [4000, 4010, 4020, 4030] }");
        let ran = card.run(&["tune"], &[("DOUBLE_STAMINA", "45")]).exits(1).says("best: COST=4000");
        assert_eq!(Vec::from_iter(outcomes(&ran).into_iter().filter(|line| line.ends_with("wrong"))), ["5000 tires wrong"]);
    }

    fn a_combination_that_idles_beside_a_working_one_is_wrong() {
        let card = card("params = { KERNEL = 'stores', COST = 100, THREADS = 256 }\ntune = { KERNEL = ['idles'] }");
        let suite = card.sandbox.read("suites/card/suite.toml");
        let card = card.suite(&suite.replace("inout", "out").replace("reference = \"axpy\"", "reference = 'scale'"));
        for words in [&["tune"][..], &["tune", "--full"]] {
            let ran = card.run(words, &[]).exits(1).says("did not write their output").says("the present choice; no other");
            assert_eq!(outcomes(&ran), ["stores timed", "idles wrong"]);
        }
    }

    fn no_other_is_blamed_once_a_combination_has_wedged_the_card() {
        let card = card("params = { KERNEL = 'axpy', COST = 100, THREADS = 256 }
            tune = { KERNEL = ['sticks', 'axpy'], COST = [90] }");
        let later = axpy_test("b", "axpy") + "params = { N = 1 }\ntune = { N = [2] }";
        card.sandbox.write("suites/card/suite.toml", card.sandbox.read("suites/card/suite.toml") + &later);
        let ran = card.run(&["tune", "--timeout", "1"], &[]).exits(1).says("no longer answers").says("none is chosen");
        assert_eq!(outcomes(&ran), ["100 axpy not-reached", "90 sticks wrong", "90 axpy not-reached"]);
        assert_eq!(column(&ran.json()["tunings"][1]["combinations"], "outcome"), ["not-reached"; 2]);
    }
}

with_compilers! {
    fn the_emulator_verifies_every_combination_survives_a_hang_and_picks_none() {
        let kernel = "template <int N> __global__ void k(const float* x, float* y) { static_assert(N < 4, \"too many\"); \
            while (N == 3 && *(const volatile float*)x < 9) {} y[threadIdx.x] = (N == 2 ? 3 : 2) * x[threadIdx.x]; }";
        let suite = launching("t", "k<{N}>", "source = 'k.hip'\nparams = { N = 0 }\ntune = { N = [0, 1, 2, 3, 4] }");
        let sandbox = project(&suite, &[("suites/s/k.hip", kernel)]);
        let ran = under("ROCM", &sandbox, "tune --device emu:gfx90a --timeout 2 --json -").exits(1).says("none is chosen");
        assert_eq!(outcomes(&ran), ["0 verified", "1 verified", "2 wrong", "3 wrong", "4 refused"]);
        assert_eq!(steps(&ran), ["compiling", "verifying"]);
        let tuning = &ran.json()["tunings"][0];
        assert!(tuning["best"].is_null() && tuning["combinations"][1]["kernels"][0]["occupancy"] == 8, "{tuning}");
        under("ROCM", &sandbox, "tune --device emu:gfx90a --save").exits(2).says("needs a real GPU");
    }
}

#[test]
fn a_bad_space_is_named() {
    let many = format!("{:?}", Vec::from_iter(0..200));
    for (tune, cause) in [
        ("M = [1]".to_owned(), "`params` must give"),
        ("A = []".to_owned(), "expected 1 to"),
        (format!("A = {many}, B = {many}"), "40000 combinations"),
    ] {
        let suite = launching(
            "t",
            "k",
            &format!("source = 'k.hip'\nparams = {{ A = 1, B = 1 }}\ntune = {{ {tune} }}"),
        );
        project(&suite, &[("suites/s/k.hip", "")]).run(&["plan"]).exits(2).says(cause);
    }
}
