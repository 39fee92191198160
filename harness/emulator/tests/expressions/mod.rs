//! C++ expressions, built by AMD's compiler and emulated, against the same source on the host.

mod generate;

use super::disassembly::Tally;
use super::rig::{Rig, TARGETS, compile, family, llvm_tool, output, setting};
use crate::support::random::Random;
use generate::{COLUMNS, Generator, column};
use std::process::Command;

/// Expressions with their inputs, and what the host makes of them.
struct Trial {
    expressions: Vec<String>,
    source: String,
    options: String,
    rows: usize,
    inputs: Vec<u8>,
    expected: Vec<u8>,
}

impl Trial {
    fn new(expressions: Vec<String>, generator: &mut Generator, rows: usize, flushes: bool) -> Self {
        let cases =
            expressions.iter().enumerate().map(|(index, text)| format!("CASE(case{index}, {text})\n"));
        let source = include_str!("prelude.hpp").to_owned() + &cases.collect::<String>();
        let mut options =
            format!("-std=c++17 -w -ffp-contract=off -fno-math-errno -DROWS={rows} -DCOLUMNS={COLUMNS}");
        if flushes {
            options += " -DFLUSHES -fgpu-flush-denormals-to-zero";
        }
        let (inputs, file) = (generator.inputs(rows, flushes), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, &inputs).unwrap();
        let host = compile(&source, &format!("{options} -fuse-ld=lld -x c++"));
        let expected = output(Command::new(&host).stdin(file.reopen().unwrap()));
        assert_eq!(expected.len(), 8 * rows * expressions.len());
        Self { expressions, source, options, rows, inputs, expected }
    }

    /// Describes each expression that comes out otherwise on `target`. The decoder is checked on the same code.
    fn differences(&self, target: &str, flags: &str) -> Vec<String> {
        let device = "-nogpuinc -nogpulib --cuda-device-only --no-gpu-bundle-output -x hip";
        let code =
            compile(&self.source, &format!("{} {flags} --offload-arch={target} {device}", self.options));
        let (mut rig, mut differences) = (Rig::new(std::fs::read(&code).unwrap(), target), Vec::new());
        if !flags.contains("wavefrontsize64") {
            let mut tally = Tally::default();
            tally.add(&llvm_tool("llvm-objdump"), &code, family(target).unwrap());
            differences.extend((!tally.report(target)).then(|| format!("{target} {flags}: decoded wrongly")));
        }
        for (index, expected) in self.expected.chunks(8 * self.rows).enumerate() {
            let (shape, blank) = ([self.rows as u32 / 64, 64], vec![0xa5; expected.len()]);
            let difference = match rig.run(&format!("case{index}"), shape, &[&self.inputs, &blank]) {
                Ok(results) if results == expected => continue,
                Ok(results) => self.describe(&self.expressions[index], &results, expected),
                Err(finding) => finding,
            };
            differences.push(format!("{target} {flags}: {}\n  {difference}", self.expressions[index]));
        }
        differences
    }

    fn describe(&self, expression: &str, results: &[u8], expected: &[u8]) -> String {
        let at = |bytes: &[u8], index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let wrong: Vec<_> = (0..self.rows).filter(|row| at(results, *row) != at(expected, *row)).collect();
        let columns =
            expression.split("LANE(").skip(1).filter_map(|rest| rest.split([' ', ')']).nth(1)?.parse().ok());
        let inputs: Vec<_> =
            columns.map(|column: usize| at(&self.inputs, column * self.rows + wrong[0])).collect();
        let (ours, hosts) = (at(results, wrong[0]), at(expected, wrong[0]));
        format!(
            "{} rows differ; row {} has {inputs:x?}, and gives {ours:x}, not {hosts:x}",
            wrong.len(),
            wrong[0]
        )
    }
}

/// Each of `WAVECHECK_EXPRESSION_ROUNDS` draws new expressions for every target.
fn compare_random(label: usize, targets: &[&str], flags: &str, count: usize, flushes: bool) {
    let (first, rounds) =
        (setting("WAVECHECK_EXPRESSION_SEED", 0), setting("WAVECHECK_EXPRESSION_ROUNDS", 1));
    let mut differences = Vec::new();
    for round in first..first + rounds {
        for (index, target) in targets.iter().enumerate() {
            let mut generator = Generator::new(Random(round as u64).branch(label).branch(index));
            let expressions = (0..count).map(|index| generator.expression(index % 3)).collect();
            differences
                .extend(Trial::new(expressions, &mut generator, 128, flushes).differences(target, flags));
        }
    }
    println!("{} expressions with {flags}, {} differ", rounds * targets.len() * count, differences.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn optimised_expressions_match_the_host() {
    compare_random(0, &TARGETS, "-O3", 60, false);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn unoptimised_expressions_match_the_host() {
    compare_random(1, &TARGETS, "-O0", 12, false);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn waves_of_64_match_the_host() {
    compare_random(2, &TARGETS[2..], "-O3 -mwavefrontsize64", 30, false);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn flushed_subnormals_match_the_host() {
    compare_random(3, &TARGETS, "-O2", 20, true);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs WAVECHECK_TEST_CLANG")]
fn quotients_and_roots_are_exact_over_the_whole_range() {
    let rows = 2048 * setting("WAVECHECK_EXPRESSION_ROUNDS", 1);
    let expressions = ["f32", "f64"].into_iter().flat_map(|kind| {
        let [a, b] = [0, 1].map(|index| format!("LANE({kind}, {})", column(kind) + index));
        [format!("kept({a} / {b})"), format!("root({a})")]
    });
    for (target, flushes) in [("gfx90a", false), ("gfx1101", false), ("gfx1030", true)] {
        let mut generator = Generator::new(Random(target.len() as u64));
        let differences = Trial::new(expressions.clone().collect(), &mut generator, rows, flushes)
            .differences(target, "-O3");
        assert!(differences.is_empty(), "{}", differences.join("\n"));
    }
    println!("{} quotients and as many roots", 3 * 2 * rows);
}
