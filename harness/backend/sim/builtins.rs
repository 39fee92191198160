//! Which of clang's amdgcn builtins a target has.

use crate::model::chip::Processor;
use std::sync::LazyLock;

pub const PREFIX: &str = "__builtin_amdgcn_";

/// Each builtin's name without the prefix, and the condition on which a target has it.
static TABLE: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let mut condition = "";
    let mut rows = Vec::new();
    for line in include_str!("builtins.txt").lines().filter(|line| !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            Some(heading) => condition = heading,
            None => rows.extend(line.split_whitespace().map(|name| (name, condition))),
        }
    }
    rows
});

/// The major version in a processor's name: 9 for gfx90a and for gfx9-4-generic.
pub fn generation(processor: &Processor) -> u32 {
    let generic = || processor.name.strip_prefix("gfx")?.split_once('-')?.0.parse().ok();
    generic().unwrap_or(processor.version() / 10_000)
}

fn holds(condition: &str, processor: &Processor) -> bool {
    let generation = format!("gfx{}", generation(processor));
    let is_true =
        |word: &str| word == generation || word == processor.name || processor.capabilities.contains(word);
    let term = |word: &str| word.strip_prefix('!').map_or_else(|| is_true(word), |word| !is_true(word));
    condition.split('|').any(|all| all.split_whitespace().all(term))
}

/// The names, without the prefix, of the builtins that `processor` has.
pub fn available(processor: &Processor) -> impl Iterator<Item = &'static str> {
    TABLE.iter().filter(|(_, condition)| holds(condition, processor)).map(|(name, _)| *name)
}

/// `None` for a name that the table does not know.
pub fn target_has(processor: &Processor, name: &str) -> Option<bool> {
    let name = name.strip_prefix(PREFIX)?;
    TABLE.iter().find(|(known, _)| *known == name).map(|(_, condition)| holds(condition, processor))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Table;
    use std::collections::BTreeMap;

    #[test]
    #[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
    fn agrees_with_what_clang_compiles_for_every_target() {
        let table = Table::builtin();
        let mut reader =
            csv::Reader::from_path(crate::testing::resource("DATA").join("capabilities.csv")).unwrap();
        let mut cells = 0;
        for row in reader.deserialize::<BTreeMap<String, String>>().map(Result::unwrap) {
            let processor = table.processor(&row["target"]).unwrap();
            for (name, compiles) in &row {
                if !["target", "wave", "xnack", "sramecc"].contains(&name.as_str()) {
                    let has = target_has(processor, &format!("{PREFIX}{name}"));
                    assert_eq!(has, Some(compiles == "1"), "{} {name}", processor.name);
                    cells += 1;
                }
            }
        }
        assert_eq!(cells, 44 * 15);
    }
}
