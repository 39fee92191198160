//! `run` on the HIP path, in what the virtual card cannot play: HIP 7's interface, a card that is taken for real, and a
//! driver that breaks.

use crate::support::double::{Card, axpy_test};
use crate::support::{Ran, resource};

fn statuses(ran: &Ran) -> String {
    let results = ran.json()["results"].as_array().unwrap().clone();
    results.iter().map(|result| result["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn with_timeout(test: &str) -> String {
    test.replace("reference =", "timeout = 2\nreference =")
}

on_the_double! {
    fn runs_under_the_interface_of_hip_7() {
        let card = Card::with("gfx1101", &resource("HIP_HEADERS").join("7.1")).suite(&axpy_test("axpy", "axpy"));
        let ran = card.run(&["run"], &[]).exits(0);
        assert_eq!(statuses(&ran), "pass pass");
        let device = &ran.json()["devices"][0];
        assert!(device["id"] == "hip:0" && device["target"] == "gfx1101" && device["simulated"] == false, "{device}");
        assert!(device["toolchain"].as_str().unwrap().starts_with("HIP 7.1."), "{device}");
    }

    fn a_buffer_that_travels_in_pieces_is_poisoned_and_checked_to_its_end() {
        let test = |name, kernel| {
            let test = axpy_test(name, kernel).replace("[100, 1000]", "4300000").replace("inout", "out");
            test.replace("reference = \"axpy\"", "reference = 'scale'")
        };
        let short = test("b", "stores").replace("ceil_div(n, 256)", "ceil_div(n, 256) - 1");
        let suite = [test("a", "stores"), short, test("c", "scribbles")].concat();
        let card = Card::new().suite(&suite);
        card.sandbox.write("wavecheck.toml", "harsh = false");
        let ran = card.run(&["run"], &[("WAVECHECK_EMULATE_FAILURES", "0")]).exits(1);
        assert_eq!(statuses(&ran), "pass fail fail");
        ran.says("224 of 4300000 elements of `y` are unwritten")
            .says("changed the input `x`: 1 of 4300000 elements differ, first x[2150000]");
    }

    fn an_error_that_sticks_costs_its_own_cases_only() {
        let tests = [("a", "faults"), ("b", "axpy")].map(|(name, kernel)| axpy_test(name, kernel));
        let ran = Card::new().suite(&tests.concat()).run(&["run"], &[]).exits(1);
        assert_eq!(statuses(&ran), "crash crash pass pass");
        ran.says("the GPU faulted: hipErrorIllegalAddress (700)");
    }

    fn a_wrong_signature_or_a_refused_launch_is_an_error() {
        let tests = [
            axpy_test("a", "axpy").replace("i32 n", "u32 n"),
            axpy_test("b", "axpy").replace("block = [256]", "block = [256, 2]"),
            axpy_test("c", "axpy"),
        ];
        let ran = Card::new().suite(&tests.concat()).run(&["run", "n=1000"], &[]).exits(1);
        assert_eq!(statuses(&ran), "error error pass");
        ran.says("argument 4 is declared `u32 n`, but the kernel takes `int`")
            .says("cannot launch `axpy` with grid [4, 1, 1], block [256, 2, 1]");
    }

    fn the_run_stops_if_the_card_stays_wedged_after_a_hang() {
        let card = Card::new().suite(&(with_timeout(&axpy_test("a", "wedges")) + &axpy_test("b", "axpy")));
        let ran = card.run(&["run", "n=1000"], &[("WAVECHECK_PROBE_TIMEOUT", "5")]).exits(3);
        assert_eq!(statuses(&ran), "timeout not-run");
    }

    fn a_runtime_that_hangs_or_aborts_in_discovery_exits_3() {
        let card = Card::new().suite(&axpy_test("axpy", "axpy"));
        card.run(&["run"], &[("DOUBLE_MODE", "hang-in-discovery"), ("WAVECHECK_PROBE_TIMEOUT", "1")])
            .exits(3)
            .says("gave no answer");
        card.run(&["run", "--device", "any"], &[("DOUBLE_MODE", "abort-in-discovery")])
            .exits(3)
            .says("Cannot create a device");
    }

    fn small_cases_share_one_module_and_one_allocation() {
        let sizes = format!("{:?}", Vec::from_iter(1..=50));
        let card = Card::new().suite(&axpy_test("axpy", "axpy").replace("[100, 1000]", &sizes));
        assert_eq!(statuses(&card.run(&["run"], &[]).exits(0)), ["pass"; 50].join(" "));
        assert_eq!(card.sandbox.read("calls"), "hipModuleLoadData\nhipMalloc\n");
    }

    fn a_siblings_prebuilt_code_loads_only_when_allowed_and_is_recorded() {
        let card = Card::with("gfx1035", &resource("HIP_HEADERS").join("6.2"))
            .suite(&axpy_test("axpy", "axpy"));
        card.run(&["build", "--arch", "gfx1030", "--out", "suites/card"], &[]).exits(0);
        let prebuilt = r#"binary = "card.axpy.only.gfx1030.co""#;
        let card = card.suite(&axpy_test("axpy", "axpy").replace(r#"source = "kernels.hip""#, prebuilt));

        let refused = card
            .run(&["run"], &[])
            .exits(1)
            .says("it has code for gfx1030, and the device needs gfx1035 or gfx10-3-generic");
        assert_eq!(statuses(&refused), "error error");
        let allowed = card.run(&["run", "--allow-sibling"], &[]).exits(0).json();
        assert_eq!(
            (&allowed["results"][1]["code_target"], &allowed["results"][1]["compiler"]),
            (&"gfx1030".into(), &"prebuilt".into())
        );
    }

    fn a_hunt_on_a_card_shrinks_a_wrong_result_and_a_crash() {
        let tests = [("a", "wrong"), ("b", "faults")].map(|(name, kernel)| axpy_test(name, kernel));
        let suite = tests.concat().replace("reference =", "vary = { n = [1, 500] }\nreference =");
        let ran = Card::new().suite(&suite).run(&["hunt", "--seconds", "600"], &[]).exits(1);
        assert_eq!(statuses(&ran), "skip fail skip crash");
        ran.says("n = 1 }]");
    }
}
