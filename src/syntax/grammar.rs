//! The parser that pest generates from `grammar/policy.pest`.

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/policy.pest"]
pub(super) struct Grammar;
