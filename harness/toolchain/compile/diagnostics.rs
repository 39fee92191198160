//! Runs a compiler, and turns what it printed into a message.

use crate::model::chip::{Target, Vendor};
use crate::model::status::Fault;
use regex::Regex;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

/// Template errors run to megabytes, and the cause is near the top.
const LINES_KEPT: usize = 40;
const WIDTH_KEPT: usize = 400;

/// Adds the likely cause to the `fault` of a compiler that died. Debian 12's hipRTC aborts for gfx1101, for one, and says
/// nothing of the target. NVIDIA's compilers name a chip that they lack.
pub fn explain_death(mut fault: Fault, target: &Target) -> Fault {
    if target.processor.vendor == Vendor::Amd {
        fault.message += "\na compiler that is too old for a chip can end like this; `wavecheck doctor` says which \
            chips it builds for, and `--rocm PATH` names another";
    }
    fault
}

/// Runs a compiler to its end and returns its standard output. A failure is an `error` that leads with the first cause.
pub fn run_compiler(command: &mut Command) -> Result<Vec<u8>, Fault> {
    compiler_output(command).map(|output| output.stdout)
}

/// [`run_compiler`], with standard error too.
pub(super) fn compiler_output(command: &mut Command) -> Result<Output, Fault> {
    let name = command.get_program().display().to_string();
    crate::toolchain::driver::restore_library_path(command);
    let output = command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Fault::error(format!("cannot start the compiler {name}: {error}")))?;
    if output.status.success() {
        return Ok(output);
    }
    let log = String::from_utf8_lossy(&output.stderr);
    Err(failure(&log, &format!("{name} failed ({})", output.status)))
}

/// The [`failure`] of a run-time compiler, with the cure if host code or a host header has caused it.
pub(super) fn run_time_failure(log: &str) -> Fault {
    static HOST_SIDE: LazyLock<Regex> = LazyLock::new(|| {
        let header = r"(?:[a-z_]+|std\w+\.h|(?:unistd|time|pthread|dlfcn|errno|inttypes)\.h|(?:sys|hip|bits)/[\w/]+\.h)";
        let missing = format!(r#"'{header}' file not found|open source file "{header}""#);
        let name =
            r#"(?:identifier|type name) ['"]_*hip(?:Stream_t|Error_t|Launch|Push|Configure|Mem|Malloc|Get)"#;
        Regex::new(&format!(r"{missing}|{name}|/include/c\+\+/|/bits/")).expect("a valid pattern")
    });
    let mut fault = failure(log, "the compiler gave no cause");
    if HOST_SIDE.is_match(log) {
        fault.message += "\nnote: a run-time compiler takes no host headers or host code; \
                          give the variant `compiler = \"offline\"`";
    }
    fault
}

/// A message that starts with the first error in `log`, or with `otherwise` if it has none. The log follows.
fn failure(log: &str, otherwise: &str) -> Fault {
    let lines: Vec<&str> = log.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let is_error = |line: &&str| {
        ["error:", "error :", "error   :", "error #", "fatal   :", "undefined reference"]
            .iter()
            .any(|mark| line.contains(mark))
    };
    let first = lines.iter().position(is_error);
    let clip = |line: &str| line.chars().take(WIDTH_KEPT).collect::<String>();
    let mut message = format!("did not compile: {}", clip(first.map_or(otherwise, |index| lines[index])));
    // Warnings before the first error must not crowd it out.
    let shown = &lines[first.map_or(0, |index| index.saturating_sub(LINES_KEPT / 8))..];
    let repeats_the_cause = usize::from(first == Some(0));
    for line in shown.iter().take(LINES_KEPT).skip(repeats_the_cause) {
        message += &format!("\n{}", clip(line));
    }
    if shown.len() > LINES_KEPT {
        message += &format!("\n({} more lines)", shown.len() - LINES_KEPT);
    }
    Fault::error(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leads_with_the_first_error_and_stays_short() {
        let log =
            "k.hip:1: warning: unused\n".repeat(100) + "k.hip:3:5: error: no `x`\n" + &"note\n".repeat(900);
        let message = failure(&log, "").message;
        assert_eq!(message.lines().next(), Some("did not compile: k.hip:3:5: error: no `x`"));
        assert_eq!(message.lines().count(), LINES_KEPT + 2);
    }

    #[test]
    fn reports_a_compiler_that_fails_in_silence() {
        assert!(run_compiler(&mut Command::new("false")).unwrap_err().message.contains("false failed"));
    }
}
