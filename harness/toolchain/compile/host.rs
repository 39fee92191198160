//! The C++ compiler for this machine's own processor, which builds simulated kernels and references.

use super::Surroundings;
use super::diagnostics::compiler_output;
use super::surroundings::stamp;
use crate::model::status::Fault;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// The first releases with `_Float16` on x86-64.
const OLDEST_CLANG: u32 = 15;
const OLDEST_GCC: u32 = 12;

/// A clang++ or g++ that is new enough.
#[derive(Clone, Debug)]
pub struct HostCompiler {
    program: PathBuf,
    /// What followed the program in `CXX`, as in `ccache g++`.
    arguments: Vec<String>,
    is_clang: bool,
    identity: String,
    around: Surroundings,
}

impl HostCompiler {
    /// `CXX` if it is set, else clang++ where there is one, else g++. Looked for once in a process.
    pub fn find() -> Result<&'static Self, Fault> {
        static FOUND: LazyLock<Result<HostCompiler, Fault>> = LazyLock::new(search);
        FOUND.as_ref().map_err(Fault::clone)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    pub fn is_clang(&self) -> bool {
        self.is_clang
    }

    /// Differs between any two compilers that could build differently, for cache keys.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    pub fn surroundings(&self) -> &Surroundings {
        &self.around
    }

    fn examine(program: PathBuf, arguments: Vec<String>) -> Result<Self, Fault> {
        let mut command = Command::new(&program);
        command.args(&arguments).args(["-x", "c++", "-dM", "-E", "-v", "/dev/null"]);
        let output = compiler_output(&mut command)?;
        let (macros, log) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let number = |name: &str| {
            macros.lines().find_map(|line| {
                line.strip_prefix("#define ")?.strip_prefix(name)?.trim().parse::<u32>().ok()
            })
        };
        let name = program.display();
        let (is_clang, version, oldest) = match (number("__clang_major__ "), number("__GNUC__ ")) {
            (Some(version), _) => (true, version, OLDEST_CLANG),
            (None, Some(version)) => (false, version, OLDEST_GCC),
            (None, None) => return Err(Fault::error(format!("{name} is neither clang++ nor g++"))),
        };
        if version < oldest {
            return Err(Fault::error(format!(
                "{name} is version {version}, and {oldest} or later is needed"
            )));
        }
        let mut lines: Vec<&str> = macros.lines().collect();
        lines.sort_unstable();
        let file = program.to_str().filter(|name| !name.contains('/')).and_then(on_path);
        let file = stamp(file.as_ref().unwrap_or(&program));
        let folders = search_list(&log);
        let identity =
            format!("{name} {arguments:?} {file} {folders:?} {}", blake3::hash(lines.concat().as_bytes()));
        let around = Surroundings::new(arguments.clone(), folders);
        Ok(Self { program, arguments, is_clang, identity, around })
    }
}

/// The header folders that `-v` printed, in order. They include those that a wrapper script or a variable adds.
fn search_list(log: &str) -> Vec<PathBuf> {
    let list = log.lines().skip_while(|line| !line.ends_with("search starts here:"));
    let list = list.take_while(|line| !line.starts_with("End of search list"));
    list.filter_map(|line| fs::canonicalize(line.strip_prefix(' ')?).ok()).collect()
}

fn search() -> Result<HostCompiler, Fault> {
    let chosen = std::env::var("CXX").unwrap_or_default();
    let words: Vec<&str> = if std::path::Path::new(&chosen).is_file() {
        vec![&chosen]
    } else {
        chosen.split_whitespace().collect()
    };
    if let [program, arguments @ ..] = &words[..] {
        return HostCompiler::examine(
            program.into(),
            arguments.iter().map(|word| word.to_string()).collect(),
        )
        .map_err(|cause| Fault::error(format!("CXX names no usable C++ compiler: {}", cause.message)));
    }
    let mut causes = String::new();
    for program in versions_on_path("clang++").chain(versions_on_path("g++")).chain(on_path("c++")) {
        match HostCompiler::examine(program, Vec::new()) {
            Ok(compiler) => return Ok(compiler),
            Err(cause) => causes += &format!("\n{}", cause.message),
        }
    }
    Err(Fault::error(format!(
        "no C++ compiler was found; install g++ {OLDEST_GCC} or clang++ {OLDEST_CLANG} or later, or name one in CXX{causes}"
    )))
}

/// The first file called `name` in a folder of `PATH`.
pub(super) fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// `name`, and then `name-NN` from the newest down.
pub(super) fn versions_on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let numbered = (OLDEST_GCC..=40).rev().filter_map(move |version| on_path(&format!("{name}-{version}")));
    on_path(name).into_iter().chain(numbered)
}
