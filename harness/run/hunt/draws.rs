//! What each round of a hunt tries. It depends only on the seed, the test and the round's number.
//!
//! The first rounds try every family on each listed case. The later ones draw shapes, seeds and strengths.

use super::HuntOptions;
use super::hunted_test::{HuntedTest, can_be_weakened, inputs, problem};
use super::sizes::{self, USUAL_TILES, pick};
use crate::model::problem::{Probe, Value};
use crate::run::PlannedCase;
use crate::run::request::SEEDS;
use crate::suite::Case;
use crate::verify::Random;

/// How many families a drawn shape gets. More would leave less time for other shapes.
const FAMILIES_PER_SHAPE: usize = 3;
/// One round in this many keeps a listed shape.
const LISTED_ONE_IN: u64 = 8;

/// The draws of one variant on one shape.
pub struct Series {
    pub planned: PlannedCase,
    pub seed: u64,
    /// The passes of `run`, which are `None`, come first.
    pub probes: Vec<Option<Probe>>,
    /// No listed case has its code, so it may have to be compiled.
    pub is_new_program: bool,
}

/// It is empty if the round draws a shape that cannot run.
pub fn round(hunted: &HuntedTest<'_>, number: usize, options: &HuntOptions) -> Vec<Series> {
    let series = |planned, seed, probes: Vec<Probe>, is_new_program| {
        let probes = [None].into_iter().chain(probes.into_iter().map(Some)).collect();
        Series { planned, seed, probes, is_new_program }
    };
    let request = &hunted.run.request;
    if let Some(&listed) = hunted.listed.get(number) {
        return vec![series(listed.clone(), request.settings.seed, options.probes(problem(listed)), false)];
    }
    // Each shard of a night has the same seed, and must not repeat the others' shapes.
    let labels = hunted.test.id.bytes().map(usize::from).chain(request.shard.map(|(part, _)| part));
    let random = labels.chain([number]).fold(Random(request.settings.seed), Random::branch);
    let draw = |planned: PlannedCase| {
        let program = |planned| PlannedCase::work(planned).map(|work| &work.choice.job.program);
        let is_new_program = hunted.listed.iter().all(|listed| program(listed) != program(&planned));
        let mut probes = options.probes(problem(&planned));
        // A build costs far more than a draw, so a shape that needs its own gets every family.
        if !is_new_program && !probes.is_empty() && options.family.is_none() {
            let draw = |nth| draw_probe(&probes, &planned, random.branch(1).branch(nth));
            probes = (0..FAMILIES_PER_SHAPE).map(draw).collect();
        }
        series(planned, random.at(2) % SEEDS, probes, is_new_program)
    };
    hunted.plan(hunted.test, &draw_shape(hunted, random.branch(0))).into_iter().map(draw).collect()
}

fn draw_shape(hunted: &HuntedTest<'_>, random: Random) -> Case {
    let listed = *pick(&hunted.cases, random.at(0));
    if hunted.vary.is_empty() || random.at(1).is_multiple_of(LISTED_ONE_IN) {
        return listed.clone();
    }
    let (own, tiles) = (listed.params(), tiles(hunted));
    let varied = hunted.vary.iter().filter(|sizes| matches!(own.get(&sizes.name), Some(Value::Int(_))));
    let drawn = varied
        .zip(2..)
        .map(|(sizes, nth)| (sizes.name.clone(), Value::Int(sizes::draw(sizes, &tiles, random.branch(nth)))));
    listed.with(drawn.collect())
}

/// The usual tiles, and those that the variants' `params` and blocks suggest.
fn tiles(hunted: &HuntedTest<'_>) -> Vec<i64> {
    let params = hunted.kernel.variants.iter().flat_map(|variant| &variant.params);
    let params =
        params.filter_map(|(_, value)| if let Value::Int(value) = value { Some(*value) } else { None });
    let launches = hunted
        .listed
        .last()
        .and_then(|planned| planned.work())
        .into_iter()
        .flat_map(|work| &work.choice.job.launches);
    let own = params.chain(launches.flat_map(|launch| launch.block).map(i64::from));
    USUAL_TILES.into_iter().chain(own.filter(|tile| *tile > 1)).collect()
}

/// Some bugs hide at full strength, where one huge value drowns the rest, or need the other inputs to be ordinary.
fn draw_probe(probes: &[Probe], planned: &PlannedCase, random: Random) -> Probe {
    let mut probe = *pick(probes, random.at(0));
    if can_be_weakened(probe.family) {
        if random.at(1).is_multiple_of(2) {
            probe.strength = 1 + (random.at(2) % u64::from(Probe::FULL)) as u8;
        }
        let inputs = inputs(problem(planned));
        probe.only =
            (inputs.len() > 1 && random.at(3).is_multiple_of(4)).then(|| *pick(&inputs, random.at(4)));
    }
    probe
}
