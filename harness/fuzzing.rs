//! The parsers as the targets in `fuzz/` reach them. A normal build leaves this module out.
//!
//! Each function takes any input. It panics only if its parser does, or if the parser's answer breaks a rule.

use crate::binary::{Contents, code_objects};
use crate::model::chip::TargetId;
use crate::model::problem::Value;
use crate::model::record::Record;
use crate::results::history;
use crate::suite::{Declaration, Expr, Scope};

/// An expression gives a value or a message.
pub fn expression(text: &str) {
    let mut scope = Scope::default();
    scope.set("n", Value::Int(130));
    scope.set("alpha", Value::Float(2.5));
    scope.set("T", Value::Text("f16".into()));
    let message = match text.parse::<Expr>() {
        Ok(expression) => scope.value(&expression).err().map(|error| error.to_string()),
        Err(error) => Some(error.to_string()),
    };
    assert_ne!(message.as_deref(), Some(""));
}

/// An entry of `args` that is accepted has a name, taken from its text.
pub fn argument(text: &str) {
    if let Ok(declared) = Declaration::parse(text) {
        assert!(!declared.name().is_empty() && text.contains(declared.name()));
    }
}

/// A target id that is accepted reads back from its printed form.
pub fn target_id(text: &str) {
    if let Ok(id) = text.parse::<TargetId>() {
        assert_eq!(id.to_string().parse::<TargetId>().ok(), Some(id));
    }
}

/// Any file can be inspected as a library, and opened as a prebuilt `binary`.
pub fn bundle(bytes: &[u8]) {
    let _ = Contents::of("library.so", bytes);
    let _ = code_objects(bytes);
}

/// A run record that opens is the same after it is written and opened again.
pub fn record(text: &str) {
    if let Ok(record) = history::parse::<Record>(text) {
        let written = serde_json::to_string(&record).expect("a record is plain data");
        assert_eq!(history::parse::<Record>(&written).ok(), Some(record));
    }
}
