//! Runs a night's shards on this machine, one after another, so that two never time on one card at once.

use super::{Machine, Night};
use crate::support::exit::ExitError;
use crate::support::process::{ending, interrupted};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);

/// Runs every shard that the deadline leaves time for, telling `note` of each.
pub fn run(night: &Night, note: impl Fn(String)) -> Result<(), ExitError> {
    let deadline = Instant::now() + night.plan.fleet.deadline;
    for machine in &night.plan.fleet.machines {
        for shard in (1..=machine.shards).take_while(|_| !interrupted()) {
            let why = if Instant::now() >= deadline {
                Some("it had not started by the deadline".to_owned())
            } else {
                note(format!("running shard {shard}/{} of {}", machine.shards, machine.title()));
                run_shard(night, machine, shard, deadline)
                    .unwrap_or_else(|error| Some(format!("cannot run its script with bash: {error}")))
            };
            why.iter().try_for_each(|why| night.record_loss(machine, shard, why))?;
        }
    }
    Ok(())
}

/// Runs one shard. Returns the reason if it was cut short.
fn run_shard(night: &Night, machine: &Machine, shard: u32, deadline: Instant) -> io::Result<Option<String>> {
    let log = File::create(night.log(machine, shard))?;
    let group = Group::start()?;
    let mut command = Command::new("bash");
    command.arg(night.script(machine)).arg(shard.to_string()).process_group(group.id().as_raw());
    let mut child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
    while !interrupted() && Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().is_none().then(|| format!("its script {}", ending(status))));
        }
        std::thread::sleep(POLL);
    }
    // Each finished result is on disk already, and workers end with their supervisor.
    let _ = killpg(group.id(), Signal::SIGKILL);
    child.wait()?;
    Ok(Some(
        if interrupted() { "it was interrupted" } else { "it was still running at the deadline" }.to_owned(),
    ))
}

/// A process group that ends if this process dies, even by SIGKILL.
///
/// Its leader waits on a pipe that only this process holds, and kills the group when the pipe closes.
struct Group(Child);

impl Group {
    fn start() -> io::Result<Self> {
        let mut leader = Command::new("bash");
        leader.args(["-c", "read -r; kill -KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }
}

impl Drop for Group {
    /// Ends only the leader, so that a service that the shard's `setup` started may go on.
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
