//! A parsed TOML value that remembers its place.

use super::place::{At, FileError, Place};
use crate::support::files;
use crate::support::wording;
use std::fmt::Display;
use std::path::Path;
use toml::de::{DeTable, DeValue};

const LARGEST_FILE: u64 = 16 << 20;

/// One value of a document.
#[derive(Debug)]
pub struct Node {
    pub place: Place,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Text(String),
    Int(i64),
    Float(f64),
    Bool(bool),
    Date,
    List(Vec<Node>),
    Table(Vec<(At<String>, Node)>),
}

impl Node {
    /// Reads a file as one table.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = files::read_text(path, LARGEST_FILE)
            .map_err(|error| FileError::in_file(path, format_args!("cannot be read: {error}")))?;
        Self::parse(path, text)
    }

    pub fn parse(path: &Path, text: String) -> Result<Self, FileError> {
        let start = Place::start_of(path, text);
        let table = DeTable::parse(start.text()).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let hint = pasted_character(start.text(), span.start).unwrap_or_default();
            start.moved_to(span).error(format_args!("{}{hint}", error.message()))
        })?;
        Self::convert(&DeValue::Table(table.into_inner()), start.clone())
    }

    fn convert(value: &DeValue<'_>, place: Place) -> Result<Self, FileError> {
        let child =
            |value: &toml::Spanned<DeValue<'_>>| Self::convert(value.get_ref(), place.moved_to(value.span()));
        let content = match value {
            DeValue::String(text) => Content::Text(text.to_string()),
            DeValue::Integer(digits) => Content::Int(
                i64::from_str_radix(digits.as_str(), digits.radix())
                    .map_err(|_| place.error("this integer does not fit in 64 bits"))?,
            ),
            DeValue::Float(digits) => match digits.as_str().parse::<f64>() {
                Ok(value) if value.is_infinite() && !digits.as_str().ends_with("inf") => {
                    return Err(place.error("this float does not fit in 64 bits"));
                }
                parsed => Content::Float(parsed.map_err(|error| place.error(error))?),
            },
            DeValue::Boolean(flag) => Content::Bool(*flag),
            DeValue::Datetime(_) => Content::Date,
            DeValue::Array(items) => Content::List(items.iter().map(child).collect::<Result<_, _>>()?),
            DeValue::Table(table) => {
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let entries = entries.into_iter().map(|(key, value)| {
                    Ok((
                        At { value: key.get_ref().to_string(), place: place.moved_to(key.span()) },
                        child(value)?,
                    ))
                });
                Content::Table(entries.collect::<Result<_, _>>()?)
            }
        };
        Ok(Self { place, content })
    }

    /// A digest of the value, whatever its layout and comments.
    pub fn digest(&self) -> blake3::Hash {
        blake3::hash(self.digested_text().as_bytes())
    }

    /// Records store digests of this text, so it must never change, even if the types here are renamed.
    fn digested_text(&self) -> String {
        let entry = |(key, node): &(At<String>, Self)| {
            format!("(At {{ value: {:?}, place: _ }}, {})", key.value, node.digested_text())
        };
        let content = match &self.content {
            Content::Text(text) => format!("Text({text:?})"),
            Content::Int(value) => format!("Int({value})"),
            Content::Float(value) => format!("Float({value:?})"),
            Content::Bool(flag) => format!("Bool({flag})"),
            Content::Date => "Date".to_owned(),
            Content::List(items) => {
                format!("List([{}])", Vec::from_iter(items.iter().map(Self::digested_text)).join(", "))
            }
            Content::Table(table) => {
                format!("Table([{}])", Vec::from_iter(table.iter().map(entry)).join(", "))
            }
        };
        format!("Node {{ place: _, content: {content} }}")
    }

    pub fn error(&self, message: impl Display) -> FileError {
        self.place.error(message)
    }

    /// The error for a value of the wrong type.
    pub fn expected(&self, wanted: &str) -> FileError {
        let found = match self.content {
            Content::Text(_) => "a string",
            Content::Int(_) => "an integer",
            Content::Float(_) => "a float",
            Content::Bool(_) => "true or false",
            Content::Date => "a date",
            Content::List(_) => "a list",
            Content::Table(_) => "a table",
        };
        self.error(format_args!("expected {wanted}, found {found}"))
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Content::Int(value) = self.content { Some(value) } else { None }
    }

    pub fn as_flag(&self) -> Option<bool> {
        if let Content::Bool(flag) = self.content { Some(flag) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn text(&self) -> Result<&str, FileError> {
        self.as_text().ok_or_else(|| self.expected("a string"))
    }

    /// Parses a string, and keeps its place for errors found later.
    pub fn parsed<T, E: Display>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<At<T>, FileError> {
        self.place.attach(parse(self.text()?))
    }

    /// The meaning of a word from a fixed set, in any letter case.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T, FileError> {
        let word = self.text()?.trim();
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        found
            .map(|(_, meaning)| *meaning)
            .ok_or_else(|| self.error(wording::unknown(what, word, choices.iter().map(|(name, _)| name))))
    }

    pub fn flag(&self) -> Result<bool, FileError> {
        self.as_flag().ok_or_else(|| self.expected("true or false"))
    }

    pub fn count(&self) -> Result<u32, FileError> {
        let value = self.as_int().ok_or_else(|| self.expected("an integer"))?;
        let count = u32::try_from(value).ok().filter(|count| *count > 0);
        count.ok_or_else(|| self.error(format_args!("expected 1 to {}, found {value}", u32::MAX)))
    }

    /// An integer or a float, which may be infinite or NaN.
    pub fn as_number(&self) -> Option<f64> {
        match self.content {
            Content::Int(value) => Some(value as f64),
            Content::Float(value) => Some(value),
            _ => None,
        }
    }

    pub fn number(&self) -> Result<f64, FileError> {
        match self.as_number() {
            Some(value) if value.is_finite() => Ok(value),
            Some(value) => Err(self.error(format_args!("expected a finite number, found {value}"))),
            None => Err(self.expected("a number")),
        }
    }

    pub fn positive(&self) -> Result<f64, FileError> {
        Some(self.number()?)
            .filter(|value| *value > 0.0)
            .ok_or_else(|| self.error("expected a number above 0"))
    }

    /// The items of a list; any other value counts as a list of one.
    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    pub fn texts(&self) -> Result<Vec<String>, FileError> {
        self.items().iter().map(|item| item.text().map(str::to_owned)).collect()
    }

    /// The entries of a table whose keys are the user's own, in written order.
    pub fn entries(&self) -> Result<&[(At<String>, Node)], FileError> {
        if let Content::Table(entries) = &self.content { Ok(entries) } else { Err(self.expected("a table")) }
    }

    /// A table that may hold only `keys`, in any letter case.
    pub fn fields(&self, keys: &[&str]) -> Result<Fields<'_>, FileError> {
        let entries = self.entries()?;
        for (index, (key, _)) in entries.iter().enumerate() {
            if !keys.iter().any(|valid| valid.eq_ignore_ascii_case(key)) {
                return Err(key.place.error(wording::unknown("key", key, keys)));
            }
            if entries[..index].iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(key)) {
                return Err(key.place.error(format_args!("`{}` is given twice", key.value)));
            }
        }
        Ok(Fields { table: self })
    }

    /// The value under `key`, in any letter case, if this is a table that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Content::Table(entries) = &self.content else { return None };
        entries.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, node)| node)
    }

    /// Refuses a file that a later release wrote, which would otherwise be reported as having unknown keys.
    pub fn check_format(&self, newest: u32) -> Result<(), FileError> {
        match self.get("format") {
            Some(node) if node.count()? > newest => Err(node.error(format_args!(
                "this file has format {}, and this wavecheck reads up to format {newest}; upgrade wavecheck",
                node.count()?
            ))),
            _ => Ok(()),
        }
    }
}

