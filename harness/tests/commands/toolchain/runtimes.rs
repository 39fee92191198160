//! What differs between real installations of HIP, played by the test double: names, timing, limits and emulators.

use crate::support::double::{Card, MICROSECONDS, axpy_test};
use crate::support::{Ran, column, resource};
use serde_json::Value;

const HIP_6_3: (&str, &str) = ("DOUBLE_VERSION", "60342134");
const TWICE_AS_SLOW: (&str, &str) = ("DOUBLE_SLOWDOWN", "2");

fn timing(ran: &Ran) -> Value {
    ran.json()["results"][0]["timing"].clone()
}

#[track_caller]
fn assert_timed(ran: &Ran, microseconds: f64, method: &str, verdict: &str) {
    let timing = timing(ran);
    let error = timing["median_us"].as_f64().unwrap() - microseconds;
    assert!(error.abs() < 0.01 && timing["method"] == method && timing["verdict"] == verdict, "{timing}");
}

on_the_double! {
    fn a_baseline_and_a_series_under_a_cards_name_outlive_the_name() {
        let card = Card::new().suite(&(axpy_test("a", "axpy") + &axpy_test("b", "axpy")));
        let (full, empty) = (("DOUBLE_NAME", "AMD Instinct MI210"), ("DOUBLE_NAME", ""));
        let old = card.run(&["bench", "--save", "--history", "history", "--label", "1"], &[full]).exits(0);
        let former = card.sandbox.read("baselines/gfx90a-amd-instinct-mi210-60cu.csv");

        card.set_pci_id(0x740c);
        assert_eq!(timing(&card.run(&["bench", "card/a"], &[empty]).exits(0))["verdict"], "no-baseline");
        card.set_pci_id(0x740f);
        let new = card.run(&["bench", "--history", "history", "--label", "2"], &[empty, TWICE_AS_SLOW]).exits(1);
        assert_eq!(timing(&new)["verdict"], "slower");

        card.sandbox.write("old.json", &old.stdout).write("new.json", &new.stdout);
        assert_eq!(card.run(&["compare", "old.json", "new.json"], &[]).exits(1).json()["timed"][0]["timing"]["verdict"], "slower");
        let report = card.run(&["report", "--history", "history"], &[]).json();
        assert!(report["last_night"] == "2" && report["silent"] == Value::Array(Vec::new()), "{report}");

        card.run(&["bench", "--save", "card/a"], &[empty, TWICE_AS_SLOW]).exits(0).says("the other rows of");
        let moved = card.sandbox.read("baselines/gfx90a-pci-740f-60cu.csv");
        assert_eq!((moved.lines().count(), moved.lines().last()), (3, former.lines().last()));
        assert_ne!(moved, former);
    }

    fn a_baseline_keeps_its_method_until_the_next_save() {
        let card = Card::new().suite(&axpy_test("a", "axpy"));
        let saved = card.run(&["bench", "--save"], &[]).exits(0);
        assert_timed(&saved, MICROSECONDS, "graph-unfenced-cold", "no-baseline");
        // A sample has 12 iterations. The double charges it 12 µs for a fence, and 120 for the callback of 6.3.
        let (file, older) = ("baselines/gfx90a-test-double-60cu.csv", MICROSECONDS + 11.0);
        let row = card.sandbox.read(file).replace("graph-unfenced", "graph");
        card.sandbox.write(file, row.replace("60.96", "71.96"));

        let kept = card.run(&["bench"], &[HIP_6_3]).exits(0).says("the next --save changes to stream-ahead-unfenced");
        assert_timed(&kept, older, "graph-cold", "same");
        assert_eq!(timing(&card.run(&["bench"], &[HIP_6_3, TWICE_AS_SLOW]).exits(1))["verdict"], "slower");

        card.run(&["bench", "--save"], &[HIP_6_3]).exits(0);
        assert_eq!(card.sandbox.read(file).lines().count(), 2);
        assert_timed(&card.run(&["bench"], &[HIP_6_3]).exits(0), MICROSECONDS, "stream-ahead-unfenced-cold", "same");
    }

    fn a_slow_host_gets_a_head_start_or_else_puts_the_time_in_doubt() {
        let card = Card::new().suite(&axpy_test("a", "axpy"));
        let (hip_5_5, slow) = (("DOUBLE_VERSION", "50530201"), ("DOUBLE_MODE", "slow-host"));
        assert_timed(&card.run(&["bench"], &[hip_5_5, slow]).exits(0), MICROSECONDS, "stream-ahead-cold", "no-baseline");

        card.run(&["bench", "--save"], &[hip_5_5]).exits(0);
        let file = "baselines/gfx90a-test-double-60cu.csv";
        card.sandbox.write(file, card.sandbox.read(file).replace("stream-ahead", "stream"));
        let kept = card.run(&["bench"], &[hip_5_5, slow]).exits(0).says("the host may have set this time");
        assert_eq!(timing(&kept)["verdict"], "inconclusive");
    }

    fn an_emulated_card_is_recorded_as_simulated_and_never_timed() {
        let card = Card::new().suite(&axpy_test("a", "axpy"));
        let library = card.sandbox.path("librocjitsu_kmd.so");
        let mut compiler = card.sandbox.program("gcc", &["-shared", "-x", "c", "/dev/null", "-o"]);
        Ran::of(compiler.arg(&library)).exits(0);
        let rocr = resource("ROCM").join("lib/libhsa-runtime64.so.1");
        for (variable, sign) in [
            (("LD_PRELOAD", rocr.to_str().unwrap()), "ROCr runs without a kernel driver"),
            (("HSA_MODEL_LIB", "model.so"), "HSA_MODEL_LIB is set"),
            (("LD_PRELOAD", library.to_str().unwrap()), "rocjitsu is loaded"),
        ] {
            let record = card.run(&["run", "n=1000"], &[variable]).exits(0).json();
            let (device, result) = (&record["devices"][0], &record["results"][0]);
            assert!(device["simulated"] == true && result["simulated"] == true, "{record}");
            assert!(device["simulated_because"] == sign && device["class"] == "emulated-gfx90a", "{device}");
            card.run(&["bench", "--save"], &[variable]).exits(3).says(sign);
        }
        assert!(!card.sandbox.path("baselines").exists());
    }

    fn launches_that_a_runtime_would_let_through_are_refused() {
        let card = Card::with("gfx1101", &resource("HIP_HEADERS").join("7.1"));
        let shared = "extern \"C\" __global__ void tiled(float, const float* x, float* y, int n) {
            __shared__ float tile[10000];
            tile[n] = *x, __syncthreads(), *y = tile[threadIdx.x];
        }";
        card.sandbox.write("suites/card/kernels.hip", card.sandbox.read("suites/card/kernels.hip") + shared);
        let tests = [
            axpy_test("a", "axpy").replace("\"ceil_div(n, 256)\"", "16777216"),
            axpy_test("b", "tiled") + "shared = 25537\n",
            axpy_test("c", "tiled") + "shared = 25536\n",
        ];
        let ran = card.suite(&tests.concat()).run(&["run", "n=1000"], &[]).exits(1);
        assert_eq!(column(&ran.json()["results"], "status"), ["error", "error", "pass"]);
        ran.says("2^32 or more threads along x").says("65537 bytes of shared memory");
    }

    fn wave64_code_is_refused_only_where_the_plan_counted_on_wave32() {
        let card = Card::with("gfx1101", &resource("HIP_HEADERS").join("6.2"));
        let wide = |name, keys: &str| axpy_test(name, "axpy") + "flags = [\"-mwavefrontsize64\"]\n" + keys;
        let card = card.suite(&wide("a", ""));
        card.run(&["build", "--arch", "gfx1101", "--out", "suites/card"], &[]).exits(0);
        let prebuilt = |name| axpy_test(name, "axpy").replace("source = \"kernels.hip\"", "binary = \"card.a.only.gfx1101.co\"");
        let by_wave = |test: String| test.replace("block = [256]", "block = [\"8 * wave\"]");
        let tests = [
            (wide("a", ""), "pass"),
            (wide("b", "requires = [\"wave32\"]\n"), "error"),
            (wide("c", "requires = [\"wave32|wave64\", \"wmma\"]\n"), "pass"),
            (wide("d", "when = \"wave == 32\"\n"), "error"),
            (by_wave(wide("e", "")), "error"),
            (by_wave(wide("f", "")).replace("alpha = 2.5", "alpha = 2.5, wave = 64"), "pass"),
            (prebuilt("g"), "pass"),
            (by_wave(prebuilt("h")), "error"),
        ];
        let (tests, statuses): (String, Vec<&str>) = tests.into_iter().unzip();
        let ran = card.suite(&tests).run(&["run", "n=1000"], &[]).exits(1);
        assert_eq!(column(&ran.json()["results"], "status"), statuses);
        ran.says("`axpy` is built for wave64, but the variant was planned for wave32");
    }
}
