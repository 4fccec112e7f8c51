//! Hashes that name a call or a set of files.

use sha2::{Digest, Sha256};

/// Hex digits of an id that a person types.
pub const SHORT: usize = 12;

/// The SHA-256 of several parts, in hex. Moving a byte from one part to the next changes it.
pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    let digit = |half: u8| char::from_digit(half.into(), 16);
    hash.finalize().iter().flat_map(|byte| [byte >> 4, byte & 15]).filter_map(digit).collect()
}

/// The first [`SHORT`] digits of [`of`].
pub fn short(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut digits = of(parts);
    digits.truncate(SHORT);
    digits
}
