//! A project's `compile_commands.json`, which says how its build compiles each source.

use super::flag_paths::seen_from;
use crate::support::files;
use serde::Deserialize;
use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_OPTIONS_FILE: u64 = 1 << 20;
/// Files of options may name each other in a circle.
const MOST_OPTIONS_FILES: usize = 64;

/// The options that name targets and outputs. Each of these has a value: after `=`, or as the next word.
const DROPPED_WITH_VALUE: &str = "--offload-arch --no-offload-arch --cuda-gpu-arch --amdgpu-target -arch -code -gencode \
    --generate-code --gpu-architecture --gpu-code -o --output --output-file -MF -MT -MQ -MJ --serialize-diagnostics \
    -rdc --relocatable-device-code -x --x";
/// These have none. A final `*` stands for any ending.
const DROPPED: &str = "-c --compile -S -dc -M -MM -MD -MMD -MP -MF* -MT* -MQ* -MJ* -Wp,-MD,* -Wp,-MMD,* -save-temps* \
    --save-temps* -fgpu-rdc -mcpu=gfx* -xhip -xcu -xcuda -xc++ --";

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error("{0} does not exist; CMake writes it when it is run with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON")]
    Missing(PathBuf),
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, std::io::Error),
    #[error("{0} is no list of entries with `directory`, `file` and `command` or `arguments`: {1}")]
    Malformed(PathBuf, serde_json::Error),
    #[error("{0}: the entry for {1} has neither `command` nor `arguments`")]
    NoCommand(PathBuf, PathBuf),
    #[error("{0}: the command for {1} ends inside a quotation")]
    Unfinished(PathBuf, PathBuf),
    #[error("{0}: the command for {1} leads to more than {MOST_OPTIONS_FILES} files of options")]
    TooManyFiles(PathBuf, PathBuf),
}

#[derive(Debug, Deserialize)]
struct Compilation {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

#[derive(Debug)]
pub struct Database {
    pub path: PathBuf,
    compilations: Vec<Compilation>,
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, DatabaseError> {
        let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
        let path = path.canonicalize().map_err(|_| DatabaseError::Missing(path))?;
        let text = files::read_text(&path, LARGEST_FILE);
        let text = text.map_err(|error| DatabaseError::Unreadable(path.clone(), error))?;
        let mut compilations: Vec<Compilation> =
            serde_json::from_str(&text).map_err(|error| DatabaseError::Malformed(path.clone(), error))?;
        for entry in &mut compilations {
            entry.directory = path.with_file_name("").join(&entry.directory);
        }
        Ok(Self { path, compilations })
    }

    /// Every source that it lists.
    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        self.compilations.iter().map(|entry| entry.directory.join(&entry.file))
    }

    /// The options of the first entry for `source`, without those that name targets and outputs.
    pub fn flags(&self, source: &Path) -> Result<Option<Vec<String>>, DatabaseError> {
        let Ok(source) = source.canonicalize() else { return Ok(None) };
        let is_source = |entry: &Compilation, name: &Path| {
            name.extension() == source.extension()
                && entry.directory.join(name).canonicalize().is_ok_and(|real| real == source)
        };
        // Resolving every path of a large project would be slow, so those of the same name come first.
        let namesakes = self.compilations.iter().filter(|entry| entry.file.file_name() == source.file_name());
        let Some(entry) = namesakes.chain(&self.compilations).find(|entry| is_source(entry, &entry.file))
        else {
            return Ok(None);
        };
        let words = self.words(entry)?;
        // The first words are the compiler, and perhaps a launcher such as ccache.
        let mut words = words.iter().skip_while(|word| !word.starts_with('-'));
        let mut kept = Vec::new();
        while let Some(word) = words.next() {
            let (name, value) =
                word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
            let is_dropped =
                |form: &str| form.strip_suffix('*').map_or(word == form, |start| word.starts_with(start));
            if ["-Xclang", "-mllvm", "-Xcompiler", "-Xlinker", "-Xptxas"].contains(&name) && value.is_none() {
                kept.extend([word].into_iter().chain(words.next()).cloned());
            } else if DROPPED_WITH_VALUE.split_whitespace().any(|flag| flag == name) {
                value.is_none().then(|| words.next());
            } else if !(DROPPED.split_whitespace().any(is_dropped)
                || (word.starts_with("-o") && word.ends_with(".o"))
                || is_source(entry, word.as_ref()))
            {
                kept.push(word.clone());
            }
        }
        Ok(Some(seen_from(&kept, &entry.directory)))
    }

