//! Where `suggest` and `replay` take past calls from.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::action::Call;
use crate::analysis::{Sighting, Situation, ToolUse, Transcript};
use crate::cli::failure::Failure;
use crate::cli::output;
use crate::finding::Finding;
use crate::hook::{self, Client};
use crate::limits;
use crate::machine::files::{self, Reader};
use crate::machine::gate::Options;
use crate::machine::history::History;
use crate::machine::mask;
use crate::text::counted;

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Past {
    /// Where the past calls are
    #[arg(long, value_enum, default_value_t = Source::Log, value_name = "SOURCE")]
    from: Source,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Source {
    /// The decision log of apx
    Log,
    /// Claude Code's transcripts, under $CLAUDE_CONFIG_DIR or ~/.claude
    ClaudeCode,
}

impl Past {
    /// Whether the calls come with the verdicts that apx gave them.
    pub fn has_verdicts(self) -> bool {
        matches!(self.from, Source::Log)
    }

    /// Reads the calls, and warns of any that had to be passed over.
    pub fn read(self, options: &Options) -> Result<History, Failure> {
        let mut history = History::new(options.clone());
        match self.from {
            Source::Log => history.read_log()?,
            Source::ClaudeCode => read_transcripts(&mut history, options)?,
        }
        if history.skipped > 0 {
            let skipped = counted(history.skipped, "record");
            output::warning(&format!("passed over {skipped} from which no whole call can be read"), "");
        }
        if history.count == 0 && self.has_verdicts() {
            let help =
                "the hooks, the proxy and `apx exec` log their calls; until then, try `--from claude-code`";
            output::warning("no call is logged yet", help);
        }
        Ok(history)
    }
}

/// Warns, once for each fault, that calls are left out because their project or agent cannot be loaded.
#[derive(Default)]
pub struct LeftOut(BTreeSet<String>);

impl LeftOut {
    pub fn kept<'a>(&mut self, situation: Result<Situation<'a>, Vec<Finding>>) -> Option<Situation<'a>> {
        let warn = |faults: Vec<Finding>| {
            let Some(fault) = faults.first() else { return };
            let message = format!("some calls are left out: {}: {}", fault.source.name, fault.message);
            if self.0.insert(message.clone()) {
                output::warning(&message, &fault.help);
            }
        };
        situation.map_err(warn).ok()
    }
}

fn read_transcripts(history: &mut History, options: &Options) -> Result<(), Failure> {
    let settings = env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
    let folder = settings.map_or_else(|| options.home.user.join(".claude"), PathBuf::from).join("projects");
    let mut walk = ignore::WalkBuilder::new(&folder);
    let entries = walk.standard_filters(false).sort_by_file_name(OsStr::cmp).build().flatten();
    let paths: Vec<PathBuf> = entries
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.extension() == Some("jsonl".as_ref()) && path.is_file())
        .collect();
    if paths.is_empty() {
        return Err(Failure::new(
            format!("there is no transcript in `{}`", options.home.abbreviate(&folder)),
            "if Claude Code keeps its files elsewhere, set `CLAUDE_CONFIG_DIR`",
        ));
    }
    // A session that is resumed or forked starts with a copy of the earlier one's calls.
    let mut seen = HashSet::new();
    for path in paths {
        if let Err(error) = read_transcript(history, &path, &mut seen) {
            output::warning(&format!("cannot read `{}`: {}", path.display(), files::cause(&error)), "");
        }
    }
    Ok(())
}

fn read_transcript(history: &mut History, path: &Path, seen: &mut HashSet<String>) -> std::io::Result<()> {
    let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
    let (mut transcript, agent) = (Transcript::default(), subagent(path));
    let mut add = |uses: serde_json::Result<Vec<ToolUse>>| {
        let Ok(uses) = uses else { return history.skipped += 1 };
        for used in uses.into_iter().filter(|used| seen.insert(used.id.clone())) {
            let sighting = Sighting { is_refused: used.is_refused, ..Sighting::default() };
            match call_of(&used, agent.as_deref()) {
                Some(call) => history.add(used.project, None, call, sighting),
                None => history.skipped += 1,
            }
        }
    };
    while file.by_ref().take(limits::CALL_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
        if line.len() == limits::CALL_BYTES && !line.ends_with(b"\n") {
            file.skip_until(b'\n')?;
        }
        match String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim() {
            "" => {}
            text => add(transcript.read(text)),
        }
        line.clear();
    }
    add(Ok(transcript.unanswered()));
    Ok(())
}

/// The name of the subagent whose transcript this is. It stands in a file beside that.
fn subagent(transcript: &Path) -> Option<String> {
    let notes =
        Reader::default().read(&transcript.with_extension("meta.json"), limits::FILE_BYTES).ok()??;
    Some(serde_json::from_str::<Value>(&notes.text).ok()?.get("agentType")?.as_str()?.to_owned())
}

/// The call as the hook would have logged it.
fn call_of(used: &ToolUse, agent_type: Option<&str>) -> Option<Call> {
    #[derive(Serialize)]
    struct Payload<'a> {
        tool_name: &'a str,
        tool_input: &'a RawValue,
        cwd: &'a str,
        agent_type: Option<&'a str>,
    }
    let payload = Payload { tool_name: &used.name, tool_input: &used.input, cwd: &used.cwd, agent_type };
    let call = hook::call_in(Client::ClaudeCode, &serde_json::to_vec(&payload).ok()?).ok()?;
    Some(Call { args: mask::arguments(&call.args), ..call })
}
