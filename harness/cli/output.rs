//! Where a command's text and JSON go. A closed pipe is no error.
//!
//! All text for people leaves through this file, which removes the control characters in it.

use crate::results::history::SIZE_LIMIT;
use crate::support::exit::ExitError;
use crate::support::printable::{is_unprintable, printable, printable_in_colour, printable_json};
use serde::Serialize;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

/// Set when an output file is written to standard output. Text for people then goes to standard error.
static STDOUT_HOLDS_FILE: AtomicBool = AtomicBool::new(false);

/// The `--json` flag that every command takes.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Output {
    /// Write the result as JSON to FILE, or to standard output for `-`
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

impl Output {
    /// Prints a line for people: to standard output, unless a file goes there.
    pub fn say(&self, text: impl Display) {
        if STDOUT_HOLDS_FILE.load(Ordering::Relaxed) {
            note(text);
        } else {
            let _ = writeln!(io::stdout(), "{}", shown(text, console::colors_enabled()));
        }
    }

    /// Writes `value` where `--json` asked, if it did.
    pub fn json(&self, value: &impl Serialize) -> Result<(), ExitError> {
        let Some(path) = &self.json else { return Ok(()) };
        let text = serde_json::to_string_pretty(value).map_err(ExitError::machine)?;
        let text = printable_json(text) + "\n";
        if text.len() as u64 > SIZE_LIMIT {
            let (path, limit) = (path.display(), SIZE_LIMIT >> 20);
            note(format_args!("warning: {path} is over {limit} MiB, which is more than `compare` reads"));
        }
        write(path, &text)
    }
}

/// Registers a command's output files, each with its flag, and refuses two with the same destination.
pub fn reserve(files: &[(&str, &Path)]) -> Result<(), ExitError> {
    for (index, (flag, path)) in files.iter().enumerate() {
        let is_piped = is_standard_output(path);
        let clashes = |other: &Path| {
            if is_piped { is_standard_output(other) } else { other == *path && is_replaceable(path) }
        };
        if let Some((other, _)) = files[..index].iter().find(|(_, other)| clashes(other)) {
            let place = if is_piped { "standard output".into() } else { path.to_string_lossy() };
            return Err(ExitError::usage(format!("only one of --{other} and --{flag} can go to {place}")));
        }
        STDOUT_HOLDS_FILE.fetch_or(is_piped, Ordering::Relaxed);
    }
    Ok(())
}

/// Moves an earlier command's file at `path` aside, so that it is kept but not mistaken for this command's output.
pub fn move_aside(path: &Path) {
    // A file that cannot be changed now cannot be written later either, and that is reported.
    if is_replaceable(path) && path.metadata().is_ok_and(|found| found.len() > 0) {
        let _ = if path.is_symlink() {
            fs::copy(path, aside(path)).and_then(|_| fs::write(path, ""))
        } else {
            fs::rename(path, aside(path))
        };
    }
}

/// Where a withdrawn file waits until `path` has been written again.
fn aside(path: &Path) -> PathBuf {
    path.with_added_extension("superseded")
}

/// Prints why a command stopped, if it did, and gives its exit code.
pub fn finish(outcome: Result<impl Into<ExitCode>, ExitError>) -> ExitCode {
    let outcome = outcome.inspect_err(|error| note(format_args!("error: {error}")));
    outcome.map_or_else(|error| error.exit.into(), Into::into)
}

/// Prints a line to standard error.
pub fn note(text: impl Display) {
    // Colours are chosen for standard output, which may be a terminal while standard error is a log.
    let in_colour = console::colors_enabled() && console::colors_enabled_stderr();
    // One write keeps the line whole beside another process's.
    let _ = io::stderr().write_all((shown(text, in_colour) + "\n").as_bytes());
}

fn shown(text: impl Display, in_colour: bool) -> String {
    let text = text.to_string();
    if in_colour { printable_in_colour(&text) } else { printable(&text).into_owned() }
}

/// Ends the process for a command line that is wrong, or that asks for help.
pub fn exit_for_arguments(error: &clap::Error) -> ! {
    // The error quotes an argument, and a shell's `*` can turn any file's name into one.
    if error.use_stderr() && std::env::args_os().any(|word| word.to_string_lossy().contains(is_unprintable)) {
        note(error.render().to_string().trim_end());
        std::process::exit(error.exit_code());
    }
    error.exit()
}

/// Writes a file that the user named, or standard output for `-`.
pub fn write(path: &Path, text: &str) -> Result<(), ExitError> {
    let written = if is_standard_output(path) {
        io::stdout().write_all(text.as_bytes())
    } else if is_descriptor(path) {
        File::options().append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()))
    } else {
        crate::support::files::replace(path, text.as_bytes()).inspect(|()| _ = fs::remove_file(aside(path)))
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(ExitError::usage(format!("cannot write {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

/// Whether a second write to `path` replaces the first. It does not for a pipe or a terminal.
pub fn is_replaceable(path: &Path) -> bool {
    !is_standard_output(path)
        && !is_descriptor(path)
        && path.metadata().ok().is_none_or(|found| found.is_file())
}

fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path.as_os_str() == *name)
}

/// Whether `path` names a stream that is open already, which may lead to a log that must not be replaced.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
}
