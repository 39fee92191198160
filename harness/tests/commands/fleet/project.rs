//! A project with one small suite and a fleet.

use crate::support::{Sandbox, eventually};
use serde_json::Value;
use std::path::PathBuf;

pub const SUITE: &str = include_str!("suite.toml");

/// `fleet` is the body of its `[fleet]` table.
pub fn project(fleet: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("suites/s/copy.hip", include_str!("copy.hip"));
    sandbox.write("wavecheck.toml", format!("[fleet]\n{fleet}"));
    change_suite(&sandbox, &[]);
    sandbox
}

/// Writes the suite with each pair's first text replaced by its second.
pub fn change_suite(sandbox: &Sandbox, changes: &[(&str, &str)]) {
    let changed = changes.iter().fold(SUITE.to_owned(), |suite, (old, new)| suite.replace(old, new));
    sandbox.write("suites/s/suite.toml", changed);
}

/// The `field` of each item of a JSON list.
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

/// The newest night's folder in the usual history, once there is one.
pub fn last_night(sandbox: &Sandbox) -> Option<PathBuf> {
    let folders = std::fs::read_dir(sandbox.path("reports/history/.nights")).ok()?;
    folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).max()
}

/// Waits until shard 2 of the newest night's `machine` has one result on disk, and so is in its second case.
pub fn await_half_a_shard(sandbox: &Sandbox, machine: &str) {
    eventually("a shard's first result", || {
        let folder = last_night(sandbox)?.join("machines").join(machine).join("2-run");
        let mut files = std::fs::read_dir(folder).ok()?.flatten().map(|file| file.path());
        let journal = files.find(|path| path.extension().is_some_and(|extension| extension == "journal"))?;
        (std::fs::read_to_string(journal).ok()?.matches('\n').count() == 2).then_some(())
    });
}

/// A `wavecheck fleet --json -` that runs beside its test, and is ended with it.
pub struct Running {
    child: std::process::Child,
    streams: [PathBuf; 2],
}

impl Running {
    pub fn start(sandbox: &Sandbox, command: &mut std::process::Command) -> Self {
        let streams = ["stdout", "stderr"].map(|name| sandbox.path(name));
        let [stdout, stderr] = streams.each_ref().map(|path| std::fs::File::create(path).unwrap());
        Self { child: command.args(["--json", "-"]).stdout(stdout).stderr(stderr).spawn().unwrap(), streams }
    }

    pub fn terminate(&self) {
        let id = nix::unistd::Pid::from_raw(self.child.id().cast_signed());
        nix::sys::signal::kill(id, nix::sys::signal::Signal::SIGTERM).unwrap();
    }

    pub fn finish(mut self) -> crate::support::Ran {
        let code = eventually("the end of the night", || self.child.try_wait().unwrap()).code();
        let [stdout, stderr] = self.streams.each_ref().map(|path| std::fs::read_to_string(path).unwrap());
        crate::support::Ran { code, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A signal that it can catch, so that it ends its shards too.
        if self.child.try_wait().is_ok_and(|ended| ended.is_none()) {
            self.terminate();
        }
        let _ = self.child.wait();
    }
}
