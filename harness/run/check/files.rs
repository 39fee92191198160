//! The files that a patch changes, and the files that a test rests on.

use crate::model::chip::{Table, Vendor};
use crate::run::fingerprint;
use crate::suite::{Body, CodeKind, Link, Suite, Test};
use crate::support::files::read_text;
use crate::support::git::{GitError, Repository};
use crate::support::patch::commits_the_index;
use crate::toolchain::compile::{library_files, source_files};
use crate::toolchain::driver::Installation;
use object::{Object, ObjectSymbol, SymbolKind};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const GPU_SOURCES: [&str; 5] = ["hip", "cu", "cuh", "s", "asm"];
/// These are GPU sources if their text says so.
const OTHER_SOURCES: [&str; 11] = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp"];
const BUILD_FOLDER_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-private"];
const LARGEST_SOURCE: u64 = 64 << 20;

fn has_ending(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn is_source(file: &Path) -> bool {
    has_ending(file, &GPU_SOURCES) || has_ending(file, &OTHER_SOURCES)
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
    /// Those of `files` of which the commit that is being made gets another version.
    pub staged: BTreeSet<PathBuf>,
    kept: OnceCell<BTreeSet<PathBuf>>,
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
    /// It links a library that has not been built yet.
    pub lacks_library: bool,
}

impl Reads {
    fn uses_products(&self) -> bool {
        self.lacks_library || !self.products.is_empty()
    }
}

impl Patch {
    pub fn since(repository: Repository, commit: &str) -> Result<Self, GitError> {
        let staged = if commits_the_index() { repository.staged_otherwise()? } else { BTreeSet::new() };
        Ok(Self {
            files: &repository.changed_since(commit)? | &staged,
            staged,
            kept: OnceCell::new(),
            repository,
        })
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

    /// Whether the project's build has made `file`, a real path.
    fn is_made(&self, file: &Path) -> bool {
        let is_build_folder =
            |folder: &Path| BUILD_FOLDER_MARKS.iter().any(|mark| folder.join(mark).exists());
        match file.starts_with(&self.repository.root) {
            true => !self.kept.get_or_init(|| self.repository.kept()).contains(file),
            false => file.ancestors().any(is_build_folder),
        }
    }

    /// The changed files that bear on a test which reads `reads` only through the project's build.
    pub fn configuring(&self, reads: &Reads) -> Vec<&PathBuf> {
        let mut files = Vec::from_iter(self.files.iter().filter(|file| configures_a_build(file)));
        let is_generated =
            |file: &PathBuf| file.is_file() && !self.files.contains(file) && self.is_made(file);
        if !files.is_empty()
            && !reads.is_configured
            && !reads.uses_products()
            && !reads.paths.iter().any(is_generated)
        {
            files.clear();
        }
        files
    }

    /// A changed file that bears on a test which reads `reads`.
    pub fn first_touching<'a>(&'a self, reads: &'a Reads) -> Option<&'a PathBuf> {
        // A library may load others, so any source may be behind it.
        let of_products = || self.files.iter().find(|file| reads.uses_products() && is_source(file));
        self.among(&reads.paths)
            .next()
            .or_else(of_products)
            .or_else(|| self.configuring(reads).first().copied())
    }

    /// `None` for a command that lists no files.
    pub fn reads(&self, test: &Test, table: &Table) -> Option<Reads> {
        let kernel = match &test.body {
            Body::Kernel(kernel) => kernel,
            Body::Command(command) => {
                let folder = &test.include[0];
                let words =
                    command.words.iter().flat_map(|word| &word.pieces).map(|(text, _)| folder.join(text));
                let paths = command.depends.clone()?.into_iter().chain(words.filter(|path| path.is_file()));
                let paths = paths.chain([folder.clone()]).flat_map(|path| spellings(&path)).collect();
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
            match &variant.code.kind {
                CodeKind::Binary => products.extend(variant.code.binaries()),
                CodeKind::Host(link) => reads.lacks_library |= lacks_own_library(link),
                CodeKind::Source | CodeKind::Assembly => {}
            }
            reads.paths.extend(products.iter().flat_map(|file| spellings(file)));
            let real = products.iter().filter_map(|file| file.canonicalize().ok());
            reads.products.extend(real.filter(|file| self.is_made(file)));
        }
        Some(reads)
    }

    /// The changed files from which `product` may have been built. Where its symbol table and the suite's
    /// `compile_commands` do not tell, that is every source but the suite's own.
    pub fn behind(&self, product: &Path, suite: &Suite) -> Vec<PathBuf> {
        let names = source_names(product);
        let is_named = |file: &PathBuf| file.file_name().is_some_and(|name| names.contains(name));
        let listed =
            Vec::from_iter(suite.database.iter().flat_map(|database| database.sources()).filter(is_named));
        let has_all = names.iter().all(|name| listed.iter().any(|source| source.ends_with(name)));
        let Some(database) = suite.database.as_ref().filter(|_| has_all && !names.is_empty()) else {
            let may_be =
                |file: &&PathBuf| is_named(file) || (is_source(file) && !file.starts_with(&suite.folder));
            return self.files.iter().filter(may_be).cloned().collect();
        };
        let flags = |source: &Path| database.flags(source).ok().flatten().unwrap_or_default();
        let read = listed.iter().flat_map(|source| source_files(source, &[], &flags(source)).files);
        self.among(&read.flat_map(|path| spellings(&path)).collect()).cloned().collect()
    }
}

/// The sources that the symbol table of `product` names. A stripped file and an archive name none.
fn source_names(product: &Path) -> BTreeSet<OsString> {
    let bytes = std::fs::read(product).unwrap_or_default();
    let Ok(file) = object::File::parse(&*bytes) else { return BTreeSet::new() };
    let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
    let paths = symbols.filter_map(|symbol| symbol.name().ok().map(Path::new));
    // The C runtime's own start-up code is in every library.
    let own = paths
        .filter(|path| is_source(path) && !path.ends_with("crtstuff.c") && !path.ends_with("crtbegin.c"));
    own.filter_map(|path| Some(path.file_name()?.to_owned())).collect()
}

/// Whether `link` names a library that is nowhere to be found, and that the project's build may be meant to make.
fn lacks_own_library(link: &Link) -> bool {
    let [amd, nvidia] = [Vendor::Amd, Vendor::Nvidia]
        .map(|vendor| library_files(link, Installation::find(vendor, None).libraries.as_deref()));
    let is_own = |name: &String| name.contains('/') || (link.folders.len() > 1 && !link.optional);
    link.libraries
        .iter()
        .enumerate()
        .any(|(at, name)| is_own(name) && amd[at].is_err() && nvidia[at].is_err())
}