    /// The entry's command, with each file of options replaced by what it holds.
    fn words(&self, entry: &Compilation) -> Result<Vec<String>, DatabaseError> {
        let error = |kind: fn(PathBuf, PathBuf) -> DatabaseError| kind(self.path.clone(), entry.file.clone());
        let split = |text: &str| shlex::split(text).ok_or_else(|| error(DatabaseError::Unfinished));
        let mut words = match (&entry.arguments, &entry.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => split(command)?,
            (None, None) => return Err(error(DatabaseError::NoCommand)),
        };
        for _ in 0..=MOST_OPTIONS_FILES {
            let named = words.iter().enumerate().find_map(|(at, word)| match word.as_str() {
                "--options-file" | "-optf" => Some((at..at + 2, words.get(at + 1)?.as_str())),
                _ => Some((at..at + 1, word.strip_prefix('@')?)),
            });
            let Some((place, name)) = named else { return Ok(words) };
            let file = entry.directory.join(name);
            let text = files::read_text(&file, LARGEST_OPTIONS_FILE);
            words.splice(place, split(&text.map_err(|error| DatabaseError::Unreadable(file, error))?)?);
        }
        Err(error(DatabaseError::TooManyFiles))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flags for `src/k.hip`, with `~` for the project's folder.
    fn flags(entry: &str) -> Result<Option<String>, String> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let text = format!(r#"[{{"directory": ".", "file": "other.hip", "command": "cc"}}, {{{entry}}}]"#);
        for (name, text) in
            [("src/k.hip", ""), ("b/more", "-DMORE -MF x.d"), ("b/loop", "@loop"), ("b/db", &text)]
        {
            files::replace(&root.join(name), text.replace('~', root.to_str().unwrap()).as_bytes()).unwrap();
        }
        let found = Database::read(&root.join("b/db")).and_then(|all| all.flags(&root.join("src/k.hip")));
        let shown = |flags: Vec<String>| flags.join("|").replace(root.to_str().unwrap(), "~");
        found.map(|flags| flags.map(shown)).map_err(|error| error.to_string())
    }

    #[test]
    fn drops_only_targets_and_outputs() {
        let command = r#""directory": "~/b", "file": "../src/k.hip", "command": "ccache hipcc -DA=\\\"x\\ y\\\" -I../inc \
            -isystem /opt -O2 --offload-arch=gfx906 --offload-arch gfx908 -mllvm -x -ffast-math -MD -MT k.o -MFk.d @more \
            -x hip -o k.o -c ../src/k.hip""#;
        assert_eq!(
            flags(&command.replace("\\\n", "")).unwrap().unwrap(),
            "-DA=\"x y\"|-I~/b/../inc|-isystem|/opt|-O2|-mllvm|-x|-ffast-math|-DMORE"
        );
        let listed = r#""directory": "~/b", "file": "~/src/k.hip", "arguments": ["nvcc", "--options-file", "more",
            "--generate-code=arch=compute_90,code=sm_90", "-gencode", "arch=compute_80", "-ok.o", "-DB=1 2", "~/src/k.hip"]"#;
        assert_eq!(flags(listed).unwrap().unwrap(), "-DMORE|-DB=1 2");
        assert_eq!(flags(r#""directory": "~/b", "file": "k.hip", "command": "cc -DX k.hip""#), Ok(None));
    }

    #[test]
    fn names_each_mistake() {
        for (rest, cause) in [
            (r#""output": "k.o""#, "neither `command` nor `arguments`"),
            (r#""command": "cc '-DX""#, "ends inside a quotation"),
            (r#""command": "cc @loop""#, "more than 64 files"),
            (r#""command": "cc @gone""#, "gone: No such file"),
            (r#""command": 3"#, "at line 1"),
        ] {
            let error = flags(&format!(r#""directory": "~/b", "file": "~/src/k.hip", {rest}"#)).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
