//! The tests that would pass for a patch without holding it, since what they read was made before it.

use super::files::Patch;
use super::touched::{Touched, Versions};
use crate::model::record::CheckRecord;
use crate::suite::Body;
use std::path::{Path, PathBuf};

/// Takes such tests out of the new version, and says what the others take on trust.
pub fn leave_out(patch: &Patch, versions: &mut Versions, record: &mut CheckRecord) {
    for one in &versions.touched {
        let test = &one.test.id;
        if let Some(why) = why_stale(patch, one) {
            record.unchecked.push(format!("{test} was not run, since {why}"));
            for suite in versions.new.all.iter_mut().chain(&mut versions.old.all) {
                suite.tests.retain(|own| own.id != *test);
            }
            continue;
        }
        record.unchecked.extend(one.reads.products.iter().map(|product| {
            format!(
                "{test} uses {} as it is built now, and there is no older build to compare it with",
                patch.name(product)
            )
        }));
        record.unchecked.extend(patch.configuring(&one.reads).first().map(|file| {
            let file = patch.name(file);
            format!("What the change to {file} does to resources and speed is not compared, since both versions get today's options and generated headers")
        }));
        if let Body::Command(_) = one.test.body {
            record.unchecked.push(format!("{test} runs its program as it is built now"));
        }
    }
}

fn why_stale(patch: &Patch, one: &Touched) -> Option<String> {
    let time = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
    let older = |made: &Path, source: &Path, cure: &str| {
        let why = || format!("{} is older than {}; {cure}", patch.name(made), patch.name(source));
        (time(source) > time(made)).then(why)
    };
    if let Some(file) = patch.among(&one.reads.paths).find(|file| patch.staged.contains(*file)) {
        let cure = "stage it, or put the rest aside with `git stash --keep-index`";
        return Some(format!("the staged version of {} is not the work tree's; {cure}", patch.name(file)));
    }
    let configuring = patch.configuring(&one.reads);
    let database = one.suite.database.iter().filter(|_| one.reads.is_configured);
    let options = database.flat_map(|database| {
        configuring.iter().filter_map(|file| older(&database.path, file, "configure the project again"))
    });
    // `config.h` is made from `config.h.in`.
    let template = |made: &PathBuf| configuring.iter().find(|file| file.file_stem() == made.file_name());
    let headers = one.reads.paths.iter().filter_map(|made| older(made, template(made)?, "generate it again"));
    let products = one.reads.products.iter().filter_map(|product| {
        let cure = "build the project first, or `touch` the one if the other is no part of it";
        patch.behind(product, one.suite).iter().find_map(|source| older(product, source, cure))
    });
    let missing = one
        .reads
        .lacks_library
        .then(|| "a library that it links is missing; build the project first".to_owned());
    options.chain(headers).chain(products).chain(missing).next()
}
