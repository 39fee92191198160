//! The entries of `args`, `scratch` and `pass`.

use super::Template;
use super::expression::{Expr, SyntaxError, is_identifier};
use crate::model::number::DType;
use crate::model::problem::Role;
use crate::support::document::{At, FileError, Node};
use crate::support::wording::UnknownWord;

const MOST_AXES: usize = 8;
const ROLES: [(&str, Role); 3] = [("in", Role::In), ("out", Role::Out), ("inout", Role::InOut)];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DeclarationError {
    #[error("expected a buffer such as `in f32 x[n]`, or a scalar such as `i32 n`")]
    Malformed,
    #[error("a buffer starts with in, out or inout, as in `in {0}`")]
    NoDirection(String),
    #[error(transparent)]
    UnknownDirection(#[from] UnknownWord),
    #[error("a buffer has a type, a name and a shape, such as `f32 x[m, n]`")]
    IncompleteBuffer,
    #[error("expected a list between `[` and `]`")]
    NoBrackets,
    #[error("a buffer may have at most {} axes", MOST_AXES)]
    TooManyAxes,
    #[error("`{name}` has {axes} axes but {strides} strides")]
    StrideCount { name: String, axes: usize, strides: usize },
    #[error("unexpected `{0}` after the shape; only `strides [...]` may follow it")]
    AfterShape(String),
    #[error("unexpected `{0}` after the strides")]
    AfterStrides(String),
    #[error(transparent)]
    Expression(#[from] SyntaxError),
}

/// A type, or the parameter that holds one.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeName {
    Fixed(DType),
    Parameter(String),
}

impl TypeName {
    fn parse(word: &str) -> Self {
        DType::from_name(word).map_or_else(|| Self::Parameter(word.to_owned()), Self::Fixed)
    }
}

/// `in f16 b[k, n] strides [1, ldb]`
#[derive(Clone, Debug, PartialEq)]
pub struct BufferDecl {
    pub role: Role,
    pub dtype: TypeName,
    pub name: String,
    pub shape: Vec<Expr>,
    pub strides: Option<Vec<Expr>>,
}

/// `i32 n`, or `i32 ldb = k + 8`
#[derive(Clone, Debug, PartialEq)]
pub struct ScalarDecl {
    pub dtype: TypeName,
    pub name: String,
    pub value: Expr,
}

impl ScalarDecl {
    /// Whether it has a value of its own, and does not just take the parameter of its name.
    pub fn is_computed(&self) -> bool {
        !matches!(&self.value, Expr::Name(name) if *name == self.name)
    }
}

/// One entry of `args`.
#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    Buffer(BufferDecl),
    Scalar(ScalarDecl),
}

impl Declaration {
    pub fn parse(text: &str) -> Result<Self, DeclarationError> {
        let (first, rest) = split_word(text);
        if let Some((_, role)) = ROLES.iter().find(|(name, _)| name.eq_ignore_ascii_case(first)) {
            return BufferDecl::parse(*role, rest).map(Self::Buffer);
        }
        if text.contains('[') {
            return Err(if split_word(rest).1.starts_with('[') {
                DeclarationError::NoDirection(text.trim().to_owned())
            } else {
                UnknownWord::new("direction", first, ROLES.map(|(name, _)| name)).into()
            });
        }
        let (name, value) = rest.split_once('=').map_or((rest, rest), |(name, value)| (name.trim(), value));
        if !is_identifier(name) {
            return Err(DeclarationError::Malformed);
        }
        Ok(Self::Scalar(ScalarDecl {
            dtype: TypeName::parse(first),
            name: name.to_owned(),
            value: value.parse()?,
        }))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Buffer(buffer) => &buffer.name,
            Self::Scalar(scalar) => &scalar.name,
        }
    }

    pub fn dtype(&self) -> &TypeName {
        match self {
            Self::Buffer(buffer) => &buffer.dtype,
            Self::Scalar(scalar) => &scalar.dtype,
        }
    }

    pub fn role(&self) -> Option<Role> {
        if let Self::Buffer(buffer) = self { Some(buffer.role) } else { None }
    }
}

impl BufferDecl {
    /// Parses what follows the direction.
    pub fn parse(role: Role, text: &str) -> Result<Self, DeclarationError> {
        let (dtype, rest) = split_word(text);
        let (name, rest) = split_word(rest);
        if !is_identifier(name) || !rest.starts_with('[') {
            return Err(DeclarationError::IncompleteBuffer);
        }
        let (shape, rest) = bracketed(rest)?;
        let strides = match split_word(rest) {
            ("", "") => None,
            (word, rest) if word.eq_ignore_ascii_case("strides") => match bracketed(rest)? {
                (strides, "") if strides.len() == shape.len() => Some(strides),
                (strides, "") => {
                    let (name, axes) = (name.to_owned(), shape.len());
                    return Err(DeclarationError::StrideCount { name, axes, strides: strides.len() });
                }
                (_, rest) => return Err(DeclarationError::AfterStrides(rest.to_owned())),
            },
            _ => return Err(DeclarationError::AfterShape(rest.to_owned())),
        };
        Ok(Self { role, dtype: TypeName::parse(dtype), name: name.to_owned(), shape, strides })
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.shape.iter().chain(self.strides.iter().flatten())
    }
}

/// One entry of `pass`.
#[derive(Clone, Debug)]
pub enum PassDecl {
    /// An argument, a scratch buffer, or else `null` or `stream`.
    Named(At<String>),
    Pointer(At<PointerDecl>),
    /// `i32 k / SPLITS`
    Computed(At<ScalarDecl>),
    Struct(Vec<PassDecl>),
    /// `{ pointers = ["a", "a + m * k"] }`: an array of pointers in device memory.
    Pointers(Vec<PassDecl>),
}

