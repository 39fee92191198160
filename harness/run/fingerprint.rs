//! Digests of tests, which change when a test's declaration or any of its files does.

use crate::model::problem::Fill;
use crate::suite::{Body, ReferenceDecl, Test};
use crate::toolchain::compile::source_files;
use std::collections::BTreeSet;
use std::path::Path;

/// A digest of a test's declaration and of every file that it reads, each by its path under `root`.
/// The files that a command reads are unknown, so its digest covers only the declaration.
pub fn of_test(test: &Test, root: &Path) -> blake3::Hash {
    let Body::Kernel(kernel) = &test.body else { return test.declaration };
    let mut files = Vec::new();
    for variant in &kernel.variants {
        files.extend(match variant.prebuilt {
            true => vec![variant.file.clone()],
            false => {
                // A header can be named in a define as well as in a flag.
                let defines = variant.defines.iter().flat_map(|(_, define)| &define.text.pieces);
                let named = variant.flags.iter().chain(defines.map(|(text, _)| text));
                source_files(&variant.file, &test.include, &named.cloned().collect::<Vec<_>>()).files
            }
        });
    }
    match &kernel.reference.value {
        ReferenceDecl::Source { source, .. } => files.extend(source_files(source, &test.include, &[]).files),
        ReferenceDecl::Builtin { .. } | ReferenceDecl::Closure(_) => {}
    }
    files.extend(kernel.fill.values().filter_map(|fill| match fill {
        Fill::File(path) => Some(path.clone()),
        Fill::Seeded | Fill::Uniform { .. } | Fill::Constant(_) => None,
    }));
    // Outside `root` a file goes by its name alone, since each machine unpacks the bundled suites somewhere else.
    let name =
        |file: &Path| file.strip_prefix(root).ok().or(file.file_name().map(Path::new)).map(Path::to_owned);
    let named: BTreeSet<_> = files.iter().filter_map(|file| Some((name(file)?, file))).collect();
    let mut hasher = blake3::Hasher::new();
    hasher.update(test.declaration.as_bytes());
    for (name, file) in named {
        hasher.update(name.as_os_str().as_encoded_bytes());
        hasher.update(blake3::hash(&std::fs::read(file).unwrap_or_default()).as_bytes());
    }
    hasher.finalize()
}

/// One digest for all of `tests`.
pub fn of_all<'a>(tests: impl Iterator<Item = &'a Test>) -> String {
    let mut hasher = blake3::Hasher::new();
    tests.for_each(|test| _ = hasher.update(of_test(test, &test.include[0]).as_bytes()));
    hasher.finalize().to_hex()[..16].to_owned()
}
