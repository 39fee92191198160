//! What the processes under `exec` see, and that they end with it.

use super::program::{built, exec, record};
use crate::support::{Ran, Sandbox, column, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// Starts `command`, and waits for it to print a process's id.
fn start(command: &mut Command) -> (Child, Pid) {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (child, Pid::from_raw(line.trim().parse().unwrap()))
}

fn wait_for_end(pid: Pid) {
    let is_zombie = |stat: String| stat.contains(") Z ");
    eventually("the program's end", || {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, is_zombie).then_some(())
    });
}

#[test]
fn bad_usage_names_its_cause() {
    let sandbox = Sandbox::new();
    for (flags, program, cause) in [
        (&["--device", "sim:gfx90a"][..], "true", "one emulated chip"),
        (&["--device", "emu"], "true", "one emulated chip"),
        (&["--device", "emu:gfx906"], "true", "unsupported target gfx906"),
        (&["--device", "emu:gfx11-generic"], "true", "a card is one chip"),
        (&["--unchecked", "races"], "true", "race on shared memory"),
        (&[], "./absent", "cannot start `./absent`"),
    ] {
        Ran::of(exec(&sandbox, flags).arg(program)).exits(2).says(cause);
    }
}

#[test]
fn a_program_sees_the_virtual_card_and_no_other() {
    let sandbox = Sandbox::new();
    let temporary = sandbox.path(&"a long name: ".repeat(10));
    std::fs::create_dir(&temporary).unwrap();
    let script = "grep -h gfx_target /sys/class/kfd/kfd/topology/nodes/*/properties; ls /dev/dri; \
        echo ${HIP_VISIBLE_DEVICES-unset} ${HSA_OVERRIDE_GFX_VERSION-unset}; cat";
    let mut command = exec(&sandbox, &["--device", "emu:gfx1101", "--allow-idle"]);
    command
        .env("HIP_VISIBLE_DEVICES", "3")
        .env("HSA_OVERRIDE_GFX_VERSION", "10.3.0")
        .env("TMPDIR", &temporary);
    command.stdin(std::fs::File::open(sandbox.write("input", "typed\n").path("input")).unwrap());
    let ran = Ran::of(command.args(["sh", "-c", script])).exits(0);
    assert_eq!(ran.stdout, "gfx_target_version 110001\nrenderD128\nunset unset\ntyped\n");
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
}

#[test]
fn nothing_outlives_the_supervisor() {
    let sandbox = Sandbox::new();
    for (then, signal, code) in [
        ("exit 4", None, Some(4)),
        ("wait", Some(Signal::SIGTERM), Some(130)),
        ("wait", Some(Signal::SIGKILL), None),
    ] {
        let script = format!("setsid sleep 600 & echo $!; {then}");
        let (mut supervisor, daemon) = start(exec(&sandbox, &[]).args(["sh", "-c", &script]));
        kill(Pid::from_raw(supervisor.id().cast_signed()), signal).unwrap();
        assert_eq!(supervisor.wait().unwrap().code(), code);
        wait_for_end(daemon);
    }
}

under_hip! {
    fn a_script_shares_the_card_and_cannot_hide_a_finding() {
        let sandbox = Sandbox::new();
        let script = "\"$0\" right & \"$0\" store-past >/dev/null 2>&1; wait";
        Ran::of(exec(&sandbox, &[]).args(["sh", "-c", script]).arg(built())).exits(1).says("out of bounds");
        let record = record(&sandbox);
        assert_eq!(column(&record["kernels"], "launches"), ["6"]);
        assert!(record["program_exit"] == 0 && record["processes"] == 2, "{record}");
    }

    fn an_endless_kernel_ends_with_its_process() {
        let sandbox = Sandbox::new();
        let (mut supervisor, program) = start(exec(&sandbox, &[]).arg(built()).arg("endless"));
        kill(program, Signal::SIGTERM).unwrap();
        assert_eq!(supervisor.wait().unwrap().code(), Some(128 + 15));
    }
}
