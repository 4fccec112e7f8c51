//! `apx lsp`, as an editor meets it.

mod completion;
mod editor;
mod findings;
mod meaning;
mod protocol;
