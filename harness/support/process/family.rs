//! The processes that a worker started, including those that left its process group.

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::Pid;
use std::collections::{HashMap, HashSet};
use std::io;
use std::process::{Child, ExitStatus};

/// Keeps every process that this one starts among its descendants, even a daemon whose parent has gone.
pub fn adopt_orphans() {
    // If the kernel refuses, only daemons are missed.
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// Kills every descendant of this process, if it adopts orphans.
pub fn kill_own() {
    if nix::sys::prctl::get_child_subreaper() == Ok(true) {
        kill_descendants(nix::unistd::getpid());
    }
}

/// Waits for `child`, and meanwhile reaps adopted orphans, since a script may be waiting for one to vanish.
pub fn wait_among_orphans(child: &mut Child) -> io::Result<ExitStatus> {
    let own = Pid::from_raw(child.id().cast_signed());
    let next_to_end = || waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT).ok()?.pid();
    while let Some(orphan) = next_to_end().filter(|ended| *ended != own) {
        let _ = waitpid(orphan, None);
    }
    child.wait()
}

/// Kills every descendant of `root`, and then any that were started meanwhile.
pub(super) fn kill_descendants(root: Pid) {
    let mut killed = HashSet::new();
    loop {
        let fresh: Vec<Pid> = descendants(root).into_iter().filter(|pid| killed.insert(*pid)).collect();
        if fresh.is_empty() {
            return;
        }
        for pid in fresh {
            let _ = kill(pid, Signal::SIGKILL);
        }
    }
}

fn descendants(root: Pid) -> Vec<Pid> {
    let parent_and_pid = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The line is `pid (name) state parent`, and the name may hold anything.
        let parent = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        Some((Pid::from_raw(parent), Pid::from_raw(pid)))
    };
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for (parent, pid) in std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(parent_and_pid)
    {
        children.entry(parent).or_default().push(pid);
    }
    let (mut found, mut parents) = (Vec::new(), vec![root]);
    while let Some(parent) = parents.pop() {
        let own = children.remove(&parent).unwrap_or_default();
        found.extend(&own);
        parents.extend(own);
    }
    found
}
