//! The grammar of expressions: C's operators and precedence, with `ceil_div`, `min` and `max`.

use crate::model::problem::Value;
use crate::support::wording::UnknownWord;
use std::str::FromStr;

/// Bounds the depth of the tree, and so the recursion of everything that walks it.
const MOST_TERMS: usize = 256;

/// Binary operators from the loosest to the tightest. Within a level, a longer spelling comes before its prefix.
const LEVELS: &[&[(&str, Operator)]] = {
    use Operator::*;
    &[
        &[("||", Or)],
        &[("&&", And)],
        &[("==", Equal), ("!=", NotEqual)],
        &[("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder)],
    ]
};

const FUNCTIONS: &[(&str, Operator)] =
    &[("ceil_div", Operator::CeilDiv), ("min", Operator::Min), ("max", Operator::Max)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    CeilDiv,
    Min,
    Max,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SyntaxError {
    #[error("expected {0}, but the expression ends")]
    EndsEarly(&'static str),
    #[error("expected {expected} at `{found}`")]
    Unexpected { expected: &'static str, found: String },
    #[error("an expression may have at most {} terms", MOST_TERMS)]
    TooLong,
    #[error("a string has no closing quote")]
    OpenString,
    #[error("`{0}` is no decimal number that fits in 64 bits")]
    BadNumber(String),
    #[error(transparent)]
    UnknownFunction(#[from] UnknownWord),
    #[error("`{0}` takes two arguments, not {1}")]
    ArgumentCount(String, usize),
}

/// A parsed expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Value),
    Name(String),
    Binary(Operator, Box<[Expr; 2]>),
}

impl Expr {
    /// Every name that it reads.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Binary(_, sides) => sides.iter().flat_map(Self::names).collect(),
        }
    }

    fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }
}

impl FromStr for Expr {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser { rest: text.trim(), terms: 0 };
        let expr = parser.level(0)?;
        if parser.rest.is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) }
    }
}

pub fn is_identifier(text: &str) -> bool {
    !text.starts_with(|c: char| c.is_ascii_digit()) && !text.is_empty() && text.chars().all(is_word)
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

struct Parser<'a> {
    rest: &'a str,
    terms: usize,
}

impl<'a> Parser<'a> {
    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.advance(token.len()).is_empty()
    }

    fn expected(&self, expected: &'static str) -> SyntaxError {
        match self.rest.chars().take(20).collect::<String>() {
            found if found.is_empty() => SyntaxError::EndsEarly(expected),
            found => SyntaxError::Unexpected { expected, found },
        }
    }

    fn close(&mut self) -> Result<(), SyntaxError> {
        if self.eat(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }

    /// Parses terms joined by the operators of `LEVELS[loosest..]`.
    fn level(&mut self, loosest: usize) -> Result<Expr, SyntaxError> {
        let mut left = self.term()?;
        while let Some((level, operator)) = (loosest..LEVELS.len())
            .find_map(|level| Some((level, LEVELS[level].iter().find(|(token, _)| self.eat(token))?.1)))
        {
            left = Expr::binary(operator, left, self.level(level + 1)?);
        }
        Ok(left)
    }

    fn term(&mut self) -> Result<Expr, SyntaxError> {
        self.terms += 1;
        if self.terms > MOST_TERMS {
            return Err(SyntaxError::TooLong);
        }
        let zero = Expr::Literal(Value::Int(0));
        if self.eat("-") {
            Ok(Expr::binary(Operator::Subtract, zero, self.term()?))
        } else if self.eat("!") {
            Ok(Expr::binary(Operator::Equal, zero, self.term()?))
        } else if self.eat("(") {
            let inner = self.level(0)?;
            self.close().map(|()| inner)
        } else if let Some(quote @ ('\'' | '"')) = self.rest.chars().next() {
            let length = self.rest[1..].find(quote).ok_or(SyntaxError::OpenString)?;
            Ok(Expr::Literal(Value::Text(self.advance(length + 2)[1..=length].to_owned())))
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            self.number()
        } else {
            self.name_or_call()
        }
    }

    fn number(&mut self) -> Result<Expr, SyntaxError> {
        let in_number = |(at, c): &(usize, char)| {
            is_word(*c) || *c == '.' || ("+-".contains(*c) && self.rest[..*at].ends_with(['e', 'E']))
        };
        let length = self.rest.char_indices().take_while(in_number).count();
        let digits = self.advance(length).replace('_', "");
        let value = if digits.contains(['.', 'e', 'E']) {
            digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Value::Float)
        } else {
            digits.parse().ok().map(Value::Int)
        };
        value.map(Expr::Literal).ok_or(SyntaxError::BadNumber(digits))
    }

    fn name_or_call(&mut self) -> Result<Expr, SyntaxError> {
        let name = self.advance(self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len()));
        if name.is_empty() {
            return Err(self.expected("a number or a name"));
        }
        if !self.eat("(") {
            return Ok(Expr::Name(name.to_owned()));
        }
        let Some((_, function)) = FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            return Err(UnknownWord::new("function", name, FUNCTIONS.iter().map(|(known, _)| known)).into());
        };
        let mut value = self.level(0)?;
        let mut arguments = 1;
        while self.eat(",") {
            value = Expr::binary(*function, value, self.level(0)?);
            arguments += 1;
        }
        self.close()?;
        if arguments == 1 || (arguments > 2 && *function == Operator::CeilDiv) {
            return Err(SyntaxError::ArgumentCount(name.to_owned(), arguments));
        }
        Ok(value)
    }
}
