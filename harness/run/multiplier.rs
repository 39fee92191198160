//! The bundled f64 product, as the kernel that computes the reference of a large product on the card.

use super::task::Task;
use crate::backend::{self, Session, Subject};
use crate::model::chip::Table;
use crate::plan::{Decision, VariantChoice, decide};
use crate::suite::{self, Overrides, Test};
use crate::toolchain::compile::{Cache, Options, Profile};
use crate::verify::sizes_to_offload;
use std::sync::LazyLock;

static PRODUCT: LazyLock<Option<Test>> = LazyLock::new(|| {
    let folder = Cache::open().unpack(suite::bundled()).ok()?.join("gemm");
    let suites = suite::load(&[folder], &Table::builtin()).ok()?;
    suites.into_iter().flat_map(|suite| suite.tests).find(|test| test.id.as_str() == "gemm/f64")
});

/// `None` where the CPU is to do it: for a small product, without a matrix unit for f64, or if the kernel cannot be built.
pub fn load(session: &mut dyn Session, task: &Task) -> Option<Box<dyn Subject>> {
    let [m, n, k] = sizes_to_offload(&task.job.problem).filter(|_| !backend::is_simulated(&task.device))?;
    let test = PRODUCT.as_ref()?;
    let case = format!("m={m},n={n},k={k}").parse::<Overrides>().ok()?.apply(test.bench.first()?).ok()?;
    let Decision::Run(choices) = decide(test, &case, &task.device.platform, &VariantChoice::First).ok()?
    else {
        return None;
    };
    let options = Options { profile: Profile::Release, ..task.build.clone() };
    session.load(&choices.first().filter(|choice| !choice.fallback)?.job, &options).ok()
}
