//! `apx policy fmt`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use crate::cli::context::{STDIN, policies_or_machines, read_stream};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{Format, GREEN};
use crate::cli::render;
use crate::finding::{Finding, Source};
use crate::machine::edit::{Access, edit, encode_like};
use crate::machine::files::{self, Reader};
use crate::machine::policy_files::policy_sources;
use crate::text::{counted, printable};
use crate::{limits, syntax};

#[derive(Debug, clap::Args)]
#[command(after_help = "A file with a syntax error is left as it is.\n\n\
    Examples:\n  apx policy fmt\n  apx policy fmt --check policies/\n  apx policy fmt - < draft.apxp")]
pub struct Arguments {
    /// Policies or folders of them, or - to filter the standard input [default: this machine's policy]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Change nothing, and exit with 1 if a file is not tidy
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let sources = match (self.paths.iter().any(|path| path.as_os_str() == "-"), self.paths.len()) {
            (false, _) => policy_sources(&mut Reader::default(), &policies_or_machines(self.paths)?),
            (true, 1) if self.check => vec![Ok(read_stream(Path::new(STDIN), io::stdin())?.0)],
            (true, 1) => return filter(self.format),
            (true, _) => return Err(Failure::usage("`-` cannot stand beside files", "format it on its own")),
        };
        let (files, mut untidy, mut faults) = (sources.len(), Vec::new(), Vec::new());
        for source in sources {
            match source.map_err(|fault| vec![fault]).and_then(|source| tidy(&source, self.check)) {
                Ok(name) => untidy.extend(name),
                Err(findings) => faults.extend(findings),
            }
        }
        render::report(&faults);
        let as_json =
            json!({"files": files, "untidy": untidy, "written": !self.check, "errors": faults.len()});
        self.format.print(&as_json, || match (untidy.is_empty() && faults.is_empty(), self.check) {
            (true, _) => format!("{GREEN}ok{GREEN:#}: nothing to change in {}\n", counted(files, "file")),
            (false, check) => {
                let verb = if check { "would format" } else { "formatted" };
                untidy.iter().map(|name| format!("{verb} {}\n", printable(name))).collect()
            }
        })?;
        let fails = !faults.is_empty() || self.check && !untidy.is_empty();
        Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// Formats a file, or with `check` only looks. Gives its name if it was not tidy.
fn tidy(source: &Arc<Source>, check: bool) -> Result<Option<String>, Vec<Finding>> {
    let text = syntax::format(source)?;
    if text == source.text {
        return Ok(None);
    }
    if !check {
        let path = Path::new(&source.name);
        let unless_changed = |now: Option<&Arc<Source>>| match now {
            Some(now) if now.text == source.text => Ok(text),
            _ => Err(files::changed_meanwhile(path, "run the command again")),
        };
        edit(path, limits::FILE_BYTES, Access::Shared, unless_changed).map_err(|fault| vec![fault])?;
    }
    Ok(Some(source.name.clone()))
}

fn filter(format: Format) -> Outcome {
    let (source, bytes) = read_stream(Path::new(STDIN), io::stdin())?;
    let text = syntax::format(&source)?;
    if format.json {
        crate::cli::output::json(&json!({"text": text}))?;
    } else {
        // Not through `output`, which would strip an escape code from a comment.
        let mut stdout = io::stdout().lock();
        stdout.write_all(&encode_like(&bytes, &text))?;
        stdout.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}
