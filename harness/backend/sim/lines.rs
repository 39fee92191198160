//! Finds the source lines of a place in a built kernel.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The innermost line that is not in one of the `skipped` folders, then the lines that called it.
/// `calls` holds return addresses as offsets, outermost first. Empty where there is no addr2line.
pub fn of(library: &Path, calls: &[usize], skipped: &[PathBuf]) -> Vec<String> {
    if calls.is_empty() {
        return Vec::new();
    }
    // A return address belongs to the instruction after the call.
    let addresses: Vec<String> =
        calls.iter().rev().map(|call| format!("{:#x}", call.saturating_sub(1))).collect();
    let ask = |tool| Command::new(tool).arg("-i").arg("-e").arg(library).args(&addresses).output().ok();
    let output = ["addr2line", "llvm-addr2line"].into_iter().find_map(ask);
    output.map_or_else(Vec::new, |output| own_lines(&String::from_utf8_lossy(&output.stdout), skipped))
}

fn own_lines(output: &str, skipped: &[PathBuf]) -> Vec<String> {
    let is_own = |line: &&str| {
        line.rsplit_once(':').is_some_and(|(file, number)| {
            number.parse::<u32>().is_ok_and(|number| number > 0)
                && !file.ends_with("suite.toml")
                && !skipped.iter().any(|folder| Path::new(file).starts_with(folder))
        })
    };
    let lines = output.lines().filter_map(|line| line.split(" (discriminator").next());
    let mut lines: Vec<String> = lines.filter(is_own).map(str::to_owned).collect();
    lines.dedup();
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_lines_that_the_user_wrote() {
        let output = "/cache/sim/lanes.h:6\n/s/sum.h:9 (discriminator 2)\n/s/k.hip:4\n??:0\n/s/k.hip:?\n/x/kernel in suite.toml:1\n";
        assert_eq!(own_lines(output, &["/cache".into()]), ["/s/sum.h:9", "/s/k.hip:4"]);
    }
}
