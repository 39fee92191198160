//! `bench` on the HIP path, through the test double. Its clock is counted, not measured, so these are no timed tests.

use crate::support::double::{Card, MICROSECONDS, axpy_test};
use crate::support::{Ran, resource};
use serde_json::Value;

fn timing(ran: &Ran, index: usize) -> Value {
    ran.json()["results"][index]["timing"].clone()
}

#[track_caller]
fn assert_timed(ran: &Ran, index: usize, factor: f64, verdict: &str) {
    let timing = timing(ran, index);
    let error = timing["median_us"].as_f64().unwrap_or(0.0) / (MICROSECONDS * factor) - 1.0;
    assert!(error.abs() < 1e-4 && timing["verdict"] == verdict, "{timing}\n{}", ran.stderr);
}

fn saved(suite: &str) -> Card {
    let card = Card::new().suite(suite);
    card.run(&["bench", "--save"], &[]).exits(0);
    card
}

fn baseline(card: &Card) -> String {
    let files = std::fs::read_dir(card.sandbox.path("baselines")).unwrap();
    files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

fn slowed(card: &Card, args: &[&str], factor: &str) -> Ran {
    card.run(args, &[("DOUBLE_SLOWDOWN", factor)])
}

on_the_double! {
    fn judges_a_time_against_the_saved_one() {
        let card = saved(&axpy_test("a", "axpy"));
        assert_timed(&card.run(&["bench"], &[]).exits(0), 0, 1.0, "same");
        assert_timed(&slowed(&card, &["bench"], "0.8").exits(0), 0, 0.8, "faster");

        card.sandbox.write("calls", "");
        assert_timed(&slowed(&card, &["bench"], "1.2").exits(1), 0, 1.2, "slower");
        let processes = card.sandbox.read("calls").matches("hipModuleLoadData").count();
        assert_eq!(processes, 2, "a slowdown is measured again in a fresh worker");
    }

    fn every_timed_launch_has_the_inputs_that_were_verified() {
        let ran = Card::new().suite(&axpy_test("a", "remembers")).run(&["bench"], &[]).exits(0);
        assert_timed(&ran, 0, 1.0, "no-baseline");
    }

    fn a_sustained_time_has_a_row_of_its_own_and_qualifies_the_burst() {
        let card = saved(&axpy_test("a", "axpy"));
        let sustained = slowed(&card, &["bench", "--sustained", "--save"], "1.2").exits(0);
        assert_timed(&sustained, 0, 1.2, "no-baseline");
        let sustained = timing(&sustained, 0);
        assert!(sustained["method"].as_str().unwrap().ends_with("-cold-sustained") && sustained["burst_us"].is_f64());
        let burst = card.run(&["bench"], &[]).exits(0).says("does not hold: a lasting load takes 20% longer");
        assert_timed(&burst, 0, 1.0, "same");
    }

    fn the_vendors_time_stands_beside_ours_on_request() {
        let test = axpy_test("a", "axpy");
        let variant = &test[test.find("[[test.variant]]").unwrap()..];
        let library = |kernel: &str| {
            let keys = format!("name = \"library\"\nvendor = true\nsource = \"library.hip\"\nkernel = \"{kernel}\"");
            format!("{test}[[test.variant]]\n{keys}\n{}", &variant[variant.find("grid").unwrap()..])
        };
        let card = Card::new().suite(&library("axpy"));
        card.sandbox.write("suites/card/library.hip", "#include \"kernels.hip\"\n__device__ int percent_80;");
        assert_eq!(card.run(&["bench"], &[]).exits(0).json()["results"].as_array().unwrap().len(), 1);

        let ran = card.run(&["bench", "--vendor"], &[]).exits(0).says("of vendor").says("80%");
        assert_timed(&ran, 1, 0.8, "no-baseline");
        let (ours, theirs) = (timing(&ran, 0), timing(&ran, 1));
        assert_eq!((&ours["vendor"]["median_us"], &theirs["vendor"]), (&theirs["median_us"], &Value::Null));
        assert_eq!(ours["ceiling"]["limit"], "memory");

        let card = card.suite(&library("wrong"));
        assert_eq!(timing(&card.run(&["bench", "--vendor"], &[]).exits(1), 0)["vendor"], Value::Null);
        let card = card.suite(&library("axpy").replacen("source =", "requires = [\"wmma\"]\nsource =", 1));
        card.run(&["run", "--all-variants"], &[]).exits(3).says("needs wmma");
    }

    fn a_slowdown_can_be_saved_and_a_wrong_result_cannot() {
        let card = saved(&axpy_test("a", "axpy"));
        slowed(&card, &["bench", "--save"], "2").exits(0);
        assert_timed(&slowed(&card, &["bench"], "2").exits(0), 0, 2.0, "same");

        let before = baseline(&card);
        let card = card.suite(&(axpy_test("a", "axpy") + &axpy_test("b", "wrong")));
        let ran = card.run(&["bench", "--save"], &[]).exits(1);
        assert_eq!((timing(&ran, 1), baseline(&card)), (Value::Null, before));
    }

    fn a_filtered_save_keeps_the_other_rows() {
        let card = saved(&(axpy_test("a", "axpy") + &axpy_test("b", "axpy")));
        slowed(&card, &["bench", "--save", "card/b"], "2").exits(0);
        let ran = card.run(&["bench"], &[]).exits(0);
        assert_timed(&ran, 0, 1.0, "same");
        assert_timed(&ran, 1, 1.0, "faster");
    }

    fn a_case_that_is_no_longer_covered_fails_the_run() {
        let (kept, test) = (axpy_test("a", "axpy"), axpy_test("b", "axpy"));
        let mut card = saved(&format!("{kept}{test}"));
        let skipped = test.replace("source =", "requires = [\"wmma\"]\nsource =");
        let fallen_back = test.replace("name = \"only\"", "name = \"slow\"\nfallback = true");
        for changed in [skipped, fallen_back, String::new()] {
            card = card.suite(&format!("{kept}{changed}"));
            let lost = card.run(&["bench"], &[]).exits(1).json()["lost"].clone();
            assert_eq!(lost[0]["case"], "card/b/alpha=2.5,n=4096", "{changed}");
        }
    }

    fn a_missing_baseline_exits_3_only_where_one_is_required() {
        let card = Card::new().suite(&axpy_test("a", "axpy"));
        assert_timed(&card.run(&["bench"], &[]).exits(0), 0, 1.0, "no-baseline");
        card.run(&["bench", "--require-baseline"], &[]).exits(3);
    }

    fn negative_event_times_are_never_reported() {
        let card = Card::new().suite(&axpy_test("a", "axpy"));
        let some = card.run(&["bench"], &[("DOUBLE_MODE", "some-negative-times")]).exits(0);
        assert_timed(&some, 0, 1.0, "no-baseline");
        assert!(timing(&some, 0)["low_us"].as_f64() > Some(0.0));
        let all = card.run(&["bench", "--save"], &[("DOUBLE_MODE", "negative-times")]).exits(1).says("impossible times");
        assert_eq!((timing(&all, 0), card.sandbox.path("baselines").exists()), (Value::Null, false));
    }

    fn a_runtime_without_graphs_is_timed_on_the_stream() {
        let ran = Card::new().suite(&axpy_test("a", "axpy")).run(&["bench"], &[("DOUBLE_MODE", "no-graphs")]).exits(0);
        assert_timed(&ran, 0, 1.0, "no-baseline");
        assert!(timing(&ran, 0)["method"].as_str().unwrap().starts_with("stream"));
    }

    fn a_commands_times_are_baselined_and_it_sees_only_its_card() {
        let card = Card::new().suite("[[test]]\nname = \"a\"\ncommand = [\"sh\", \"bench.sh\", \"{timings}\"]\nbench = [{}]\nmust_print = [\"^mask 0$\"]");
        card.sandbox.write("suites/card/bench.sh", include_str!("../../support/double/bench.sh"));
        card.run(&["bench", "--save"], &[("SAXPY_US", "60.96")]).exits(0);
        assert_timed(&card.run(&["bench"], &[("SAXPY_US", "60.96")]).exits(0), 0, 1.0, "same");
        assert_timed(&card.run(&["bench"], &[("SAXPY_US", "121.92")]).exits(1), 0, 2.0, "slower");
    }
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_debian_rocm)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_DEBIAN_ROCM is unset"
)]
fn hip_5_2_leaves_kernels_out_of_a_graph_and_so_is_timed_on_the_stream() {
    let card = Card::with("gfx1030", &resource("DEBIAN_ROCM").join("include")).suite(&axpy_test("a", "axpy"));
    let ran = card.run(&["bench"], &[]).exits(0);
    assert_timed(&ran, 0, 1.0, "no-baseline");
    assert!(timing(&ran, 0)["method"].as_str().unwrap().starts_with("stream"));
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers, has_git)),
    ignore = "WAVECHECK_TEST_ROCM, _HIP_HEADERS or _GIT is unset"
)]
fn against_takes_the_older_header_from_its_ref() {
    let card = Card::new().suite(&format!("include = [\"../../include\"]\n{}", axpy_test("a", "axpy")));
    let cost =
        |percent: u32| card.sandbox.write("include/cost.h", format!("__device__ int percent_{percent};"));
    cost(100).write(
        "suites/card/kernels.hip",
        format!("#include <cost.h>\n{}", include_str!("../../support/double/kernels.hip")),
    );
    card.sandbox.commit();
    assert_timed(&card.run(&["bench", "--against", "HEAD"], &[]).exits(0), 0, 1.0, "same");
    cost(101);
    let ran = card.run(&["bench", "--against", "HEAD"], &[]).exits(1);
    assert_timed(&ran, 0, 1.01, "slower");
    assert!((timing(&ran, 0)["baseline"]["ratio"].as_f64().unwrap() - 1.01).abs() < 1e-4);
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers, has_git)),
    ignore = "WAVECHECK_TEST_ROCM, _HIP_HEADERS or _GIT is unset"
)]
fn against_lets_neither_version_idle_behind_the_other() {
    let scale = |kernel| {
        axpy_test("a", kernel).replace("inout", "out").replace("reference = \"axpy\"", "reference = 'scale'")
    };
    let change = |old, new| {
        let card = Card::new().suite(&scale(old));
        card.sandbox.commit();
        card.suite(&scale(new)).run(&["bench", "--against", "HEAD"], &[])
    };
    change("stores", "idles").exits(1).says("the timed launches did not write their output");
    let mended = change("idles", "stores").exits(0).says("not compared: the other version's");
    assert_timed(&mended, 0, 1.0, "no-baseline");
}
