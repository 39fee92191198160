//! What `exec` makes of right and wrong programs.

use super::program::play;
use crate::support::column;

const ABORTED: i32 = 128 + 6;
const KILLED: i32 = 128 + 9;

/// The scene ends with `code`, and has one finding, in `kernel`, which starts with the first of `words` and has the rest.
#[track_caller]
fn finds(scene: &str, code: i32, kernel: &str, words: &[&str]) {
    let (ran, record) = play(scene, &[]);
    assert_eq!(column(&record["findings"], "kernel"), [kernel], "{ran:?}");
    let message = record["findings"][0]["message"].as_str().unwrap();
    assert!(message.starts_with(words[0]) && words.iter().all(|word| message.contains(word)), "{message}");
    ran.exits(code).says(message);
}

under_hip! {
    fn a_right_program_passes_with_its_own_kernels_counted() {
        let (ran, record) = play("right", &[]);
        assert_eq!(ran.exits(0).says("3 launches of 1 kernel").stdout, "done\n");
        assert_eq!(column(&record["kernels"], "name"), ["demo::twice<int>"]);
        let kernel = &record["kernels"][0];
        assert!(kernel["launches"] == 3 && kernel["cost"]["global_bytes"].as_u64() >= Some(3 * 800), "{kernel}");
        assert!(record["simulated"] == true && column(&record["findings"], "kernel").is_empty(), "{record}");
        play("exit-5", &[]).0.exits(5);
    }

    fn copies_memory_streams_and_padding_raise_no_finding() {
        for device in ["emu:gfx90a", "emu:gfx1030"] {
            play("services", &["--device", device]).0.exits(0).says("with 0 findings");
        }
    }

    fn a_kernel_prints_in_order_with_its_program() {
        let said = |thread| format!("thread {thread} says 42, at a length that takes several packets\n");
        assert_eq!(play("printf", &[]).0.exits(0).stdout, format!("before\n{}{}after\ndone\n", said(0), said(1)));
    }

    fn a_program_that_launches_no_kernel_of_its_own_exits_3() {
        play("host-only", &[]).0.exits(3).says("never opened the card");
        // The runtime's kernels do its copies.
        play("only-copies", &[]).0.exits(3).says("none of its own kernels ran");
        play("host-only", &["--allow-idle"]).0.exits(0);
    }

    fn a_result_that_was_never_stored_is_no_zero() {
        play("never-stored", &[]).0.exits(7);
        play("never-stored", &["--unchecked", "unwritten", "--allow-idle"]).0.exits(0);
        play("right", &["--skip-kernels"]).0.exits(7);
    }

    fn bounds_are_those_of_the_exact_allocation() {
        let place = ["out of bounds: a store to byte 4096", "which has 4096 bytes", "launch 1 ", "program.hip:17"];
        finds("store-past-page", 1, "demo::twice<int>", &place);
        finds("load-past", 1, "move", &["out of bounds: a value from byte 512", "which has 512 bytes"]);
        finds("load-past-padding", 1, "move", &["out of bounds: a value from byte 252"]);
        for scene in ["store-past-pinned", "store-past-managed"] {
            finds(scene, 1, "demo::twice<int>", &["out of bounds: a store to byte 400", "which has 400 bytes"]);
        }
        finds("after-free", 1, "move", &["out of bounds", "which had 512 bytes", "use after free"]);
    }

    fn a_repeated_finding_is_counted_and_the_program_goes_on() {
        let (ran, record) = play("store-past", &[]);
        assert_eq!(column(&record["findings"], "count"), ["3"]);
        let ran = ran.exits(1).says("byte 400 of").says("3 times").says("done");
        assert_eq!(ran.stderr.matches("in kernel").count(), 1);
    }

    fn unwritten_memory_is_followed_across_launches_and_copies() {
        finds("unwritten-sum", 1, "accumulate", &["unwritten", "which nothing has written", "the host"]);
        finds("unwritten-register", 1, "total", &["unwritten", "a register that nothing has written", "the host"]);
        finds("unwritten-shift", 1, "demo::twice<int>", &["unwritten", "the host"]);
        finds("unwritten-index", 1, "gather", &["unwritten", "reaches an address", "in kernel `move`"]);
    }

    fn a_check_is_turned_off_only_for_the_kernel_that_is_named() {
        finds("race", 1, "reverse", &["race on shared memory"]);
        play("race", &["--unchecked", "race on shared memory:reverse"]).0.exits(0).says("unchecked: race on shared");
        play("race", &["--unchecked", "race on shared memory:rev", "--unchecked", "hazard"]).0.exits(1);
    }

    fn a_launch_that_the_program_does_not_wait_for_is_no_pass() {
        finds("quits", 1, "endless", &["unfinished"]);
        // Whether the last launch is reached depends on how soon the process ends.
        play("no-wait", &[]).0.exits(1).says("`demo::twice<int>`");
    }

    fn a_fault_reaches_the_runtime_and_an_unsupported_instruction_ends_the_program() {
        finds("wild", ABORTED, "move", &["out of bounds: a store to address 0x1000"]);
        finds("assert", ABORTED, "insist", &["assertion failed", "number == 1"]);
        finds("unsupported", KILLED, "unheard_of", &["unsupported", "s_rfe_b64"]);
    }
}
