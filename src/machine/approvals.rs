//! Lets a call that paused with nobody to ask through once, after a person has seen it.
//!
//! A paused call waits in `<home>/approvals/<id>.json`. Approving it puts `<hash>.approved` in its place, and
//! whoever removes that file has spent the approval.

use std::cmp::Reverse;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::digest;
use super::edit::{Access, replace, unwritable};
use super::files::{Reader, about, open};
use super::home::Home;
use crate::action::{Call, RISK_ARGUMENT};
use crate::finding::Finding;
use crate::limits;

/// How long an approval can be spent.
pub const VALID_FOR: SignedDuration = SignedDuration::from_mins(10);
/// How long a paused call waits for a person. It is kept unmasked, so not for ever.
pub const WAITS_FOR: SignedDuration = SignedDuration::from_hours(24);
const VERSION: u32 = 1;

/// All that an approval is tied to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExactCall {
    /// The tool.
    pub tool: String,
    /// Its arguments, whole and unmasked: a person must see all that they let through.
    pub args: Map<String, Value>,
    /// The calling agent.
    pub agent: Option<String>,
    /// The folder that relative paths start from.
    pub cwd: String,
    /// The project's root.
    pub project: String,
}

/// A call that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    version: u32,
    /// When it last paused.
    pub time: Timestamp,
    /// Why.
    pub reason: String,
    /// The call.
    pub call: ExactCall,
}

#[derive(Serialize, Deserialize)]
struct Approval {
    version: u32,
    time: Timestamp,
}

/// This machine's paused and approved calls. Only an `ask` is ever offered or looked up, never a `deny`.
#[derive(Clone, Debug)]
pub struct Approvals {
    folder: PathBuf,
}

impl ExactCall {
    /// A call as made in the project with this root.
    pub fn of(call: &Call, project: &str) -> Self {
        Self {
            tool: call.tool.clone(),
            args: call.args.clone(),
            agent: call.agent.clone(),
            cwd: call.cwd.as_deref().unwrap_or(project).to_owned(),
            project: project.to_owned(),
        }
    }

    /// The short id that `apx approve` takes. It is the same each time that the call is made.
    pub fn id(&self) -> String {
        let mut id = self.hash();
        id.truncate(digest::SHORT);
        id
    }

    fn hash(&self) -> String {
        let mut args = self.args.clone();
        // The tool never sees the model's grade, and a model that tries again may give another.
        args.remove(RISK_ARGUMENT);
        let mut call = Value::from(vec![
            self.tool.as_str().into(),
            Value::Object(args),
            self.agent.as_deref().into(),
            self.cwd.as_str().into(),
            self.project.as_str().into(),
        ]);
        call.sort_all_objects();
        digest::of([call.to_string()])
    }
}

impl Approvals {
    /// The approvals of a home. Nothing is opened until it is used.
    pub fn of(home: &Home) -> Self {
        Self { folder: home.apx.join("approvals") }
    }

    /// Keeps a paused call for `apx approve`, and gives its id.
    pub fn offer(&self, call: ExactCall, reason: &str, now: Timestamp) -> Result<String, Finding> {
        let id = call.id();
        self.prune(now);
        self.write(
            &self.waiting(&id),
            &Pending { version: VERSION, time: now, reason: reason.to_owned(), call },
        )?;
        Ok(id)
    }

    /// The call that waits under this id. Text that is no id never becomes a path.
    pub fn pending(&self, id: &str, now: Timestamp) -> Result<Option<Pending>, Finding> {
        if id.len() != digest::SHORT || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let id = id.to_ascii_lowercase();
        let path = self.waiting(&id);
        let Some(source) = Reader::default().read(&path, 2 * limits::CALL_BYTES)? else { return Ok(None) };
        let sound = |pending: &Pending| pending.version == VERSION && pending.call.id() == id;
        let pending = serde_json::from_str(&source.text).ok().filter(sound).ok_or_else(|| {
            let message = format!("`{}` is damaged, or from another version of apx", path.display());
            about(&path, "bad-approval", message, "let the agent make the call again")
        })?;
        Ok((now.duration_since(pending.time) <= WAITS_FOR).then_some(pending))
    }

    /// Every call that waits, newest first. One that cannot be read is left out.
    pub fn all_pending(&self, now: Timestamp) -> Result<Vec<Pending>, Finding> {
        self.prune(now);
        let paths = Reader::default().list(&self.folder)?;
        let ids = paths.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".json"));
        let mut all: Vec<Pending> = ids.filter_map(|id| self.pending(id, now).ok()?).collect();
        all.sort_by_key(|pending| Reverse(pending.time));
        Ok(all)
    }

    /// Approves the call that a person was shown, and no other that has since come to share its short id.
    pub fn approve(&self, shown: &Pending, now: Timestamp) -> Result<(), Finding> {
        self.write(&self.approved(&shown.call), &Approval { version: VERSION, time: now })?;
        fs::remove_file(self.waiting(&shown.call.id())).ok();
        Ok(())
    }

    /// Uses up the call's approval, and says whether there was a valid one. If there is none, that takes one
    /// system call. Of several that try at once, one succeeds.
    pub fn spend(&self, call: &ExactCall, now: Timestamp) -> bool {
        let path = self.approved(call);
        let Ok(file) = open(&path) else { return false };
        let text = io::read_to_string(file.take(1024)).unwrap_or_default();
        let is_valid = serde_json::from_str(&text).is_ok_and(|approval: Approval| {
            // Its age could be a little below zero, as `now` may have been taken before the person answered.
            approval.version == VERSION && now.duration_since(approval.time).abs() <= VALID_FOR
        });
        fs::remove_file(path).is_ok() && is_valid
    }

    fn waiting(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    fn approved(&self, call: &ExactCall) -> PathBuf {
        self.folder.join(format!("{}.approved", call.hash()))
    }

    fn write(&self, path: &Path, value: &impl Serialize) -> Result<(), Finding> {
        let write = || {
            Access::Private.create_folder(&self.folder)?;
            replace(path, &self.folder, (serde_json::to_string(value)? + "\n").as_bytes(), Access::Private)
        };
        write().map_err(|error| unwritable(path, &error))
    }

    /// Removes what is too old, and the oldest calls of a loop that pauses without end.
    fn prune(&self, now: Timestamp) {
        let described = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let file = entry.metadata().ok()?;
            Some((Reverse(Timestamp::try_from(file.modified().ok()?).ok()?), file.len(), entry.path()))
        };
        let mut files: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().filter_map(described).collect();
        files.sort();
        let (mut calls, mut bytes) = (0, 0);
        for (Reverse(time), size, path) in files {
            let waits = path.extension().is_some_and(|extension| extension == "json");
            calls += usize::from(waits);
            bytes += size;
            let is_surplus = calls > limits::PENDING_CALLS || bytes > 4 * limits::CALL_BYTES as u64;
            if (waits && is_surplus) || now.duration_since(time) > WAITS_FOR {
                fs::remove_file(path).ok();
            }
        }
    }
}
