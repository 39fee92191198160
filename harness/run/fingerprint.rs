//! Digests of tests, which change when a test's declaration or any of its files does.

use crate::model::chip::{Platform, Table};

use crate::plan::{Decision, VariantChoice, decide};
use crate::suite::{Body, CodeKind, FillForm, Kernel, ReferenceDecl, Test, Variant, tuned_file};
use crate::toolchain::compile::{Reach, library_files, source_files, unwrapped};
use crate::toolchain::python;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A digest of a test's declaration, of every file that it reads, and of how its headers are found.
/// A file under any of `roots` goes by its path from there, and is read from under the first. So an older copy of a
/// test, given its own root and then the work tree, sees its own files even where a flag points into the work tree.
/// The files that a command reads are unknown, so they are not covered.
pub fn of_test(test: &Test, roots: &[&Path], table: &Table) -> blake3::Hash {
    let Body::Kernel(kernel) = &test.body else { return test.declaration };
    let (mut files, reaches) = files(test, kernel, |variant| reach(test, variant, table));
    files.extend(kernel.variants.iter().flat_map(libraries));
    let name =
        |path: &Path| roots.iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path).to_owned();
    let folders: Vec<_> = test.include.iter().map(|folder| name(folder)).collect();
    let routes = reaches.iter().flat_map(|reach| &reach.routes);
    let routes: BTreeSet<_> = routes.map(|(path, real)| (name(path), name(real))).collect();
    let files: BTreeSet<_> =
        files.iter().map(|file| (name(file), contents(&roots[0].join(name(file))).to_string())).collect();
    // Paths are covered above. In an older version's flags they lead to its copy, and then to the work tree too.
    let listed = kernel.variants.iter().flat_map(|variant| variant.code.project_flags.iter().flatten());
    let listed: Vec<_> = listed
        .filter(|flag| !flag.contains('/') && !flag.starts_with("-i") || flag.starts_with("-D"))
        .collect();
    blake3::hash(format!("{:?}", (test.declaration, folders, routes, files, listed)).as_bytes())
}

/// Every file that a test of kernels may read, other than libraries, by each path that leads to it.
pub fn files_of(test: &Test, kernel: &Kernel, table: &Table) -> BTreeSet<PathBuf> {
    let (files, reaches) = files(test, kernel, |variant| reach(test, variant, table));
    files.into_iter().chain(reaches.into_iter().flat_map(|reach| reach.routes.into_keys())).collect()
}

/// The files of those of its libraries that can be found without a toolkit.
pub fn libraries(variant: &Variant) -> Vec<PathBuf> {
    let CodeKind::Host(link) = &variant.code.kind else { return Vec::new() };
    // An installed library can be gigabytes, and is no part of the project.
    let is_installed = |file: &PathBuf| {
        ["/usr/lib", "/usr/local/cuda", "/opt/rocm"]
            .iter()
            .any(|start| file.to_string_lossy().starts_with(start))
    };
    library_files(link, None).into_iter().flatten().filter(|file| !is_installed(file)).collect()
}

fn reach(test: &Test, variant: &Variant, table: &Table) -> Reach {
    let mut words = unwrapped(&written_words(variant));
    let reach = source_files(&variant.code.file, &test.include, &words);
    if !reach.computed || variant.defines.is_empty() {
        return reach;
    }
    words.extend(define_values(test, variant, table));
    source_files(&variant.code.file, &test.include, &words)
}

/// One digest for all of `tests`: a record's `sources`.
/// Records of different releases and machines are compared by it, so what goes into it must never change.
pub fn of_all<'a>(tests: impl Iterator<Item = &'a Test>) -> String {
    let mut hasher = blake3::Hasher::new();
    tests.for_each(|test| _ = hasher.update(recorded(test).as_bytes()));
    hasher.finalize().to_hex()[..16].to_owned()
}

fn recorded(test: &Test) -> blake3::Hash {
    let Body::Kernel(kernel) = &test.body else { return test.declaration };
    let (files, _) = files(test, kernel, |variant| {
        source_files(&variant.code.file, &test.include, &written_words(variant))
    });
    // Outside the suite a file goes by its name alone, since each machine unpacks the bundled suites somewhere else.
    let name = |file: &Path| {
        file.strip_prefix(&test.include[0]).ok().or(file.file_name().map(Path::new)).map(Path::to_owned)
    };
    let named: BTreeSet<_> = files.iter().filter_map(|file| Some((name(file)?, file))).collect();
    let mut hasher = blake3::Hasher::new();
    hasher.update(test.declaration.as_bytes());
    for (name, file) in named {
        hasher.update(name.as_os_str().as_encoded_bytes()).update(contents(file).as_bytes());
    }
    hasher.finalize()
}

fn contents(file: &Path) -> blake3::Hash {
    blake3::hash(&std::fs::read(file).unwrap_or_default())
}

/// Every file that a test reads, and the search that was made for each source.
fn files(test: &Test, kernel: &Kernel, search: impl Fn(&Variant) -> Reach) -> (Vec<PathBuf>, Vec<Reach>) {
    let (mut files, mut reaches) = (Vec::new(), Vec::new());
    for variant in &kernel.variants {
        match &variant.code.kind {
            CodeKind::Binary => files.extend(variant.code.binaries()),
            CodeKind::Source | CodeKind::Assembly | CodeKind::Host(_) => reaches.push(search(variant)),
        }
    }
    if kernel.variants.iter().any(|variant| !variant.tuned.is_empty()) {
        files.push(tuned_file(&test.include[0]));
    }
    match &kernel.reference.value {
        ReferenceDecl::Source { source, .. } => reaches.push(source_files(source, &test.include, &[])),
        ReferenceDecl::Python { source, .. } => files.extend(python::local_files(source, &test.include)),
        ReferenceDecl::Files(names) => files.extend(names.iter().flat_map(|(_, name)| name.files())),
        ReferenceDecl::Builtin { .. } | ReferenceDecl::Closure(_) => {}
    }
    for fill in kernel.fill.values() {
        match &fill.form {
            FillForm::File(name) => files.extend(name.files()),
            FillForm::Python { source, .. } => files.extend(python::local_files(source, &test.include)),
            FillForm::Seeded
            | FillForm::Uniform(_)
            | FillForm::Constant(_)
            | FillForm::Normal(_)
            | FillForm::Choice(_)
            | FillForm::Iota
            | FillForm::Permutation => {}
        }
    }
    files.extend(reaches.iter().flat_map(|reach| reach.files.clone()));
    (files, reaches)
}

/// The flags, and the defines without their holes. Either can name a header.
fn written_words(variant: &Variant) -> Vec<String> {
    let defines = variant.defines.iter().flat_map(|(_, define)| &define.text.pieces);
    variant.code.all_flags().into_iter().chain(defines.map(|(text, _)| text.clone())).collect()
}

/// The values that a variant's defines take, in any case and on any chip.
fn define_values(test: &Test, variant: &Variant, table: &Table) -> BTreeSet<String> {
    let (mut values, only) = (BTreeSet::new(), VariantChoice::Named(variant.name.clone()));
    for target in table.processors().iter().filter_map(|processor| table.target(&processor.name).ok()) {
        let platform = Platform::typical(target);
        for case in test.cases.iter().chain(&test.bench) {
            if let Ok(Decision::Run(choices)) = decide(test, case, &platform, &only) {
                values
                    .extend(choices.into_iter().flat_map(|choice| choice.job.program.defines.into_values()));
            }
        }
    }
    values
}
