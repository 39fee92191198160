//! Finds the user's own modules that a script imports, without running it.

use regex::Regex;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// `import a.b, c as d` and `from .a import (b, c)`, anywhere in a line. One in a comment only adds a file.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\bfrom[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+)?\bimport\b[ \t]*(\([^)]*|(?:\\\r?\n|[^\n;#])*)")
        .expect("the pattern is valid")
});

/// `script`, and each file that it may import, directly or not, from its own folder or from `include`.
pub fn local_files(script: &Path, include: &[PathBuf]) -> BTreeSet<PathBuf> {
    let roots: Vec<&Path> = script.parent().into_iter().chain(include.iter().map(PathBuf::as_path)).collect();
    let (mut found, mut unread) = (BTreeSet::from([script.to_owned()]), vec![script.to_owned()]);
    while let Some(file) = unread.pop() {
        let text = std::fs::read(&file).unwrap_or_default();
        for import in IMPORT.captures_iter(&String::from_utf8_lossy(&text)) {
            let part = |group| import.get(group).map_or("", |part| part.as_str());
            let starts = match part(1).len() {
                0 => roots.clone(),
                dots => file.ancestors().nth(dots).into_iter().collect(),
            };
            // What follows `import` may be a module, so each word of it is tried as one.
            for name in part(3).split(|c: char| !(c.is_alphanumeric() || "_.".contains(c))) {
                let steps = || part(2).split('.').chain(name.split('.')).filter(|step| !step.is_empty());
                let files = starts.iter().flat_map(|start| modules_along(start, steps()));
                unread.extend(files.filter(|file| found.insert(file.clone())));
            }
        }
    }
    found
}

/// Importing `a.b` runs `a` too.
fn modules_along<'a>(start: &Path, steps: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let (mut path, mut files) = (start.to_owned(), Vec::new());
    for step in steps {
        path.push(step);
        files.extend(
            [path.with_extension("py"), path.join("__init__.py")].into_iter().filter(|file| file.is_file()),
        );
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_every_form_of_import() {
        let folder = tempfile::tempdir().unwrap();
        let used = [
            ("far/shared.py", ""),
            ("s/a.py", "import ref"),
            ("s/b.py", ""),
            ("s/late.py", ""),
            ("s/pack/__init__.py", "from . import inner"),
            ("s/pack/inner.py", "from .deep import thing"),
            ("s/pack/deep.py", ""),
            ("s/pack/leaf.py", ""),
            (
                "s/ref.py",
                "import numpy as np, a as x, \\\r\n b\r\nfrom pack import (\n leaf,\n)\nimport shared\ndef f(): import late",
            ),
        ];
        for (name, text) in used.iter().chain(&[("s/unused.py", ""), ("s/pack/other.py", "")]) {
            crate::support::files::replace(&folder.path().join(name), text.as_bytes()).unwrap();
        }
        let found = local_files(&folder.path().join("s/ref.py"), &[folder.path().join("far")]);
        assert_eq!(found, used.iter().map(|(name, _)| folder.path().join(name)).collect());
    }
}
