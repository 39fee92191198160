//! Puts the time of the vendor's library beside that of each other variant of its case.

use crate::measure::vendor_time;
use crate::model::record::{CaseResult, Record};
use crate::run::PlannedCase;
use std::collections::{HashMap, HashSet};

pub fn add_vendor_times(record: &mut Record, planned: &[PlannedCase]) {
    let of_vendors = planned.iter().filter(|case| case.work().is_some_and(|work| work.choice.vendor));
    let vendors: HashSet<_> = of_vendors.map(|case| (&case.result.case, &case.result.variant)).collect();
    let is_vendor = |result: &CaseResult| vendors.contains(&(&result.case, &result.variant));
    let place = |result: &CaseResult| (result.case.clone(), result.device.clone());
    let mut quickest = HashMap::new();
    for result in record.results.iter().filter(|result| is_vendor(result)) {
        let trusted = result.timing.as_ref().filter(|timing| timing.doubts.is_empty());
        let Some((timing, variant)) = trusted.zip(result.variant.as_ref()) else { continue };
        let known = quickest.entry(place(result)).or_insert((variant.clone(), timing.median_us));
        if timing.median_us < known.1 {
            *known = (variant.clone(), timing.median_us);
        }
    }
    for result in record.results.iter_mut().filter(|result| !is_vendor(result)) {
        if let (Some((variant, median_us)), Some(timing)) = (quickest.get(&place(result)), &mut result.timing)
        {
            timing.vendor = Some(vendor_time(variant, *median_us, timing));
        }
    }
}
