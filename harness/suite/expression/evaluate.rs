//! The value of an expression. Integers follow C, except that overflow is an error.

use super::parse::{Expr, Operator};
use crate::model::chip::Platform;
use crate::model::problem::Value;
use crate::support::wording::UnknownWord;
use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error(transparent)]
    UnknownName(#[from] UnknownWord),
    #[error("expected an integer, found the float {0:?}")]
    FloatForInteger(f64),
    #[error("expected an integer, found the string `{0}`")]
    TextForInteger(String),
    #[error("the string `{0}` is used as a number")]
    TextForNumber(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("the result does not fit in 64 bits")]
    Overflow,
}

/// The names that an expression can read.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    values: BTreeMap<String, Value>,
    /// A parameter named `wave` hides the device's.
    hides_wave: bool,
    has_read_wave: Cell<bool>,
}

impl Scope {
    /// What every expression knows of the device. A parameter of the same name hides one.
    pub const DEVICE_NAMES: [&str; 3] = ["wave", "cus", "target_version"];

    pub fn new(platform: &Platform, params: BTreeMap<String, Value>) -> Self {
        let processor = &platform.target.processor;
        let facts = [processor.wave, platform.cus, processor.version()].map(|fact| Value::Int(fact.into()));
        let hides_wave = params.contains_key("wave");
        let values = Self::DEVICE_NAMES.map(str::to_owned).into_iter().zip(facts).chain(params).collect();
        Self { values, hides_wave, has_read_wave: Cell::new(false) }
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.hides_wave |= name == "wave";
        self.values.insert(name.to_owned(), value);
    }

    /// Whether any expression so far has depended on the device's wave size.
    pub fn has_read_wave(&self) -> bool {
        self.has_read_wave.get()
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Result<&Value, EvalError> {
        if name == "wave" && !self.hides_wave {
            self.has_read_wave.set(true);
        }
        self.values.get(name).ok_or_else(|| UnknownWord::new("name", name, self.values.keys()).into())
    }

    pub fn value(&self, expr: &Expr) -> Result<Value, EvalError> {
        match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Name(name) => self.get(name).cloned(),
            Expr::Binary(Operator::And, sides) => Ok(truth(self.holds(&sides[0])? && self.holds(&sides[1])?)),
            Expr::Binary(Operator::Or, sides) => Ok(truth(self.holds(&sides[0])? || self.holds(&sides[1])?)),
            Expr::Binary(operator, sides) => apply(*operator, self.value(&sides[0])?, self.value(&sides[1])?),
        }
    }

    pub fn integer(&self, expr: &Expr) -> Result<i64, EvalError> {
        match self.value(expr)? {
            Value::Int(value) => Ok(value),
            Value::Float(value) => Err(EvalError::FloatForInteger(value)),
            Value::Text(text) => Err(EvalError::TextForInteger(text)),
        }
    }

    pub fn holds(&self, expr: &Expr) -> Result<bool, EvalError> {
        Ok(self.integer(expr)? != 0)
    }
}

fn truth(holds: bool) -> Value {
    Value::Int(holds.into())
}

fn apply(operator: Operator, left: Value, right: Value) -> Result<Value, EvalError> {
    use Operator::*;
    let order = match (&left, &right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) if matches!(operator, Equal | NotEqual) => Some(a.cmp(b)),
        (Value::Text(text), _) | (_, Value::Text(text)) => {
            return Err(EvalError::TextForNumber(text.clone()));
        }
        _ => left.as_f64().partial_cmp(&right.as_f64()),
    };
    let is = |test: fn(Ordering) -> bool| Ok(truth(order.is_some_and(test)));
    match operator {
        Equal => is(Ordering::is_eq),
        NotEqual => Ok(truth(order != Some(Ordering::Equal))),
        Less => is(Ordering::is_lt),
        AtMost => is(Ordering::is_le),
        Greater => is(Ordering::is_gt),
        AtLeast => is(Ordering::is_ge),
        Min => Ok(if order == Some(Ordering::Greater) { right } else { left }),
        Max => Ok(if order == Some(Ordering::Less) { right } else { left }),
        Divide | Remainder | CeilDiv if right.as_f64() == Some(0.0) => Err(EvalError::DivisionByZero),
        _ => arithmetic(operator, &left, &right).ok_or(EvalError::Overflow),
    }
}

fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    use Operator::*;
    if let (&Value::Int(a), &Value::Int(b)) = (left, right) {
        return Some(Value::Int(match operator {
            Add => a.checked_add(b)?,
            Subtract => a.checked_sub(b)?,
            Multiply => a.checked_mul(b)?,
            Divide => a.checked_div(b)?,
            Remainder => a.checked_rem(b)?,
            _ => a.checked_div(b)? + i64::from(a % b != 0 && (a < 0) == (b < 0)),
        }));
    }
    let (a, b) = (left.as_f64()?, right.as_f64()?);
    let result = match operator {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide => a / b,
        Remainder => a % b,
        _ => (a / b).ceil(),
    };
    let overflowed = a.is_finite() && b.is_finite() && !result.is_finite();
    (!overflowed).then_some(Value::Float(result))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(text: &str) -> Result<Value, Box<dyn std::error::Error>> {
        let mut scope = Scope::default();
        scope.set("n", Value::Int(130));
        scope.set("T", Value::Text("f16".into()));
        Ok(scope.value(&text.parse()?)?)
    }

    #[test]
    fn follows_c() {
        for (text, value) in [
            ("1 + 2 * 3", 7),
            ("(1 + 2) * 3", 9),
            ("20 - 5 - 3", 12),
            ("-7 / 2", -3),
            ("n % 16", 2),
            ("ceil_div(n, 16)", 9),
            ("ceil_div(128, 16)", 8),
            ("ceil_div(-7, 2)", -3),
            ("min(n, 64, 100) + max(1, 2)", 66),
            ("n % 2 == 0 && n >= 130", 1),
            ("n < 130 || !(T == 'f16')", 0),
            ("T != \"f32\"", 1),
            ("n == 0 && 1 / 0", 0),
            ("1_000", 1000),
            (&format!("{}1{}", "min(2, ".repeat(127), ")".repeat(127)), 1),
            (&format!("{}1", "-".repeat(255)), -1),
        ] {
            assert_eq!(evaluate(text).unwrap(), Value::Int(value), "{text}");
        }
        assert_eq!(evaluate("1.0 / 4 + 1e-1").unwrap(), Value::Float(0.35));
    }

    #[test]
    fn names_each_mistake() {
        for (text, cause) in [
            ("", "the expression ends"),
            ("n +", "the expression ends"),
            ("(n", "expected `)`"),
            ("n n", "expected an operator"),
            ("n << 2", "expected a number or a name"),
            ("ceildiv(n, 2)", "did you mean `ceil_div`"),
            ("min(n)", "takes two arguments"),
            ("m", "did you mean"),
            ("n / 0", "division by zero"),
            ("T + 1", "used as a number"),
            ("9223372036854775807 + 1", "does not fit"),
            ("1e308 * 10", "does not fit"),
            ("1e999", "fits in 64 bits"),
            (&"(".repeat(10_000), "at most 256 terms"),
        ] {
            assert!(evaluate(text).unwrap_err().to_string().contains(cause), "{text}: {:?}", evaluate(text));
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_gives_a_value_or_a_message(text in "([-+*/%()!<>=&|,' é.]|n|T|min|ceil_div|[0-9]{1,19}|1e)*") {
            assert!(evaluate(&text).err().is_none_or(|error| !error.to_string().is_empty()));
        }

        #[test]
        fn ceil_div_covers_with_less_than_a_block_to_spare(n in 0..1_000_000_i64, block in 1..5000_i64) {
            let Ok(Value::Int(blocks)) = evaluate(&format!("ceil_div({n}, {block})")) else { panic!() };
            assert!((n..n + block).contains(&(blocks * block)));
        }
    }
}
