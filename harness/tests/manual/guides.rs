//! The manual's examples run.

use crate::support::{Ran, Sandbox, resource};
use crate::{pages, repository};
use std::path::Path;

/// Each fenced block of a page: the last line of prose before it, its language and its text.
fn blocks(text: &str) -> Vec<(String, String, String)> {
    let pieces: Vec<&str> = text.split("\n```").collect();
    let block = |[prose, code]: &[&str; 2]| {
        let (language, body) = code.split_once('\n').unwrap();
        (
            prose.trim_end().lines().last().unwrap_or_default().to_owned(),
            language.to_owned(),
            format!("{body}\n"),
        )
    };
    pieces.as_chunks().0.iter().map(block).collect()
}

/// Follows a guide. A block after "… `FILE`:" is saved as that file. In a console block each `$` line
/// must exit 0, or as its comment says, and print the lines beneath it, in which `…` stands for any text.
fn follow(page: &str, sandbox: &Sandbox, variables: &[(&str, &Path)]) {
    let binary = Path::new(env!("CARGO_BIN_EXE_wavecheck"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut commands = 0;
    for (prose, language, body) in blocks(&std::fs::read_to_string(repository(page)).unwrap()) {
        if language != "console" {
            if let Some(file) = prose.strip_suffix("`:").and_then(|rest| rest.rsplit('`').next()) {
                sandbox.write(file, body);
            }
            continue;
        }
        for step in format!("\n{body}").split("\n$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let mut shell = sandbox.program("bash", &["-c", line]);
            shell.env("PATH", &path).envs(variables.iter().copied());
            let ran = Ran::of(&mut shell)
                .exits(line.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap()));
            let printed = squeezed(&format!("{} {}", ran.stdout, ran.stderr));
            for part in shown.split(['\n', '…']) {
                assert!(
                    printed.contains(&squeezed(part)),
                    "`{line}` did not print `{part}`\n{}{}",
                    ran.stdout,
                    ran.stderr
                );
            }
            commands += 1;
        }
    }
    assert!(commands > 0, "{page} has lost its commands");
}

#[test]
fn the_readme() {
    follow("README.md", &Sandbox::new(), &[]);
}

#[test]
fn adding_a_kernel() {
    follow("docs/guide-own-kernel.md", &Sandbox::new(), &[]);
}

#[test]
fn adding_a_chip() {
    follow("docs/guide-new-chip.md", &Sandbox::new(), &[]);
}

#[test]
#[cfg_attr(
    not(all(has_debian_rocm, has_git, has_numpy)),
    ignore = "WAVECHECK_TEST_DEBIAN_ROCM, _GIT or _NUMPY is unset"
)]
fn checking_a_patch() {
    let mut variables = vec![("WAVECHECK_PYTHON", resource("NUMPY").join("bin/python"))];
    variables.extend(
        ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"]
            .map(|name| (name, "test".into())),
    );
    follow(
        "docs/guide-patch.md",
        &Sandbox::new(),
        &Vec::from_iter(variables.iter().map(|(name, value)| (*name, &**value))),
    );
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn finding_a_race_in_the_emulator() {
    follow("docs/emulator.md", &Sandbox::new(), &[("ROCM_PATH", &resource("ROCM"))]);
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn finding_an_overrun_in_a_program() {
    follow("docs/exec.md", &Sandbox::new(), &[]);
}

#[test]
fn every_whole_suite_in_the_manual_plans() {
    let named = regex::Regex::new(r#"\bsource = "([^"]+)""#).unwrap();
    let is_whole = |body: &String| {
        body.starts_with("[[test]]")
            && ["[[test.variant]]", "\nvariant =", "\ncommand ="].iter().any(|part| body.contains(part))
    };
    let blocks = pages().into_iter().flat_map(|(_, text)| blocks(&text));
    let suites: Vec<String> = blocks.map(|(_, _, body)| body).filter(is_whole).collect();
    assert!(suites.len() >= 3, "the manual has lost its suites");
    for suite in suites {
        let sandbox = Sandbox::new();
        for source in named.captures_iter(&suite) {
            sandbox.write(&format!("suites/s/{}", &source[1]), "");
        }
        sandbox.write("suites/s/suite.toml", suite).run(&["plan"]).exits(0);
    }
}
