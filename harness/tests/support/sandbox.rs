//! A scratch project in which to run the binary.

use super::Ran;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// An empty folder on a machine with no GPU, whatever the real one has.
pub struct Sandbox {
    folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        std::fs::create_dir(sandbox.path("sysroot")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Commits all that is here to a git repository, which is made if there is none.
    pub fn commit(&self) -> &Self {
        for words in ["init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m step"]
        {
            Ran::of(Command::new("git").args(words.split(' ')).current_dir(self.folder.path())).exits(0);
        }
        self
    }

    /// The binary, set to run here with a compile cache that all tests share.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_wavecheck"), args)
    }

    /// Another program, with the same folder and variables as the binary gets.
    pub fn program(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("WAVECHECK_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            // g++ starts sooner than clang, and every process of a run starts it. Other tests choose clang.
            .env("CXX", "g++")
            .env("WAVECHECK_SYSROOT", self.path("sysroot"))
            .env("CUDA_VISIBLE_DEVICES", "")
            .env("WAVECHECK_SEED", "1")
            .env("NO_COLOR", "1");
        command
    }

    /// The binary with a cache of its own, the folder `cache`. It must then build the simulator's
    /// runtime again, which clang does sooner than g++, so it chooses the compiler itself.
    pub fn command_with_cache(&self, cache: &str, args: &[&str]) -> Command {
        let mut command = self.command(args);
        command.env("WAVECHECK_CACHE", self.path(cache)).env_remove("CXX");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs with `--json -`.
    pub fn run_json(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(args).args(["--json", "-"]))
    }
}
