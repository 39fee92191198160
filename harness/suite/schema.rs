//! The JSON Schema of `suite.toml`.

/// For editors. The reader does not use it, so a test checks that both accept the same keys.
pub const SCHEMA: &str = include_str!("suite.schema.json");

#[cfg(test)]
mod tests {
    use super::SCHEMA;
    use crate::model::chip::Table;
    use crate::model::diagnosis::Diagnosis;
    use crate::model::problem::{Builtin, Special};
    use crate::suite::{code, command, kernel, rule, test, variant};
    use serde_json::Value;
    use std::collections::BTreeSet;

    #[test]
    fn offers_exactly_the_words_that_the_reader_takes() {
        let schema: Value = serde_json::from_str(SCHEMA).unwrap();
        // The message for a name that is like no other lists them all.
        let refusal =
            Builtin::bind("????????", &Default::default(), &[], &Default::default()).unwrap_err().to_string();
        let builtins = refusal.split_once("(valid: ").unwrap().1.trim_end_matches(')').split(", ").collect();
        let capabilities = Table::builtin().capabilities();
        for (definition, words) in [
            ("kernel_test", [test::KEYS, kernel::KEYS].concat()),
            ("command_test", [test::KEYS, command::KEYS].concat()),
            ("variant", [&variant::VARIANT_KEYS[..], &code::KEYS, &variant::LAUNCH_KEYS].concat()),
            ("launch", variant::LAUNCH_KEYS.into()),
            ("rule", rule::KEYS.into()),
            ("capability", capabilities.iter().map(String::as_str).chain(["wmma", "fp8"]).collect()),
            ("builtin", builtins),
            ("special", Special::ALL.map(Special::name).into()),
            ("diagnosis", Diagnosis::ALL.map(Diagnosis::name).into()),
        ] {
            let found = &schema["definitions"][definition];
            let offered: BTreeSet<&str> = match found["enum"].as_array() {
                Some(choices) => choices.iter().filter_map(Value::as_str).collect(),
                None => found["properties"].as_object().unwrap().keys().map(String::as_str).collect(),
            };
            assert_eq!(offered, words.into_iter().collect(), "{definition}");
        }
    }
}
