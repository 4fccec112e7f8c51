//! Links a release for a quick start. A hook is one short process, so the loader's work and each page fault count.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::Outcome;

/// Asks for each way of linking that the toolchain has.
pub fn tune(out: &Path) -> Outcome {
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") != "linux" || target("ENV") != "gnu" || env::var("PROFILE")? != "release" {
        return Ok(());
    }
    let mut arguments = vec![format!("-T{}/build/hook.ld", env::var("CARGO_MANIFEST_DIR")?)];
    if !target("FEATURE").contains("crt-static") {
        // At a fixed address the loader need not patch every table of pointers, and with the unwinder linked in it has
        // one library less to open.
        arguments
            .extend(["-no-pie", "-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive"].map(String::from));
    }
    for argument in arguments {
        if links_with(&argument, out)? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

/// Whether an empty program links with it. mold and gold cannot add to their linker script.
fn links_with(argument: &str, out: &Path) -> Outcome<bool> {
    fs::write(out.join("empty.rs"), "fn main() {}")?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    let output = Command::new(env::var("RUSTC")?)
        .arg(out.join("empty.rs"))
        .arg("--out-dir")
        .arg(out)
        .args(["--target", &env::var("TARGET")?, &format!("-Clink-arg={argument}")])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(flags.split_terminator('\x1f'))
        .output()?;
    Ok(output.status.success())
}
