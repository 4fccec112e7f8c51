//! How the parts of a tree are serialised that JSON and a binary format need differently.

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::finding::Span;

/// A span, which JSON leaves blank.
pub(super) fn span<S: Serializer>(span: &Span, to: S) -> Result<S::Ok, S::Error> {
    if to.is_human_readable() { to.serialize_unit() } else { span.serialize(to) }
}

/// A JSON value, which a binary format holds as text.
pub(super) fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    if to.is_human_readable() {
        value.serialize(to)
    } else {
        to.serialize_str(&serde_json::to_string(value).map_err(S::Error::custom)?)
    }
}

/// A JSON value from a binary format.
pub(super) fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    serde_json::from_str(Deserialize::deserialize(from)?).map_err(D::Error::custom)
}
