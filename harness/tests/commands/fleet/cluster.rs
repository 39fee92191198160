//! A real munged, slurmctld and three slurmd, on loopback and in a folder of their own.

use crate::support::{Ran, eventually, resource};
use std::fs::{self, File};
use std::net::{TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const NODES: [&str; 3] = ["n1", "n2", "n3"];

pub struct Cluster {
    folder: tempfile::TempDir,
    daemons: Vec<Child>,
}

impl Cluster {
    pub fn start() -> Self {
        // Slurm has no setting for the address to listen on: it takes that of the host's name.
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        let mut addresses = (host.trim(), 0).to_socket_addrs().unwrap().filter(|address| address.is_ipv4());
        assert!(
            addresses.next().is_some_and(|address| address.ip().is_loopback()),
            "Slurm would listen beyond loopback; map {} to 127.0.0.1 in /etc/hosts, or unset WAVECHECK_TEST_SLURM",
            host.trim()
        );
        // Another process may take a free port before its daemon does.
        (0..3).find_map(|_| Self::attempt()).expect("a daemon of the cluster exited at each start")
    }

    fn attempt() -> Option<Self> {
        let mut cluster = Self { folder: tempfile::tempdir().unwrap(), daemons: Vec::new() };
        let folder = cluster.folder.path().display().to_string();
        let user = nix::unistd::User::from_uid(nix::unistd::getuid()).unwrap().unwrap().name;
        let mut conf = include_str!("slurm.conf").replace("@FOLDER@", &folder).replace("@USER@", &user);
        for (index, listener) in
            [(); 4].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).iter().enumerate()
        {
            conf =
                conf.replace(&format!("@PORT{index}@"), &listener.local_addr().unwrap().port().to_string());
        }
        fs::write(cluster.path("slurm.conf"), conf).unwrap();
        cluster.call("sbin/mungekey", &["--create", &format!("--keyfile={folder}/munge.key")]).exits(0);
        let files = [("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")];
        let [socket, key, pid, seed] =
            files.map(|(flag, ending)| format!("--{flag}={folder}/munge.{ending}"));
        cluster.spawn("munged", &["--foreground", "--force", &socket, &key, &pid, &seed]);
        cluster.await_that(|cluster| cluster.path("munge.socket").exists())?;
        cluster.spawn("slurmctld", &["-D"]);
        NODES.iter().for_each(|node| cluster.spawn("slurmd", &["-D", "-N", node]));
        let states =
            |cluster: &Self| cluster.call("bin/sinfo", &["--noheader", "--Node", "--format=%T"]).stdout;
        cluster.await_that(|cluster| states(cluster).lines().eq(["idle"; 3]))?;
        Some(cluster)
    }

    /// `None` if a daemon exits first.
    fn await_that(&mut self, is_ready: impl Fn(&Self) -> bool) -> Option<()> {
        eventually("the cluster to start", || {
            if self.daemons.iter_mut().any(|daemon| daemon.try_wait().unwrap().is_some()) {
                self.show_logs();
                return Some(None);
            }
            is_ready(self).then_some(Some(()))
        })
    }

    fn spawn(&mut self, daemon: &str, args: &[&str]) {
        let log = File::create(self.path(&format!("{}-{daemon}.log", self.daemons.len()))).unwrap();
        // It dies with this thread even if the test is killed outright.
        let mut command = Command::new("setpriv");
        command.arg("--pdeathsig=KILL").arg(resource("SLURM").join("sbin").join(daemon)).args(args);
        self.join(&mut command).current_dir(self.folder.path()).stdin(Stdio::null());
        self.daemons.push(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes `command` find this cluster, and no other.
    pub fn join<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let path = format!("{}:{}", resource("SLURM").join("bin").display(), std::env::var("PATH").unwrap());
        command.env("SLURM_CONF", self.path("slurm.conf")).env_remove("SLURM_CLUSTERS").env("PATH", path)
    }

    /// Runs one of Slurm's own programs.
    pub fn call(&self, program: &str, args: &[&str]) -> Ran {
        Ran::of(self.join(&mut Command::new(resource("SLURM").join(program))).args(args))
    }

    /// The id and name of each job, and of each element of an array, that has yet to end.
    pub fn jobs(&self) -> Vec<(String, String)> {
        let listed = self.call("bin/squeue", &["--noheader", "--array", "--format=%i %j"]).stdout;
        listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, name)| (id.into(), name.into()))
            .collect()
    }

    /// Switches the last node off.
    pub fn unplug(&mut self) {
        end(self.daemons.pop().unwrap());
        self.call("bin/scontrol", &["update", "NodeName=n3", "State=DOWN", "Reason=unplugged"]).exits(0);
    }

    fn show_logs(&self) {
        let paths =
            fs::read_dir(self.folder.path()).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "log")) {
            eprintln!("{}:\n{}", path.display(), fs::read_to_string(&path).unwrap_or_default());
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.show_logs();
        }
        // A job's processes outlive its slurmd, so the jobs go first.
        if self.daemons.len() > 1 && self.daemons[1].try_wait().is_ok_and(|ended| ended.is_none()) {
            self.call("bin/scancel", &["--partition=all"]);
            let start = Instant::now();
            while !self.jobs().is_empty() && start.elapsed() < Duration::from_secs(60) {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        self.daemons.drain(..).rev().for_each(end);
    }
}

fn end(mut daemon: Child) {
    let _ = daemon.kill();
    let _ = daemon.wait();
}
