//! The files that a patch changes, and the files that a test rests on.

use crate::model::chip::Table;
use crate::run::fingerprint;
use crate::suite::{Body, CodeKind, Database, Test};
use crate::support::files::read_text;
use crate::support::git::{GitError, Repository};
use crate::toolchain::compile::source_files;
use object::{Object, ObjectSymbol, SymbolKind};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const GPU_SOURCES: [&str; 5] = ["hip", "cu", "cuh", "s", "asm"];
/// These are GPU sources if their text says so.
const OTHER_SOURCES: [&str; 11] = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp"];
const LARGEST_SOURCE: u64 = 64 << 20;

fn has_ending(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn is_gpu_source(file: &Path) -> bool {
    let says_so =
        |text: String| ["__global__", "__device__", "_DEVICE "].iter().any(|mark| text.contains(mark));
    has_ending(file, &GPU_SOURCES)
        || (has_ending(file, &OTHER_SOURCES) && read_text(file, LARGEST_SOURCE).is_ok_and(says_so))
}

/// Whether a change to `file` can change the options in `compile_commands`, or a generated header.
fn configures_a_build(file: &Path) -> bool {
    let names = ["CMakeLists.txt", "CMakePresets.json", "meson.build", "meson_options.txt", "Makefile"];
    has_ending(file, &["cmake", "in", "mk"]) || names.iter().any(|name| file.ends_with(name))
}

/// `path` with the links and `..` of its folder resolved, and then with its own link resolved too.
pub fn spellings(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let own = path
        .parent()
        .zip(path.file_name())
        .and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
    own.into_iter().chain(path.canonicalize().ok())
}

/// A work tree, and how it differs from a commit.
pub struct Patch {
    pub repository: Repository,
    pub files: BTreeSet<PathBuf>,
}

/// What a test reads.
#[derive(Default)]
pub struct Reads {
    /// Files, and for a command folders too.
    pub paths: BTreeSet<PathBuf>,
    /// Its libraries and binaries that the project's own build has made.
    pub products: Vec<PathBuf>,
    /// It takes options from `compile_commands`.
    pub is_configured: bool,
}

impl Patch {
    pub fn since(repository: Repository, commit: &str) -> Result<Self, GitError> {
        Ok(Self { files: repository.changed_since(commit)?, repository })
    }

    /// `file` as the repository names it.
    pub fn name(&self, file: &Path) -> String {
        file.strip_prefix(&self.repository.root).unwrap_or(file).display().to_string()
    }

    /// The changed files that are among `paths`, inside one of them, or that hold one, as a submodule does.
    pub fn among<'a>(&'a self, paths: &'a BTreeSet<PathBuf>) -> impl Iterator<Item = &'a PathBuf> {
        self.files.iter().filter(|file| {
            std::iter::once(file.to_path_buf()).chain(file.canonicalize().ok()).any(|changed| {
                changed.ancestors().any(|above| paths.contains(above))
                    || paths.range(changed.clone()..).next().is_some_and(|next| next.starts_with(&changed))
            })
        })
    }

    /// A changed file that bears on a test which reads `reads`.
    pub fn first_touching<'a>(&'a self, reads: &'a Reads) -> Option<&'a PathBuf> {
        let configuring = || {
            self.files
                .iter()
                .find(|file| (reads.is_configured || !reads.products.is_empty()) && configures_a_build(file))
        };
        // A library may load others, so any source may be behind it.
        let is_source = |file: &&PathBuf| has_ending(file, &GPU_SOURCES) || has_ending(file, &OTHER_SOURCES);
        let of_products = || self.files.iter().filter(|_| !reads.products.is_empty()).find(is_source);
        self.among(&reads.paths).next().or_else(of_products).or_else(configuring)
    }

    /// `None` for a command that lists no files.
    pub fn reads(&self, test: &Test, table: &Table) -> Option<Reads> {
        let kernel = match &test.body {
            Body::Kernel(kernel) => kernel,
            Body::Command(command) => {
                let paths = command.depends.as_ref()?.iter().flat_map(|path| spellings(path)).collect();
                return Some(Reads { paths, ..Reads::default() });
            }
        };
        let mut reads = Reads::default();
        reads
            .paths
            .extend(fingerprint::files_of(test, kernel, table).iter().flat_map(|path| spellings(path)));
        for variant in &kernel.variants {
            reads.is_configured |= variant.code.project_flags.is_some();
            let mut products = fingerprint::libraries(variant);
            if variant.code.kind == CodeKind::Binary {
                products.extend(
                    variant.code.binaries().into_iter().filter(|file| self.repository.is_untracked(file)),
                );
            }
            reads.paths.extend(products.iter().flat_map(|file| spellings(file)));
            let real = products.iter().filter_map(|file| file.canonicalize().ok());
            reads.products.extend(real.filter(|file| file.starts_with(&self.repository.root)));
        }
        Some(reads)
    }

    /// The changed files from which `product` was built, as far as its symbol table and `database` tell.
    pub fn behind(&self, product: &Path, database: Option<&Database>) -> Vec<PathBuf> {
        let bytes = std::fs::read(product).unwrap_or_default();
        let Ok(file) = object::File::parse(&*bytes) else { return Vec::new() };
        let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
        let names: BTreeSet<_> =
            symbols.filter_map(|symbol| Path::new(symbol.name().ok()?).file_name()).collect();
        let is_named = |source: &PathBuf| source.file_name().is_some_and(|name| names.contains(name));
        let sources = match database {
            None => self.files.iter().cloned().filter(is_named).collect(),
            Some(database) => {
                let flags = |source: &Path| database.flags(source).ok().flatten().unwrap_or_default();
                let read = database
                    .sources()
                    .filter(is_named)
                    .flat_map(|source| source_files(&source, &[], &flags(&source)).files);
                read.flat_map(|path| spellings(&path)).collect()
            }
        };
        self.among(&sources).cloned().collect()
    }
}
