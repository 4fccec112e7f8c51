//! Measures every figure of `docs/performance.md`, each as a ratio within this one run.
//!
//! Usage: `cargo run --release --manifest-path benches/Cargo.toml -- [--commands FILE.jsonl]... [PART...]`

mod commands;
mod diff;
mod inputs;
mod library;
mod peers;
mod processes;
mod timing;

use std::error::Error;
use std::path::Path;
use std::process::Command;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const PARTS: [&str; 7] = ["hook", "decision", "call", "load", "memory", "diff", "commands"];

fn main() -> Outcome {
    let (mut parts, mut lines, mut arguments) = (Vec::new(), Vec::new(), std::env::args().skip(1));
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--commands" => {
                lines.extend(inputs::lines_in(&arguments.next().ok_or("--commands needs a file")?)?)
            }
            part if PARTS.contains(&part) => parts.push(argument),
            other => return Err(format!("unknown part `{other}`; the parts are {}", PARTS.join(", ")).into()),
        }
    }
    if lines.is_empty() {
        lines = inputs::LINES.map(str::to_owned).into();
    }
    for part in PARTS.into_iter().filter(|part| parts.is_empty() || parts.iter().any(|wanted| wanted == part))
    {
        match part {
            "hook" => processes::hook(&built("..", "apx")?, &built(".", "empty")?)?,
            "decision" => peers::decision()?,
            "call" => library::whole_call(&lines)?,
            "load" => peers::load()?,
            "memory" => processes::memory(&built("..", "apx")?, &lines)?,
            "diff" => diff::all(&built("..", "apx")?)?,
            _ => commands::all(&built("..", "apx")?)?,
        }
        println!();
    }
    Ok(())
}

/// The path of a release binary of the package in `folder`, which is built if need be.
fn built(folder: &str, name: &str) -> Outcome<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    // What `cargo run` says about this package would make some build scripts run again.
    let inherited = std::env::vars_os().filter(|(name, _)| {
        !["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start))
    });
    let output = Command::new(env!("CARGO"))
        .env_clear()
        .envs(inherited)
        .args(["build", "--release", "--quiet", "--message-format=json", "--bin", name])
        .current_dir(folder)
        .output()?;
    let messages = output
        .stdout
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let path = messages.filter_map(|message| message["executable"].as_str().map(str::to_owned)).next_back();
    Ok(path
        .filter(|_| output.status.success())
        .ok_or_else(|| format!("cannot build {name}: {}", String::from_utf8_lossy(&output.stderr)))?)
}