/// `x + 4`, `x as T`, or both.
#[derive(Clone, Debug)]
pub struct PointerDecl {
    pub buffer: String,
    /// In elements.
    pub offset: Option<Expr>,
    pub cast: Option<Template>,
}

impl PointerDecl {
    /// `None` if `text` has another form.
    fn read(node: &Node, text: &str) -> Result<Option<At<Self>>, FileError> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (pointer, cast) =
            text.split_once(" as ").map_or((&*text, None), |(pointer, cast)| (pointer, Some(cast)));
        let (buffer, offset) =
            pointer.split_once('+').map_or((pointer, None), |(name, offset)| (name.trim(), Some(offset)));
        if offset.or(cast).is_none() || !is_identifier(buffer) || DType::from_name(buffer).is_some() {
            return Ok(None);
        }
        let place = &node.place;
        let value = Self {
            buffer: buffer.to_owned(),
            offset: place.attach(offset.map(str::parse).transpose())?.value,
            cast: place.attach(cast.map(Template::parse_code).transpose())?.value,
        };
        Ok(Some(At { value, place: place.clone() }))
    }
}

impl PassDecl {
    pub(super) const NULL: &str = "null";
    pub const STREAM: &str = "stream";

    pub fn read(node: &Node) -> Result<Self, FileError> {
        if node.entries().is_ok() {
            let list = node.fields(&["pointers"])?.require("pointers")?;
            let pointer = |node: &Node| match Self::read(node)? {
                pointer @ (Self::Named(_) | Self::Pointer(_)) => Ok(pointer),
                _ => Err(node.error(
                    "each of `pointers` is a buffer, a place in one such as \"a + m * k\", or \"null\"",
                )),
            };
            return list.items().iter().map(pointer).collect::<Result<_, _>>().map(Self::Pointers);
        }
        if let Some(fields) = node.as_list() {
            if fields.is_empty() {
                return Err(node.error("a struct needs at least one field"));
            }
            return fields.iter().map(Self::read).collect::<Result<_, _>>().map(Self::Struct);
        }
        let text =
            node.as_text().ok_or_else(|| node.expected("a name, or a typed value such as \"i32 4\""))?;
        if let Some(pointer) = PointerDecl::read(node, text)? {
            return Ok(Self::Pointer(pointer));
        }
        Ok(match split_word(text) {
            (name, "") => Self::Named(At { value: name.to_owned(), place: node.place.clone() }),
            (dtype, value) => {
                let scalar =
                    |expr| ScalarDecl { dtype: TypeName::parse(dtype), name: value.to_owned(), value: expr };
                let parsed = value.parse().map(scalar);
                let hint = |error| {
                    format!("{error}; a computed argument is a type and a value, such as `i32 k / 2`")
                };
                Self::Computed(node.place.attach(parsed.map_err(hint))?)
            }
        })
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || c == '[').unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// Parses `[a, min(b, c)]` and returns what follows it.
fn bracketed(text: &str) -> Result<(Vec<Expr>, &str), DeclarationError> {
    let parts = text.strip_prefix('[').and_then(|text| text.split_once(']'));
    let (inside, rest) = parts.ok_or(DeclarationError::NoBrackets)?;
    let mut depth = 0;
    let at_top_level = |c| {
        depth += i64::from(c == '(') - i64::from(c == ')');
        c == ',' && depth == 0
    };
    let entries: Vec<Expr> = match inside.trim() {
        "" => Vec::new(),
        inside => inside.split(at_top_level).map(str::parse).collect::<Result<_, _>>()?,
    };
    if entries.len() > MOST_AXES {
        return Err(DeclarationError::TooManyAxes);
    }
    Ok((entries, rest.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_strided_buffer_however_it_is_spaced() {
        let tidy = Declaration::parse("in f16 b[k, min(n, 4)] strides [1, ldb]").unwrap();
        assert_eq!(Declaration::parse("  IN\tF16 b [ k,min( n,4 ) ]strides[1,ldb] "), Ok(tidy.clone()));
        let Declaration::Buffer(buffer) = tidy else { panic!("not a buffer") };
        assert_eq!(
            (buffer.role, &buffer.dtype, buffer.shape.len()),
            (Role::In, &TypeName::Fixed(DType::F16), 2)
        );
        assert_eq!(buffer.strides.unwrap()[1], Expr::Name("ldb".into()));
    }

    #[test]
    fn a_plain_scalar_takes_the_parameter_of_its_name() {
        assert_eq!(Declaration::parse("i32 n"), Declaration::parse("i32 n = n"));
    }

    #[test]
    fn names_each_mistake() {
        for (text, cause) in [
            ("f32 x[n]", "starts with in, out or inout"),
            ("inuot f32 x[n]", "did you mean `inout`"),
            ("in f32 x", "a type, a name and a shape"),
            ("in f32 x[n", "between `[` and `]`"),
            ("in f32 x[m, n] strides [1]", "2 axes but 1 strides"),
            ("in f32 x[n] stride [1]", "only `strides"),
            ("n", "a scalar such as"),
        ] {
            assert!(Declaration::parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_parses_has_a_name(text in "(in |out )?(f32 |T |é )?[xé1]{0,2}([\\[\\](),=n1 ]|strides){0,12}") {
            assert!(Declaration::parse(&text).ok().is_none_or(|parsed| is_identifier(parsed.name())));
        }
    }
}
