//! The parts of a patch that no test reaches, so that a pass says nothing of them.

use super::builds::Builds;
use super::files::{Patch, is_gpu_source, spellings};
use super::touched::Touched;
use crate::binary;
use crate::plan::Code;
use crate::results::build_changes::counterpart;
use crate::suite::Body;
use crate::toolchain::compile::batch::{self, Task};
use crate::toolchain::compile::demangled;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The changed GPU sources that none of `touched` reads.
pub fn sources(patch: &Patch, touched: &[Touched], builds: Option<&Builds>, workers: usize) -> Vec<String> {
    let tasks: &[Task] = builds.map_or(&[], |builds| &builds.tasks);
    let mut read: BTreeSet<PathBuf> =
        tasks.iter().flat_map(|task| spellings(task.program.code.file())).collect();
    for one in touched {
        read.extend(one.reads.products.iter().flat_map(|product| patch.behind(product, one.suite)));
    }
    let unread = |read: &BTreeSet<PathBuf>| {
        let reached: BTreeSet<&PathBuf> = patch.among(read).collect();
        Vec::from_iter(
            patch
                .files
                .iter()
                .filter(|file| !reached.contains(file) && file.is_file() && is_gpu_source(file))
                .map(|file| patch.name(file)),
        )
    };
    if unread(&read).is_empty() {
        return Vec::new();
    }
    // The compiler knows which `#if` leaves a header out. Where it does not say, every header in reach counts.
    let lists = batch::dependencies(tasks, NonZeroUsize::new(workers).unwrap_or(NonZeroUsize::MIN));
    for one in touched {
        let built = builds
            .iter()
            .flat_map(|builds| &builds.all)
            .zip(&lists)
            .filter(|(build, _)| build.cases[0].test() == one.test.id);
        let lists: Option<Vec<&Vec<PathBuf>>> = built.map(|(_, list)| list.as_ref()).collect();
        match lists.filter(|lists| !lists.is_empty() && matches!(one.test.body, Body::Kernel(_))) {
            Some(lists) => read.extend(lists.into_iter().flatten().cloned()),
            None => read.extend(one.reads.paths.iter().cloned()),
        }
    }
    unread(&read)
}

/// The kernels whose machine code has changed, and that no test launches.
pub fn kernels(old: &Builds, new: &Builds) -> BTreeSet<String> {
    let launched: BTreeSet<&str> =
        new.all.iter().flat_map(|build| &build.kernels).map(|kernel| kernel.symbol.as_str()).collect();
    let mut names = BTreeSet::new();
    for (build, task) in
        new.all.iter().zip(&new.tasks).filter(|(_, task)| !matches!(task.program.code, Code::Host(..)))
    {
        let Some((before, after)) =
            counterpart(&old.all, build).and_then(|build| old.code(build)).zip(new.code(build))
        else {
            continue;
        };
        let all = binary::kernels(&after, task.target.processor.vendor).unwrap_or_default();
        let is_unreached = |symbol: &&String| {
            !launched.contains(symbol.as_str())
                && binary::symbol_bytes(&before, symbol) != binary::symbol_bytes(&after, symbol)
        };
        names.extend(
            all.iter()
                .map(|kernel| &kernel.symbol)
                .filter(is_unreached)
                .map(|symbol| demangled(symbol, true)),
        );
    }
    names
}
