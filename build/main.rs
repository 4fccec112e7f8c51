//! Does at build time what would else slow each start of a hook.

extern crate alloc;

mod catalog;
mod link;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The library's own modules, under the paths by which they name each other.
#[allow(dead_code, missing_docs)]
#[path = "../src/action"]
mod action {
    pub mod effect;
    pub mod catalog {
        pub mod compile;
        pub mod entry;
        pub mod phrase;
    }
    pub use effect::Effect;
}
#[allow(dead_code, missing_docs, unused_imports)]
#[path = "../src"]
mod library {
    pub mod finding;
    pub mod limits;
    pub mod syntax;
    pub mod text;
}

use library::{finding, limits, syntax, text};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() {
    println!("cargo::rerun-if-changed=policies\ncargo::rerun-if-changed=build");
    if let Err(error) = build() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn build() -> Outcome {
    let out = env::var("OUT_DIR")?;
    let out = Path::new(&out);
    link::tune(out)?;
    catalog::store(out)?;
    Ok(fs::write(out.join("trees.rs"), trees()?)?)
}

/// The files in a folder that have this extension, in order.
fn files(folder: &str, extension: &str) -> Outcome<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    Ok(paths)
}

/// The code of a list that has the text of each built-in policy and starter, and its encoded tree.
fn trees() -> Outcome<String> {
    let mut code = String::new();
    for path in [files("policies", "apxp")?, files("policies/starters", "apxp")?].concat() {
        let source = finding::Source::new("", fs::read_to_string(&path)?);
        let (tree, faults) = syntax::parse(&source);
        if let Some(fault) = faults.first() {
            return Err(format!("{}:{}: {fault}", path.display(), fault.line()).into());
        }
        writeln!(code, "({:?}, b\"{}\"),", source.text, postcard::to_allocvec(&tree)?.escape_ascii())?;
    }
    Ok(format!("&[{code}]"))
}
