//! The distinct programs that a test needs on a target.

use crate::model::chip::Platform;
use crate::model::id::CaseId;
use crate::plan::{Choice, Decision, VariantChoice, decide};
use crate::suite::{Purpose, Test};
use crate::support::exit::ExitError;
use crate::support::memory::MemoryWatch;
use std::collections::{BTreeSet, HashSet};

/// One variant's program, with the cases that share it.
pub struct SharedProgram {
    /// `suite/test/variant`, and then the parameters that tell it from the variant's other programs.
    pub name: String,
    /// Never empty.
    pub choices: Vec<Choice>,
}

/// What a test's chosen cases need on one target.
#[derive(Default)]
pub struct Needs {
    pub programs: Vec<SharedProgram>,
    /// The cases that no variant serves, and why.
    pub skipped: Vec<(CaseId, String)>,
}

/// Every eligible variant's programs for the cases in `chosen`.
pub fn needs(
    test: &Test,
    chosen: &HashSet<&str>,
    platform: &Platform,
    memory: &mut MemoryWatch,
) -> Result<Needs, ExitError> {
    let (mut needs, mut groups, mut seen) = (Needs::default(), Vec::<Vec<Choice>>::new(), HashSet::new());
    // All the cases are planned, so that a program's name does not depend on the filter.
    let cases = [Purpose::Run, Purpose::Bench].into_iter().flat_map(|purpose| test.cases(purpose));
    for case in cases.filter(|case| seen.insert(&case.id)) {
        memory.count_one()?;
        match decide(test, case, platform, &VariantChoice::All)? {
            Decision::Skip { reason } => needs.skipped.push((case.id.clone(), reason)),
            Decision::Command(_) => {}
            Decision::Run(choices) => {
                for choice in choices {
                    let alike = |other: &Choice| {
                        other.variant == choice.variant && other.job.program == choice.job.program
                    };
                    match groups.iter_mut().find(|group| alike(&group[0])) {
                        Some(group) => group.push(choice),
                        None => groups.push(vec![choice]),
                    }
                }
            }
        }
    }
    for variant in test.body.variant_names() {
        let own: Vec<_> = groups.extract_if(.., |group| group[0].variant == variant).collect();
        let ids: Vec<Vec<&CaseId>> =
            own.iter().map(|group| group.iter().map(|choice| &choice.job.case).collect()).collect();
        for (label, mut choices) in labels(&ids).into_iter().zip(own) {
            choices.retain(|choice| chosen.contains(choice.job.case.as_str()));
            if !choices.is_empty() {
                let name = format!("{}/{variant}/{label}", test.id).trim_end_matches('/').to_owned();
                needs.programs.push(SharedProgram { name, choices });
            }
        }
    }
    needs.skipped.retain(|(case, _)| chosen.contains(case.as_str()));
    Ok(needs)
}

/// A different label for each group of case ids: the parameters that a group's cases share and others lack.
/// Where those do not tell the groups apart, it is all the parameters of a group's first case.
fn labels(groups: &[Vec<&CaseId>]) -> Vec<String> {
    let has = |id: &CaseId, setting: &str| id.parameters().split(',').any(|own| own == setting);
    let label = |group: &Vec<&CaseId>| {
        let telling = |setting: &&str| {
            group.iter().all(|id| has(id, setting)) && !groups.iter().flatten().all(|id| has(id, setting))
        };
        group[0].parameters().split(',').filter(telling).collect::<Vec<_>>().join(",")
    };
    let labels: Vec<String> = groups.iter().map(label).collect();
    if BTreeSet::from_iter(&labels).len() == groups.len() {
        labels
    } else {
        groups.iter().map(|group| group[0].parameters().to_owned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::CaseId;

    fn labels(groups: &[Vec<&str>]) -> Vec<String> {
        let ids: Vec<Vec<CaseId>> =
            groups.iter().map(|ids| ids.iter().map(|id| (*id).into()).collect()).collect();
        super::labels(&ids.iter().map(|ids| ids.iter().collect()).collect::<Vec<_>>())
    }

    #[test]
    fn names_a_program_by_what_sets_it_apart() {
        assert_eq!(labels(&[vec!["s/t/n=1"]]), [""]);
        assert_eq!(
            labels(&[
                vec!["s/t/T=f16,k=2,n=1", "s/t/T=f16,k=2,n=2"],
                vec!["s/t/T=f32,k=2,n=1", "s/t/T=f32,k=2,n=3"]
            ]),
            ["T=f16", "T=f32"]
        );
        assert_eq!(labels(&[vec!["s/t/n=1", "s/t/n=3"], vec!["s/t/n=2", "s/t/n=4"]]), ["n=1", "n=2"]);
    }
}