/// A hint for a line pasted from a web page or a chat, whose quotes or spaces only look like TOML's.
fn pasted_character(text: &str, offset: usize) -> Option<&'static str> {
    let line = text.lines().nth(text[..text.floor_char_boundary(offset)].matches('\n').count())?;
    line.chars().find_map(|c| match c {
        '\u{a0}' | '\u{202f}' | '\u{200b}' => {
            Some("; this line has a no-break or zero-width space, so type its spaces again")
        }
        '“' | '”' | '‘' | '’' => {
            Some("; this line has curly quotes, and TOML takes only straight ones")
        }
        '`' if line.starts_with("```") => Some("; remove this Markdown fence"),
        _ => None,
    })
}

/// A table whose keys are all known.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    table: &'a Node,
}

impl<'a> Fields<'a> {
    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.table.get(key)
    }

    pub fn require(self, key: &str) -> Result<&'a Node, FileError> {
        self.get(key).ok_or_else(|| self.table.error(format_args!("`{key}` is missing here")))
    }

    pub fn optional<T>(
        self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T, FileError>,
    ) -> Result<Option<T>, FileError> {
        self.get(key).map(read).transpose()
    }

    /// Reads each item under `key`; a missing key is an empty list.
    pub fn each<T>(
        self,
        key: &str,
        read: impl FnMut(&'a Node) -> Result<T, FileError>,
    ) -> Result<Vec<T>, FileError> {
        self.get(key).map_or(&[][..], Node::items).iter().map(read).collect()
    }

    /// Reads each entry of the table under `key`; a missing key is an empty table.
    pub fn each_entry<T, C: FromIterator<T>>(
        self,
        key: &str,
        mut read: impl FnMut(&'a At<String>, &'a Node) -> Result<T, FileError>,
    ) -> Result<C, FileError> {
        let entries = self.optional(key, Node::entries)?.unwrap_or_default();
        entries.iter().map(|(name, node)| read(name, node)).collect()
    }
}
