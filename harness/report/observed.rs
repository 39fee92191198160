//! What runs with no card showed beside their results: printed text, traces and cost.

use super::table::Grid;
use super::terminal::{build, title};
use crate::model::record::{Cost, Record};
use crate::support::printable::{printable, printable_line};

/// With more results than this, a table of costs would push the matrix off the screen.
const MOST_COSTS: usize = 24;

/// What `--printf` and `--trace` asked for, result by result.
pub fn requested(record: &Record) -> String {
    let mut text = String::new();
    for result in &record.results {
        if let Some(printed) = &result.printed {
            text += &format!("{} printed:\n", title(result));
            printed.lines().for_each(|line| text += &format!("    {}\n", printable(line)));
            text.push('\n');
        }
        if let Some(file) = &result.trace {
            text += &format!("{} is traced in\n    {}\n\n", title(result), printable_line(file));
        }
    }
    text
}

/// The cost of each emulated result that is no failure, or of them all together if they are many.
pub fn costs(record: &Record) -> Option<String> {
    let counted = record.results.iter().filter(|result| !result.status.is_failure());
    let counted: Vec<_> = counted.filter_map(|result| Some((result, result.cost?))).collect();
    let heading = ["cost", "device", "variant", "instructions", "matrix", "global bytes", "shared conflicts"];
    let mut grid = Grid::new(heading).right_aligned(3..7);
    let mut row = |names: [String; 3], cost: Cost| {
        let counts = [cost.instructions, cost.matrix, cost.global_bytes, cost.shared_conflicts];
        grid.row(names.iter().map(|name| printable_line(name)).chain(counts.map(|count| count.to_string())));
    };
    if counted.len() <= MOST_COSTS {
        for (result, cost) in &counted {
            let mut variant = build(result);
            variant.retain(|detail| detail != "simulated");
            row([result.case.to_string(), result.device.clone(), variant.join(", ")], *cost);
        }
    } else {
        for device in &record.devices {
            let (mut total, mut count) = (Cost::default(), 0);
            for (_, cost) in counted.iter().filter(|(result, _)| result.device == device.id) {
                total += *cost;
                count += 1;
            }
            if count > 0 {
                row([format!("sum of {count} (--json has each)"), device.id.clone(), String::new()], total);
            }
        }
    }
    (!grid.is_empty()).then(|| grid.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::{CaseResult, DeviceRecord};
    use crate::model::status::Status;

    #[test]
    fn many_costs_are_summed_and_a_failure_has_none() {
        let shown = |count, status| {
            let cost = Some(Cost { instructions: 101, ..Cost::default() });
            let results =
                vec![CaseResult { cost, ..CaseResult::new("s/t/n=1", "emu:gfx90a", status) }; count];
            let devices = vec![DeviceRecord { id: "emu:gfx90a".into(), ..DeviceRecord::default() }];
            costs(&Record { devices, results, ..Record::default() })
        };
        assert_eq!(shown(2, Status::Pass).unwrap().matches(" 101 ").count(), 2);
        assert!(shown(30, Status::Pass).unwrap().contains(" 3030 "));
        assert_eq!(shown(2, Status::Fail), None);
    }
}
