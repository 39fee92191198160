//! What `tune` prints: every combination, the best first.

use super::table::Grid;
use crate::model::record::{Combination, KernelRecord, Outcome, Tuning};
use std::collections::BTreeMap;

pub fn values(combination: &Combination) -> String {
    let spelt = combination
        .params
        .iter()
        .map(|(name, value)| format!("{name}={}", value.as_str().map_or(value.to_string(), str::to_owned)));
    Vec::from_iter(spelt).join(",")
}

pub fn listing(tuning: &Tuning) -> String {
    let heading = [
        "combination",
        "outcome",
        "µs",
        if tuning.yardstick > Some(0) { "of yardstick" } else { "of present" },
        "instructions",
        "vgprs",
        "shared",
        "scratch",
        "occupancy",
        "",
    ];
    let mut grid = Grid::new(heading).right_aligned(2..9);
    let mut order: Vec<(usize, &Combination)> = tuning.combinations.iter().enumerate().collect();
    let rank = |(index, one): &(usize, &Combination)| {
        // The card's speed may change between two times, but not within a ratio.
        let ratio = one.ratio.unwrap_or(1.0).to_bits();
        (Some(*index) != tuning.best, one.outcome, ratio, one.median_us.map(f64::to_bits))
    };
    order.sort_by_key(rank);
    for (index, one) in &order {
        let most = |figure: fn(&KernelRecord) -> u32| one.kernels.iter().map(figure).max().map(u64::from);
        let counts = [
            one.cost.map(|cost| cost.instructions),
            most(|kernel| kernel.resources.vector_registers),
            most(|kernel| kernel.resources.shared_bytes),
            most(|kernel| kernel.resources.scratch_bytes),
            one.kernels.iter().filter_map(|kernel| kernel.occupancy).min().map(u64::from),
        ];
        let cause = one.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
        let cells = [
            values(one)
                + match *index {
                    0 => " (present)",
                    index if Some(index) == tuning.yardstick => " (yardstick)",
                    _ => "",
                },
            one.outcome.name().to_owned(),
            one.median_us.map(|time| format!("{time:.2}")).unwrap_or_default(),
            one.ratio.map(|ratio| format!("{ratio:.3}")).unwrap_or_default(),
        ];
        let counts = counts.map(|count| count.map(|count| count.to_string()).unwrap_or_default());
        grid.row(
            cells.into_iter().chain(counts).chain([console::truncate_str(cause, 100, "…").into_owned()]),
        );
    }
    let mut counts = BTreeMap::new();
    tuning.combinations.iter().for_each(|one| *counts.entry(one.outcome).or_insert(0) += 1);
    let counts = Vec::from_iter(counts.iter().map(|(outcome, count)| format!("{count} {}", outcome.name())))
        .join(", ");
    let wrong = order.iter().map(|(_, one)| one).find(|one| one.outcome == Outcome::Wrong);
    let wrong = wrong.map(|one| {
        format!(
            "\n\n{} is wrong:\n    {}",
            values(one),
            one.message.as_deref().unwrap_or_default().replace('\n', "\n    ")
        )
    });
    let is_cut_short =
        tuning.best.is_some() && order.iter().any(|(_, one)| one.outcome == Outcome::NotReached);
    let caveat = if is_cut_short { "\nsome were not reached, and may be faster" } else { "" };
    let saved = tuning.saved.as_ref().map(|file| format!("\nsaved in {file}"));
    format!(
        "{}/{}\n{grid}{}\n\n{counts}\n{}{caveat}{}\n",
        tuning.test,
        tuning.variant,
        wrong.unwrap_or_default(),
        verdict(tuning),
        saved.unwrap_or_default()
    )
}

fn verdict(tuning: &Tuning) -> String {
    let less = |ratio: f64| (1.0 - ratio) * 100.0;
    match (tuning.best.map(|best| (best, values(&tuning.combinations[best]))), tuning.confirmed) {
        (None, _) if tuning.cases.is_empty() => {
            "none is chosen, since this device is simulated and gives no time".to_owned()
        }
        (None, _) => "none is chosen".to_owned(),
        (Some((0, best)), _) => {
            format!("best: {best}, the present choice; no other is confirmed to be faster")
        }
        (Some((_, best)), None) => format!("best: {best}; the present choice does not pass"),
        (Some((_, best)), Some([ratio, low, high])) => {
            format!(
                "best: {best}, in {:.1}% less time than the present choice ({:.1} to {:.1}%)",
                less(ratio),
                less(high),
                less(low)
            )
        }
    }
}
