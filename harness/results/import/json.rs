//! JSON that is parsed one entry at a time. A whole file as a `Value` can need forty times its size.

use super::limits::{LARGEST_ENTRY, OverLimit};
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};
use std::error::Error;

/// The text of one valid JSON value.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub fn new(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(|IgnoredAny| Self(text.trim()))
    }

    /// An object's member. It is `null` if there is none.
    pub fn get(self, name: &str) -> Self {
        let (mut parts, mut found) = (self.inside('{'), Self("null"));
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            if serde_json::from_str::<String>(key.0).is_ok_and(|key| key == name) {
                found = value;
            }
        }
        found
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    /// The items of a list. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.inside('[')
    }

    pub fn parse(self) -> Result<Value, Box<dyn Error + Send + Sync>> {
        if self.0.len() > LARGEST_ENTRY {
            return Err(OverLimit::entry(self.0).into());
        }
        Ok(serde_json::from_str(self.0)?)
    }

    /// Each key and value after the `opening` bracket. The closing bracket is no value, and so ends them.
    fn inside(self, opening: char) -> impl Iterator<Item = Self> {
        let mut rest = self.0.strip_prefix(opening).unwrap_or_default();
        std::iter::from_fn(move || {
            let text = rest.trim_start_matches([',', ':', ' ', '\n', '\r', '\t']);
            let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
            values.next()?.ok()?;
            let value;
            (value, rest) = text.split_at(values.byte_offset());
            Some(Self(value))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_what_parsing_the_whole_would() {
        let text =
            r#" {"a": 1, "l\u0069st" : [ -1.5e3,"],\"", {"a": [true]},null , [] ], "a":false,"z":{}} "#;
        let (json, whole) = (Json::new(text).unwrap(), serde_json::from_str::<Value>(text).unwrap());
        for name in ["a", "list", "z", "absent"] {
            assert_eq!(json.get(name).parse().unwrap(), whole[name]);
        }
        let items: Value = json.get("list").items().map(|item| item.parse().unwrap()).collect();
        assert_eq!(items, whole["list"]);
        assert_eq!(json.items().count(), 0);
    }
}
