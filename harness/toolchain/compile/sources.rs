//! The files that a source can include, found without a compiler.
//!
//! `#if` is not evaluated, so the list may be too long. An extra file only costs a rebuild. A missing one would let
//! a stale build pass.

use regex::bytes::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A larger file is listed, but not searched for includes.
const LARGEST_SCANNED: u64 = 64 << 20;
/// Flags that name a header folder or a file to include, either joined to it or before it.
const PATH_FLAGS: &[&str] = &[
    "--include-path",
    "--include-directory",
    "--pre-include",
    "--system-include",
    "--include",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-I",
];

/// An include, with its name in quotes (1), in angle brackets (2) or behind a macro (3).
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?:[ \t]|/\*(?s:.)*?\*/)*";
    let directive = format!(r"(?:^|\*/|\r|\xBF)[ \t]*#{gap}(?:include_next|include|import|embed)\b");
    let name = r#"(?:"([^"\n]+)"|<([^>\n]+)>|([A-Za-z_]))"#;
    let in_assembly = r#"(?:^|[:;])[ \t]*\.(?i:include|incbin)\b"#;
    Regex::new(&format!(r"(?m-u)(?:{directive}|{in_assembly}|__has_include(?:_next)?{gap}\(){gap}{name}"))
        .expect("a valid pattern")
});
/// What a macro may expand to: a name in quotes or angle brackets, or a bare one that is then stringified.
static FILE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[\w./+-]*\.[A-Za-z][\w+]*").expect("a valid pattern"));
static CONTINUATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\\r?\n").expect("a valid pattern"));

/// What a source may include.
pub struct Reach {
    /// The source and then, sorted, the real path of every other file.
    pub files: Vec<PathBuf>,
    /// Each path by which a file was found, and its real path. This changes when a symbolic link moves.
    pub routes: BTreeMap<PathBuf, PathBuf>,
    /// The folders that were searched, in order.
    pub folders: Vec<PathBuf>,
    /// The name in each `#include`.
    pub names: BTreeSet<PathBuf>,
    /// Some `#include` takes its name from a macro.
    pub computed: bool,
}

/// Every file that `source` may include from its own folder, from `include`, from folders in `flags`, or from
/// `CPATH`. The compiler's own headers are not among them.
pub fn source_files(source: &Path, include: &[PathBuf], flags: &[String]) -> Reach {
    files_in_reach(source, include, flags, &[])
}

/// `source_files`, and the headers that it takes from the libraries in the folders `installed`.
pub(super) fn files_in_reach(
    source: &Path,
    include: &[PathBuf],
    flags: &[String],
    installed: &[PathBuf],
) -> Reach {
    let named = flag_paths(flags);
    let from_environment = ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(std::env::var_os);
    let mut folders: Vec<PathBuf> = source.parent().map(Path::to_owned).into_iter().collect();
    folders.extend_from_slice(include);
    folders
        .extend(named.iter().filter_map(|name| std::path::absolute(name).ok()).filter(|path| path.is_dir()));
    folders.extend(from_environment.flat_map(|list| std::env::split_paths(&list).collect::<Vec<_>>()));

    let mut search = Search { folders, installed, ..Search::default() };
    search.add(source);
    for name in named {
        search.resolve(name.as_bytes(), Path::new("."));
    }
    let computed = search.follow(false);
    if computed {
        // An `#include` takes its name from a macro. So add every header in the folders, and every file that the
        // text or a flag mentions.
        search.add_every_header();
        for name in flags.iter().flat_map(|flag| FILE_NAME.find_iter(flag.as_bytes())) {
            search.resolve(name.as_bytes(), Path::new("."));
        }
        search.pending = search.seen.iter().cloned().collect();
        search.follow(true);
    }
    let own = fs::canonicalize(source).ok();
    let Search { folders, routes, names, .. } = search;
    let others: BTreeSet<&PathBuf> = routes.values().filter(|path| Some(*path) != own.as_ref()).collect();
    let files = std::iter::once(source.to_owned()).chain(others.into_iter().cloned()).collect();
    Reach { files, routes, folders, names, computed }
}

