//! `command` tests on an emulated device, and `doctor`'s word on them.

use super::program::built;
use crate::support::{Ran, Sandbox, column, resource};

under_hip! {
    fn a_command_runs_on_the_virtual_card_and_is_judged_by_what_it_did_there() {
        let tests = [
            ("right", "", "pass", ""),
            ("race", "", "fail", "race on shared memory"),
            ("race", "unchecked = ['race on shared memory']", "pass", ""),
            ("store-past", "[[test.rule]]\nthen = 'xfail'\nreason = 'known'\nmessage = 'out of bounds'", "xfail", "known"),
            ("host-only", "", "fail", "no kernel ran"),
            ("host-only", "allow_idle = true", "pass", ""),
            ("endless", "on_emulator = false", "skip", "on_emulator"),
            ("wild", "", "crash", "a store to address 0x1000"),
            ("unsupported", "", "error", "unsupported"),
            ("endless", "timeout = 3", "timeout", ""),
        ];
        let test = |(index, (scene, keys, ..)): (usize, &(&str, &str, _, _))| {
            format!("[[test]]\nname = 't{index}'\ncommand = [{:?}, '{scene}']\n{keys}\n", built())
        };
        let sandbox = Sandbox::new();
        sandbox.write("suites/s/suite.toml", tests.iter().enumerate().map(test).collect::<String>());
        let record = sandbox.run_json(&["run", "--device", "emu:gfx1030"]).exits(1).json();
        let results = &record["results"];
        assert_eq!(column(results, "status"), tests.map(|(_, _, status, _)| status), "{results:#}");
        for (message, (.., words)) in column(results, "message").iter().zip(tests) {
            assert!(message.contains(words), "{message}");
        }
        assert!(results[0]["simulated"] == true && results[0]["cost"]["instructions"].as_u64() > Some(0), "{results}");
    }

    fn doctor_says_on_which_chips_hip_starts() {
        let says = |rocm: &std::path::Path, fleet: &str| {
            let sandbox = Sandbox::new();
            sandbox.write("wavecheck.toml", format!("[fleet]\ntargets = [{fleet:?}]"));
            let mut doctor = sandbox.command(&["doctor", "--json", "-"]);
            let checks = Ran::of(doctor.env("ROCM_PATH", rocm).env("HIPCXX", "")).json()["checks"].clone();
            checks.as_array().unwrap().iter().find(|check| check["check"] == "virtual-card").unwrap().to_string()
        };
        assert!(says(&resource("ROCM"), "gfx1101").contains("HIP 6.3.42134 starts on a virtual gfx1101"));
        assert!(says("no-rocm".as_ref(), "gfx90a").contains("micromamba create"));
    }
}
