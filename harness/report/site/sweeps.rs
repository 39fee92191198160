//! Groups a test's timed cases into sweeps: runs of cases along which one parameter grows.

use crate::results::history::{Case, Timeline, natural};
use std::collections::{BTreeMap, BTreeSet};

pub struct Sweep<'a> {
    /// Several, if they always have one value, as `m` and `n` do in square products.
    pub parameters: Vec<&'a str>,
    /// The other parameters, such as `k=64`. `None` if they vary too.
    pub fixed: Option<String>,
    /// Each case's index in the test's list, and its value, in the order of the values.
    pub cases: Vec<(usize, &'a str)>,
}

type Parameters<'a> = BTreeMap<&'a str, &'a str>;

/// The timed cases of each test. Imported cases count, if they end in parameters too.
pub fn tests(timeline: &Timeline) -> BTreeMap<&str, Vec<&Case>> {
    let mut tests: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
    for case in timeline.cases.iter().filter(|case| case.tracks.iter().any(|track| !track.series.is_empty()))
    {
        if let Some((test, _)) = split(&case.name) {
            tests.entry(test).or_default().push(case);
        }
    }
    tests
}

/// A case's test, and its parameters.
pub fn split(case: &str) -> Option<(&str, &str)> {
    let end = case[..case.find('=')?].rfind('/')?;
    Some((&case[..end], &case[end + 1..]))
}

/// The sweeps among the cases with these ids.
pub fn sweeps<'a>(ids: &[&'a str]) -> Vec<Sweep<'a>> {
    let parameters = |id: &&'a str| -> Parameters<'a> {
        split(id)
            .into_iter()
            .flat_map(|(_, list)| list.split(','))
            .filter_map(|pair| pair.split_once('='))
            .collect()
    };
    let cases: Vec<Parameters> = ids.iter().map(parameters).collect();
    let mut all: Vec<Sweep> = Vec::new();
    for name in cases.iter().flat_map(BTreeMap::keys).copied().collect::<BTreeSet<_>>() {
        let mut groups: BTreeMap<_, (String, Vec<_>)> = BTreeMap::new();
        for (index, case) in cases.iter().enumerate() {
            let Some(value) = case.get(name) else { continue };
            let fixed = others(case, &[name]);
            groups.entry(natural(&fixed)).or_insert((fixed, Vec::new())).1.push((index, *value));
        }
        let (whole, lone): (Vec<_>, Vec<_>) = groups.into_values().partition(|(_, cases)| cases.len() > 1);
        let rest = (None, lone.into_iter().flat_map(|(_, cases)| cases).collect());
        for (fixed, mut cases) in whole.into_iter().map(|(fixed, cases)| (Some(fixed), cases)).chain([rest]) {
            let number = |value: &str| value.parse().unwrap_or(f64::INFINITY);
            cases.sort_by(|a: &(usize, &str), b| {
                number(a.1).total_cmp(&number(b.1)).then_with(|| natural(a.1).cmp(&natural(b.1)))
            });
            if cases.first().map(|case| case.1) == cases.last().map(|case| case.1) {
                continue;
            }
            match all.iter_mut().rev().filter(|_| fixed.is_none()).find(|sweep| sweep.cases == cases) {
                Some(twin) => twin.parameters.push(name),
                None => all.push(Sweep { parameters: vec![name], fixed, cases }),
            }
        }
    }
    // Parameters that move as one are not each other's "others".
    for sweep in all.iter_mut().filter(|sweep| sweep.fixed.is_none()) {
        let mut rests = sweep.cases.iter().map(|(index, _)| others(&cases[*index], &sweep.parameters));
        sweep.fixed = rests.next().filter(|first| rests.all(|rest| rest == *first));
    }
    all
}

/// The parameters of `case` apart from `these`, as an id lists them.
fn others(case: &Parameters, these: &[&str]) -> String {
    let others = case.iter().filter(|(name, _)| !these.contains(name));
    Vec::from_iter(others.map(|(name, value)| format!("{name}={value}"))).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_parameter_that_varies_makes_a_sweep() {
        for (cases, expected) in [
            ("n=100 n=9 n=0.5", &["n at Some(\"\"): 0.5 9 100"][..]),
            (
                "m=1,n=1 m=2,n=1 m=1,n=2 m=2,n=2",
                &[
                    "m at Some(\"n=1\"): 1 2",
                    "m at Some(\"n=2\"): 1 2",
                    "n at Some(\"m=1\"): 1 2",
                    "n at Some(\"m=2\"): 1 2",
                ],
            ),
            ("k=8,m=8,t=f16 k=16,m=16,t=f16", &["k m at Some(\"t=f16\"): 8 16"]),
            ("m=8,n=4 m=2,n=16", &["m at None: 2 8", "n at None: 4 16"]),
            ("n=1", &[]),
        ] {
            let ids: Vec<String> = cases.split(' ').map(|case| format!("s/t/{case}")).collect();
            let shown = |sweep: Sweep| {
                let values = Vec::from_iter(sweep.cases.iter().map(|case| case.1)).join(" ");
                format!("{} at {:?}: {values}", sweep.parameters.join(" "), sweep.fixed)
            };
            let found = sweeps(&Vec::from_iter(ids.iter().map(String::as_str)));
            assert_eq!(Vec::from_iter(found.into_iter().map(shown)), expected);
        }
    }
}
