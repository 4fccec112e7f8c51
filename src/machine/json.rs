//! Strict JSON files: typed values with their places, and edits that keep the rest of the text.

use std::path::Path;
use std::sync::Arc;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::edit::{self, Access};
use super::located::Located;
use crate::finding::{Finding, Source, Span};
use crate::limits;

/// The Node APX reads the same files with `JSON.parse`, so nothing more is accepted.
const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The object that a file holds.
pub fn parse(source: &Arc<Source>) -> Result<Object<'_>, Finding> {
    parse_with(source, &STRICT)
}

/// The same for a file of another program's, which may hold comments.
#[cfg(feature = "cli")]
pub fn parse_commented(source: &Arc<Source>) -> Result<Object<'_>, Finding> {
    parse_with(source, &ParseOptions { allow_comments: true, ..STRICT })
}

fn parse_with<'a>(source: &'a Arc<Source>, options: &ParseOptions) -> Result<Object<'a>, Finding> {
    let parsed = jsonc_parser::parse_to_ast(&source.text, &CollectOptions::default(), options)
        .map_err(|error| malformed(source, &error))?;
    match parsed.value {
        Some(Value::Object(object)) => Ok(object),
        Some(other) => {
            let message = format!("the file holds {}, not an object", kind(&other));
            Err(Finding::error("wrong-type", source, span(&other), message, "put the settings in `{ }`"))
        }
        None => Err(Finding::error("invalid-json", source, 0..0, "the file is empty", "write `{}` in it")),
    }
}

/// Reads typed values out of a file's objects and gathers the faults. `null` and `""` count as absent.
pub struct Fields<'a> {
    source: &'a Arc<Source>,
    pub faults: Vec<Finding>,
}

impl<'a> Fields<'a> {
    pub fn of(source: &'a Arc<Source>) -> Self {
        Self { source, faults: Vec::new() }
    }

    /// The value of a key, of any type.
    pub fn value<'v>(&mut self, object: Option<&'v Object<'v>>, key: &str) -> Option<&'v Value<'v>> {
        let mut properties = object?.properties.iter().filter(|property| property.name.as_str() == key);
        let value = &properties.next()?.value;
        if let Some(again) = properties.next() {
            let message = format!("`{key}` is given twice");
            let help = "keep one, so that there is no doubt which applies";
            self.faults.push(Finding::error("duplicate-key", self.source, span(&again.name), message, help));
        }
        match value {
            Value::NullKeyword(_) => None,
            Value::StringLit(text) if text.value.is_empty() => None,
            value => Some(value),
        }
    }

    pub fn object<'v>(&mut self, object: Option<&'v Object<'v>>, key: &str) -> Option<&'v Object<'v>> {
        let value = self.value(object, key)?;
        value.as_object().or_else(|| self.mistyped(value, key, "an object"))
    }

    pub fn list<'v>(
        &mut self,
        object: Option<&'v Object<'v>>,
        key: &str,
    ) -> Option<Located<&'v [Value<'v>]>> {
        let value = self.value(object, key)?;
        let list = value.as_array().or_else(|| self.mistyped(value, key, "a list in `[ ]`"))?;
        Some(Located::new(list.elements.as_slice(), self.source, span(value)))
    }

    pub fn flag(&mut self, object: Option<&Object<'_>>, key: &str) -> Option<Located<bool>> {
        let value = self.value(object, key)?;
        let flag = value.as_boolean_lit().or_else(|| self.mistyped(value, key, "`true` or `false`"))?;
        Some(Located::new(flag.value, self.source, span(value)))
    }

    pub fn text(&mut self, object: Option<&Object<'_>>, key: &str) -> Option<Located<String>> {
        let value = self.value(object, key)?;
        self.as_text(value).or_else(|| self.mistyped(value, key, "text in quotes"))
    }

    pub fn texts(&mut self, object: Option<&Object<'_>>, key: &str) -> Option<Located<Vec<Located<String>>>> {
        let list = self.list(object, key)?;
        let texts = list.value.iter().filter_map(|item| {
            self.as_text(item).or_else(|| self.mistyped(item, key, "a list of names in quotes"))
        });
        Some(Located::new(texts.collect(), &list.source, list.span))
    }

    /// `value`, unless there was a fault: then the first.
    pub fn finish<T>(self, value: T) -> Result<T, Finding> {
        self.faults.into_iter().next().map_or(Ok(value), Err)
    }

    fn as_text(&self, value: &Value<'_>) -> Option<Located<String>> {
        Some(Located::new(value.as_string_lit()?.value.to_string(), self.source, inside_quotes(value)))
    }

    fn mistyped<T>(&mut self, value: &Value<'_>, key: &str, wanted: &str) -> Option<T> {
        let message = format!("`{key}` must be {wanted}, but here is {}", kind(value));
        let help = "correct the value, or remove the key";
        self.faults.push(Finding::error("wrong-type", self.source, span(value), message, help));
        None
    }
}

/// The place of a string's contents, so that a replacement keeps the quotes.
pub fn inside_quotes(node: &impl Ranged) -> Span {
    Span { start: node.start() + 1, end: node.end().saturating_sub(1) }
}

/// Edits the object in a file. `check` first sees it as it is, to refuse what `change` would destroy.
pub fn edit(
    path: &Path,
    access: Access,
    check: impl FnOnce(&mut Fields<'_>, &Object<'_>),
    change: impl FnOnce(&CstObject),
) -> Result<bool, Finding> {
    edit::edit(path, limits::FILE_BYTES, access, |old| {
        let blank = Source::new(path.to_string_lossy(), "{}\n");
        let source = old.filter(|old| !old.text.trim().is_empty()).unwrap_or(&blank);
        let mut fields = Fields::of(source);
        check(&mut fields, &parse(source)?);
        fields.finish(())?;
        let root = CstRootNode::parse(&source.text, &STRICT).map_err(|error| malformed(source, &error))?;
        change(&root.object_value_or_set());
        Ok(root.to_string())
    })
}

/// Gives a key a value, in its old place if it had one.
pub fn set(object: &CstObject, key: &str, value: impl Into<CstInputValue>) {
    match object.get(key) {
        Some(property) => property.set_value(value.into()),
        None => drop(object.append(key, value.into())),
    }
}

/// The text of a node, if it is a string.
pub fn text_of(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn span(node: &impl Ranged) -> Span {
    Span { start: node.start(), end: node.end() }
}

fn kind(value: &Value<'_>) -> &'static str {
    match value {
        Value::StringLit(_) => "text",
        Value::NumberLit(_) => "a number",
        Value::BooleanLit(_) => "a boolean",
        Value::Object(_) => "an object",
        Value::Array(_) => "a list",
        Value::NullKeyword(_) => "`null`",
    }
}

fn malformed(source: &Arc<Source>, error: &ParseError) -> Finding {
    let place = span(&error.range());
    let curly = source.text.get(place.start..).is_some_and(|rest| rest.starts_with(['“', '”', '‘', '’']));
    let (fault, help) = if curly {
        ("it has curly quotes".to_owned(), "use straight double quotes: `\"`")
    } else {
        (
            error.kind().to_string().to_lowercase(),
            "JSON has double quotes, no comments and no comma after a last item",
        )
    };
    Finding::error("invalid-json", source, place, format!("the file is not valid JSON: {fault}"), help)
}
