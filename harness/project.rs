//! Project defaults from `wavecheck.toml`.

use crate::fleet::Fleet;
use crate::model::chip::{ProcessorDecl, Table};
use crate::report::site::Settings;
use crate::run::Scope;
use crate::support::document::{FileError, Node};
use crate::support::exit::ExitError;
use std::path::{Path, PathBuf};

const FILE: &str = "wavecheck.toml";
const FORMAT: u32 = 1;
const DEFAULT_FLEET: [&str; 3] = ["gfx90a", "gfx1030", "gfx1101"];

/// The project that a command runs in. Its paths are relative to the current folder.
pub struct Project {
    /// The folder of `wavecheck.toml`, if there is one here or above.
    pub root: Option<PathBuf>,
    pub table: Table,
    /// The targets that the project's nightly covers.
    pub fleet: Vec<String>,
    /// The `[fleet]` table, where there is one.
    pub nightly: Option<Fleet>,
    pub suites: Vec<PathBuf>,
    /// Run the bundled suites as well.
    pub bundled: bool,
    pub baselines: PathBuf,
    pub history: Option<PathBuf>,
    pub site: Option<PathBuf>,
    pub rocm: Option<PathBuf>,
    pub python: Option<PathBuf>,
    /// In percent, against a stored baseline.
    pub threshold: Option<f64>,
    /// `run` adds passes of harsh inputs.
    pub harsh: bool,
    pub reporting: Settings,
}

impl Project {
    /// Reads the nearest `wavecheck.toml`, looking upwards no further than the top of a git repository.
    pub fn find() -> Result<Self, ExitError> {
        let here = std::env::current_dir()
            .map_err(|error| ExitError::usage(format!("the current folder is gone: {error}")))?;
        let mut relative = PathBuf::new();
        for folder in here.ancestors() {
            // A broken symlink must be reported. If it were ignored, the run would fall back to the bundled suites.
            if folder.join(FILE).symlink_metadata().is_ok() {
                return Ok(Self::read(&relative)?);
            }
            if folder.join(".git").exists() {
                break;
            }
            relative.push("..");
        }
        Ok(Self::defaults())
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.root.as_ref().map(|root| root.join(FILE))
    }

    /// What the project in `root` tests. `None` if its file cannot be read.
    pub fn scope_in(root: &Path) -> Option<Scope> {
        let project = if root.join(FILE).exists() { Self::read(root).ok()? } else { Self::defaults() };
        let suites = if project.suites.is_empty() { vec![root.join("suites")] } else { project.suites };
        Some(Scope { suites, targets: project.fleet, harsh: project.harsh })
    }

    fn defaults() -> Self {
        Self {
            root: None,
            table: Table::builtin(),
            fleet: DEFAULT_FLEET.map(str::to_owned).to_vec(),
            nightly: None,
            suites: Vec::new(),
            bundled: false,
            baselines: "baselines".into(),
            history: None,
            site: None,
            rocm: None,
            python: None,
            threshold: None,
            harsh: true,
            reporting: Settings::default(),
        }
    }

    fn read(root: &Path) -> Result<Self, FileError> {
        let top = Node::read(&root.join(FILE))?;
        top.check_format(FORMAT)?;
        let fields = top.fields(&[
            "format",
            "suites",
            "bundled",
            "baselines",
            "history",
            "site",
            "rocm",
            "python",
            "threshold",
            "harsh",
            "target",
            "fleet",
            "retired",
            "forge",
            "accept",
        ])?;
        let path = |node: &Node| Ok(root.join(node.text()?));
        // A bare name is looked for on the PATH.
        let program =
            |node: &Node| if node.text()?.contains('/') { path(node) } else { Ok(node.text()?.into()) };
        let mut project = Self { reporting: Settings::read(fields)?, ..Self::defaults() };
        fields.each("target", |node| project.table.add(row(node)?).map_err(|message| node.error(message)))?;
        if let Some(node) = fields.get("fleet") {
            let nightly =
                Fleet { reporting: project.reporting.clone(), ..Fleet::read(node, &project.table, root)? };
            (project.fleet, project.nightly) = (nightly.targets(), Some(nightly));
        }
        Ok(Self {
            root: Some(root.to_owned()),
            suites: fields.each("suites", path)?,
            bundled: fields.optional("bundled", Node::flag)?.unwrap_or(false),
            baselines: fields.optional("baselines", path)?.unwrap_or_else(|| root.join(&project.baselines)),
            history: fields.optional("history", path)?,
            site: fields.optional("site", path)?,
            rocm: fields.optional("rocm", path)?,
            python: fields.optional("python", program)?,
            threshold: fields.optional("threshold", Node::positive)?,
            harsh: fields.optional("harsh", Node::flag)?.unwrap_or(true),
            ..project
        })
    }
}

fn row(node: &Node) -> Result<ProcessorDecl, FileError> {
    let fields = node.fields(&[
        "name",
        "like",
        "wave",
        "features",
        "generic",
        "shared_kib",
        "infinity_cache_mib",
        "cus",
        "flushes_subnormals",
        "capabilities",
    ])?;
    let text = |key| Ok::<_, FileError>(fields.optional(key, Node::text)?.map(str::to_owned));
    Ok(ProcessorDecl {
        name: fields.require("name")?.text()?.to_owned(),
        like: text("like")?,
        wave: fields.optional("wave", Node::count)?,
        features: fields.optional("features", Node::texts)?,
        generic: text("generic")?,
        shared_kib: fields.optional("shared_kib", Node::count)?,
        infinity_cache_mib: fields.optional("infinity_cache_mib", Node::count)?,
        cus: fields.optional("cus", Node::count)?,
        flushes_subnormals: fields.optional("flushes_subnormals", Node::flag)?,
        capabilities: fields.optional("capabilities", Node::texts)?,
    })
}