fn flag_paths(flags: &[String]) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut words = flags.iter();
    while let Some(word) = words.next() {
        match PATH_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
            Some("") => paths.extend(words.next().map(String::as_str)),
            Some(joined) => paths.push(joined.trim_start_matches(['=', ' '])),
            // A file of further flags, or bitcode to link in.
            None if word.starts_with('@') => paths.push(&word[1..]),
            None if word.ends_with(".bc") => paths.extend(word.rsplit('=').next()),
            None => {}
        }
    }
    paths
}

#[derive(Default)]
struct Search<'a> {
    folders: Vec<PathBuf>,
    /// Folders of installed libraries, such as ROCm's. They are never listed whole. HIP's own headers are skipped,
    /// since there are many and a GPU compiler's key has their stamps.
    installed: &'a [PathBuf],
    /// Each file by the path that reached it. The includes of a symbolic link are looked for beside the link.
    seen: BTreeSet<PathBuf>,
    routes: BTreeMap<PathBuf, PathBuf>,
    names: BTreeSet<PathBuf>,
    pending: Vec<PathBuf>,
}

impl Search<'_> {
    fn add(&mut self, path: &Path) {
        let (true, Some(folder), Some(name)) = (path.is_file(), path.parent(), path.file_name()) else {
            return;
        };
        let (Ok(folder), Ok(real)) = (fs::canonicalize(Path::new(".").join(folder)), fs::canonicalize(path))
        else {
            return;
        };
        if self.seen.insert(folder.join(name)) {
            self.pending.push(folder.join(name));
        }
        self.routes.insert(path.to_owned(), real);
    }

    /// Adds every match, not only the first: compilers differ in their order, and there is `#include_next`.
    fn resolve(&mut self, name: &[u8], beside: &Path) {
        let installed = self.installed.iter().filter(|_| !name.starts_with(b"hip/"));
        let folders =
            std::iter::once(beside).chain(self.folders.iter().chain(installed).map(PathBuf::as_path));
        for path in folders.map(|folder| folder.join(OsStr::from_bytes(name))).collect::<Vec<_>>() {
            self.add(&path);
        }
    }

    /// Scans the pending files. Returns whether any `#include` took its name from a macro.
    fn follow(&mut self, every_mention: bool) -> bool {
        let mut computed = false;
        while let Some(path) = self.pending.pop() {
            if fs::metadata(&path).is_ok_and(|found| found.len() > LARGEST_SCANNED) {
                continue;
            }
            let text = fs::read(&path).unwrap_or_default();
            let text = CONTINUATION.replace_all(&text, &b""[..]);
            let beside = path.parent().unwrap_or(&path);
            for include in INCLUDE.captures_iter(&text) {
                match include.get(1).or(include.get(2)) {
                    Some(name) => {
                        self.names.insert(OsStr::from_bytes(name.as_bytes()).into());
                        self.resolve(name.as_bytes(), beside);
                    }
                    None => computed = true,
                }
            }
            if every_mention {
                let names: BTreeSet<&[u8]> = FILE_NAME.find_iter(&text).map(|name| name.as_bytes()).collect();
                names.into_iter().for_each(|name| self.resolve(name, beside));
            }
        }
        computed
    }

    fn add_every_header(&mut self) {
        const ENDINGS: &[&str] =
            &["h", "hh", "hpp", "hxx", "cuh", "inc", "inl", "ipp", "def", "hip", "cu", "cpp"];
        for folder in self.folders.clone() {
            for entry in walkdir::WalkDir::new(folder).follow_links(true).into_iter().flatten() {
                if entry.path().extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known))
                {
                    self.add(entry.path());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The files that `suite/k.hip` reaches, with `inc` as a header folder, `rocm` as ROCm's, and `~` in flags as the root.
    fn reached(files: &[(&str, &str)], flags: &[&str]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (name, text) in files {
            crate::support::files::replace(&root.join(name), text.as_bytes()).unwrap();
        }
        let flags: Vec<String> = flags.iter().map(|flag| flag.replace('~', root.to_str().unwrap())).collect();
        let found =
            files_in_reach(&root.join("suite/k.hip"), &[root.join("inc")], &flags, &[root.join("rocm")])
                .files;
        found.iter().map(|path| path.strip_prefix(&root).unwrap().display().to_string()).collect()
    }

    #[test]
    fn follows_includes_through_folders_and_cycles() {
        let files = [
            ("suite/k.hip", "#include <hip/hip_runtime.h>\n  #  include \"sub/a.h\"\n#include <b.h>\n"),
            ("suite/sub/a.h", "#include \"../k.hip\"\n#include \"c.h\""),
            ("suite/sub/c.h", "#include \"a.h\""),
            ("suite/unused.h", ""),
            ("inc/b.h", ""),
        ];
        assert_eq!(reached(&files, &[]), ["suite/k.hip", "inc/b.h", "suite/sub/a.h", "suite/sub/c.h"]);
    }

    #[test]
    fn sees_through_odd_spellings() {
        for text in [
            "\u{feff}#include \"a.h\"",
            "#include\"a.h\"\r\n",
            "\t.include \"a.h\"",
            "start: .INCLUDE \"a.h\"",
            "/* x */ # /* y */ include /* z */ \"a.h\"",
            "#inc\\\nlude \\\r\n \"a.h\"",
            "#if __has_include(\"a.h\")",
        ] {
            assert_eq!(reached(&[("suite/k.hip", text), ("suite/a.h", "")], &[]).len(), 2, "{text}");
        }
    }

    #[test]
    fn follows_paths_in_flags() {
        let files =
            [("suite/k.hip", "#include <a.h>\n#include <b.h>"), ("x/a.h", ""), ("y/b.h", ""), ("c.h", "")];
        let flags = ["-I~/x", "-isystem", "~/y", "--pre-include=~/c.h"];
        assert_eq!(reached(&files, &flags), ["suite/k.hip", "c.h", "x/a.h", "y/b.h"]);

        let files = [("suite/k.hip", ""), ("a.bc", ""), ("more", ""), ("written.json", "")];
        let flags = [
            "@~/more",
            "-Xclang",
            "-mlink-builtin-bitcode",
            "-Xclang",
            "~/a.bc",
            "-ftime-trace=~/written.json",
        ];
        assert_eq!(reached(&files, &flags), ["suite/k.hip", "a.bc", "more"]);
    }

    #[test]
    fn takes_from_rocm_only_the_libraries_that_are_named() {
        let files = [
            ("suite/k.hip", "#include <hip/hip_runtime.h>\n#include <lib/a.h>\n#include MACRO"),
            ("rocm/hip/hip_runtime.h", ""),
            ("rocm/lib/a.h", "#include \"b.h\""),
            ("rocm/lib/b.h", ""),
            ("rocm/other/c.h", ""),
        ];
        assert_eq!(reached(&files, &[]), ["suite/k.hip", "rocm/lib/a.h", "rocm/lib/b.h"]);
    }

    #[test]
    fn an_include_behind_a_macro_reaches_every_header_it_could_name() {
        let files = [
            ("suite/k.hip", "#define FAR \"../far/a.txt\"\n#include FAR\n#include OTHER"),
            ("suite/near.h", ""),
            ("suite/run.json", ""),
            ("far/a.txt", ""),
            ("far/b.h", ""),
        ];
        let found = reached(&files, &["-DOTHER=\"../far/b.h\""]);
        assert_eq!(found, ["suite/k.hip", "far/a.txt", "far/b.h", "suite/near.h"]);
    }
}
