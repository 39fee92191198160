//! Where a variant's code comes from, and how it is built.

use super::context::{Context, existing_file};
use super::flag_paths::{beside_suite, library_folders};
use crate::model::chip::Table;
use crate::support::document::{Fields, FileError, Node};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) const KEYS: [&str; 6] = ["source", "binary", "flags", "compiler", "link", "optional"];

/// In a `binary`, this stands for the chip's name.
const TARGET: &str = "{target}";

#[derive(Clone, Debug, PartialEq)]
pub enum CodeKind {
    Source,
    Assembly,
    Binary,
    /// A source with host functions, which launch their own kernels.
    Host(Link),
}

/// The libraries that a `call` needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    /// Each is a name as after `-l`, or a file.
    pub libraries: Vec<String>,
    /// Where they are looked for first. A file's path starts from the first.
    pub folders: Vec<PathBuf>,
    /// The variant is skipped where one of them, or the compiler, is missing.
    pub optional: bool,
}

#[derive(Clone, Debug)]
pub struct CodeDecl {
    pub kind: CodeKind,
    pub file: PathBuf,
    pub flags: Vec<String>,
    /// The source's options in `compile_commands`, if that lists it.
    pub project_flags: Option<Vec<String>>,
    /// The variant asks for the offline compiler.
    pub offline: bool,
}

impl CodeDecl {
    /// `is_called` if the variant names host functions and not kernels.
    pub(super) fn read(
        variant: &Node,
        fields: Fields<'_>,
        is_called: bool,
        context: &Context<'_>,
    ) -> Result<Self, FileError> {
        let refuse = |keys: &[&str], why: &str| {
            keys.iter().find_map(|key| fields.get(key)).map_or(Ok(()), |node| Err(node.error(why)))
        };
        let older = |flags: Vec<String>| context.older.map(|older| older.redirect(&flags)).unwrap_or(flags);
        let flags = fields.optional("flags", Node::texts)?.unwrap_or_default();
        let flags = older(beside_suite(&flags, context.folder));
        let (kind, node) = match (fields.get("source"), fields.get("binary")) {
            (Some(source), None) if is_assembly(source.text()?.as_ref()) => (CodeKind::Assembly, source),
            (Some(source), None) if is_called => (CodeKind::Host(link(fields, &flags, context)?), source),
            (Some(source), None) => (CodeKind::Source, source),
            (None, Some(binary)) => (CodeKind::Binary, binary),
            _ => return Err(variant.error("a variant has either `source` or `binary`")),
        };
        if kind == CodeKind::Binary {
            refuse(
                &["flags", "defines", "compiler"],
                "a `binary` is not compiled, so it takes no flags or defines",
            )?;
        }
        if !matches!(kind, CodeKind::Host(_)) {
            if is_called {
                return Err(node.error(
                    "a `call` needs a HIP `source` that declares the function; `link` names its libraries",
                ));
            }
            refuse(&["link", "optional"], "this key is for a variant with `call`")?;
        }
        let file = match kind == CodeKind::Binary && node.text()?.contains(TARGET) {
            true => context.folder.join(node.text()?),
            false => existing_file(node, context.folder)?,
        };
        let database = context.database.filter(|_| matches!(kind, CodeKind::Source | CodeKind::Host(_)));
        let listed = |database: &super::Database| {
            let today = context.older.and_then(|older| older.in_work_tree(&file.canonicalize().ok()?));
            database.flags(today.as_ref().unwrap_or(&file)).map_err(|error| node.error(error))
        };
        Ok(Self {
            project_flags: database.map(listed).transpose()?.flatten().map(older),
            offline: fields
                .optional("compiler", |node| node.choice("compiler", &[("offline", ())]))?
                .is_some(),
            kind,
            file,
            flags,
        })
    }

    /// Its file on the chip of this name.
    pub fn file_for(&self, chip: &str) -> PathBuf {
        match self.file.to_str().filter(|_| self.kind == CodeKind::Binary) {
            Some(text) => text.replace(TARGET, chip).into(),
            None => self.file.clone(),
        }
    }

    /// The files of a `binary`, on every chip that has one.
    pub fn binaries(&self) -> BTreeSet<PathBuf> {
        let table = Table::builtin();
        table
            .processors()
            .iter()
            .map(|chip| self.file_for(&chip.name))
            .filter(|file| file.is_file())
            .collect()
    }

    /// The project's flags, and then its own.
    pub fn all_flags(&self) -> Vec<String> {
        self.project_flags.iter().flatten().chain(&self.flags).cloned().collect()
    }
}

pub fn is_assembly(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ["s", "asm"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn link(fields: Fields<'_>, flags: &[String], context: &Context<'_>) -> Result<Link, FileError> {
    let build = context.database.map(|database| database.path.with_file_name(""));
    // An older version must not be given the library that was built from today's sources.
    let build = build.map(|today| context.older.and_then(|older| older.in_copy(&today)).unwrap_or(today));
    let library = |node: &Node| match node.text()?.trim() {
        name if name.is_empty() || name.starts_with('-') => Err(node
            .error("write a library's name, such as \"rocblas\", or its file; other options go in `flags`")),
        name => {
            let old = context
                .older
                .filter(|_| name.starts_with('/'))
                .and_then(|older| older.in_copy(name.as_ref()));
            Ok(old.map_or(name.to_owned(), |path| path.display().to_string()))
        }
    };
    Ok(Link {
        libraries: fields.each("link", library)?,
        folders: [context.folder.to_owned()].into_iter().chain(library_folders(flags)).chain(build).collect(),
        optional: fields.optional("optional", Node::flag)?.unwrap_or(false),
    })
}
