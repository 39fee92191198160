//! Text with `{expression}` holes: kernel names, `defines` and the words of a command.

use super::expression::{Expr, SyntaxError};
use crate::support::document::{At, FileError, Node};

#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("a `{{` has no `}}`; write `{{{{` for the brace itself")]
    OpenBrace,
    #[error("in `{{{0}}}`: {1}; write `{{{{` for the brace itself")]
    Hole(String, SyntaxError),
    #[error("this text goes into the source, so it must be one line")]
    SeveralLines,
}

/// Text, each piece followed by the hole after it.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub pieces: Vec<(String, Option<Expr>)>,
}

impl Template {
    /// `{{` and `}}` stand for the braces themselves.
    pub fn parse(text: &str) -> Result<Self, TemplateError> {
        let (mut pieces, mut piece, mut rest) = (Vec::new(), String::new(), text);
        while let Some((before, after)) = rest.split_once('{') {
            piece += &before.replace("}}", "}");
            if let Some(after) = after.strip_prefix('{') {
                piece.push('{');
                rest = after;
                continue;
            }
            let (hole, after) = after.split_once('}').ok_or(TemplateError::OpenBrace)?;
            let hole = hole.parse().map_err(|error| TemplateError::Hole(hole.to_owned(), error))?;
            pieces.push((std::mem::take(&mut piece), Some(hole)));
            rest = after;
        }
        pieces.push((piece + &rest.replace("}}", "}"), None));
        Ok(Self { pieces })
    }

    /// Parses text that goes into the source.
    pub(super) fn parse_code(text: &str) -> Result<Self, TemplateError> {
        if text.trim().contains(char::is_control) {
            return Err(TemplateError::SeveralLines);
        }
        Self::parse(text.trim())
    }

    pub fn holes(&self) -> impl Iterator<Item = &Expr> {
        self.pieces.iter().filter_map(|(_, hole)| hole.as_ref())
    }
}

/// The value of a macro: an expression if it reads any parameter, and otherwise text.
#[derive(Clone, Debug)]
pub struct Define {
    pub expression: Option<Expr>,
    pub text: Template,
}

impl Define {
    pub(super) fn read(node: &Node) -> Result<At<Self>, FileError> {
        let text = match node.as_flag() {
            Some(flag) => u8::from(flag).to_string(),
            None => super::case::value(node)?.to_code(),
        };
        let expression = node.as_text().and_then(|text| text.parse().ok());
        node.place.attach(Template::parse_code(&text).map(|text| Self { expression, text }))
    }

    /// The expression to evaluate, given which names are parameters.
    pub fn computed(&self, is_parameter: impl Fn(&str) -> bool) -> Option<&Expr> {
        self.expression.as_ref().filter(|expr| {
            let names = expr.names();
            // `ceil_div(8, 3)` is computed, but a lone literal stays as written.
            names.iter().any(|name| is_parameter(name))
                || (names.is_empty() && !matches!(expr, Expr::Literal(_)))
        })
    }
}
