//! The planted bugs of `commands/bugs`.

use super::{Ran, Sandbox, packaged};
use serde::Deserialize;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A folder of suites, with a CSV file of the same name that lists their bugs.
#[derive(Clone, Copy)]
pub struct Corpus(&'static str);

/// Mistakes of every sort.
pub const COMMON: Corpus = Corpus("common");
/// Bugs that ordinary inputs hide.
pub const UNUSUAL: Corpus = Corpus("unusual");

/// A row of a corpus's CSV file.
#[derive(Deserialize)]
pub struct Bug {
    pub bug: String,
    pub output: String,
    pub mistake: String,
    /// What the failure's message must hold. A bug that is missed has nothing here.
    pub says: Option<String>,
}

impl Corpus {
    fn folder(self) -> PathBuf {
        packaged("harness/tests/commands/bugs").join(self.0)
    }

    /// The folder and the text of each suite.
    fn suites(self) -> impl Iterator<Item = (PathBuf, String)> {
        let paths = std::fs::read_dir(self.folder()).unwrap().map(|entry| entry.unwrap().path());
        let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path.join("suite.toml")).unwrap());
        paths.filter(|path| path.is_dir()).map(read)
    }

    pub fn bugs(self) -> Vec<Bug> {
        let mut rows = csv::Reader::from_path(self.folder().with_extension("csv")).unwrap();
        rows.deserialize().map(Result::unwrap).collect()
    }

    /// A run of the kernels in the simulator, with `--json -`.
    pub fn command(self, sandbox: &Sandbox) -> Command {
        simulate(sandbox, &self.folder())
    }

    /// The same, on a copy of the suites in which no test declares anything about its inputs.
    pub fn undeclared(self, sandbox: &Sandbox) -> Command {
        for (folder, text) in self.suites() {
            // The sources stay where they are, so that the cache knows them.
            let text = text.replace("source = \"", &format!("source = \"{}/", folder.display()));
            let kept: Vec<&str> = text.lines().filter(|line| !is_declaration(line)).collect();
            let name = folder.file_name().unwrap().display();
            sandbox.write(&format!("{}/{name}/suite.toml", self.0), kept.join("\n"));
        }
        simulate(sandbox, &sandbox.path(self.0))
    }

    /// The line in which a bug's test declares its inputs.
    pub fn declaration(self, bug: &str) -> Option<String> {
        self.suites().find_map(|(_, text)| {
            let test = text.split("[[test]]").find(|test| test.contains(&format!("\"{bug}\"")))?;
            test.lines().find(|line| is_declaration(line)).map(str::to_owned)
        })
    }
}

fn is_declaration(line: &str) -> bool {
    ["fill =", "domain =", "special ="].iter().any(|key| line.starts_with(key))
}

fn simulate(sandbox: &Sandbox, suites: &Path) -> Command {
    sandbox.command(&["run", "--device", "sim:gfx90a", "--suites", suites.to_str().unwrap(), "--json", "-"])
}

/// The results of a run that must end with the exit code `code`.
pub fn results(command: &mut Command, code: i32) -> Vec<Value> {
    Ran::of(command).exits(code).json()["results"].as_array().unwrap().clone()
}

/// The bug that a result's case has, or `none`.
pub fn planted(result: &Value) -> &str {
    result["case"].as_str().unwrap().split([',', '/']).find_map(|param| param.strip_prefix("bug=")).unwrap()
}

/// The message with which a bug failed, or `None` if it passed.
pub fn failure<'a>(results: &'a [Value], bug: &str) -> Option<&'a str> {
    let result = results.iter().find(|result| planted(result) == bug).unwrap();
    assert!(result["status"] == "fail" || result["status"] == "pass", "{result:#}");
    (result["status"] == "fail").then(|| result["message"].as_str().unwrap())
}
